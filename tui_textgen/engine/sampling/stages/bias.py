"""Favouring or banning chosen words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tui_textgen.engine.sampling.parameters import WordGains
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext, TokenOf

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats, Ints
    from tui_textgen.engine.sampling.rows import Rows


class Bias(Stage):
    """A gain of −∞ removes a token, unless that would leave none. [EoS] stands for every end token."""

    name, position, formula = "bias", 10, "log q + G, for chosen words"

    bias: tuple[tuple[str, float], ...] = WordGains(
        default=(),
        metavar="WORD=G",
        help="Add G to a word's log-probability; -inf bans it. May be repeated.",
        summary="←→ favours “{word}”, the heatmap's column. Enter takes any words.",
    ).field()

    @property
    def needs(self) -> Needs:
        return Needs.TAIL if any(gain > 0 for _, gain in self.bias) else Needs.NOTHING

    def notice(self, token_of: TokenOf) -> str | None:
        unknown = ", ".join(f"“{word}”" for word, _ in self.bias if token_of(word) < 0)
        return f"The model has no token {unknown}, so that bias does nothing." if unknown else None

    def prepare(self, rows: Rows, context: StepContext) -> Rows:
        return rows.listing(*self._gains(rows, context)[:2])

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        row_of, tokens, gains = self._gains(rows, context)
        entries = rows.entries_of(row_of, tokens)
        return rows.changed(entries, rows.scores[entries] + gains, removed=gains == -math.inf)

    def _gains(self, rows: Rows, context: StepContext) -> tuple[Ints, Ints, Floats]:
        """A row, a token and its gain, for every row and every word that the model has."""
        import numpy as np

        from tui_textgen.engine.text.vocabulary import EOS

        gains = {token: gain for word, gain in self.bias if (token := context.token_of(word)) >= 0}
        if EOS in gains:
            gains = dict.fromkeys(rows.ends, gains[EOS]) | gains
        tokens, values = np.array(list(gains), np.int64), np.array(list(gains.values()), float)
        return np.arange(len(rows)).repeat(len(gains)), np.tile(tokens, len(rows)), np.tile(values, len(rows))
