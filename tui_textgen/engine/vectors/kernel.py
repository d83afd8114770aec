"""Skip-gram with negative sampling: the inner loop.

For each word, the words around it (inputs, u) should predict it and not some words drawn from noise
(targets, v):

    loss = −log σ(u·v_word) − Σ log σ(−u·v_noise)

With g = rate · (label − σ(u·v)), gradient descent is  u += g·v  and  v += g·u.
One set of noise words serves the whole window (Ji et al., 2016), so a step is a small block of inputs
against a small block of targets, all in the cache. Threads update the shared matrices without locks.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.vectors.lexicon import BOUNDARY
from tui_textgen.engine.vectors.simd import Matrix, Shape, add_scaled, dot, load, prefetch, store, zeros

# σ(−x) and −log σ(x), tabulated: looking them up costs far less than exp and log.
_STEPS, _REACH = 2048, 8.0
_x = (np.arange(_STEPS) + 0.5) * (2 * _REACH / _STEPS) - _REACH
_ERROR_AND_LOSS = np.stack([1 / (1 + np.exp(_x)), np.log1p(np.exp(-_x))], axis=1).astype(np.float32)


class Weights(NamedTuple):
    inputs: Matrix
    targets: Matrix
    shape: Shape


class Tables(NamedTuple):
    keep: Ints  # a word survives subsampling if 32 random bits are at most this
    noise: Ints  # (words, 2): an alias table of thresholds and alternatives
    window: int
    negative: int


@njit(inline="always")
def _random(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state, and 64 random bits."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@njit(inline="always")
def _below(bits: np.uint64, limit: int) -> np.int64:
    """A number in range(limit), from the high half of the bits."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@njit(inline="always")
def _draw_targets(word: int, noise: Ints, targets: Ints, state: np.uint64) -> tuple[np.uint64, int]:
    """Fill `targets` with the word, then noise words other than it."""
    targets[0], count = word, 1
    for _ in range(len(targets) - 1):
        state, bits = _random(state)
        slot = _below(bits, len(noise))
        alternative = noise[slot, 1]
        targets[count] = slot if np.uint32(bits) <= noise[slot, 0] else alternative
        count += targets[count] != word
    return state, count


@njit(inline="always")
def _update(
    weights: Weights, inputs: Ints, n_inputs: int, targets: Ints, n_targets: int,
    rate: np.float32, gradients: Floats, changes: Matrix,
) -> np.float32:  # fmt: skip
    """One step of a block of inputs against a block of targets, of which the first is right."""
    u, v, shape = weights
    loss = np.float32(0)
    for i in range(n_inputs):
        row, change = load(u, inputs[i], shape), zeros(shape)
        for j in range(n_targets):
            gradients[i, j] = dot(row, load(v, targets[j], shape))
        for j in range(n_targets):
            sign = np.float32(1 if j == 0 else -1)
            place = (sign * gradients[i, j] + np.float32(_REACH)) * np.float32(_STEPS / (2 * _REACH))
            step = np.uint32(min(np.float32(_STEPS - 1), max(np.float32(0), place)))
            gradient = sign * rate * _ERROR_AND_LOSS[step, 0]
            loss += _ERROR_AND_LOSS[step, 1]
            gradients[i, j] = gradient
            change = add_scaled(change, gradient, load(v, targets[j], shape))
        store(changes, i, change)
    for j in range(n_targets):
        row = load(v, targets[j], shape)
        for i in range(n_inputs):
            row = add_scaled(row, gradients[i, j], load(u, inputs[i], shape))
        store(v, targets[j], row)
    for i in range(n_inputs):
        store(u, inputs[i], add_scaled(load(u, inputs[i], shape), 1, load(changes, i, shape)))
    return loss


@njit(nogil=True, cache=True, error_model="numpy", _nrt=False)
def train_span(
    words: Ints, weights: Weights, tables: Tables, first_rate: float, last_rate: float, seed: int,
    kept: Ints, inputs: Ints, targets: Ints, gradients: Floats, changes: Matrix,
) -> tuple[float, int]:  # fmt: skip
    """Train on a run of word ids. Returns the summed loss and the number of (input, word) pairs."""
    state = np.uint64(seed)
    length = 0
    for word in words:
        state, bits = _random(state)
        kept[length] = word
        length += np.uint32(bits) <= tables.keep[word]  # BOUNDARY finds the last entry, which always keeps

    loss, pairs, item_start, n_next = 0.0, 0, 0, 0
    for centre in range(-1, length):
        # Targets are drawn a step early, so that their rows arrive while this step computes.
        now, n_targets = targets[centre & 1], n_next
        if centre + 1 < length and kept[centre + 1] != BOUNDARY:
            following = targets[~centre & 1]
            state, n_next = _draw_targets(kept[centre + 1], tables.noise, following, state)
            for j in range(n_next):
                prefetch(weights.targets, following[j], weights.shape)
        if centre + tables.window + 1 < length:
            prefetch(weights.inputs, kept[centre + tables.window + 1], weights.shape)
        if centre < 0 or kept[centre] == BOUNDARY:
            item_start = centre + 1
            continue

        state, bits = _random(state)
        reach = 1 + _below(bits, tables.window)  # near words count for more
        n_inputs = 0
        for place in range(max(item_start, centre - reach), min(length, centre + reach + 1)):
            if kept[place] == BOUNDARY:
                break
            inputs[n_inputs] = kept[place]
            n_inputs += place != centre
        rate = np.float32(first_rate + (last_rate - first_rate) * centre / length)
        loss += _update(weights, inputs, n_inputs, now, n_targets, rate, gradients, changes)
        pairs += n_inputs
    return loss, pairs
