"""Word vectors, trained in a worker thread."""

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.settings import Training
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.ui.jobs import Job

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.vectors import Vectors
    from tui_textgen.ui.app import Playground

# A toy corpus trains in the blink of an eye, which would leave nothing to watch.
_SHORTEST_RUN = 1.2


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    stage: str  # a word or two for the user
    active: bool = True
    done: float = 0
    losses: tuple[float, ...] = ()  # one for each slice
    words_per_second: float = 0
    vectors: "Vectors | None" = None


class Trainer:
    def __init__(self, app: "Playground") -> None:
        self._app = app

    def toggle(self) -> None:
        app = self._app
        if app.training_run and app.training_run.active:
            app.jobs.cancel("train")
            app.training_run = replace(app.training_run, stage="stopped", active=False)
        elif app.built is None or not app.workbench.settled:
            app.tell("The corpus is still being read.")
        else:
            corpus, training = app.built.model.corpus, app.launch.training
            app.training_run = Run("starting")
            app.jobs.start("train", lambda job: self._train(job, corpus, training), self._show, self._failed)

    def discard(self) -> None:
        """The text has changed, so the vectors are no longer its own."""
        self._app.jobs.cancel("train")
        self._app.training_run = None

    def _show(self, run: Run) -> None:
        self._app.training_run = run

    def _failed(self, error: TextgenError) -> None:
        self.discard()
        self._app.warn(str(error))

    def _train(self, job: Job, corpus: Corpus, training: Training) -> Run:
        from tui_textgen.engine.vectors.word2vec import Word2Vec

        def compiling(stage: str, _: float) -> None:
            # A stopped run lets the compiler finish, so that the next one starts at once.
            job.give_way()
            if job.due():
                job.tell(self._show, Run(stage.lower()))

        trainer = Word2Vec(corpus, training, spare_cores=1)
        run, losses, began = Run("starting"), [], None
        for report in trainer.train(compiling):
            began = began or time.monotonic()
            job.cancelled.wait(began + report.done * _SHORTEST_RUN - time.monotonic())
            job.checkpoint()
            if report.loss is not None:
                losses.append(report.loss)
            if job.due() or report.done == 1:
                stage = f"epoch {report.epoch}/{report.epochs}"
                vectors = trainer.vectors()
                run = Run(stage, True, report.done, tuple(losses), report.words_per_second, vectors)
                job.tell(self._show, run)
        return replace(run, stage="trained", active=False)
