"""The text being edited, and the jobs that turn it into the model that every screen shows."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from textual.timer import Timer

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.transitions import Transitions
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import MAX_CONTEXT, Counting, Reading
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import PRETRAINED
from tui_textgen.engine.text.tables import ColumnError
from tui_textgen.ui.built import Built, Status
from tui_textgen.ui.editing.keeper import DraftKeeper
from tui_textgen.ui.editing.opening import Opened, open_sources, pages_of
from tui_textgen.ui.editing.pages import Pages, shown
from tui_textgen.ui.jobs import Job

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.ui.app import Playground
    from tui_textgen.ui.runs import Run

_TYPING_PAUSE = 0.08


class Workbench:
    def __init__(self, app: Playground) -> None:
        self.app = app
        self.sources: tuple[str, ...] = ()
        self.reading = app.launch.reading
        self.counting = app.launch.counting
        self.fixed: LanguageModel | None = None  # a saved or pretrained model, which no edit can change
        self.document = Document("", Rope())  # without its text, which is in `pages`
        self.pages = Pages([""])
        self.keeper = DraftKeeper(self)
        self._corpus: Corpus | None = None  # of the text as it stands, once that is parsed
        self._typing: Timer | None = None

    @property
    def settled(self) -> bool:
        """The model on screen is that of the text on screen."""
        return self._corpus is not None and not (
            self.app.jobs.running("open") or self.app.jobs.running("build")
        )

    @property
    def holds_prompt(self) -> bool:
        """The model is a pretrained one, and the text is what it goes on from."""
        return self.fixed is not None and not isinstance(self.fixed, NgramModel)

    def open(self, sources: tuple[str, ...], reading: Reading) -> None:
        left = self.pages.snapshot()

        launch = self.app.launch

        def load(job: Job) -> Opened:
            return open_sources(sources, reading, launch.prompt, launch.stdin, self._progress(job))

        def loaded(result: Opened) -> None:
            if sources[0].startswith(PRETRAINED) and self.pages.dirty and not self.document.name:
                result = result[0], Pages(list(self.pages.snapshot())), result[2]  # a prompt, typed meanwhile
            elif self.pages.snapshot() != left:
                self.app.warn(f"{result[0].name} was not opened, as you began to edit this text meanwhile.")
                self._publish()
                return
            if self.document.name and sources != self.sources:
                self.counting = replace(self.counting, weights=())
            self._show(sources, reading, *result)

        def failed(error: TextgenError) -> None:
            self._publish()
            if not self.document.name and not self.pages.dirty:
                self.app.fail(error)
            elif isinstance(error, ColumnError):
                self.app.converse(
                    lambda talk: talk.choose_column(sources, reading, error.problem, error.choices)
                )
            else:
                self.app.warn(error.message)

        self.app.jobs.start("open", load, loaded, failed)
        self._publish("Reading")

    def adopt(self, document: Document, saved: bool) -> None:
        """Show a text that did not come from a source: a draft, or a blank page."""
        self.app.jobs.cancel("open")
        self.counting = replace(self.counting, weights=())
        sources = (document.origin.path,) if document.origin else ()
        self._show(sources, Reading(lower=self.reading.lower), document, pages_of(document, saved))

    def edited(self) -> None:
        if self.holds_prompt:  # like any prompt, it is not a thing to save
            self.pages.mark_saved(self.pages.snapshot())
        self._outdate()
        self.keeper.update()
        self._typing = self.app.set_timer(_TYPING_PAUSE, self._build)
        self._publish()

    def set_reading(self, reading: Reading) -> None:
        self.reading = reading
        self._outdate()
        self._build()

    def may_change(self) -> bool:
        if self.holds_prompt:
            self.app.tell(
                "That is for a corpus. A pretrained model has its own tokens, and reads the whole prompt."
            )
        elif self.fixed:
            self.app.tell(
                "A saved model keeps its own text, context and smoothing. Open its corpus to change them."
            )
        return self.fixed is None

    def set_counting(self, counting: Counting) -> None:
        if self.may_change():
            self.counting = counting
            self._build()

    def step_context(self, step: int) -> None:
        built = self.app.built
        current = built.transitions.model.context if built and built.transitions else 1
        context = step + (current if self.counting.context is None else self.counting.context)
        if 0 <= context <= MAX_CONTEXT:
            self.set_counting(replace(self.counting, context=context))

    def use_vectors(self, run: Run) -> None:
        def build(job: Job) -> Built:
            from tui_textgen.engine.vectors.predictor import VectorModel

            predictor = VectorModel(run.trainer)  # type: ignore[arg-type]
            counted = NgramModel.counted(predictor.corpus, Counting(1), self._progress(job))
            return Built(
                counted, Transitions(counted, predictor.tokens), self.pages, predictor, (run.number, run.done)
            )

        self.app.jobs.start("build", build, self._adopt_built, lambda error: self.app.warn(error.message))

    def use_counts(self) -> None:
        self._build()

    def _adopt_built(self, built: Built) -> None:
        self._corpus, self.app.built = built.model.corpus, built
        self._publish()

    def mark_saved(self, document: Document, snapshot: tuple[str, ...]) -> None:
        if document.origin and document.origin.path != (self.document.origin and self.document.origin.path):
            self.sources = (document.origin.path,)
            self.reading = replace(self.reading, encoding=None, column=None)
        self.document = replace(document, text=Rope())
        self.pages.mark_saved(snapshot)
        self.keeper.update()
        self._publish()

    def forget_edits(self) -> None:
        self.pages.mark_saved(self.pages.snapshot())
        self.keeper.discard()

    def _show(
        self,
        sources: tuple[str, ...],
        reading: Reading,
        document: Document,
        pages: Pages,
        fixed: LanguageModel | None = None,
    ) -> None:
        self.fixed = fixed
        self.sources, self.reading, self.document, self.pages = (
            sources,
            reading,
            replace(document, text=Rope()),
            pages,
        )
        for notice in document.notices:
            self.app.tell(notice)
        self._outdate()
        self.keeper.update()
        self._build()
        self._publish()

    def _outdate(self) -> None:
        self._corpus = None
        self.app.jobs.cancel("build")
        self.app.trainer.text_changed()
        if self._typing:
            self._typing.stop()

    def _build(self) -> None:
        corpus, pages, snapshot = (
            self.fixed.corpus if self.fixed else self._corpus,
            self.pages,
            self.pages.snapshot(),
        )
        fixed = self.fixed
        reading, language, counting = self.reading, self.document.language, self.counting

        def build(job: Job) -> Built:
            from tui_textgen.engine.text.corpus import parse_corpus

            if fixed and not isinstance(fixed, NgramModel):
                try:
                    return Built(fixed, None, pages, prompt=fixed.corpus.prompt(shown("".join(snapshot))))
                except TextgenError as error:
                    return Built(fixed, None, pages, problem=error.message)
            progress = self._progress(job)
            parsed = parse_corpus(Rope(snapshot), reading, language, progress) if corpus is None else corpus
            model = fixed if isinstance(fixed, NgramModel) else NgramModel.counted(parsed, counting, progress)
            progress("Indexing", 1)
            parsed.prepare()
            job.checkpoint()
            return Built(model, Transitions(model), pages)

        def failed(error: TextgenError) -> None:
            if self.app.built is None and not self.pages.dirty:
                self.app.fail(error)
                return
            self.app.warn(error.message)
            if counting.weights:  # an edit has removed a source
                self.set_counting(replace(counting, weights=()))
            self._publish()

        self.app.jobs.start("build", build, self._adopt_built, failed)

    def _progress(self, job: Job) -> Progress:
        def report(stage: str, done: float) -> None:
            job.checkpoint()
            if job.due() or stage.startswith("Loading"):  # those report once, and then take seconds
                job.tell(self._publish, f"{stage} {done:.0%}" if done else stage)

        return report

    def _publish(self, activity: str = "") -> None:
        read_only = isinstance(self.fixed, NgramModel)
        self.app.status = Status(
            self.document, self.pages, self.pages.dirty, activity, read_only, self.holds_prompt
        )
