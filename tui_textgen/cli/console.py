"""Results go to standard output; notices and progress go to standard error."""

import json
import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.cleaning import UNPRINTABLE, printable

_BAR_DELAY = 0.5  # seconds of work before a progress bar is shown
_BAR_WIDTH = 24


def notice(*messages: str | None) -> None:
    for message in filter(None, messages):
        print(printable(message), file=sys.stderr)


def json_line(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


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


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shows a bar on a terminal, once the work has proved to be long."""
    began, display = time.monotonic(), None

    def report(activity: str, done: float) -> None:
        nonlocal display
        if display is None:
            if time.monotonic() - began < _BAR_DELAY or not sys.stderr.isatty():
                return
            from rich import console, progress

            columns = progress.BarColumn(), progress.TaskProgressColumn()
            label = progress.TextColumn("{task.description}", markup=False)
            display = progress.Progress(
                *columns, label, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            display.add_task(activity, total=1)
            display.start()
        display.update(display.task_ids[0], description=activity, completed=done)

    try:
        yield report
    finally:
        if display is not None:
            display.stop()
