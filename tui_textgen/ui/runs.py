"""Runs of vector training, in a worker thread."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.settings import Training
from tui_textgen.ui.jobs import Job

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.vectors.atlas import Atlas
    from tui_textgen.engine.vectors.trainer import Trainer
    from tui_textgen.engine.vectors.vectors import Vectors
    from tui_textgen.ui.app import Playground

KEPT_RUNS = 8
# A toy corpus trains in the blink of an eye, which would leave nothing to watch.
_SHORTEST_RUN = 1.2
_MOST_LOSSES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A run as it stood at one moment."""

    number: int
    name: str
    stage: str  # a word or two for the user
    active: bool = True
    done: float = 0
    losses: tuple[float, ...] = ()  # of slices, evenly through the run
    words_per_second: float = 0
    seconds_left: float = 0
    vectors: Vectors | None = None
    atlas: Atlas | None = None
    trainer: Trainer | None = None  # None for vectors from a file


def run_name(training: Training) -> str:
    method = {"skipgram": "skip-gram", "glove": "GloVe"}.get(training.algorithm, training.algorithm.upper())
    objective = {"negative": " neg", "hierarchical": " tree", "softmax": " full"}[training.objective]
    return method + objective * training.is_word2vec + " next" * training.next_word


class Runs:
    """Keeps the app's `runs`, and its `training_run`: the one selected."""

    def __init__(self, app: Playground) -> None:
        self._app = app
        self._count = 0
        self._going = threading.Event()

    @property
    def active(self) -> Run | None:
        return next((run for run in self._app.runs if run.active), None)

    @property
    def paused(self) -> bool:
        return self.active is not None and not self._going.is_set()

    def toggle(self) -> None:
        app = self._app
        if self.active:
            self.stop()
        elif app.workbench.holds_prompt:
            app.tell("Word vectors are learnt from a corpus, and this is a prompt. Open one with ctrl+o.")
        elif app.built is None or not app.workbench.settled:
            app.tell("The corpus is still being read.")
        else:
            corpus, training = app.built.model.corpus, app.training
            run = self._add(run_name(training), "starting")
            self._going = going = threading.Event()
            going.set()
            app.jobs.start(
                "train", lambda job: self._train(job, run, corpus, training, going), self._show, self._failed
            )

    def pause_or_resume(self) -> None:
        if run := self.active:
            self._going.set() if self.paused else self._going.clear()
            self._show(replace(run))

    def release(self) -> None:
        """Let a paused thread go on, to find that it was cancelled."""
        self._going.set()

    def stop(self) -> None:
        self._app.jobs.cancel("train")
        self.release()
        if run := self.active:
            self._show(replace(run, stage="stopped", active=False))

    def text_changed(self) -> None:
        """Runs stay listed, but are no longer of this text."""
        self.stop()
        if (run := self._app.training_run) and run.stage != "opened":
            self._app.training_run = None

    def open(self, path: str, at_start: bool = False) -> None:
        def load(job: Job) -> tuple[Vectors, Atlas]:
            from tui_textgen.engine.vectors.atlas import draw_atlas
            from tui_textgen.engine.vectors.vectors import load_vectors

            vectors = load_vectors(path)
            return vectors, draw_atlas(vectors.matrix)

        def loaded(result: tuple[Vectors, Atlas]) -> None:
            self._add(Path(path).name, "opened", active=False, done=1, vectors=result[0], atlas=result[1])
            self._app.switch_mode("vectors")

        self._app.jobs.start(
            "open vectors", load, loaded, self._app.fail if at_start else lambda e: self._app.warn(e.message)
        )

    def _add(self, name: str, stage: str, **details: object) -> Run:
        self._count += 1
        run = Run(self._count, name, stage, **details)  # type: ignore[arg-type]
        recent = self._app.runs[1 - KEPT_RUNS :]
        self._app.runs = (*(old for old in self._app.runs if old.active or old in recent), run)
        self._app.training_run = run
        return run

    def _show(self, run: Run) -> None:
        app = self._app
        app.runs = tuple(run if old.number == run.number else old for old in app.runs)
        if app.training_run and app.training_run.number == run.number:
            app.training_run = run

    def _failed(self, error: TextgenError) -> None:
        if run := self.active:
            self._show(replace(run, stage="failed", active=False))
        self._app.warn(error.message)

    def _train(self, job: Job, run: Run, corpus: Corpus, training: Training, going: threading.Event) -> Run:
        from tui_textgen.engine.models import vector_trainer
        from tui_textgen.engine.vectors.atlas import draw_atlas
        from tui_textgen.engine.vectors.trainer import COMPILING

        def preparing(stage: str, done: float) -> None:
            if stage == COMPILING:  # a stopped run lets the compiler finish, so that the next starts at once
                job.give_way()
            else:
                going.wait()
                job.checkpoint()
            if job.due():
                job.tell(self._show, replace(run, stage=stage.lower(), done=done))

        trainer = vector_trainer(corpus, training, 1, preparing)
        for notice in trainer.notices:
            job.tell(self._app.tell, notice)
        run, done, frame_cost, framed = replace(run, trainer=trainer), 0.0, 0.0, 0.0
        losses: list[float] = []
        for report in trainer.train(preparing):
            if report.epochs > 1:
                job.cancelled.wait((report.done - done) * (_SHORTEST_RUN - trainer.seconds / report.done))
            done = report.done
            if report.loss is not None and done * _MOST_LOSSES >= len(losses):
                losses.append(report.loss)
            # Drawing the map may take a tenth of the time, and no more.
            now = time.monotonic()
            if done == 1 or not going.is_set() or (now - framed > 10 * frame_cost and job.due()):
                vectors = trainer.vectors()
                assert vectors is not None
                run = replace(
                    run,
                    stage=f"epoch {report.epoch}/{report.epochs}",
                    done=done,
                    losses=tuple(losses),
                    words_per_second=report.words_per_second,
                    seconds_left=report.seconds_left,
                    vectors=vectors,
                    atlas=draw_atlas(vectors.matrix, run.atlas),
                )
                job.tell(self._show, run)
                framed = time.monotonic()
                frame_cost = framed - now
            going.wait()
            job.checkpoint()
        return replace(run, stage="trained", active=False)
