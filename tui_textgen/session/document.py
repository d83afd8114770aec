"""The text in the editor: opening it, editing it and saving it."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import IO

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import PLAIN_PROMPT, ChatOptions, ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.rope import Rope
from tui_textgen.session.autosave import Autosave
from tui_textgen.session.drafts import AbandonedDraft
from tui_textgen.session.events import ColumnNeeded, StartFailed, TextChanged
from tui_textgen.session.jobs import Job
from tui_textgen.session.opening import Opened, open_sources, pages_of
from tui_textgen.session.pages import Pages, shown
from tui_textgen.session.store import Store

_FOR_A_CORPUS = "That is for a corpus. A pretrained model has its own tokens, and reads the whole prompt."
_FIXED_MODEL = "A saved model keeps its own text, context and smoothing. Open its corpus to change them."


class OpenDocument:
    def __init__(self, store: Store, stdin: IO[bytes] | None) -> None:
        self._store, self._stdin = store, stdin
        self._autosave = Autosave(store)
        self.details = Document("", Rope())  # without its text, which is in `pages`
        self.pages = Pages([""])
        self.model: LanguageModel | None = None  # if the source was a model
        self.is_prompt = False  # the text is that model's prompt, and not a corpus

    @property
    def is_read_only(self) -> bool:
        return self.model is not None and not self.is_prompt

    @property
    def is_chat(self) -> bool:
        """The text is a chat's transcript."""
        return self.model is not None and self._store.state.chat.applies(self.model.tokenizer.has_template)

    @property
    def prompt_text(self) -> str:
        return shown("".join(self.pages.snapshot()))

    def may_change(self) -> bool:
        """Whether the model is counted from the text. If it is not, the user is told why."""
        if self.is_prompt:
            self._store.tell(_FOR_A_CORPUS)
        elif self.model:
            self._store.tell(_FIXED_MODEL)
        return self.model is None

    def open(self, sources: tuple[str, ...], reading: ReadOptions) -> None:
        store, before, state = self._store, self.pages.snapshot(), self._store.state

        def load(job: Job) -> Opened:
            return open_sources(sources, reading, state, self._stdin, store.progress(job))

        def loaded(opened: Opened) -> None:
            if opened.is_prompt and self.pages.dirty and not self.details.name:  # it was typed meanwhile
                opened = replace(opened, pages=Pages(self.pages.snapshot()))
            elif self.pages.snapshot() != before:
                store.warn(f"{opened.document.name} was not opened, as you edited this text meanwhile.")
                store.show_activity()
                return
            self._show(opened, sources, reading)

        def failed(error: TextgenError) -> None:
            from tui_textgen.engine.text.readers.tables import ColumnError

            store.show_activity()
            if not self.details.name and not self.pages.dirty:
                store.events.emit(StartFailed(error))
            elif isinstance(error, ColumnError):
                store.events.emit(ColumnNeeded(sources, reading, error.problem, error.choices))
            else:
                store.warn(error)

        store.jobs.start("open", load, loaded, failed)
        store.show_activity("Reading")

    def must_reopen(self, new: ReadOptions) -> bool:
        """Whether these options would take another text from the files, and not just read this one anew."""
        old, details = self._store.state.reading, self.details
        return bool(self._store.state.sources) and (
            (new.encoding, new.column) != (old.encoding, old.column)
            or (new.author != old.author and bool(details.authors))
            or (new.verbatim != old.verbatim and bool(details.kinds or not self.pages.dirty))
        )

    def start_empty(self) -> None:
        reading = ReadOptions(lower=self._store.state.reading.lower)
        self._show(Opened(Document("untitled", Rope()), Pages([""])), (), reading)

    def restore(self, abandoned: AbandonedDraft) -> None:
        document, reading = abandoned.document, abandoned.reading or self._store.state.reading
        self._autosave.adopt(abandoned.draft)
        sources = (document.origin.path,) if document.origin else ()
        self._show(Opened(document, pages_of(document, saved=False)), sources, reading)

    def edited(self) -> None:
        """Call after each change to `pages`."""
        if self.is_prompt:  # like any prompt, it is not a thing to save
            self.pages.mark_saved(self.pages.snapshot())
        self._changed()
        self._store.events.emit(TextChanged(opened=False))

    async def save(self, path: Path | None = None) -> None:
        """Write the text over its own file, or to `path`."""
        pages, snapshot, store = self.pages, self.pages.snapshot(), self._store
        document = replace(self.details, text=Rope(snapshot))
        saved = await asyncio.to_thread(lambda: document.save_as(path) if path else document.save())
        store.tell(f"Saved {saved.name}.")
        if pages is not self.pages:  # another text was opened meanwhile, and that file is not its own
            return
        self.details = replace(saved, text=Rope())
        pages.mark_saved(snapshot)
        if path and saved.origin:
            reading = _reading_as_plain_text(store.state.reading, document)
            store.update(replace(store.state, sources=(saved.origin.path,), reading=reading))
        self._changed()

    def discard_edits(self) -> None:
        self.pages.mark_saved(self.pages.snapshot())
        self._changed()

    def close(self) -> str | None:
        """Returns what to tell the user about edits that are not saved."""
        return self._autosave.close()

    def _show(self, opened: Opened, sources: tuple[str, ...], reading: ReadOptions) -> None:
        store, state = self._store, self._store.state
        store.jobs.cancel("open")
        self.details, self.pages = replace(opened.document, text=Rope()), opened.pages
        self.model, self.is_prompt = opened.model, opened.is_prompt
        ngram = state.ngram if sources == state.sources else replace(state.ngram, weights=())
        # A system prompt is in the text now, and the next model may have no template.
        chat = PLAIN_PROMPT if state.chat.chat is False else ChatOptions()
        store.update(replace(state, sources=sources, reading=reading, ngram=ngram, chat=chat))
        for notice in opened.document.notices:
            store.tell(notice)
        store.events.emit(TextChanged(opened=True))
        self._changed()

    def _changed(self) -> None:
        self._autosave.record(self.details, self.pages.snapshot() if self.pages.dirty else None)
        self._store.show_activity()


def _reading_as_plain_text(reading: ReadOptions, document: Document) -> ReadOptions:
    """The options that learn the same from a document once it is saved as plain text."""
    reading = replace(reading, encoding=None, column=None, author=() if document.authors else reading.author)
    if "text" in document.contents:
        return reading
    are_messages = reading.split == "auto" and "cells" not in document.contents
    return replace(reading, verbatim=True, split="lines" if are_messages else reading.split)
