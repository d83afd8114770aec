"""A corpus as one piece of text, with what is needed to save it back unchanged."""

import codecs
import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.decoding import Decoded
from tui_textgen.engine.text.readers import documents, tables
from tui_textgen.engine.text.readers.chats import read_chats
from tui_textgen.engine.text.readers.file import Content, File
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import MEDIA_SUFFIXES, Part, is_ngram_file

_ARCHIVES = (".gz", ".bz2", ".xz", ".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz")
_MODELS = (".npz", ".npy", ".arpa", ".lm", ".vec", ".bin", ".gguf", ".safetensors", ".pt")
_NOT_PLAIN_TEXT = tables.DELIMITED + tables.JSON + documents.SUFFIXES + _ARCHIVES + _MODELS + MEDIA_SUFFIXES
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
    contents: Sequence[Content] = ("text",)  # of each part, from one file or source break to the next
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
        if path.suffix.lower() in _NOT_PLAIN_TEXT:
            raise TextgenError(
                f"The corpus is saved as plain text, so {path.suffix} would mislead. Use .txt."
            )
        if os.path.isfile(path) and (is_ngram_file(str(path)) or not _holds_plain_text(path)):  # noqa: PTH113
            raise TextgenError(f"{path.name} is not plain text, and would be lost. Choose another name.")
        # Half of a surrogate pair, which JSON can hold, stands for no byte.
        data = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", str(self.text)).encode("utf-8", "surrogateescape")
        origin = _write(Origin(str(path.absolute()), "utf-8", "", ""), data)
        return Document(path.name, self.text, language=self.language, origin=origin)


def _holds_plain_text(path: Path) -> bool:
    try:
        file = File(Part(path.name, path.read_bytes(), path, named=True), ReadOptions())
        return file.decoded.text.is_blank or not (read_chats([file])[0] or documents.read_document(file))
    except OSError as error:
        raise TextgenError(f"Cannot read {path}: {reason(error)}.") from error
    except TextgenError:  # binary, or nearly an export
        return False


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _write(origin: Origin, data: bytes) -> Origin:
    with atomic_write(Path(origin.path)) as file:
        file.write(data)
    return replace(origin, digest=_digest(data))
