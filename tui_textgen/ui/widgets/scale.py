"""From a probability to a shade."""

import math
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.formatting import probability_text
from tui_textgen.ui.theme import SHADES


@dataclass(frozen=True)
class ProbabilityScale:
    """A power scale that puts the uniform probability, 1/size, an eighth of the way up the ramp.

    So it is linear on eight tokens, and on twenty thousand still tells 0.001 from 0.01.
    """

    size: int

    @property
    def _power(self) -> float:
        return min(1, math.log(8) / math.log(max(self.size, 2)))

    def shades(self, logp: Floats) -> Ints:
        graded = 1 + np.rint(np.exp(np.maximum(logp, -1e6) * self._power) * (SHADES - 1)).astype(np.int64)
        return np.where(logp == -np.inf, 0, graded)

    def ticks(self) -> list[str]:
        inner = (float(f"{(third / 3) ** (1 / self._power):.1g}") for third in (1, 2))
        return [">0", *(probability_text(math.log(p)).rstrip("0") for p in inner), "1"]
