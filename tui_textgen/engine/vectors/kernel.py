"""word2vec's inner loop, for every variant.

Each word is predicted from a block of input rows u, through a block of target rows v:

    inputs    skip-gram: each word of the window, in turn      CBOW: their mean
    targets   negative sampling: the word (+), and noise (−)   loss = −Σ log σ(± u·v)
              hierarchical: the turns of its Huffman path (±)  the same
              softmax: every word                              loss = −log softmax(u·v)

With g = −rate · ∂loss/∂(u·v), a step is  u += g·v  and  v += g·u. One block of targets serves the whole
window (Ji et al., 2016), so a step stays in the cache. Threads update the matrices without locks.
"""

import math
from typing import NamedTuple

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.vectors.bits import below, inlined, kernel, random
from tui_textgen.engine.vectors.lexicon import BOUNDARY
from tui_textgen.engine.vectors.simd import Matrix, Shape, add_scaled, dot, load, prefetch, store, zeros

NEGATIVE, HIERARCHICAL, SOFTMAX = range(3)

# σ(−x) and −log σ(x), tabulated: looking them up costs far less than exp and log.
_TABLE_SIZE, _MAX_SCORE = 2048, 8.0
_x = (np.arange(_TABLE_SIZE) + 0.5) * (2 * _MAX_SCORE / _TABLE_SIZE) - _MAX_SCORE
_ERROR_AND_LOSS = np.stack([1 / (1 + np.exp(_x)), np.log1p(np.exp(-_x))], axis=1).astype(np.float32)


class Weights(NamedTuple):
    rows: Matrix  # the input rows. In both matrices, each thread's own rows follow the shared ones
    targets: Matrix
    shape: Shape


class Rules(NamedTuple):
    """How inputs and targets are chosen."""

    cbow: bool
    objective: int
    before: int  # the window
    after: int
    negative: int
    keep: Ints  # a word survives subsampling if 32 random bits are at most this
    noise: Ints  # (words, 2): an alias table of thresholds and alternatives
    path_starts: Ints
    path_nodes: Ints
    path_signs: Floats


class Scratch(NamedTuple):
    """One thread's working arrays."""

    kept: Ints
    inputs: Ints
    targets: Ints  # two buffers: for this step, and for the next
    signs: Floats  # likewise; +1 for a positive target
    gradients: Floats
    changes: Matrix
    mean: Ints  # the number of this thread's row for the mean
    hot_nodes: int  # nodes this near a Huffman tree's root are in so many paths that threads would contend…
    copy_offset: int  # …so this thread works on copies, this many rows further on


@inlined
def _choose_targets(
    word: int, rules: Rules, targets: Ints, signs: Floats, state: np.uint64
) -> tuple[np.uint64, int]:
    if rules.objective == HIERARCHICAL:
        start = rules.path_starts[word]
        for turn in range(rules.path_starts[word + 1] - start):
            targets[turn], signs[turn] = rules.path_nodes[start + turn], rules.path_signs[start + turn]
        return state, rules.path_starts[word + 1] - start
    if rules.objective == SOFTMAX:
        for other in range(len(targets)):
            targets[other], signs[other] = other, 1 if other == word else -1
        return state, len(targets)
    targets[0], signs[0], count = word, 1, 1
    for _ in range(rules.negative):
        state, bits = random(state)
        slot = below(bits, len(rules.noise))
        alternative = rules.noise[slot, 1]
        targets[count], signs[count] = slot if np.uint32(bits) <= rules.noise[slot, 0] else alternative, -1
        # word2vec skips noise that is the word itself. For the next word that would skew the odds.
        count += targets[count] != word or rules.after == 0
    return state, count


@inlined
def _sigmoid_gradients(scores: Floats, signs: Floats, count: int, rate: np.float32) -> np.float32:
    """Turns each u·v into its g, and returns the loss."""
    loss = np.float32(0)
    for j in range(count):
        scaled = (signs[j] * scores[j] + np.float32(_MAX_SCORE)) * np.float32(_TABLE_SIZE / (2 * _MAX_SCORE))
        index = np.uint32(min(np.float32(_TABLE_SIZE - 1), max(np.float32(0), scaled)))
        scores[j] = signs[j] * rate * _ERROR_AND_LOSS[index, 0]
        loss += _ERROR_AND_LOSS[index, 1]
    return loss


@inlined
def _softmax_gradients(scores: Floats, signs: Floats, count: int, rate: np.float32) -> np.float32:
    best, positive, total = scores[0], np.float32(0), np.float32(0)
    for j in range(count):
        best, positive = max(best, scores[j]), scores[j] if signs[j] > 0 else positive
    for j in range(count):
        scores[j] = math.exp(scores[j] - best)
        total += scores[j]
    for j in range(count):
        scores[j] = rate * ((signs[j] > 0) - scores[j] / total)
    return np.float32(math.log(total) + best - positive)


@inlined
def _step(
    weights: Weights, rules: Rules, scratch: Scratch, n_words: int, buf: int, n_targets: int, rate: np.float32
) -> np.float32:
    """Trains the first `n_words` of `scratch.inputs` on `scratch.targets[buf]`, and returns the loss."""
    u, v, shape = weights
    words, gradients = scratch.inputs, scratch.gradients
    targets, signs = scratch.targets[buf], scratch.signs[buf]
    inputs, n_inputs = words, n_words
    if rules.cbow:
        row = zeros(shape)
        for i in range(n_words):
            row = add_scaled(row, np.float32(1) / np.float32(n_words), load(u, words[i], shape))
        store(u, scratch.mean[0], row)
        inputs, n_inputs = scratch.mean, 1

    loss = np.float32(0)
    for i in range(n_inputs):
        row = load(u, inputs[i], shape)
        for j in range(n_targets):
            gradients[i, j] = dot(row, load(v, targets[j], shape))
    for i in range(n_inputs):
        if rules.objective == SOFTMAX:
            loss += _softmax_gradients(gradients[i], signs, n_targets, rate)
        else:
            loss += _sigmoid_gradients(gradients[i], signs, n_targets, rate)
    for i in range(n_inputs):
        row = zeros(shape)
        for j in range(n_targets):
            row = add_scaled(row, gradients[i, j], load(v, targets[j], shape))
        store(scratch.changes, i, row)
    for j in range(n_targets):
        row = load(v, targets[j], shape)
        for i in range(n_inputs):
            row = add_scaled(row, gradients[i, j], load(u, inputs[i], shape))
        store(v, targets[j], row)
    for i in range(n_words):  # as in word2vec, each word of a mean gets the mean's whole change
        change = load(scratch.changes, 0 if rules.cbow else i, shape)
        store(u, words[i], add_scaled(load(u, words[i], shape), 1, change))
    return loss


@kernel
def one_step(
    weights: Weights, rules: Rules, scratch: Scratch, word: int, n_words: int, rate: float, seed: int
) -> int:
    """Makes a single update. Leaves its targets in `scratch.targets[0]`, and returns how many."""
    _, n_targets = _choose_targets(word, rules, scratch.targets[0], scratch.signs[0], np.uint64(seed))
    _step(weights, rules, scratch, n_words, 0, n_targets, np.float32(rate))
    return n_targets  # type: ignore[no-any-return]


@kernel
def train_span(
    words: Ints, weights: Weights, rules: Rules, scratch: Scratch, rates: tuple[float, float], seed: int
) -> tuple[float, int]:
    """Train on a run of word ids. Returns the summed loss and the number of predictions."""
    first_rate, last_rate = rates
    state, kept, length = np.uint64(seed), scratch.kept, 0
    for word in words:
        state, bits = random(state)
        kept[length] = word
        length += np.uint32(bits) <= rules.keep[word]  # BOUNDARY finds the last entry, which always keeps

    loss, predictions, item_start, n_next = 0.0, 0, 0, 0
    for centre in range(-1, length):
        # Targets are chosen a step early, so that their rows arrive while this step computes.
        buf, n_targets = centre & 1, n_next
        if centre + 1 < length and kept[centre + 1] != BOUNDARY:
            following, signs = scratch.targets[1 - buf], scratch.signs[1 - buf]
            state, n_next = _choose_targets(kept[centre + 1], rules, following, signs, state)
            # A path's first nodes are in the cache already.
            for j in range(max(0, n_next - rules.negative - 1), n_next):
                prefetch(weights.targets, following[j], weights.shape)
            for j in range(n_next):
                following[j] += scratch.copy_offset * (following[j] < scratch.hot_nodes)
        if centre + rules.after + 1 < length:
            prefetch(weights.rows, kept[centre + rules.after + 1], weights.shape)
        if centre < 0 or kept[centre] == BOUNDARY:
            item_start = centre + 1
            continue

        state, bits = random(state)
        radius = 1 + below(bits, rules.before)  # near words count for more
        n_words, end = 0, min(length, centre + min(radius, rules.after) + 1)
        for position in range(max(item_start, centre - radius), end):
            if kept[position] == BOUNDARY:
                break
            scratch.inputs[n_words] = kept[position]
            n_words += position != centre
        if n_words:
            rate = np.float32(first_rate + (last_rate - first_rate) * centre / length)
            loss += _step(weights, rules, scratch, n_words, buf, n_targets, rate)
            predictions += 1 if rules.cbow else n_words
    return loss, predictions
