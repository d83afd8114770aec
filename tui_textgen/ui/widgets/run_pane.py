"""What the panes that show a run of training have in common."""

from typing import Any

import numpy as np

from tui_textgen.engine.formatting import counted, duration_text
from tui_textgen.session.events import RunsChanged
from tui_textgen.session.training import Run
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, SessionPane, clipped, first_that_fits

_LEVELS = " ▁▂▃▄▅▆▇█"


class RunPane(SessionPane):
    FOLLOWS = (RunsChanged,)

    def facts(self, width: int) -> Line:
        """Of the selected run of vectors."""
        run, muted = self.session.vectors.selected, self.palette.muted
        if not run or not run.model:
            return []
        size = f"{counted(len(run.model), 'word')} × {run.model.dim}", muted
        if not (run.report and (rate := run.report.words_per_second)):
            return [size]
        speed = f"{rate / 1e6:.1f} M words/s" if rate >= 1e5 else f"{rate:,.0f} words/s"
        short = (speed, muted) if run.active else size
        return first_that_fits(width, [size, (f" · {speed}", muted)], [short])

    def progress(self, run: Run[Any], width: int, paused: bool = False) -> Line:
        palette, seconds = self.palette, run.active and run.report and run.report.seconds_left
        left = f"{duration_text(seconds)} left" if seconds else f"{run.done:.0%}"
        status = clipped("paused" if paused and run.active else run.status, width - len(left) - 1)
        room = max(0, width - len(status) - len(left) - 2)
        filled = round(run.done * room)
        track = [
            (status + " " * bool(room), palette.text),
            ("━" * filled, palette.secondary),
            ("─" * (room - filled), palette.faint),
        ]
        return self.justified(track, [(left, palette.muted)], width)


def loss_curve(run: Run[Any], width: int, height: int, palette: Palette) -> list[Line]:
    """It grows to the right as the run goes on."""
    if len(run.losses) < 2 or height < 1:
        return []
    columns = max(1, round((width - 15 if height == 1 else width - 5) * run.done))
    parts = np.array_split(run.losses, min(len(run.losses), columns))
    means = np.array([part.mean() for part in parts])[np.arange(columns) * len(parts) // columns]
    levels = 1 + np.rint((means - means.min()) / (np.ptp(means) or 1) * (8 * height - 1)).astype(int)
    cells = (np.clip(levels - 8 * row, 0, 8) for row in reversed(range(height)))
    rows = ["".join(_LEVELS[level] for level in row) for row in cells]
    if height == 1:
        first, last = f"loss {means[0]:.2f} ", f" {means[-1]:.2f}"
        return [[(first, palette.muted), (rows[0], palette.secondary), (last, palette.text)]]
    labels = {height // 2: "loss", 0: f"{means.max():.2f}", height - 1: f"{means.min():.2f}"}
    return [
        [(labels.get(y, "")[:4].rjust(4) + " ", palette.muted), (row, palette.secondary)]
        for y, row in enumerate(rows)
    ]
