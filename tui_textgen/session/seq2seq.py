"""Runs of a translator, and translators and captioners from disk."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.bundled import PHRASEBOOK
from tui_textgen.session.store import Store
from tui_textgen.session.training import Run, TrainingRuns

if TYPE_CHECKING:
    from tui_textgen.engine.neural.seq2seq.model import Seq2Seq
    from tui_textgen.engine.training import Trainer, TrainingReport

# A toy corpus is all but learnt in these first steps, which at full speed would leave nothing to watch.
_WATCHED_STEPS, _WATCHED_STEP = 200, 0.04


class Seq2SeqRuns(TrainingRuns["Seq2Seq"]):
    """Only the newest model is kept. An older one stays in use until a new run has one of its own."""

    NOUN, FILE_NAME, SNAPSHOT_EVERY = "translator", "translator", 0.25
    FILE_HINT = "The name of a folder."

    def __init__(self, store: Store, pairs: tuple[str, ...]) -> None:
        super().__init__(store)
        # The command line's reading options are for its own pairs, and not for those opened later.
        self._readings = {pairs: replace(store.state.reading, split="auto")}
        self._pairs = {0: pairs or (PHRASEBOOK,)}  # by the number of the run

    @property
    def current(self) -> Run[Seq2Seq] | None:
        """The run whose model is in use."""
        return next((run for run in reversed(self.runs) if run.model), None)

    @property
    def latest(self) -> Run[Seq2Seq] | None:
        """The newest run, unless it ended without a model."""
        return self.active or self.current

    @property
    def reads_images(self) -> bool:
        return self.model is not None and self.model.reads_images

    @property
    def model(self) -> Seq2Seq | None:
        return self.current.model if self.current else None

    @property
    def pairs(self) -> tuple[str, ...]:
        """What the next run trains on, unless it is given others."""
        return self._pairs.get(self.current.number if self.current else 0, self._pairs[0])

    @property
    def name(self) -> str:
        return self.current.data if self.current else _name(self.pairs)

    @property
    def is_loading(self) -> bool:
        return self.active is not None or self._store.jobs.running(f"open {self.NOUN}")

    @property
    def examples(self) -> list[str]:
        """Sentences that the model has not been trained on."""
        return list(self.current.trainer.examples) if self.current and self.current.trainer else []

    def train(self, pairs: tuple[str, ...] = ()) -> None:
        chosen, options = pairs or self.pairs, self._store.state.seq2seq
        reading = self._readings.get(chosen, ReadOptions())

        def prepare(progress: Progress) -> Trainer[Seq2Seq]:
            from tui_textgen.engine.neural.seq2seq.runs import translator_trainer

            return translator_trainer(chosen, (), reading, options, progress, spare_cores=1)

        self._store.jobs.cancel(f"open {self.NOUN}")
        self._pairs[self._count + 1] = chosen
        self._start(options.architecture, _name(chosen), "loading torch", prepare)

    def open(self, folder: str, at_start: bool = False) -> None:
        self._open(folder, lambda model: model.network.config.architecture, at_start, self.stop)

    def load(self, path: str, progress: Progress) -> Seq2Seq:
        from tui_textgen.engine.neural.seq2seq.saved import load_network

        return load_network(path)

    def write(self, model: Seq2Seq, path: Path) -> None:
        from tui_textgen.engine.neural.seq2seq.saved import save_network

        save_network(model, path)

    def is_taken(self, path: Path) -> bool:
        from tui_textgen.engine.neural.seq2seq.saved import holds_model

        return holds_model(path)

    def _keeps(self, run: Run[Seq2Seq]) -> bool:
        return run is self.current

    def _is_worth_saving(self, run: Run[Seq2Seq]) -> bool:
        return run is self.current and self.pairs != (PHRASEBOOK,)

    def _pause_after(self, report: TrainingReport, advance: float, seconds: float) -> float:
        return _WATCHED_STEP - seconds / report.steps if report.steps < _WATCHED_STEPS else 0


def _name(sources: tuple[str, ...]) -> str:
    return " + ".join(Path(source).absolute().name for source in sources)
