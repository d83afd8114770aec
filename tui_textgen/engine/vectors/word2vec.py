"""Skip-gram and CBOW, each with negative sampling, hierarchical softmax or the full softmax."""

import time
from collections.abc import Iterator

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import OBJECTIVES, EmbeddingOptions
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.training import TrainingReport
from tui_textgen.engine.vectors.huffman import huffman_paths
from tui_textgen.engine.vectors.kernel import Rules, Scratch, Weights, train_span
from tui_textgen.engine.vectors.lexicon import alias_table, keep_probabilities, noise_probabilities
from tui_textgen.engine.vectors.simd import aligned_zeros, shape_for
from tui_textgen.engine.vectors.trainer import VectorTrainer, Worker, compiling
from tui_textgen.engine.vectors.visual import Grounding, VisualProjection, VisualTerm

_MAX_SOFTMAX_WORDS = 2000
_FINAL_RATE_SHARE = 0.004
_SLICE_WORK = 600_000_000  # multiplications a thread does between two reports: some tens of milliseconds
_ROWS_APART = 2  # between two threads' rows, so that the processor does not fetch them together
_HOT_NODES = 256


class Word2Vec(VectorTrainer):
    visual: VisualTerm | None = None

    def __init__(self, corpus: Corpus, options: EmbeddingOptions, spare_cores: int = 0) -> None:
        super().__init__(corpus, options, spare_cores)
        plan, counts, size = self.plan, self.lexicon.counts, len(self.lexicon.words)
        if options.objective == "softmax" and size > _MAX_SOFTMAX_WORDS:
            raise TextgenError(
                f"The full softmax is for at most {_MAX_SOFTMAX_WORDS:,} words, and there are {size:,}. "
                "Raise --min-count, or choose another --objective."
            )
        hierarchical, negative = options.objective == "hierarchical", options.objective == "negative"
        self._hot_nodes = _HOT_NODES if hierarchical and plan.threads > 1 and size > 8 * _HOT_NODES else 0
        # After the words' rows, each thread has its copies of the hot nodes and a row for CBOW's mean.
        first, stride = size + _ROWS_APART, self._hot_nodes + 2 * _ROWS_APART
        self._thread_rows = range(first, first + stride * plan.threads, stride)
        rows, shape = self._thread_rows.stop, shape_for(plan.dim)
        self.weights = Weights(aligned_zeros(rows, shape), aligned_zeros(rows, shape), shape)
        uniform = self.random.random((size, plan.dim), np.float32)
        self.weights.rows[:size, : plan.dim] = (2 * uniform - 1) / plan.dim

        keep_chance, alias = alias_table(noise_probabilities(counts if negative else counts[:1]))
        self.paths = huffman_paths(counts if hierarchical else counts[:1])
        self.rules = Rules(
            options.algorithm == "cbow",
            OBJECTIVES.index(options.objective),
            *((1, 0) if options.next_word else (plan.window, plan.window)),
            plan.negative,
            _threshold(np.append(keep_probabilities(counts, plan.subsample), 1)),
            np.stack([_threshold(keep_chance), alias.astype(np.uint32)], axis=1),
            self.paths.starts,
            self.paths.nodes,
            self.paths.signs,
        )
        self._max_targets = {
            "negative": plan.negative + 1,
            "hierarchical": max(1, int(np.diff(self.paths.starts).max())),
            "softmax": size,
        }[options.objective]
        inputs = 1.5 if self.rules.cbow else self.rules.before
        work_per_word = inputs * self._max_targets * (self.weights.rows.shape[1] + 64)
        self._span = max(500, int(_SLICE_WORK / work_per_word))

    def ground(self, grounding: Grounding) -> None:
        """Adds the visual term, which makes this multi-modal skip-gram."""
        counts, plan = self.lexicon.counts, self.plan
        uses = counts * keep_probabilities(counts, plan.subsample) * plan.epochs
        self.visual = VisualTerm(grounding, self.lexicon.words, uses, plan.dim, self.random)
        grounded = f"{len(self.visual.rows):,} of {counted(len(counts), 'word')} have images."
        self.notices = *grounding.notices, grounded

    def visual_projection(self) -> VisualProjection | None:
        return self.visual.visual_projection() if self.visual else None

    def matrix(self, rows: slice = slice(None)) -> Floats:
        return self.weights.rows[: len(self.lexicon.words), : self.plan.dim][rows].copy()

    def train(self, progress: Progress = silent) -> Iterator[TrainingReport]:
        workers = [self._worker(thread) for thread in range(self.plan.threads)]
        with compiling(progress):
            workers[0](self.lexicon.text[:0], 0, 0, 0)
        shared = self.weights.targets[: self._hot_nodes]
        copies = [self.weights.targets[first : first + self._hot_nodes] for first in self._thread_rows]
        done = 0.0
        for report in self._epochs(self.lexicon.text, self._span, workers):
            if self.visual:
                began, matrix = time.perf_counter(), self.weights.rows[:, : self.plan.dim]
                self.visual.step(matrix, report.done - done, self._rate(done), 1 - done)
                done = report.done
                self.seconds += time.perf_counter() - began
            shared[:] = sum(copies[1:], copies[0]) / len(copies)  # average the threads' copies
            for copy in copies:
                copy[:] = shared
            yield report

    def scratch(self, thread: int = 0) -> Scratch:
        inputs, targets = 2 * self.rules.before + 1, self._max_targets
        return Scratch(
            np.empty(self._span + 1, np.int32),
            _unshared((inputs,), np.int32),
            _unshared((2, targets), np.int32),
            _unshared((2, targets), np.float32),
            _unshared((inputs, targets), np.float32),
            aligned_zeros(inputs, self.weights.shape),
            np.array([self._thread_rows[thread] + self._hot_nodes], np.int32),
            self._hot_nodes,
            self._thread_rows[thread],
        )

    def _rate(self, done: float) -> float:
        return self.plan.learning_rate * (1 - done * (1 - _FINAL_RATE_SHARE))

    def _worker(self, thread: int) -> Worker:
        scratch = self.scratch(thread)
        return lambda span, start, end, seed: train_span(
            span, self.weights, self.rules, scratch, (self._rate(start), self._rate(end)), seed
        )


def _unshared(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """A small array that shares no cache line with another thread's."""
    size = int(np.prod(shape))
    return np.zeros(size + 64, dtype)[32 : 32 + size].reshape(shape)


def _threshold(probabilities: Floats) -> Ints:
    return (probabilities * (2**32 - 1)).astype(np.uint32)
