"""The temperature, as a stage. Its three methods are in `rescale.py`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tui_textgen.engine.formatting import temperature_text
from tui_textgen.engine.sampling.parameters import Choice, Number
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext
from tui_textgen.engine.settings import METHODS, Method

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.rows import Rows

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

    @property
    def needs(self) -> Needs:
        return Needs.RANDOMNESS | Needs.VOCABULARY if self.method == "gumbel" else Needs.NOTHING

    @property
    def text(self) -> str:
        return f"{self.method} T = {temperature_text(self.temperature)}"

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        from tui_textgen.engine.sampling.rescale import rescale

        return rescale(rows, self.method, self.temperature, context.keys)
