"""The Attention screen's model, and the jobs that open it, train it and run it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import user_path
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import Decoding, Learning, Reading
from tui_textgen.engine.text.bundled import PHRASEBOOK
from tui_textgen.ui.jobs import Job
from tui_textgen.ui.runs import Run

if TYPE_CHECKING:
    from tui_textgen.engine.neural.seq2seq.captioner import Captioner
    from tui_textgen.engine.neural.seq2seq.model import Output
    from tui_textgen.engine.neural.seq2seq.translator import Translator
    from tui_textgen.ui.app import Playground

_MOST_LOSSES = 1000
_SNAPSHOT_EVERY = 0.25  # seconds
# A toy corpus is all but learnt in these first steps, which at full speed would leave nothing to watch.
_WATCHED_STEPS, _WATCHED_STEP = 200, 0.04
_EXAMPLE_TOKENS = range(6, 11)


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """What the model wrote for one text or picture."""

    asked: str
    outputs: list[Output]  # one for each sentence
    rows: list[Rows]  # the network's distribution at each step of them all
    words: list[str]
    token_of: Callable[[str], int]
    pixels: np.ndarray | None = None


class Studio:
    def __init__(self, app: Playground, changed: Callable[[], object]) -> None:
        self._app, self._changed = app, changed
        self.pairs = app.launch.pairs or (PHRASEBOOK,)
        self.name = self._name_of(self.pairs)
        self.model: Translator | Captioner | None = None
        self.run: Run | None = None
        self.score = ""  # at the last exam
        self.examples: list[str] = []  # sentences that the model has not been trained on
        self.answer: Answer | None = None
        self.problem = ""
        self._question: tuple[str, Decoding] = "", Decoding()
        self._answering: object = None
        self._saved: object = None

    @property
    def sees(self) -> bool:
        return self.model is not None and self.model.network.shape.pictures

    @property
    def is_training(self) -> bool:
        return self._app.jobs.running("network") and self.run is not None and self.run.active

    @property
    def is_precious(self) -> bool:
        """The model was trained here on the user's own pairs, and is on no disk."""
        trained = self.run is not None and bool(self.run.losses) and self.pairs != (PHRASEBOOK,)
        return trained and self.model is not self._saved

    def mark_saved(self, model: object) -> None:
        self._update(_saved=model)

    def train(self, learning: Learning, pairs: tuple[str, ...] | None = None) -> None:
        chosen, before = pairs or self.pairs, self.run and replace(self.run, active=False)
        reading = (
            replace(self._app.launch.reading, split="auto") if chosen == self._app.launch.pairs else Reading()
        )

        def failed(error: TextgenError) -> None:
            self._update(run=before)
            self._app.warn(error.message)

        self._update(run=Run(0, learning.architecture, "loading torch"))
        self._app.jobs.start(
            "network",
            lambda job: self._train(job, chosen, reading, learning),
            lambda last: self._update(**last),
            failed,
        )

    def stop(self) -> None:
        self._app.jobs.cancel("network")
        self._update(run=self.run and replace(self.run, stage="stopped", active=False))

    def open(self, folder: str, failed: Callable[[TextgenError], object]) -> None:
        def load(job: Job) -> Translator | Captioner:
            from tui_textgen.engine.neural.seq2seq.saved import load_network

            return load_network(folder)

        def loaded(model: Translator | Captioner) -> None:
            run = Run(0, model.network.shape.architecture, "opened", active=False, done=1)
            self._update(
                model=model, name=self._name_of((folder,)), run=run, score="", examples=[], answer=None
            )

        if self.is_training:
            self.stop()
        self._app.jobs.start("network", load, loaded, failed)
        self._changed()

    def ask(self, text: str, decoding: Decoding) -> None:
        self._question = text, decoding
        self._answer()

    def _update(self, **changes: object) -> None:
        vars(self).update(changes)
        self._answer()
        self._changed()

    def _answer(self) -> None:
        """One job at a time; the newest question is taken up when it is done."""
        model, (text, decoding), jobs = self.model, self._question, self._app.jobs
        if model is None or jobs.running("answer") or self._answering == (model, text, decoding):
            return
        self._answering = model, text, decoding
        jobs.start(
            "answer",
            lambda job: _write(model, text, decoding),
            lambda answer: self._update(answer=answer, problem=""),
            lambda error: self._update(answer=None, problem=error.message),
        )

    def _train(
        self, job: Job, pairs: tuple[str, ...], reading: Reading, learning: Learning
    ) -> dict[str, object]:
        from tui_textgen.engine.neural.seq2seq.runs import translator_trainer

        run = Run(0, learning.architecture, "")

        def show(**changes: object) -> None:
            job.tell(lambda: self._update(**changes))

        def preparing(stage: str, done: float) -> None:
            job.checkpoint()
            if job.due():
                show(run=replace(run, stage=stage.lower(), done=done))

        trainer = translator_trainer(pairs, (), reading, learning, preparing)
        exam, shown, losses = trainer.course.exam, -1.0, list[float]()
        for notice in trainer.course.notices:
            job.tell(self._app.tell, notice)
        examples = sorted(exam.sources, key=lambda source: len(source.labels) not in _EXAMPLE_TOKENS)
        show(
            pairs=pairs,
            name=self._name_of(pairs),
            score="",
            examples=[each.text for each in examples],
            model=trainer.snapshot(),
        )
        for report in trainer.train(spare_cores=1):
            if report.done * _MOST_LOSSES >= len(losses):
                losses.append(report.loss)
            run = replace(
                run, stage=f"epoch {report.epoch}", done=report.done, seconds_left=report.seconds_left
            )
            if trainer.steps < _WATCHED_STEPS:
                job.cancelled.wait(_WATCHED_STEP - trainer.seconds / trainer.steps)
            if time.monotonic() - shown > _SNAPSHOT_EVERY:
                shown, score = (
                    time.monotonic(),
                    "" if report.bleu is None else f"{exam.name} {report.bleu:.1f}",
                )
                show(run=replace(run, losses=tuple(losses)), model=trainer.snapshot(), score=score)
            job.checkpoint()
        run = replace(run, stage="trained", active=False, losses=tuple(losses))
        return {"run": run, "model": trainer.best, "score": f"{exam.name} {trainer.best_bleu:.1f}"}

    @staticmethod
    def _name_of(sources: tuple[str, ...]) -> str:
        return " + ".join(Path(source).absolute().name for source in sources)


def _write(model: Translator | Captioner, text: str, decoding: Decoding) -> Answer | None:
    from tui_textgen.engine.neural.seq2seq.translator import Translator

    pixels = None
    if not text.strip():
        return None
    if isinstance(model, Translator):
        (outputs,) = model.outputs([text], decoding)
    else:
        from tui_textgen.engine.neural.pictures import thumbnail

        path = user_path(text)
        pixels = thumbnail(path)
        outputs = model.decode([model.source(*model.eye.look([path]))], decoding)
    words = [*model.target.words[:-1], "[copy]"]
    rows = [row for output in outputs for row in model.rows_along(output)]
    return Answer(text, outputs, rows, words, model.target.token_of, pixels) if rows else None
