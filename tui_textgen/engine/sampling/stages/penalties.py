"""Discouraging what the text has already said."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats
    from tui_textgen.engine.sampling.rows import Rows


class RepeatPenalty(Stage):
    """Each token that the text has used is penalised once, however often it was used."""

    name, short_name, position = "repeat penalty", "rep", 20
    formula = "a used token's logit z becomes z / r if z > 0, else z · r"
    needs = Needs.HISTORY | Needs.LOGITS

    repeat_penalty: float = Number(
        default=1.0,
        low=0.1,
        high=10,
        steps=(0.5, 0.7, 0.8, 0.9, 1, 1.05, 1.1, 1.2, 1.3, 1.5, 2, 3, 5, 10),
        metavar="R",
        help="Above 1, discourages tokens that the sentence has used.",
        summary="Above 1, discourages the sentence's own tokens.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        def penalised(z: Floats) -> Floats:
            return np.where(z > 0, z / self.repeat_penalty, z * self.repeat_penalty)

        raw = rows.logits
        logits = rows.logp + rows.per_entry(raw.normalisers) if raw else rows.logp
        used = np.zeros(len(logits), bool)
        used[rows.entries_of(*context.history_pairs())] = True
        if raw and raw.opening:
            used[rows.entries_at(np.unique(raw.opening))] = True
        scores = logits.copy()
        scores[used] = penalised(logits[used])
        if raw and raw.end_shares is not None:  # [EoS] stands for several tokens, of which some may be unused
            ends = rows.entries_at(np.array(raw.ends))
            each = logits[ends[:, :1]] + raw.end_shares
            scores[ends[:, 0]] = np.logaddexp.reduce(np.where(used[ends], penalised(each), each), axis=1)
        return rows.renormalised(scores)
