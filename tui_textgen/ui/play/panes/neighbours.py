"""Training at a glance: progress, the loss, and the selected word's neighbours."""

from textual.reactive import reactive

from tui_textgen.ui.runs import Run
from tui_textgen.ui.widgets.canvas import (
    Lesson,
    Line,
    clipped,
    token_label,
    width_of,
    wrapped,
)
from tui_textgen.ui.widgets.run_pane import RunPane, loss_curve


class NeighboursPane(RunPane):
    LESSON = Lesson(
        "Word vectors",
        """
word2vec gives each word a vector, and moves it until it predicts the words around it. Skip-gram with
negative sampling asks it to tell a real neighbour from a few words drawn at random:

    loss = −log σ(u · v_real) − Σ log σ(−u · v_noise)

Very frequent words are skipped most of the time (subsampling). Words that keep the same company end up
pointing the same way; the figures are cosines. The word shown is the one under the heatmap's cursor: find
another with /. Try the kingdom corpus, and press 3 for more.
""",
    )

    words: reactive[tuple[str, ...]] = reactive(())  # the first that has a vector is shown

    def watch_run(self) -> None:
        self.display = self.run is not None
        self.repaint()

    def watch_words(self) -> None:
        self.repaint()

    def titles(self, width: int) -> tuple[str, Line]:
        return "Word vectors", self.facts(width)

    def paint(self, width: int, height: int) -> list[Line]:
        run = self.run
        if run is None:
            return []
        if run.vectors is None:
            return self.centred(run.stage + "…" * run.active, width, height)
        lines = [self.progress(run, width), *loss_curve(run, width, 1, self.ink)]
        return lines + self._neighbours(run, width, height - len(lines))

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
