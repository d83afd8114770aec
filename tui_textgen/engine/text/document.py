"""A corpus as one piece of text, with what is needed to save it back unchanged."""

import codecs
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.text.decoding import Decoded
from tui_textgen.engine.text.rope import Rope

if TYPE_CHECKING:
    from tui_textgen.engine.text.readers.file import Content

# Python's own names for these write this machine's byte order, whatever the file had.
_BYTE_ORDERS = {
    ("utf-16", codecs.BOM_UTF16_BE): "utf-16-be",
    ("utf-32", codecs.BOM_UTF32_BE[:2]): "utf-32-be",
}


@dataclass(frozen=True)
class Origin:
    """The plain text file that a document came from, as it was then."""

    path: str
    encoding: str
    mark: str  # a byte-order mark that `encoding` does not write by itself
    digest: str

    @classmethod
    def of(cls, path: Path, data: bytes, decoded: Decoded) -> "Origin":
        big_endian = _BYTE_ORDERS.get((codecs.lookup(decoded.encoding).name, data[:2]))
        mark = "\ufeff" if big_endian or decoded.had_mark else ""
        return cls(str(path.absolute()), big_endian or decoded.encoding, mark, _digest(data))


@dataclass(frozen=True, repr=False)
class Document:
    name: str
    text: Rope
    encoding: str = "utf-8"
    language: str | None = None
    column: str | None = None
    origin: Origin | None = None
    no_origin_because: str = "It has no file yet."
    notices: tuple[str, ...] = ()
    contents: Sequence["Content"] = ("text",)  # of each part, from one file or source break to the next
    kinds: Sequence[str] = ()  # what readers took its files for; none for plain text
    left_out: Mapping[str, int] = field(default_factory=dict)  # by those readers
    authors: Mapping[str, int] = field(default_factory=dict)  # all of them, with how many texts each wrote

    def save(self) -> "Document":
        """Write the text over its file. Raises if that would change more than the edits."""
        origin = self.origin
        if origin is None:
            raise TextgenError(self.no_origin_because)
        path = Path(origin.path)
        try:
            current = path.read_bytes()
        except OSError as error:
            raise TextgenError(f"Cannot reach {path}: {reason(error)}.") from error
        if _digest(current) != origin.digest:
            raise TextgenError(f"{path.name} has changed on disk since it was opened.")
        try:
            codec = origin.encoding, "surrogateescape"
            if current.decode(*codec).encode(*codec) != current:
                raise TextgenError(f"Writing {origin.encoding} would alter parts that you did not edit.")
            data = (origin.mark + str(self.text)).encode(*codec)
        except UnicodeEncodeError as error:
            lacking = error.object[error.start]
            raise TextgenError(f"The file's encoding, {self.encoding}, has no “{lacking}”.") from error
        return replace(self, origin=_write(origin, data))

    def save_as(self, path: Path) -> "Document":
        """Write the text to another file, in UTF-8."""
        from tui_textgen.engine.text.save_path import check_save_path  # which loads the readers

        check_save_path(path)
        # Half of a surrogate pair, which JSON can hold, stands for no byte.
        data = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", str(self.text)).encode("utf-8", "surrogateescape")
        origin = _write(Origin(str(path.absolute()), "utf-8", "", ""), data)
        return Document(path.name, self.text, language=self.language, origin=origin)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _write(origin: Origin, data: bytes) -> Origin:
    with atomic_write(Path(origin.path)) as file:
        file.write(data)
    return replace(origin, digest=_digest(data))
