"""Keeps the draft on disk up to date with the editor."""

from typing import TYPE_CHECKING

from textual.timer import Timer

from tui_textgen.engine.errors import TextgenError
from tui_textgen.ui.editing.drafts import Draft

if TYPE_CHECKING:
    from tui_textgen.ui.workbench import Workbench

_DELAY = 0.25  # from the first unrecorded key, so that steady typing cannot put it off


class DraftKeeper:
    def __init__(self, workbench: "Workbench") -> None:
        self._bench, self._app = workbench, workbench.app
        self._draft: Draft | None = None
        self._timer: Timer | None = None
        self._revision = 0
        self._warned = False

    def update(self) -> None:
        self._revision += 1
        if not self._bench.pages.dirty:
            self.discard()
        elif self._timer is None:
            self._timer = self._app.set_timer(_DELAY, self._write_in_background)

    def discard(self) -> None:
        if self._timer:
            self._timer.stop()
            self._timer = None
        if self._draft:
            self._draft.clear(self._revision)
        self._revision += 1

    def adopt(self, draft: Draft) -> None:
        self.discard()
        if self._draft:
            self._draft.release()
        self._draft = draft

    def close(self) -> str | None:
        """On the way out, by whatever road. Returns what to tell the user."""
        try:
            if not self._bench.pages.dirty:
                return None
            self._own().write(self._bench.document, self._bench.pages.snapshot(), self._revision)
            return "Your unsaved edits will be offered back at the next start."
        except TextgenError as error:
            return f"Your unsaved edits could not be kept. {error.message}"
        finally:
            if self._draft:
                self._draft.release()

    def _own(self) -> Draft:
        self._draft = self._draft or Draft()
        return self._draft

    def _write_in_background(self) -> None:
        self._timer = None
        if self._app.jobs.running("draft"):
            self.update()
            return
        draft, state = self._own(), (self._bench.document, self._bench.pages.snapshot(), self._revision)
        self._app.jobs.start("draft", lambda _: draft.write(*state), lambda _: None, self._warn)

    def _warn(self, error: TextgenError) -> None:
        if not self._warned:
            self._app.warn(f"No draft can be kept, so save soon. {error.message}")
        self._warned = True
