"""Results go to standard output; notices and progress go to standard error."""

import json
import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tui_textgen.engine.text.cleaning import printable, printable_json

if TYPE_CHECKING:
    import rich.progress

_BAR_DELAY = 0.5  # seconds of work before a progress bar is shown
_BAR_WIDTH = 24


def notice(*messages: str | None) -> None:
    for message in filter(None, messages):
        print(printable(message), file=sys.stderr)


def json_line(value: Any) -> str:
    return printable_json(json.dumps(value, ensure_ascii=False, allow_nan=False))


def finite_or_null(value: float) -> float | None:
    return value if math.isfinite(value) else None


def bar(share: float) -> str:
    whole, part = divmod(round(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[part].strip()


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [min(40, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


class ProgressBar:
    """Shows on a terminal, once the work has proved to be long."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._display: rich.progress.Progress | None = None

    def __call__(self, activity: str, done: float) -> None:
        if self._display is None:
            if time.monotonic() - self._began < _BAR_DELAY or not sys.stderr.isatty():
                return
            from rich import console, progress

            columns = progress.BarColumn(), progress.TaskProgressColumn()
            label = progress.TextColumn("{task.description}", markup=False)
            self._display = progress.Progress(
                *columns, label, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._display.add_task(activity, total=1)
            self._display.start()
        self._display.update(self._display.task_ids[0], description=activity, completed=done)

    def hide(self) -> None:
        """Until the work has gone on for a while again, so that results can be printed."""
        if self._display is not None:
            self._display.stop()
        self._began, self._display = time.monotonic(), None


@contextmanager
def progress_bar() -> Iterator[ProgressBar]:
    shown = ProgressBar()
    try:
        yield shown
    finally:
        shown.hide()
