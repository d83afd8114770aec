"""What the numba kernels share: their decorators, and the SplitMix64 random number generator."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numba import njit

inlined = njit(inline="always")


def kernel(function: Callable[..., Any]) -> Any:
    """The function, compiled to release the GIL and allocate nothing, and cached on disk if possible."""
    compiled = njit(nogil=True, error_model="numpy", _nrt=False)(function)
    with suppress(RuntimeError):  # no folder can be written
        compiled.enable_caching()
    return compiled


@inlined
def random(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state, and 64 random bits."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, limit: int) -> np.int64:
    """A number in range(limit), from the high half of the bits."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))
