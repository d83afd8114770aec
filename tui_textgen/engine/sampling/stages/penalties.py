"""Discouraging the tokens that the text has used. The chain gives these only its window of the history."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Ints
    from tui_textgen.engine.sampling.rows import Rows

_AMOUNTS = (-2, -1, -0.5, -0.2, 0, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2)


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
        help="Above 1, discourages tokens that the text has used.",
        summary="Above 1, discourages the text's own tokens.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        used = _uses(rows, context)
        z = rows.scores[used]
        return rows.changed(used, np.where(z > 0, z / self.repeat_penalty, z * self.repeat_penalty))


class PresencePenalty(Stage):
    name, short_name, position = "presence penalty", "pre", 21
    formula = "z − A, for each token that was used"
    needs = Needs.HISTORY

    presence_penalty: float = Number(
        default=0.0,
        low=-100,
        high=100,
        steps=_AMOUNTS,
        label="presence",
        metavar="A",
        help="Take A from the logit of each token that the text has used.",
        summary="Discourages each used token by the same amount.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        used = _uses(rows, context)
        return rows.changed(used, rows.scores[used] - self.presence_penalty)


class FrequencyPenalty(Stage):
    name, short_name, position = "frequency penalty", "frq", 22
    formula = "z − A · count, for a token that was used count times"
    needs = Needs.HISTORY

    frequency_penalty: float = Number(
        default=0.0,
        low=-100,
        high=100,
        steps=_AMOUNTS,
        label="frequency",
        metavar="A",
        help="Take A from a token's logit for each time that the text has used it.",
        summary="Discourages a token more with every use.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        used, counts = np.unique(_uses(rows, context), return_counts=True)
        return rows.changed(used, rows.scores[used] - self.frequency_penalty * counts)


def _uses(rows: Rows, context: StepContext) -> Ints:
    """An entry for each token of the history."""
    return rows.entries_of(*context.history_pairs())
