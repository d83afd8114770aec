"""Keeps the model up to date with the text and the options."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.rope import Rope
from tui_textgen.session.document import OpenDocument
from tui_textgen.session.events import ModelChanged, StartFailed, StateChanged, TextChanged
from tui_textgen.session.jobs import Job
from tui_textgen.session.pages import Pages
from tui_textgen.session.snapshot import ModelSnapshot
from tui_textgen.session.store import Store

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.vectors.word2vec import Word2Vec

_TYPING_PAUSE = 0.08
_ONLY_NEARBY = (
    "These vectors predict a nearby word, not the next, so they cannot write. On the Vectors screen (3), "
    'train with "predicts: next word", or press u to return to the counts.'
)


class ModelBuilder:
    def __init__(self, store: Store, document: OpenDocument) -> None:
        self._store, self._document = store, document
        self.snapshot: ModelSnapshot | None = None
        self.corpus: Corpus | None = None  # of the text as it stands, once that is parsed
        self._pages = document.pages
        store.events.subscribe(TextChanged, self._follow_text)
        store.events.subscribe(StateChanged, self._follow_options)

    @property
    def is_settled(self) -> bool:
        """The snapshot is of the text and the options as they stand."""
        return self.snapshot is not None and not any(map(self._store.jobs.running, ("open", "build")))

    def rebuild(self, delay: float = 0) -> None:
        document, state, corpus = self._document, self._store.state, self.corpus
        self._pages, pages, text = document.pages, document.pages, document.pages.snapshot()
        opened, is_prompt, details = document.model, document.is_prompt, document.details
        typed = document.prompt_text if is_prompt else ""

        def build(progress: Progress) -> ModelSnapshot:
            from tui_textgen.engine.ngram.model import NgramModel
            from tui_textgen.engine.text.corpus import parse_corpus

            if opened and is_prompt:
                try:
                    return ModelSnapshot(opened, pages, prompt=opened.tokenizer.prompt(typed, state.chat))
                except TextgenError as error:
                    return ModelSnapshot(opened, pages, problem=error.message)
            if opened:
                return _snapshot(opened, pages, progress)
            parsed = corpus
            if parsed is None:
                parsed = parse_corpus(replace(details, text=Rope(text)), state.reading, progress)
            return _snapshot(NgramModel.counted(parsed, state.ngram, progress), pages, progress)

        self._start(build, delay)

    def use_vectors(self, trainer: Word2Vec, run: tuple[int, float]) -> None:
        """Predict with word vectors until the next rebuild."""
        from tui_textgen.engine.vectors.model import VectorModel

        pages, problem = self._document.pages, "" if trainer.options.next_word else _ONLY_NEARBY

        def build(progress: Progress) -> ModelSnapshot:
            return replace(_snapshot(VectorModel(trainer), pages, progress), problem=problem, run=run)

        self._start(build)

    def _follow_text(self, change: TextChanged) -> None:
        self.corpus = None
        self.rebuild(0 if change.opened else _TYPING_PAUSE)

    def _follow_options(self, change: StateChanged) -> None:
        if self._document.pages is not self._pages or not (self._document.details.name or self._pages.dirty):
            return  # a text is being opened, and its own event follows
        old, new = (replace(state.reading, encoding=None, column=None) for state in (change.old, change.new))
        if old != new:
            self.corpus = None
        if old != new or (change.old.ngram, change.old.chat) != (change.new.ngram, change.new.chat):
            self.rebuild()

    def _start(self, build: Callable[[Progress], ModelSnapshot], delay: float = 0) -> None:
        def work(job: Job) -> ModelSnapshot:
            job.sleep(delay)
            return build(self._store.progress(job))

        self._store.jobs.start("build", work, self._adopt, self._fail)

    def _adopt(self, snapshot: ModelSnapshot) -> None:
        other_text = self.snapshot is None or self.snapshot.pages is not snapshot.pages
        self.snapshot, self.corpus = snapshot, snapshot.model.corpus
        if other_text and self.corpus is not None:
            self._store.tell(_opening_notice(self.corpus, self._store.state.reading))
        self._store.events.emit(ModelChanged(other_text))
        self._store.show_activity()

    def _fail(self, error: TextgenError) -> None:
        store, state = self._store, self._store.state
        store.show_activity()
        if self.snapshot is None and not self._document.pages.dirty:
            store.events.emit(StartFailed(error))
            return
        store.warn(error)
        # An edit may have removed a source, and left a weight too many.
        store.update(replace(state, ngram=replace(state.ngram, weights=())))


def _opening_notice(corpus: Corpus, reading: ReadOptions) -> str:
    """What a new text was taken for, and what else can be done with its kind."""
    sentences = [corpus.notice]
    if len(corpus.authors) > 1 and not reading.author:
        sentences.append("Press r, then a, to choose among its authors.")
    elif corpus.tokenizer.layout.is_verse and reading.split == "auto":
        sentences.append("Press r, then s, to write this verse in whole stanzas.")
    return " ".join(filter(None, sentences))


def _snapshot(model: LanguageModel, pages: Pages, progress: Progress) -> ModelSnapshot:
    progress("Indexing", 1)
    model.tokenizer.prepare()
    if model.corpus is not None:
        model.corpus.prepare()
    progress("Indexing", 1)
    return ModelSnapshot(model, pages, model.transitions() if model.has_table else None)
