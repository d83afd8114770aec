"""The base class of the word vector trainers, with their multi-threaded epoch loop."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numba.core import event

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import COMPILING, Progress
from tui_textgen.engine.settings import EmbeddingOptions
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.training import Trainer, TrainingReport
from tui_textgen.engine.vectors.lexicon import build_lexicon, plan_training
from tui_textgen.engine.vectors.vectors import Vectors
from tui_textgen.engine.vectors.visual import VisualProjection

_MIN_SLICES = 60  # in a run, for a loss curve worth plotting

# Takes a span, the shares of the run done at its two ends, and a seed. Returns the summed loss and its count.
Worker = Callable[[Any, float, float, int], tuple[float, int]]


class VectorTrainer(Trainer[Vectors]):
    singular_values: Floats | None = None

    def __init__(self, corpus: Corpus, options: EmbeddingOptions, spare_cores: int = 0) -> None:
        self.corpus, self.options = corpus, options
        self.lexicon = build_lexicon(corpus, options)
        self.plan = plan_training(options, self.lexicon, spare_cores)
        self.losses: list[float] = []  # each finished epoch's mean
        self.random = np.random.default_rng(options.seed)

    @abstractmethod
    def matrix(self, rows: slice = slice(None)) -> Floats | None:
        """A copy of the vectors so far, or None if there are none yet."""

    def snapshot(self) -> Vectors | None:
        if (matrix := self.matrix()) is None:
            return None
        words, losses = self.lexicon.words, tuple(self.losses)
        return Vectors(words, matrix, losses, self.visual_projection(), self.singular_values)

    def visual_projection(self) -> VisualProjection | None:
        return None

    def _report(self, done: float, steps: int, epoch: int, loss: float | None) -> TrainingReport:
        words = done * self.plan.epochs * int(self.lexicon.counts.sum())
        seconds_left = self.seconds * (1 / done - 1)
        return TrainingReport(done, steps, epoch, self.plan.epochs, loss, seconds_left, words / self.seconds)

    def _epochs(self, data: np.ndarray, span: int, workers: Sequence[Worker]) -> Iterator[TrainingReport]:
        """Each thread works through its own part of the data, a span for each slice."""
        for_curve = min(_MIN_SLICES // self.plan.epochs, len(data) // 5000)
        slices = max(1, for_curve, -(-len(data) // (span * len(workers))))
        spans, total = np.array_split(data, slices * len(workers)), slices * self.plan.epochs
        epoch_loss, epoch_terms = 0.0, 0
        with ThreadPoolExecutor(len(workers), "vectors") as pool:
            for step in range(total):
                began, shares = time.perf_counter(), (step / total, (step + 1) / total)
                seeds = self.random.integers(2**63, size=len(workers)).tolist()
                (worker, own, seed), *jobs = zip(workers, spans[step % slices :: slices], seeds, strict=True)
                others = [pool.submit(other, part, *shares, other_seed) for other, part, other_seed in jobs]
                results = [worker(own, *shares, seed), *(other.result() for other in others)]
                loss, terms = sum(loss for loss, _ in results), sum(terms for _, terms in results)
                epoch_loss, epoch_terms = epoch_loss + loss, epoch_terms + terms
                # The commonest words are updated most, so they diverge first.
                commonest = self.matrix(slice(50))
                if commonest is None or not (np.isfinite(loss) and np.all(np.abs(commonest) < 1e6)):
                    raise TextgenError("Training diverged. Lower --learning-rate.")
                if (step + 1) % slices == 0 and epoch_terms:
                    self.losses.append(epoch_loss / epoch_terms)
                    epoch_loss, epoch_terms = 0.0, 0
                self.seconds += time.perf_counter() - began
                yield self._report(shares[1], step + 1, step // slices + 1, loss / terms if terms else None)
        if not self.losses:
            raise TextgenError("Subsampling dropped every pair of words. Raise --subsample, or set it to 0.")


def compiling(progress: Progress) -> AbstractContextManager[object]:
    """A context in which numba's compiling is reported to `progress`."""

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            progress(COMPILING, 0)

        def on_end(self, _: object) -> None:
            pass

    manager: AbstractContextManager[object] = event.install_listener("numba:run_pass", Listener())
    return manager
