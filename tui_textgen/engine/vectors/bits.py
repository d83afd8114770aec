"""Random numbers inside a kernel: SplitMix64, with the state passed along by hand."""

import numpy as np
from numba import njit

# What every kernel is compiled with: it lets other threads run, is kept on disk, and allocates nothing.
kernel = njit(nogil=True, cache=True, error_model="numpy", _nrt=False)
inlined = njit(inline="always")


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
