"""The text being edited, and the jobs that turn it into the model that every screen shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from textual.timer import Timer

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.transitions import Transitions
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import MAX_CONTEXT, Counting, Reading
from tui_textgen.engine.text.cleaning import book_start
from tui_textgen.engine.text.document import Document, load_document
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import is_model
from tui_textgen.engine.text.tables import ColumnError
from tui_textgen.ui.editing.keeper import DraftKeeper
from tui_textgen.ui.editing.pages import Pages, paginate
from tui_textgen.ui.jobs import Job

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.vectors.predictor import VectorModel
    from tui_textgen.ui.app import Playground
    from tui_textgen.ui.training import Run

_TYPING_PAUSE = 0.08
_NO_TEXT = "An ARPA file holds a model's probabilities, but not the text that they came from."

_Loaded = tuple[Document, Pages, NgramModel | None]


@dataclass(frozen=True, eq=False, repr=False)
class Built:
    """The model, with all that the interface would otherwise have to compute on its own thread."""

    model: NgramModel
    transitions: Transitions
    pages: Pages  # the same object for as long as the same document is open
    predictor: VectorModel | None = None  # takes the model's place; the counts then only label the heatmap
    run: tuple[int, float] | None = None  # which run the predictor is from, and how far along it was


@dataclass(frozen=True)
class Status:
    """What the Corpus pane says about the text."""

    document: Document
    pages: Pages
    dirty: bool
    activity: str
    read_only: bool


class Workbench:
    def __init__(self, app: Playground) -> None:
        self.app = app
        self.sources: tuple[str, ...] = ()
        self.reading = app.launch.reading
        self.counting = app.launch.counting
        self.fixed: NgramModel | None = None  # a saved model, which neither text nor settings can change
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

    def open(self, sources: tuple[str, ...], reading: Reading) -> None:
        left = self.pages.snapshot()

        def load(job: Job) -> _Loaded:
            if is_model(sources[0]):
                return _open_model(sources[0], self._progress(job))
            if stdin := self.app.launch.stdin:
                stdin.seek(0)
            document = load_document(sources, reading, self._progress(job), stdin)
            return document, _pages_of(document, saved=True), None

        def loaded(result: _Loaded) -> None:
            if self.pages.snapshot() != left:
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
                self.app.warn(str(error))

        self.app.jobs.start("open", load, loaded, failed)
        self._publish("Reading")

    def adopt(self, document: Document, saved: bool) -> None:
        """Show a text that did not come from a source: a draft, or a blank page."""
        self.app.jobs.cancel("open")
        self.counting = replace(self.counting, weights=())
        sources = (document.origin.path,) if document.origin else ()
        self._show(sources, Reading(lower=self.reading.lower), document, _pages_of(document, saved))

    def edited(self) -> None:
        self._outdate()
        self.keeper.update()
        self._typing = self.app.set_timer(_TYPING_PAUSE, self._build)
        self._publish()

    def set_reading(self, reading: Reading) -> None:
        self.reading = reading
        self._outdate()
        self._build()

    def may_change(self) -> bool:
        if self.fixed:
            self.app.tell(
                "A saved model keeps its own text, context and smoothing. Open its corpus to change them."
            )
        return self.fixed is None

    def set_counting(self, counting: Counting) -> None:
        if self.may_change():
            self.counting = counting
            self._build()

    def step_context(self, step: int) -> None:
        shown = self.app.built.model.context if self.app.built else 1
        context = step + (shown if self.counting.context is None else self.counting.context)
        if 0 <= context <= MAX_CONTEXT:
            self.set_counting(replace(self.counting, context=context))

    def use_vectors(self, run: Run) -> None:
        def build(job: Job) -> Built:
            from tui_textgen.engine.vectors.predictor import VectorModel

            predictor = VectorModel(run.trainer)  # type: ignore[arg-type]
            counted = NgramModel(predictor.corpus, 1, progress=self._progress(job))
            return Built(
                counted, Transitions(counted, predictor.tokens), self.pages, predictor, (run.number, run.done)
            )

        self.app.jobs.start("build", build, self._adopt_built, lambda error: self.app.warn(str(error)))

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
        fixed: NgramModel | None = None,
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

            progress = self._progress(job)
            parsed = parse_corpus(Rope(snapshot), reading, language, progress) if corpus is None else corpus
            model = fixed or NgramModel(parsed, progress=progress, **vars(counting))
            progress("Indexing", 1)
            parsed.prepare()
            job.checkpoint()
            return Built(model, Transitions(model), pages)

        def failed(error: TextgenError) -> None:
            if self.app.built is None and not self.pages.dirty:
                self.app.fail(error)
                return
            self.app.warn(str(error))
            if counting.weights:  # an edit has removed a source
                self.set_counting(replace(counting, weights=()))
            self._publish()

        self.app.jobs.start("build", build, self._adopt_built, failed)

    def _progress(self, job: Job) -> Progress:
        def report(stage: str, done: float) -> None:
            job.checkpoint()
            if job.due():
                job.tell(self._publish, f"{stage} {done:.0%}")

        return report

    def _publish(self, activity: str = "") -> None:
        self.app.status = Status(
            self.document, self.pages, self.pages.dirty, activity, self.fixed is not None
        )


def _open_model(source: str, progress: Progress) -> _Loaded:
    """The editor shows the model's sentences, written out again."""
    from tui_textgen.engine.ngram.saved import load_model

    model = load_model(source, progress)

    def lines() -> Iterator[str]:
        for index, text in enumerate(model.corpus.texts()):
            if not index % 1000:
                progress("Reading", index / len(model.corpus))
            yield text + "\n"

    text = Rope(lines() if model.corpus.has_text else _NO_TEXT)
    document = Document(
        Path(source).name, text, "saved model", no_origin_because="This is a saved model's text."
    )
    return document, _pages_of(document, saved=True), model


def _pages_of(document: Document, saved: bool) -> Pages:
    """Open at the first page that is learnt."""
    start = book_start(document.text)
    header = paginate(Rope(document.text.excerpt(0, start))) if start else []
    return Pages(header + paginate(document.text, start), len(header), saved)
