"""The Rescale screen: one distribution under the three methods, at every temperature."""

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import number_text, parse_numbers
from tui_textgen.engine.sampling.comparison import Comparison
from tui_textgen.engine.sampling.prediction import rows_of_weights
from tui_textgen.session.events import RowSelected, StateChanged
from tui_textgen.session.session import Session
from tui_textgen.ui.dialog_runner import ask
from tui_textgen.ui.rescale.distribution import MOST_ITEMS, Distribution, DistributionPane
from tui_textgen.ui.rescale.divergences import DivergencePane
from tui_textgen.ui.rescale.histogram import HistogramPane
from tui_textgen.ui.screen import SessionScreen
from tui_textgen.ui.widgets.temperature import TemperaturePane

_ARTICLE = [0.1, 0.05, 0.6, 0, 0.2, 0.05]


class RescaleScreen(SessionScreen):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "TemperaturePane"
    BINDINGS = [
        Binding("e", "edit", "edit", tooltip="Edit the distribution"),
        Binding("h", "use_heatmap", "heatmap row", tooltip="Use the heatmap's row, or your own again"),
        Binding("a", "use_article", "article", tooltip="Go back to the article's distribution"),
        Binding("g", "refresh_noise", "noise", tooltip="Sample fresh Gumbel noise"),
        Binding("escape", "app.focus_next('TemperaturePane')", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.temperature, self.table = TemperaturePane(session), DistributionPane(session)
        self.histogram = HistogramPane()
        self.curves = DivergencePane("freezing"), DivergencePane("thermal")
        self._weights, self._words = list(_ARTICLE), _numbered(len(_ARTICLE))
        self._from_heatmap = False
        self._shown_for: object = None

    def compose_panes(self) -> ComposeResult:
        yield self.temperature
        yield self.table
        yield Horizontal(*self.curves, self.histogram, id="lower")

    def on_mount(self) -> None:
        self.session.events.follow(self._show, StateChanged, RowSelected)
        self._show()

    def on_screen_resume(self) -> None:
        self._show()
        self.histogram.resume()

    @property
    def _heatmap_row(self) -> Comparison | None:
        snapshot = self.session.snapshot
        return None if snapshot and snapshot.model.top_tokens else self.session.selected_row

    def _show(self) -> None:
        if not self.is_current:
            return
        row = self._heatmap_row if self._from_heatmap else None
        source = (row.name, self.session.snapshot) if row else (tuple(self._weights), tuple(self._words))
        if source != self._shown_for or self.table.distribution is None:
            self._shown_for = source
            if row:
                # Gumbel noise needs an entry for each possible token.
                before = row.before.listing_all() if row.before.unlisted_are_possible else row.before
                self.table.distribution = Distribution(f"Distribution · after {row.name}", before, row.words)
            else:
                weights = rows_of_weights(self._weights)
                self.table.distribution = Distribution("Distribution", weights, self._words)
        state, shown = self.session.state, self.table.distribution
        for pane in self.curves:
            pane.distribution, pane.temperature = shown, state.chain.temperature
        self.histogram.experiment = shown, state.chain.temperature, state.noise_seed

    def _use(self, weights: list[float], words: list[str] | None = None) -> None:
        self._weights, self._words, self._from_heatmap = weights, words or _numbered(len(weights)), False
        self._show()

    def _editable(self) -> tuple[list[float], list[str]]:
        """The weights on screen: editing the heatmap's row edits a copy of its listed tokens."""
        shown = self.table.distribution
        if not self._from_heatmap or shown is None:
            return list(self._weights), self._words
        weights = np.exp(shown.row.at(np.array(shown.tokens))[0])
        return np.round(weights / weights.sum(), 3).tolist(), [shown.words[token] for token in shown.tokens]

    def on_distribution_pane_nudged(self, nudged: DistributionPane.Nudged) -> None:
        weights, words = self._editable()
        weights[nudged.index] = max(0, round(weights[nudged.index] + nudged.change, 6))
        if any(weights):
            self._use(weights, words)
        else:
            self.session.tell("At least one weight must stay above zero.")

    def action_type_weights(self) -> None:
        def use(text: str) -> None:
            weights = list(parse_numbers(text))
            if len(weights) > MOST_ITEMS:
                raise TextgenError(
                    f"Give from 1 to {MOST_ITEMS} weights; textgen-tui rescale takes any number."
                )
            row = rows_of_weights(weights)
            self._use(weights if max(weights) <= 1 else np.exp(row.logp[:-1]).tolist())

        current = " ".join(map(number_text, self._editable()[0]))
        ask(self.app, "Weights", "They need not add up to 1.", current, use)

    def action_edit(self) -> None:
        self.set_focus(self.table)

    def action_use_heatmap(self) -> None:
        self._from_heatmap = not self._from_heatmap and self._heatmap_row is not None
        if self.session.selected_row and not self._heatmap_row:
            self.session.tell("This screen needs a whole row, and the model gives only its top tokens.")
        self._show()

    def action_use_article(self) -> None:
        self._use(list(_ARTICLE))


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]
