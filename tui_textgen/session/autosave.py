"""Keeps the draft on disk up to date with the editor."""

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.document import Document
from tui_textgen.session.drafts import Draft, Edits
from tui_textgen.session.events import StateChanged
from tui_textgen.session.jobs import Job
from tui_textgen.session.store import Store

_DELAY = 0.25  # from the first unrecorded key, so that steady typing cannot put it off


class Autosave:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._draft: Draft | None = None
        self._edits: Edits | None = None  # None while the text is as it was saved
        self._revision = 0
        self._warned = False
        store.events.subscribe(StateChanged, self._follow_reading)

    def record(self, document: Document, pages: tuple[str, ...] | None) -> None:
        """`pages` is None if there is nothing to keep."""
        self._revision += 1
        if pages is None:
            self._edits = None
            self._clear()
        else:
            self._edits = Edits(document, pages, self._store.state.reading, self._revision)
            if not self._store.jobs.running("draft"):
                self._write_soon()

    def adopt(self, draft: Draft) -> None:
        """Go on with an earlier session's draft, in place of this one's."""
        self._clear()
        if self._draft:
            self._draft.release()
        self._draft = draft

    def close(self) -> str | None:
        edits, self._edits = self._edits, None
        try:
            if edits is None:
                return None
            self._own_draft().write(edits)
            return "Your unsaved edits will be offered back at the next start."
        except TextgenError as error:
            return f"Your unsaved edits could not be kept. {error.message}"
        finally:
            if self._draft:
                self._draft.release()

    def _follow_reading(self, change: StateChanged) -> None:
        if self._edits and change.new.reading != self._edits.reading:
            self.record(self._edits.document, self._edits.pages)

    def _clear(self) -> None:
        self._store.jobs.cancel("draft")
        if self._draft:
            self._draft.clear(self._revision)

    def _own_draft(self) -> Draft:
        self._draft = self._draft or Draft()
        return self._draft

    def _write_soon(self) -> None:
        draft = self._own_draft()

        def write(job: Job) -> Edits | None:
            job.sleep(_DELAY)
            if edits := self._edits:
                draft.write(edits)
            return edits

        def written(edits: Edits | None) -> None:
            if edits is not self._edits:
                self._write_soon()

        self._store.jobs.start("draft", write, written, self._warn)

    def _warn(self, error: TextgenError) -> None:
        if not self._warned:
            self._store.warn(f"No draft can be kept, so save soon. {error.message}")
        self._warned = True
