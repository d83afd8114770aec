"""From sources to one document: choosing each file's reader, keeping the chosen authors, joining the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import IO

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import some_of
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.authors import named_authors
from tui_textgen.engine.text.books.reading import LICENCE
from tui_textgen.engine.text.bundled import BUNDLED
from tui_textgen.engine.text.cleaning import FILE_BREAK, SOURCE_BREAK, without_licences
from tui_textgen.engine.text.decoding import LANGUAGE_SAMPLE, NotTextError, language_of
from tui_textgen.engine.text.document import Document, Origin
from tui_textgen.engine.text.readers import tables
from tui_textgen.engine.text.readers.chats import is_unknown_chat, may_be_export, read_chats
from tui_textgen.engine.text.readers.documents import read_document
from tui_textgen.engine.text.readers.file import Content, Extract, File
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import STDIN, STDIN_NAME, Part, SourceReader

_MARKUP = (".svg", ".xml", ".css", ".opf", ".ncx")
_MAX_NOTICES = 3
_LAYOUT_NEEDS = 1000  # shorter files are judged together with their neighbours
_MAX_LAYOUTS = 100  # more files are likely all of a kind, and would be slow to judge

_Read = tuple[File, Extract | None]  # a plain text file has no extract


def load_document(
    sources: Sequence[str], reading: ReadOptions, progress: Progress = silent, stdin: IO[bytes] | None = None
) -> Document:
    reader = SourceReader(progress, stdin)
    by_source, skipped = [], []
    for source in sources:
        siblings: dict[str, File] = {}
        files = [
            File(part, reading, siblings, reader.count_unpacked, progress) for part in reader.parts(source)
        ]
        siblings.update((file.name, file) for file in files)
        by_source.append(list(_read_files(files, reading, reader.skipped, alone=len(sources) == 1)))
        siblings.clear()  # or the files would hold each other, and their bytes, until the next collection
        skipped += reader.skipped
        reader.skipped.clear()
        if not by_source[-1]:
            raise TextgenError(f"There is no text file in {source}.")
    document = _document(sources, by_source, reading)
    if document.text.is_blank and not (reading.author and document.authors):
        empty = f"Every file of {', '.join(sources)}" if sum(map(len, by_source)) > 1 else document.name
        if document.kinds:
            kinds = " and ".join(document.kinds)
            raise TextgenError(f"{empty} was read as {kinds}, and holds no text to learn. Try --verbatim.")
        raise TextgenError(f"{empty} is empty. A corpus needs at least one word.")
    notices = list(document.notices)
    if skipped:
        notices.append(f"Skipped what is not text: {some_of(skipped, 3)}.")
    plain = [] if reading.verbatim else [file for own in by_source for file, extract in own if not extract]
    if chats := [Path(file.name).name for file in plain if is_unknown_chat(file)]:
        notices.append(
            f"Times and names stay in {some_of(chats, 3)}, which may be a chat but fits no known export. "
            "Give the app's own export, or a table with the columns author and text."
        )
    return replace(document, notices=tuple(notices))


def document_of(text: str, reading: ReadOptions) -> Document:
    """A string, read as it would be from a pipe."""
    name = "The text"
    if reading.column is None and not may_be_export(text):
        return Document(name, Rope(text), language=reading.language or language_of(text))
    file = File(
        Part(name, text.encode("utf-8", "ignore"), None, named=True), replace(reading, encoding="utf-8")
    )
    return _document([name], [list(_read_files([file], reading, [], alone=True))], reading)


def _read_files(files: list[File], reading: ReadOptions, skipped: list[str], alone: bool) -> Iterator[_Read]:
    try:
        chats, records = ({}, set()) if reading.column else read_chats(files)
    except TextgenError:
        if not reading.verbatim:
            raise
        chats, records = {}, set(files)
    if chats:
        skipped.clear()  # these are its attachments
        next(iter(chats.values())).left_out["other file"] += len(records)
    for file in files:
        try:
            if file not in chats and file not in records:
                yield file, _read_file(file, alone)
            elif reading.verbatim:
                _ = file.decoded  # which raises if it is not text
                yield file, None
            elif file in chats:
                yield file, chats[file]
        except (NotTextError, tables.NoTextError):
            if file.part.named:
                raise
            skipped.append(file.name)


def _read_file(file: File, alone: bool) -> Extract | None:
    part = file.part
    if not part.named and (part.suffix in _MARKUP or part.is_arpa):
        raise NotTextError
    has_column = file.reading.column is not None and part.named
    if part.suffix in tables.DELIMITED + tables.JSON or (has_column and alone):
        return tables.read_table(file)
    if extract := read_document(file):
        return extract
    _ = file.decoded  # which raises if it is not text
    return tables.read_table(file) if has_column and part.suffix not in (".txt", ".md") else None


def _document(sources: Sequence[str], by_source: list[list[_Read]], reading: ReadOptions) -> Document:
    extracts = [extract for own in by_source for _, extract in own if extract]
    authors: Counter[str] = Counter()
    for extract in extracts:
        authors.update(filter(None, extract.authors))
    chosen = named_authors(reading.author, authors) if reading.author else None
    documents = [
        [_extracted(file, extract, chosen) if extract else _plain(file) for file, extract in own]
        for own in by_source
    ]
    first, *others = (document for own in documents for document in own)
    document = _joined(sources, documents, reading) if others else first
    if extracts and not (reading.language or document.language):
        document = replace(document, language=language_of(document.text.excerpt(0, LANGUAGE_SAMPLE)))
    if extracts and not others and not by_source[0][0][0].part.named:
        document = replace(document, name=_name_of(sources[0]))  # not an export's `_chat.txt`
    return replace(
        document,
        kinds=tuple(dict.fromkeys(extract.kind for extract in extracts)),
        left_out=dict(sum((extract.left_out for extract in extracts), Counter(document.left_out))),
        authors=dict(authors),
    )


def _name_of(source: str) -> str:
    return STDIN_NAME if source == STDIN else Path(source).resolve().name


def _plain(file: File) -> Document:
    part, decoded = file.part, file.decoded
    document = Document(
        Path(part.name).name, decoded.text, decoded.encoding, decoded.language, notices=decoded.notices
    )
    if part.path is None:
        kind = "is a bundled corpus" if part.name in BUNDLED else "came from an archive or a pipe"
        return replace(document, no_origin_because=f"This text {kind}.")
    return replace(document, origin=Origin.of(part.path, part.data, decoded))


def _extracted(file: File, extract: Extract, authors: set[str] | None) -> Document:
    """It has no origin, so that saving can never write it over the file."""
    texts = extract.texts
    if authors is not None and extract.authors:
        texts = list(compress(texts, map(authors.__contains__, extract.authors)))
    if extract.content == "messages":
        text = "\n".join([" ".join(message.split()) for message in texts])
    else:
        text = "\n\n".join(texts)
    decoded = file.decoded if "decoded" in vars(file) else None  # a PDF, for one, has no encoding
    return Document(
        name=Path(file.name).name,
        text=Rope(text.replace(SOURCE_BREAK, "").replace(FILE_BREAK, "")),
        encoding=decoded.encoding if decoded else "utf-8",
        column=extract.column,
        no_origin_because=f"This text was taken from {extract.kind}.",
        notices=decoded.notices if decoded else (),
        contents=(extract.content,),
    )


def _joined(sources: Sequence[str], by_source: list[list[Document]], reading: ReadOptions) -> Document:
    documents = [document for own in by_source for document in own]
    few = len(documents) <= _MAX_LAYOUTS
    contents: list[Content] = []
    left_out: Counter[str] = Counter()

    def pieces() -> Iterator[str]:
        for own in by_source:
            for before, document in zip([None, *own], own, strict=False):
                if (
                    before is None
                    or before.contents != document.contents
                    or (few and max(len(document.text), len(before.text)) >= _LAYOUT_NEEDS)
                ):
                    if contents:
                        yield f"{FILE_BREAK if before else SOURCE_BREAK}\n\n"
                    contents.extend(document.contents)
                text = document.text
                if "text" in document.contents and not reading.verbatim:
                    text, count = without_licences(text)
                    left_out[LICENCE] += count
                for piece in text.pieces():
                    yield piece.replace(SOURCE_BREAK, "").replace(FILE_BREAK, "")
                yield "\n\n"

    largest = max(documents, key=lambda document: len(document.text))
    notices = [notice for document in documents for notice in document.notices]
    if more := [document.name for document in documents if document.notices][_MAX_NOTICES:]:
        notices[_MAX_NOTICES:] = [f"The encoding is also in doubt for {some_of(more, 3)}."]
    return Document(
        name=_name_of(sources[0]) if len(sources) == 1 else f"{len(documents):,} files",
        text=Rope(pieces()),
        encoding=", ".join(dict.fromkeys(document.encoding for document in documents)),
        language=largest.language,
        column=largest.column,
        notices=tuple(notices),
        no_origin_because="This text joins several files.",
        contents=tuple(contents),
        left_out=left_out,
    )
