"""What the two panes that show a run of training have in common."""

import numpy as np
from textual.reactive import reactive

from tui_textgen.engine.figures import counted, duration_text
from tui_textgen.ui.runs import Run
from tui_textgen.ui.theme import Ink
from tui_textgen.ui.widgets.canvas import Line, Pane, clipped, first_that_fits

_LEVELS = " ▁▂▃▄▅▆▇█"


class RunPane(Pane):
    run: reactive[Run | None] = reactive(None)
    paused = reactive(False)

    def watch_run(self) -> None:
        self.repaint()

    def watch_paused(self) -> None:
        self.repaint()

    def facts(self, width: int) -> Line:
        run, muted = self.run, self.ink.muted
        if not run or not run.vectors:
            return []
        size = f"{counted(len(run.vectors), 'word')} × {run.vectors.dim}", muted
        if not run.words_per_second:
            return [size]
        speed = (
            f"{run.words_per_second / 1e6:.1f} M words/s"
            if run.words_per_second >= 1e5
            else f"{run.words_per_second:,.0f} words/s"
        )
        return first_that_fits(
            width, [size, (f" · {speed}", muted)], [(speed, muted)] if run.active else [size]
        )

    def progress(self, run: Run, width: int) -> Line:
        ink = self.ink
        left = (
            f"{duration_text(run.seconds_left)} left"
            if run.active and run.seconds_left
            else f"{run.done:.0%}"
        )
        stage = clipped("paused" if self.paused and run.active else run.stage, width - len(left) - 1)
        room = max(0, width - len(stage) - len(left) - 2)
        filled = round(run.done * room)
        track = [
            (stage + " " * bool(room), ink.text),
            ("━" * filled, ink.secondary),
            ("─" * (room - filled), ink.faint),
        ]
        return self.justified(track, [(left, ink.muted)], width)


def loss_curve(run: Run, width: int, height: int, ink: Ink) -> list[Line]:
    """It grows to the right as the run goes on."""
    if len(run.losses) < 2 or height < 1:
        return []
    columns = max(1, round((width - 15 if height == 1 else width - 5) * run.done))
    parts = np.array_split(run.losses, min(len(run.losses), columns))
    means = np.array([part.mean() for part in parts])[np.arange(columns) * len(parts) // columns]
    levels = 1 + np.rint((means - means.min()) / (np.ptp(means) or 1) * (8 * height - 1)).astype(int)
    rows = [
        "".join(_LEVELS[level] for level in np.clip(levels - 8 * row, 0, 8))
        for row in reversed(range(height))
    ]
    if height == 1:
        return [
            [(f"loss {means[0]:.2f} ", ink.muted), (rows[0], ink.secondary), (f" {means[-1]:.2f}", ink.text)]
        ]
    labels = {height // 2: "loss", 0: f"{means.max():.2f}", height - 1: f"{means.min():.2f}"}
    return [
        [(labels.get(y, "")[:4].rjust(4) + " ", ink.muted), (row, ink.secondary)]
        for y, row in enumerate(rows)
    ]
