"""A corpus as one piece of text, with what is needed to save it back unchanged."""

import codecs
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.formatting import some_of
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text import tables
from tui_textgen.engine.text.bundled import BUNDLED
from tui_textgen.engine.text.cleaning import FILE_BREAK, SOURCE_BREAK, spoken_lines, without_boilerplate
from tui_textgen.engine.text.decoding import Decoded, NotTextError, decode
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import IMAGE_SUFFIXES, Part, SourceReader, is_ngram_file

_MARKUP = (".svg", ".xml", ".html", ".htm", ".css")
_SUBTITLES = (".srt", ".vtt")
_ARCHIVES = (".gz", ".bz2", ".xz", ".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz")
_MODELS = (".npz", ".npy", ".arpa", ".lm", ".vec", ".bin", ".gguf", ".safetensors", ".pt")
_NOT_PLAIN_TEXT = tables.DELIMITED + tables.JSON + _SUBTITLES + _ARCHIVES + _MODELS + IMAGE_SUFFIXES
_MAX_NOTICES = 3
_LAYOUT_NEEDS = 1000  # shorter files are judged together with their neighbours
_MAX_LAYOUTS = 100  # more files are likely all of a kind, and would be slow to judge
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
        if os.path.isfile(path) and (is_ngram_file(str(path)) or not _holds_text(path)):  # noqa: PTH113
            raise TextgenError(f"{path.name} is not text, and would be lost. Choose another name.")
        # Half of a surrogate pair, which JSON can hold, stands for no byte.
        data = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", str(self.text)).encode("utf-8", "surrogateescape")
        origin = _write(Origin(str(path.absolute()), "utf-8", "", ""), data)
        return replace(self, name=path.name, encoding="utf-8", column=None, origin=origin)


def _holds_text(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            decode(path.name, file.read(1 << 16), None)
    except OSError as error:
        raise TextgenError(f"Cannot read {path}: {reason(error)}.") from error
    except TextgenError as error:  # any other comes of stopping in mid-character
        return not isinstance(error, NotTextError)
    return True


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _write(origin: Origin, data: bytes) -> Origin:
    with atomic_write(Path(origin.path)) as file:
        file.write(data)
    return replace(origin, digest=_digest(data))


def load_document(
    sources: Sequence[str], reading: ReadOptions, progress: Progress = silent, stdin: IO[bytes] | None = None
) -> Document:
    reader = SourceReader(progress, stdin)
    documents: list[Document] = []
    skipped, firsts = [], set()
    for source in sources:
        firsts.add(before := len(documents))
        for part in reader.parts(source):
            try:
                documents.append(_document_of(part, reading, alone=len(sources) == 1))
            except (NotTextError, tables.NoTextError):
                if part.named:
                    raise
                skipped.append(part.name)
        if len(documents) == before:
            raise TextgenError(f"There is no text file in {source}.")
    if all(document.text.is_blank for document in documents):
        empty = documents[0].name if len(documents) == 1 else f"Every file of {', '.join(sources)}"
        raise TextgenError(f"{empty} is empty. A corpus needs at least one word.")
    document = documents[0] if len(documents) == 1 else _joined(sources, documents, firsts)
    if skipped:
        notice = f"Skipped what is not text: {some_of(skipped, 3)}."
        document = replace(document, notices=(*document.notices, notice))
    return document


def _document_of(part: Part, reading: ReadOptions, alone: bool) -> Document:
    if not part.named and (part.suffix in _MARKUP or part.is_arpa):
        raise NotTextError
    decoded = decode(part.name, part.data, reading.encoding)
    text, name = decoded.text, Path(part.name).name
    document = Document(name, text, decoded.encoding, decoded.language, notices=decoded.notices)
    asked_for = reading.column is not None and part.named and (alone or part.suffix not in (".txt", ".md"))
    if (part.suffix in tables.DELIMITED + tables.JSON or asked_for) and not text.is_blank:
        column, cells = tables.column_text(part.name, part.suffix, str(text), reading.column)
        if not cells and part.named:
            raise TextgenError(f"The column {column} of {part.name} is empty. Choose another with --column.")
        because = "This is one column of a table."
        return replace(document, text=Rope(cells), column=column, no_origin_because=because)
    if part.suffix in _SUBTITLES:
        words = Rope(spoken_lines(str(text)))
        return replace(document, text=words, no_origin_because="These are subtitles' words.")
    if part.path is None:
        kind = "is a bundled corpus" if part.name in BUNDLED else "came from an archive or a pipe"
        return replace(document, no_origin_because=f"This text {kind}.")
    return replace(document, origin=_origin(part.path, part.data, decoded))


def _origin(path: Path, data: bytes, decoded: Decoded) -> Origin:
    big_endian = _BYTE_ORDERS.get((codecs.lookup(decoded.encoding).name, data[:2]))
    mark = "\ufeff" if big_endian or decoded.had_mark else ""
    return Origin(str(path.absolute()), big_endian or decoded.encoding, mark, _digest(data))


def _joined(sources: Sequence[str], documents: list[Document], firsts: set[int]) -> Document:
    """`firsts` has the place of each source's first document."""
    few = len(documents) <= _MAX_LAYOUTS

    def pieces() -> Iterator[str]:
        for index, document in enumerate(documents):
            if index and index in firsts:
                yield f"{SOURCE_BREAK}\n\n"
            elif index and few and max(len(document.text), len(documents[index - 1].text)) >= _LAYOUT_NEEDS:
                yield f"{FILE_BREAK}\n\n"
            for piece in without_boilerplate(document.text).pieces():
                yield piece.replace(SOURCE_BREAK, "")
            yield "\n\n"

    largest = max(documents, key=lambda document: len(document.text))
    notices = [notice for document in documents for notice in document.notices]
    if more := [document.name for document in documents if document.notices][_MAX_NOTICES:]:
        notices[_MAX_NOTICES:] = [f"The encoding is also in doubt for {some_of(more, 3)}."]
    return Document(
        name=Path(sources[0]).resolve().name if len(sources) == 1 else f"{len(documents):,} files",
        text=Rope(pieces()),
        encoding=", ".join(dict.fromkeys(document.encoding for document in documents)),
        language=largest.language,
        column=largest.column,
        notices=tuple(notices),
        no_origin_because="This text joins several files.",
    )
