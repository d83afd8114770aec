"""The temperatures that the keys and the slider step through."""

from bisect import bisect_left
from itertools import pairwise

from tui_textgen.engine.formatting import temperature_text
from tui_textgen.engine.sampling.parameters import next_step
from tui_textgen.engine.sampling.stages.temperature import STEPS

# Rounded as on screen, so that the figure shown is the one in use.
_BETWEEN = (low * (high / low) ** (part / 5) for low, high in pairwise(STEPS[1:-1]) for part in range(5))
_FINE_STEPS = sorted({*STEPS, *(float(temperature_text(value)) for value in _BETWEEN)})


def step(temperature: float, direction: int, fine: bool = False) -> float:
    return next_step(_FINE_STEPS if fine else STEPS, temperature, direction)


def position(temperature: float) -> float:
    """From 0 to 1 along a slider."""
    return min(bisect_left(STEPS, temperature), len(STEPS) - 1) / (len(STEPS) - 1)


def at_position(share: float) -> float:
    return STEPS[round(max(0, min(1, share)) * (len(STEPS) - 1))]
