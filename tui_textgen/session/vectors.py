"""Runs of word vectors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import EmbeddingOptions
from tui_textgen.session.events import RunsChanged, TextChanged, VectorsOpened
from tui_textgen.session.launch import Launch
from tui_textgen.session.store import Store
from tui_textgen.session.training import Run, TrainingRuns

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.training import TrainingReport
    from tui_textgen.engine.vectors.vectors import Vectors
    from tui_textgen.engine.vectors.word2vec import Word2Vec

_KEPT_RUNS = 8
_SHORTEST_RUN = 1.2  # seconds
_QUICK_RUN = 3  # seconds; training it again is less trouble than a question


class VectorRuns(TrainingRuns["Vectors"]):
    NOUN, FILE_NAME, SNAPSHOT_EVERY = "vectors", "vectors.npz", 0.1
    FILE_HINT = "As .npz, .txt, .vec or .bin."

    def __init__(self, store: Store, launch: Launch) -> None:
        super().__init__(store)
        self._limits = {launch.vectors: launch.limit}  # for that file, and for none that is read later
        self._selected = 0
        store.events.subscribe(TextChanged, self._follow_text)

    @property
    def selected(self) -> Run[Vectors] | None:
        return next((run for run in self.runs if run.number == self._selected), None)

    @property
    def word2vec(self) -> Word2Vec | None:
        """The selected run's trainer, if it is one that predicts words."""
        if self.selected is None or self.selected.trainer is None:
            return None
        from tui_textgen.engine.vectors.word2vec import Word2Vec

        return self.selected.trainer if isinstance(self.selected.trainer, Word2Vec) else None

    def select(self, number: int) -> None:
        self._selected = number
        self._store.events.emit(RunsChanged())

    def train(self, corpus: Corpus, corpus_name: str) -> None:
        from tui_textgen.engine.embedding import vector_trainer

        options = self._store.state.embedding
        self._start(_name(options), corpus_name, "starting", partial(vector_trainer, corpus, options, 1))

    def open(self, path: str, at_start: bool = False) -> None:
        announce = partial(self._store.events.emit, VectorsOpened())
        self._open(path, lambda _: Path(path).name, at_start, announce)

    def load(self, path: str, progress: Progress) -> Vectors:
        from tui_textgen.engine.vectors.vectors import load_vectors

        return load_vectors(path, limit=self._limits.get(path), progress=progress)

    def write(self, model: Vectors, path: Path) -> None:
        model.save(path)

    def _follow_text(self, change: TextChanged) -> None:
        if change.opened and (run := self.selected) and run.trainer and not run.active:
            self.select(0)  # it stays in the list, but says nothing of this text

    def _add(self, run: Run[Vectors]) -> Run[Vectors]:
        self._selected = self._count + 1
        return super()._add(run)

    def _keeps(self, run: Run[Vectors]) -> bool:
        return run.active or run in self.runs[1 - _KEPT_RUNS :] or run in self.unsaved

    def _is_worth_saving(self, run: Run[Vectors]) -> bool:
        return run.seconds > _QUICK_RUN

    def _pause_after(self, report: TrainingReport, advance: float, seconds: float) -> float:
        return 0 if report.epochs == 1 else advance * (_SHORTEST_RUN - seconds / report.done)

    def _with_model(self, run: Run[Vectors], model: Vectors | None) -> Run[Vectors]:
        from tui_textgen.engine.vectors.projection import project

        if model is None:
            return run
        return replace(run, model=model, projection=project(model.matrix, run.projection))


def _name(options: EmbeddingOptions) -> str:
    method = {"skipgram": "skip-gram", "glove": "GloVe"}.get(options.algorithm, options.algorithm.upper())
    objective = {"negative": " neg", "hierarchical": " tree", "softmax": " full"}[options.objective]
    return method + objective * options.is_word2vec + " next" * options.next_word
