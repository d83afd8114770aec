"""Training runs, of word vectors and of networks alike: one loop, in a worker thread."""

from __future__ import annotations

import asyncio
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import check_output
from tui_textgen.engine.progress import COMPILING, Progress
from tui_textgen.session.events import RunsChanged, StartFailed
from tui_textgen.session.jobs import Job
from tui_textgen.session.store import Store

if TYPE_CHECKING:
    from tui_textgen.engine.training import Trainer, TrainingReport
    from tui_textgen.engine.vectors.projection import Projection2D

Model = TypeVar("Model")

_MOST_LOSSES = 2000
_SNAPSHOT_SHARE = 0.1  # of the time, at most


@dataclass(frozen=True, eq=False, repr=False)
class Run(Generic[Model]):
    """A run as it stood at one moment."""

    number: int
    name: str
    data: str  # the name of what it learns from, or of the file that it was opened from
    status: str  # a word or two for the user
    active: bool = True
    done: float = 0
    report: TrainingReport | None = None
    losses: tuple[float, ...] = ()  # evenly through the run
    seconds: float = 0  # that training has taken
    model: Model | None = None
    trainer: Trainer[Model] | None = None  # None for a model from a file
    projection: Projection2D | None = None  # of word vectors


class TrainingRuns(ABC, Generic[Model]):
    """The runs of one kind of model. At most one is active."""

    NOUN: ClassVar[str]  # for the model, in messages and as its job's name
    FILE_NAME: ClassVar[str]  # that is suggested for it
    FILE_HINT: ClassVar[str]
    SNAPSHOT_EVERY: ClassVar[float]  # seconds

    def __init__(self, store: Store) -> None:
        self._store = store
        self.runs: tuple[Run[Model], ...] = ()
        self._count = 0
        self._saved: dict[int, float] = {}  # how far along each run was when it was saved
        self._running = threading.Event()  # cleared to pause the active run

    @abstractmethod
    def load(self, path: str, progress: Progress) -> Model: ...

    @abstractmethod
    def write(self, model: Model, path: Path) -> None: ...

    @abstractmethod
    def _is_worth_saving(self, run: Run[Model]) -> bool: ...

    @abstractmethod
    def _pause_after(self, report: TrainingReport, advance: float, seconds: float) -> float:
        """How long to wait, so that a toy corpus is not learnt before anything could be seen."""

    def _with_model(self, run: Run[Model], model: Model | None) -> Run[Model]:
        """Called in the worker thread."""
        return replace(run, model=model)

    @abstractmethod
    def _keeps(self, run: Run[Model]) -> bool:
        """Whether an earlier run stays in the list when another is added."""

    @property
    def active(self) -> Run[Model] | None:
        return next((run for run in self.runs if run.active), None)

    @property
    def paused(self) -> bool:
        return self.active is not None and not self._running.is_set()

    @property
    def unsaved(self) -> list[Run[Model]]:
        """The runs whose models are on no disk, and would be missed."""
        trained = (run for run in self.runs if run.trainer and run.model is not None)
        changed = (run for run in trained if self._saved.get(run.number) != run.done)
        return list(filter(self._is_worth_saving, changed))

    def is_taken(self, path: Path) -> bool:
        """Whether saving there would replace something. Raises if it cannot be done at all."""
        return check_output(path, self._store.state.input_files())

    def mark_saved(self, run: Run[Model]) -> None:
        self._saved[run.number] = run.done

    def discard_unsaved(self) -> None:
        for run in self.unsaved:
            self.mark_saved(run)

    async def save(self, run: Run[Model], path: Path) -> None:
        assert run.model is not None
        await asyncio.to_thread(self.write, run.model, path)
        self.mark_saved(run)
        self._store.tell(f"Saved {path}.")

    def pause_or_resume(self) -> None:
        self._running.set() if self.paused else self._running.clear()
        self._store.events.emit(RunsChanged())

    def stop(self, status: str = "stopped") -> None:
        self._store.jobs.cancel(self.NOUN)
        self._running.set()  # so that a paused thread finds that it was cancelled
        if run := self.active:
            self._show(replace(run, status=status, active=False))

    def _open(
        self, path: str, name: Callable[[Model], str], at_start: bool, then: Callable[[], object]
    ) -> None:
        def load(job: Job) -> Run[Model]:
            model = self.load(path, job.checkpoint)
            run: Run[Model] = Run(0, name(model), Path(path).absolute().name, "opened", active=False, done=1)
            return self._with_model(run, model)

        def loaded(run: Run[Model]) -> None:
            self._add(run)
            then()

        def failed(error: TextgenError) -> None:
            self._store.events.emit(RunsChanged())
            self._store.events.emit(StartFailed(error)) if at_start else self._store.warn(error)

        self._store.jobs.start(f"open {self.NOUN}", load, loaded, failed)

    def _start(
        self, name: str, data: str, status: str, prepare: Callable[[Progress], Trainer[Model]]
    ) -> None:
        def failed(error: TextgenError) -> None:
            self.stop("failed")
            self._store.warn(error)

        self.stop()
        self._running = running = threading.Event()
        running.set()
        run = self._add(Run(0, name, data, status))
        train = partial(self._train, run, prepare, running)
        self._store.jobs.start(self.NOUN, train, self._show, failed)

    def _add(self, run: Run[Model]) -> Run[Model]:
        self._count += 1
        self.runs = (*filter(self._keeps, self.runs), run := replace(run, number=self._count))
        self._store.events.emit(RunsChanged())
        return run

    def _show(self, run: Run[Model]) -> None:
        self.runs = tuple(run if old.number == run.number else old for old in self.runs)
        self._store.events.emit(RunsChanged())

    def _train(
        self,
        run: Run[Model],
        prepare: Callable[[Progress], Trainer[Model]],
        running: threading.Event,
        job: Job,
    ) -> Run[Model]:
        def progress(activity: str, done: float) -> None:
            if activity == COMPILING:  # a stopped run lets the compiler finish, so the next starts at once
                job.give_way()
            else:
                running.wait()
                job.checkpoint()
            if job.due():
                job.post(self._show, replace(run, status=activity.lower(), done=done))

        trainer = prepare(progress)
        for notice in trainer.notices:
            job.post(self._store.tell, notice)
        run, losses, done, next_snapshot = replace(run, trainer=trainer), list[float](), 0.0, 0.0
        for report in trainer.train(progress):
            job.cancelled.wait(self._pause_after(report, report.done - done, trainer.seconds))
            done, began = report.done, time.monotonic()
            if report.loss is not None and done * _MOST_LOSSES >= len(losses):
                losses.append(report.loss)
            if began >= next_snapshot or done == 1 or not running.is_set():
                run = replace(run, status=report.epoch_text, done=done, report=report)
                run = replace(run, losses=tuple(losses), seconds=trainer.seconds)
                run = self._with_model(run, trainer.result() if done == 1 else trainer.snapshot())
                job.post(self._show, run)
                next_snapshot = began + max(self.SNAPSHOT_EVERY, (time.monotonic() - began) / _SNAPSHOT_SHARE)
            running.wait()
            job.checkpoint()
        return replace(run, status="trained", active=False)
