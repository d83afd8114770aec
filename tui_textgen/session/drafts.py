"""Unsaved edits, kept on disk until they are saved or thrown away.

Each running copy holds a lock on its own draft. The system lets go of that lock however the process dies, so
a draft whose lock can be taken was left behind.
"""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.output import atomic_write, remove_temporaries
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.document import Document, Origin
from tui_textgen.engine.text.rope import Rope
from tui_textgen.session.folders import state_folder

_VERSION = 2  # version 1 has no reading options


@dataclass(frozen=True, eq=False)
class Edits:
    document: Document  # without its text
    pages: tuple[str, ...]
    reading: ReadOptions
    revision: int


class Draft:
    """A file of one JSON line that describes the document, and then its text in UTF-8."""

    def __init__(self, path: Path | None = None) -> None:
        from filelock import FileLock

        self.path = path or state_folder() / "drafts" / f"{secrets.token_hex(8)}.draft"
        self._lock = FileLock(self.path.with_suffix(".lock"), blocking=False, thread_local=False)
        self._writing = threading.Lock()
        self._revision = 0

    def claim(self) -> bool:
        with suppress(OSError):  # filelock's Timeout is one
            if not self._lock.is_locked:
                self._lock.acquire()
        return self._lock.is_locked

    def release(self) -> None:
        if self._lock.is_locked:
            self._lock.release(force=True)
            if not self.path.exists():
                with suppress(OSError):
                    self.path.with_suffix(".lock").unlink()

    def write(self, edits: Edits) -> None:
        """Safe from any thread: a write that was overtaken does nothing."""
        header = {
            "version": _VERSION,
            "document": asdict(replace(edits.document, text=Rope())) | {"text": None, "notices": ()},
            "reading": asdict(edits.reading),
        }
        with self._writing:
            if edits.revision < self._revision:
                return
            self._revision = edits.revision
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise TextgenError(f"Cannot create {self.path.parent}: {reason(error)}.") from error
            self.claim()
            with atomic_write(self.path) as file:
                file.write(json.dumps(header).encode() + b"\n")
                file.writelines(page.encode("utf-8", "surrogatepass") for page in edits.pages)

    def clear(self, revision: int = 0) -> None:
        with self._writing, suppress(OSError):
            self._revision = revision + 1
            self.path.unlink()

    def read(self) -> "AbandonedDraft | None":
        """None for a draft that is damaged, or from a newer version. It is left where it is."""
        try:
            line, _, text = self.path.read_bytes().partition(b"\n")
            header = json.loads(line)
            if header["version"] > _VERSION:
                return None
            fields = header["document"] | {"text": Rope(text.decode("utf-8", "surrogatepass")), "notices": ()}
            fields["origin"] = fields["origin"] and Origin(**fields["origin"])
            reading = ReadOptions(**header["reading"]) if "reading" in header else None
            return AbandonedDraft(self, Document(**fields), reading, self.path.stat().st_mtime)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None


@dataclass(frozen=True, eq=False, repr=False)
class AbandonedDraft:
    draft: Draft
    document: Document
    reading: ReadOptions | None
    time: float  # of the last edit


def abandoned_drafts() -> Iterator[AbandonedDraft]:
    """Each is claimed, for the caller to release."""
    # A copy that was killed during its first write has left a lock and a temporary file, but no draft.
    found = (state_folder() / "drafts").glob("[!.]*")
    for draft in map(Draft, {path.with_suffix(".draft") for path in found}):
        if draft.claim():
            with suppress(OSError):
                remove_temporaries(draft.path)
            if abandoned := draft.read():
                yield abandoned
            else:
                draft.release()
