"""The temperatures that the keys step through: a log scale through exactly 1, ending at 0 and ∞."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from tui_textgen.engine.figures import temperature_text

_DECADE = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)  # ten steps of nearly equal ratio
_LOWEST, _HIGHEST = -3, 2  # powers of ten


def _as_shown(temperatures: list[float]) -> list[float]:
    """Rounded as on screen, so that the figure shown is the one in use."""
    return [0.0, *sorted({float(temperature_text(value)) for value in temperatures}), math.inf]


_STEPS = [step * 10.0**power for power in range(_LOWEST, _HIGHEST) for step in _DECADE] + [10.0**_HIGHEST]
COARSE = _as_shown(_STEPS)
FINE = _as_shown(
    _STEPS + [low * (high / low) ** (part / 5) for low, high in pairwise(_STEPS) for part in range(1, 5)]
)


def along(ladder: Sequence[float], value: float, direction: int) -> float:
    """The next rung above or below a value, which need not be a rung itself."""
    if direction > 0:
        return ladder[min(bisect_right(ladder, value), len(ladder) - 1)]
    return ladder[max(bisect_left(ladder, value) - 1, 0)]


def step(temperature: float, direction: int, fine: bool = False) -> float:
    return along(FINE if fine else COARSE, temperature, direction)


def position(temperature: float) -> float:
    """From 0 to 1 along a slider."""
    return min(bisect_left(COARSE, temperature), len(COARSE) - 1) / (len(COARSE) - 1)


def at_position(share: float) -> float:
    return COARSE[round(max(0, min(1, share)) * (len(COARSE) - 1))]
