"""GloVe (Pennington, Socher and Manning, 2014): vectors whose dot products are log counts.

    loss = ½ Σ f(x) · (u·v + b + c − log x)²,    f(x) = min(1, x / x_max)^¾

over every pair of words with a count x. A word's vector is the sum of its u and its v.
"""

import math
import time
from collections.abc import Iterator

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import EmbeddingOptions
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.training import TrainingReport
from tui_textgen.engine.vectors import simd
from tui_textgen.engine.vectors.bits import below, inlined, kernel, random
from tui_textgen.engine.vectors.cooccurrence import cooccurrence
from tui_textgen.engine.vectors.simd import Matrix, Shape, add_scaled, dot, load, prefetch, store
from tui_textgen.engine.vectors.trainer import VectorTrainer, compiling

X_MAX = 10
# Beside each vector: its bias, and AdaGrad's sums of squared gradients for the bias and for the vector.
BIAS, BIAS_SQUARES, VECTOR_SQUARES = range(3)
_AHEAD = 6  # how many pairs ahead to prefetch
_SPAN = 1 << 19


@inlined
def _adagrad(extras: Floats, word: int, error: float, squares: float, rate: float) -> np.float32:
    """Updates the bias, and returns the factor for the vector's update. A vector has one step size."""
    extras[word, BIAS] -= error / math.sqrt(extras[word, BIAS_SQUARES])
    extras[word, BIAS_SQUARES] += error * error
    factor = -rate * error / math.sqrt(extras[word, VECTOR_SQUARES])
    extras[word, VECTOR_SQUARES] += rate * rate * error * error * squares
    return np.float32(factor)


@kernel
def train_pairs(
    pairs: np.ndarray, floats: Floats, vectors: Matrix, extras: Floats, shape: Shape, dim: int, rate: float
) -> float:
    """A pair is two row numbers, then log x and f(x); `floats` is the same memory as floats."""
    loss, per_dim = 0.0, np.float32(1 / dim)
    for index in range(len(pairs)):
        if index + _AHEAD < len(pairs):
            prefetch(vectors, pairs[index + _AHEAD, 0], shape)
            prefetch(vectors, pairs[index + _AHEAD, 1], shape)
        word, other = pairs[index, 0], pairs[index, 1]
        u, v = load(vectors, word, shape), load(vectors, other, shape)
        difference = dot(u, v) + extras[word, BIAS] + extras[other, BIAS] - floats[index, 2]
        error = floats[index, 3] * difference
        loss += 0.5 * error * difference
        u_factor = _adagrad(extras, word, error, dot(v, v) * per_dim, np.float32(rate))
        store(vectors, word, add_scaled(u, u_factor, v))
        v_factor = _adagrad(extras, other, error, dot(u, u) * per_dim, np.float32(rate))
        store(vectors, other, add_scaled(v, v_factor, u))
    return loss


@kernel
def _shuffle(pairs: np.ndarray, seed: int) -> None:
    state = np.uint64(seed)
    for index in range(len(pairs) - 1, 0, -1):
        state, bits = random(state)
        other = below(bits, index + 1)
        pairs[index], pairs[other] = pairs[other], pairs[index]


class Glove(VectorTrainer):
    def __init__(self, corpus: Corpus, options: EmbeddingOptions, spare_cores: int = 0) -> None:
        super().__init__(corpus, options, spare_cores)
        rows, dim = 2 * len(self.lexicon.words), self.plan.dim  # every word's u, then every word's v
        self._vectors = simd.aligned_zeros(rows, simd.shape_for(dim))
        self._vectors[:, :dim] = (self.random.random((rows, dim), np.float32) - 0.5) / dim
        self._extras = np.tile(np.array([0, 1, 1, 0], np.float32), (rows, 1))

    def matrix(self, rows: slice = slice(None)) -> Floats:
        u, v = np.split(self._vectors[:, : self.plan.dim], 2)
        return u[rows] + v[rows]

    def train(self, progress: Progress = silent) -> Iterator[TrainingReport]:
        def work(span: np.ndarray, *_: float) -> tuple[float, int]:
            floats, rate = span.view(np.float32), plan.learning_rate
            return train_pairs(span, floats, self._vectors, self._extras, shape, plan.dim, rate), len(span)

        plan, shape, began = self.plan, simd.shape_for(self.plan.dim), time.perf_counter()
        counts = cooccurrence(self.lexicon, plan.window, True, progress)
        pairs = np.empty((len(counts.values), 4), np.int32)
        pairs[:, 0], pairs[:, 1] = counts.row_of, counts.columns + len(self.lexicon.words)
        floats = pairs.view(np.float32)
        floats[:, 2] = np.log(counts.values)
        floats[:, 3] = np.minimum(counts.values / min(X_MAX, counts.values.max()), 1) ** 0.75
        del counts
        progress("Shuffling", 1)
        with compiling(progress):
            # Viewed as a complex number, a pair moves as one value.
            _shuffle(pairs.view(np.complex128).ravel(), int(self.random.integers(2**63)))
            work(pairs[:0])
        self.seconds += time.perf_counter() - began
        yield from self._epochs(pairs, _SPAN, [work] * plan.threads)
