"""Favouring or banning chosen words."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tui_textgen.engine.sampling.parameters import WordGains
from tui_textgen.engine.sampling.stage import Stage, StepContext, TokenOf

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats, Ints
    from tui_textgen.engine.sampling.rows import Rows


class Bias(Stage):
    """A gain of −∞ removes a token, unless that would leave none."""

    name, position, formula = "bias", 10, "log q + G, for chosen words"

    bias: tuple[tuple[str, float], ...] = WordGains(
        default=(),
        metavar="WORD=G",
        help="Add G to a word's log-probability; -inf bans it. May be repeated.",
        summary="←→ favours “{word}”, the heatmap's column. Enter takes any words.",
    ).field()

    def notice(self, token_of: TokenOf) -> str | None:
        unknown = ", ".join(f"“{word}”" for word, _ in self.bias if token_of(word) < 0)
        return f"The model has no token {unknown}, so that bias does nothing." if unknown else None

    def prepare(self, rows: Rows, context: StepContext) -> Rows:
        return rows.listing(*self._gains(rows, context)[:2])

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        row_of, tokens, gains = self._gains(rows, context)
        if not len(tokens):
            return rows
        added = np.zeros(len(rows.logp))
        added[rows.entries_of(row_of, tokens)] = gains
        added[rows.per_entry(rows.best(rows.logp + added) == -np.inf)] = 0
        scores = rows.logp + added
        after = rows.renormalised(scores, removed=added == -np.inf)
        shift = rows.best(scores) - rows.best(after.logp)  # so that a later stage sees the biased logits
        return replace(after, logits=rows.logits and rows.logits.shifted(shift))

    def _gains(self, rows: Rows, context: StepContext) -> tuple[Ints, Ints, Floats]:
        """A row, a token and its gain, for every row and every word that the model has."""
        import numpy as np

        gains = {token: gain for word, gain in self.bias if (token := context.token_of(word)) >= 0}
        tokens, values = np.array(list(gains), np.int64), np.array(list(gains.values()), float)
        return np.arange(len(rows)).repeat(len(gains)), np.tile(tokens, len(rows)), np.tile(values, len(rows))
