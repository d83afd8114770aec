"""Training word2vec in short slices, so that whoever loops over them can show progress or stop."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import event

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import Training
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.vectors.kernel import Tables, Weights, train_span
from tui_textgen.engine.vectors.lexicon import (
    alias_table,
    build_lexicon,
    keep_probabilities,
    noise_probabilities,
    plan_training,
)
from tui_textgen.engine.vectors.simd import aligned_zeros, shape_for
from tui_textgen.engine.vectors.vectors import Vectors

COMPILING = "Compiling, first time only"
_FINAL_RATE_SHARE = 0.004
_SLICE_WORK = 600_000_000  # multiplications a thread does between two reports: some tens of milliseconds


@dataclass(frozen=True)
class TrainingReport:
    done: float  # from 0 to 1
    epoch: int  # the one under way, from 1
    epochs: int
    loss: float | None  # the mean of this slice; None if it held no pair
    losses: tuple[float, ...]  # the mean of each finished epoch
    words_per_second: float


class Word2Vec:
    """Skip-gram with negative sampling and subsampling."""

    def __init__(self, corpus: Corpus, training: Training, spare_cores: int = 0) -> None:
        self.lexicon = lexicon = build_lexicon(corpus, training.min_count)
        self.plan = plan = plan_training(training, lexicon, spare_cores)
        self.losses: list[float] = []
        self.seconds = 0.0
        self._random = np.random.default_rng(training.seed)

        size, shape = len(lexicon.words), shape_for(plan.dim)
        self._weights = Weights(aligned_zeros(size, shape), aligned_zeros(size, shape), shape)
        start = self._random.random((size, plan.dim), np.float32)
        self._weights.inputs[:, : plan.dim] = (2 * start - 1) / plan.dim

        keep = np.append(keep_probabilities(lexicon.counts, plan.subsample), 1)
        own, alias = alias_table(noise_probabilities(lexicon.counts))
        noise = np.stack([_threshold(own), alias.astype(np.uint32)], axis=1)
        self._tables = Tables(_threshold(keep), noise, plan.window, plan.negative)
        work_per_word = plan.window * (plan.negative + 1) * (self._weights.inputs.shape[1] + 64)
        self._span = max(2000, _SLICE_WORK // work_per_word)

    def vectors(self) -> Vectors:
        """A copy of what has been learnt so far."""
        matrix = self._weights.inputs[:, : self.plan.dim].copy()
        return Vectors(self.lexicon.words, matrix, tuple(self.losses))

    def train(self, progress: Progress = silent) -> Iterator[TrainingReport]:
        """`progress` hears of compilation, which happens once for each width of row."""
        plan, text = self.plan, self.lexicon.text
        workers = [self._worker() for _ in range(plan.threads)]
        with event.install_listener("numba:run_pass", _CompileListener(progress)):
            workers[0](text[:0], 0.0, 0.0, 0)

        # Each thread reads its own part of the corpus, a span for each slice.
        slices = -(-len(text) // (self._span * plan.threads))
        spans = np.array_split(text, slices * plan.threads)
        total = slices * plan.epochs
        words_per_slice = int(self.lexicon.counts.sum()) / slices
        epoch_loss, epoch_pairs = 0.0, 0
        with ThreadPoolExecutor(plan.threads, "word2vec") as pool:
            for step in range(total):
                began = time.perf_counter()
                rates = self._rate(step / total), self._rate((step + 1) / total)
                seeds = self._random.integers(2**63, size=plan.threads).tolist()
                jobs = list(zip(workers, spans[step % slices :: slices], seeds, strict=True))
                others = [pool.submit(worker, span, *rates, seed) for worker, span, seed in jobs[1:]]
                worker, span, seed = jobs[0]
                results = [worker(span, *rates, seed), *(other.result() for other in others)]
                loss, pairs = sum(loss for loss, _ in results), sum(pairs for _, pairs in results)
                epoch_loss, epoch_pairs = epoch_loss + loss, epoch_pairs + pairs
                if (step + 1) % slices == 0:
                    self._check_finite()
                    if epoch_pairs:
                        self.losses.append(epoch_loss / epoch_pairs)
                    epoch_loss, epoch_pairs = 0.0, 0
                self.seconds += time.perf_counter() - began
                yield TrainingReport(
                    done=(step + 1) / total,
                    epoch=step // slices + 1,
                    epochs=plan.epochs,
                    loss=loss / pairs if pairs else None,
                    losses=tuple(self.losses),
                    words_per_second=(step + 1) * words_per_slice / self.seconds,
                )
        if not self.losses:
            raise TextgenError("Subsampling dropped every pair of words. Raise --subsample, or set it to 0.")

    def _rate(self, done: float) -> float:
        return self.plan.learning_rate * (1 - done * (1 - _FINAL_RATE_SHARE))

    def _worker(self) -> Callable[[Ints, float, float, int], tuple[float, int]]:
        """The kernel with one thread's scratch space."""
        inputs, targets = 2 * self.plan.window + 1, self.plan.negative + 1
        scratch = (
            np.empty(self._span + 1, np.int32),
            _unshared((inputs,), np.int32),
            _unshared((2, targets), np.int32),
            _unshared((inputs, targets), np.float32),
            aligned_zeros(inputs, self._weights.shape),
        )
        return lambda span, first_rate, last_rate, seed: train_span(
            span, self._weights, self._tables, first_rate, last_rate, seed, *scratch
        )

    def _check_finite(self) -> None:
        # The commonest words meet all others, so trouble reaches them first.
        if not np.all(np.abs(self._weights.inputs[:1000]) < 1e6):
            raise TextgenError("Training diverged. Lower --learning-rate.")


def _unshared(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """A small array that shares no cache line with another thread's."""
    size = int(np.prod(shape))
    return np.zeros(size + 64, dtype)[32 : 32 + size].reshape(shape)


def _threshold(probabilities: Floats) -> Ints:
    return (probabilities * (2**32 - 1)).astype(np.uint32)


class _CompileListener(event.Listener):  # type: ignore[misc]
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def on_start(self, _: Any) -> None:
        self._progress(COMPILING, 0)

    def on_end(self, _: Any) -> None:
        pass
