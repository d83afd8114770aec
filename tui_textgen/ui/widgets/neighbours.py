"""Training at a glance: progress, the loss, and the selected word's neighbours."""

import numpy as np
from textual.reactive import reactive

from tui_textgen.engine.figures import counted
from tui_textgen.ui.training import Run
from tui_textgen.ui.widgets.canvas import (
    Lesson,
    Line,
    Pane,
    clipped,
    first_that_fits,
    token_label,
    width_of,
    wrapped,
)

_LEVELS = "▁▂▃▄▅▆▇█"


class NeighboursPane(Pane):
    LESSON = Lesson(
        "Word vectors",
        """
word2vec gives each word a vector, and moves it until it predicts the words around it. Skip-gram with
negative sampling asks it to tell a real neighbour from a few words drawn at random:

    loss = −log σ(u · v_real) − Σ log σ(−u · v_noise)

Very frequent words are skipped most of the time (subsampling). Words that keep the same company end up
pointing the same way; the figures are cosines. The word shown is the one under the heatmap's cursor: find
another with /. Try the kingdom corpus.
""",
    )

    run: reactive[Run | None] = reactive(None)
    words: reactive[tuple[str, ...]] = reactive(())  # the first that has a vector is shown

    def watch_run(self) -> None:
        self.display = self.run is not None
        self.repaint()

    def watch_words(self) -> None:
        self.repaint()

    def titles(self, width: int) -> tuple[str, Line]:
        if not self.run or not self.run.vectors:
            return "Word vectors", []
        size = f"{counted(len(self.run.vectors), 'word')} × {self.run.vectors.dim}", self.ink.muted
        speed = f" · {self.run.words_per_second / 1e6:.2g} M words/s", self.ink.muted
        return "Word vectors", first_that_fits(width, [size, speed], [size])

    def paint(self, width: int, height: int) -> list[Line]:
        run, ink = self.run, self.ink
        if run is None:
            return []
        if run.vectors is None:
            return self.centred(run.stage + "…" * run.active, width, height)
        room = max(1, width - len(run.stage) - 6)
        filled = round(run.done * room)
        progress = [
            (run.stage + " ", ink.text),
            ("━" * filled, ink.secondary),
            ("─" * (room - filled), ink.faint),
        ]
        lines = [self.justified(progress, [(f"{run.done:.0%}", ink.muted)], width), self._loss(run, width)]
        return lines + self._neighbours(run, width, height - len(lines))

    def _loss(self, run: Run, width: int) -> Line:
        if not run.losses:
            return []
        room = max(1, width - 15)
        parts = np.array_split(run.losses, max(1, min(len(run.losses), round(room * run.done))))
        means = np.array([part.mean() for part in parts])
        levels = np.rint((means - means.min()) / (np.ptp(means) or 1) * (len(_LEVELS) - 1)).astype(int)
        curve = "".join(_LEVELS[level] for level in levels)
        return [
            (f"loss {means[0]:.2f} ", self.ink.muted),
            (curve, self.ink.secondary),
            (f" {means[-1]:.2f}", self.ink.text),
        ]

    def _neighbours(self, run: Run, width: int, height: int) -> list[Line]:
        assert run.vectors
        ink = self.ink
        word = next((word for word in self.words if word in run.vectors), None)
        if word is None:
            return wrapped("Select a word in the heatmap, or find one with /.", width, ink.muted)
        lines: list[Line] = [
            [("near ", ink.muted), (clipped(token_label(word), width - 6), ink.accent), (":", ink.muted)]
        ]
        for neighbour in run.vectors.similar(word, 20):
            figure = f"{neighbour.similarity:.2f}".replace("0.", ".")
            spans = [(clipped(token_label(neighbour.word), width - 5), ink.text), (" " + figure, ink.muted)]
            if width_of(lines[-1]) + 2 + width_of(spans) <= width:
                lines[-1] += [("  ", ink.text), *spans]
            else:
                lines.append(spans)
        return lines[:height]
