"""The temperature, as a stage. Its three methods are in `rescale.py`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tui_textgen.engine.formatting import number_text, temperature_text
from tui_textgen.engine.sampling.parameters import Choice, Number
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext
from tui_textgen.engine.settings import METHODS, Method

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats
    from tui_textgen.engine.sampling.rows import Rows

_COLDEST = 1e-300  # a row's own temperature is divided by, so it is never quite 0
_DECADE = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)  # ten steps of nearly equal ratio
# A log scale through exactly 1. The steps are rounded as on screen, so the figure shown is the one in use.
STEPS = [
    0.0,
    *(float(temperature_text(step * 10.0**power)) for power in range(-3, 2) for step in _DECADE),
    100.0,
    math.inf,
]


class Temperature(Stage):
    name, short_name, position = "temperature", "T", 30
    formula = "p ∝ q^(1/T); a dynamic T goes from T − R to T + R, by H / log N"
    is_on = True

    temperature: float = Number(
        default=1.0,
        low=0,
        steps=STEPS,
        format=temperature_text,
        short_option="-T",
        metavar="T",
        help="From 0 (always the likeliest) to inf (anything goes). Default: 1.",
        summary="Sharpens or flattens.",
    ).field()
    method: Method = Choice(
        default="freezing",
        choices=METHODS,
        help="How the temperature acts. Default: freezing.",
        in_pane=False,
    ).field()
    dynatemp: float = Number(
        default=0.0,
        low=0,
        high=100,
        steps=(0, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2),
        label="dynamic T",
        metavar="R",
        help="Let the temperature go from T - R, where the model is sure, to T + R, where it is not.",
        summary="T falls by up to this where the model is sure, and rises where it is not.",
    ).field()

    @property
    def needs(self) -> Needs:
        needs = Needs.RANDOMNESS | Needs.VOCABULARY if self.method == "gumbel" else Needs.NOTHING
        return needs | Needs.TAIL if self.dynatemp or self.method == "thermal" else needs

    @property
    def text(self) -> str:
        spread = f" ± {number_text(self.dynatemp)}" if self.dynatemp else ""
        return f"{self.method} T = {temperature_text(self.temperature)}{spread}"

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        from tui_textgen.engine.sampling.rescale import rescale

        is_dynamic = self.dynatemp and self.temperature < math.inf
        return rescale(
            rows, self.method, self._dynamic(rows) if is_dynamic else self.temperature, context.keys
        )

    def _dynamic(self, rows: Rows) -> Floats:
        """Each row's temperature, by its entropy as a share of the most that its tokens could have."""
        import numpy as np

        low, high = max(0, self.temperature - self.dynatemp), self.temperature + self.dynatemp
        doubt = rows.entropy() / np.log2(rows.possible().clip(2))
        temperatures: Floats = np.maximum(low + (high - low) * doubt, _COLDEST)
        return temperatures
