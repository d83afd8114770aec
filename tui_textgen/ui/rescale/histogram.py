"""Tokens sampled by Gumbel-softmax, each with fresh noise, counted as they come."""

import math

import numpy as np
from textual.reactive import reactive
from textual.timer import Timer

from tui_textgen.engine.formatting import counted
from tui_textgen.engine.sampling.prediction import gumbel_counts
from tui_textgen.ui.rescale.distribution import Distribution
from tui_textgen.ui.widgets.bars import bar_lines, spaced
from tui_textgen.ui.widgets.canvas import HelpText, Line, Pane

_MOST_SAMPLES = 5000
_ENTRIES_A_TICK = 40_000


class HistogramPane(Pane):
    HELP_TEXT = HelpText(
        "Gumbel samples",
        """
Each sample adds fresh noise to the log-probabilities, rescales them, and takes a token from the result.

    g = −log(−log u),  u uniform
    p ∝ exp((log q + g)/T)

The bars are each token's share of the samples, against q. Near T = 0 the noise alone decides, and the shares
settle exactly on q: the Gumbel-max trick. As T rises they even out. Press g to start again with other noise.
""",
    )

    # The distribution, the temperature and the seed: a change of any starts the count again.
    experiment: reactive[tuple[Distribution, float, int] | None] = reactive(None)

    def __init__(self) -> None:
        super().__init__()
        self.counts = np.zeros(0, np.int64)  # for each entry of the row
        self._timer: Timer | None = None

    def on_mount(self) -> None:
        self._timer = self.set_interval(1 / 12, self._sample_some)

    def watch_experiment(self) -> None:
        if self.experiment:
            self.counts = np.zeros(len(self.experiment[0].row.logp), np.int64)
            self.resume()
        self.repaint()

    def _sample_some(self) -> None:
        done = int(self.counts.sum())
        if self.experiment is None or done >= _MOST_SAMPLES or not self.screen.is_current:
            assert self._timer
            self._timer.pause()
            return
        shown, temperature, seed = self.experiment
        more = max(1, min(done // 8, _MOST_SAMPLES - done, _ENTRIES_A_TICK // len(self.counts)))
        self.counts += gumbel_counts(shown.row, temperature, seed, np.arange(done, done + more))
        self.repaint()

    def resume(self) -> None:
        if self._timer:
            self._timer.resume()

    def titles(self, width: int) -> tuple[str, Line]:
        total = int(self.counts.sum())
        title = counted(total, "Gumbel sample") if width > 19 else f"Gumbel × {total:,}"
        return title, [("q → share sampled", self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        if self.experiment is None:
            return []
        shown, total = self.experiment[0], max(1, self.counts.sum())
        per_token = self.counts / np.maximum(shown.row.multiplicity, 1) / total
        bars = []
        for (label, counts), q in zip(shown.items, shown.item_logp(shown.row), strict=True):
            share = float(per_token @ counts)
            short = label if len(label) <= width // 3 else label.split()[-1]
            bars.append((short, q, math.log(share) if share else -math.inf))
        return spaced(bar_lines(bars, width, self.palette), height)
