"""Mirostat 2, which holds a text's surprise near a target."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats
    from tui_textgen.engine.sampling.rows import Rows

LEARNING_RATE = 0.1  # η


class Mirostat(Stage):
    """It remembers μ − 2τ, so that τ can change in the middle of a text."""

    name, short_name, position = "mirostat", "mir", 90
    formula = "keep −log₂ q ≤ μ; μ starts at 2τ, then μ ← μ − 0.1 (−log₂ p − τ)"
    needs = Needs.MEMORY

    mirostat: float = Number(
        default=0.0,
        low=0,
        high=100,
        steps=(0, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10),
        metavar="TAU",
        help="Mirostat 2: hold the surprise near TAU bits a token (llama.cpp's --mirostat-ent). Try 5.",
        summary="Holds the surprise near τ bits a token. Try 5.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        mu = 2 * self.mirostat + context.memory.get(self.keyword, 0.0)
        return rows.keeping(rows.at_least(rows.logp, np.minimum(-mu * math.log(2), rows.best(rows.logp))))

    def accept(self, memory: Floats | float, logp: Floats) -> Floats:
        import numpy as np

        # The user can choose a token that was removed, whose surprise would be infinite.
        error = np.where(logp > -np.inf, -logp / math.log(2) - self.mirostat, 0)
        return memory - LEARNING_RATE * error
