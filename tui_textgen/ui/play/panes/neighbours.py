"""Training at a glance: progress, the loss, and the selected word's neighbours."""

from typing import TYPE_CHECKING

from textual.reactive import reactive

from tui_textgen.session.events import RunsChanged
from tui_textgen.ui.widgets.canvas import HelpText, Line, clipped, token_label, width_of, wrapped
from tui_textgen.ui.widgets.run_pane import RunPane, loss_curve

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.vectors import Vectors


class NeighboursPane(RunPane):
    HELP_TEXT = HelpText(
        "Word vectors",
        """
word2vec gives each word a vector, and moves it until it predicts the words around it. Skip-gram with
negative sampling asks it to tell a real neighbour from a few words sampled at random:

    loss = −log σ(u · v_real) − Σ log σ(−u · v_noise)

Very frequent words are skipped most of the time (subsampling). Words that keep the same company end up
pointing the same way; the figures are cosines. The word shown is the one under the heatmap's cursor: find
another with /. Try the kingdom corpus, and press 3 for more.
""",
    )

    words: reactive[tuple[str, ...]] = reactive(())  # the first that has a vector is shown
    watch_words = RunPane.repaint

    def on_mount(self) -> None:
        self.session.events.follow(self._show_if_any, RunsChanged)
        self._show_if_any()

    def _show_if_any(self) -> None:
        self.display = self.session.vectors.selected is not None

    def titles(self, width: int) -> tuple[str, Line]:
        return "Word vectors", self.facts(width)

    def paint(self, width: int, height: int) -> list[Line]:
        run = self.session.vectors.selected
        if run is None:
            return []
        if run.model is None:
            return self.centred(run.status + "…" * run.active, width, height)
        lines = [self.progress(run, width, self.session.vectors.paused)]
        lines += loss_curve(run, width, 1, self.palette)
        return lines + self._neighbours(run.model, width, height - len(lines))

    def _neighbours(self, vectors: "Vectors", width: int, height: int) -> list[Line]:
        palette = self.palette
        word = next((word for word in self.words if word in vectors), None)
        if word is None:
            return wrapped("Select a word in the heatmap, or find one with /.", width, palette.muted)
        label = clipped(token_label(word), width - 6)
        lines: list[Line] = [[("near ", palette.muted), (label, palette.accent), (":", palette.muted)]]
        for neighbour in vectors.similar(word, 20):
            figure = f"{neighbour.similarity:.2f}".replace("0.", ".")
            label = clipped(token_label(neighbour.word), width - 5)
            spans = [(label, palette.text), (" " + figure, palette.muted)]
            if width_of(lines[-1]) + 2 + width_of(spans) <= width:
                lines[-1] += [("  ", palette.text), *spans]
            else:
                lines.append(spans)
        return lines[:height]
