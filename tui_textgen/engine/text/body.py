"""What is learnt of a document: its parts, each with its own layout, less what is not the text itself."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, repeat

from tui_textgen.engine.formatting import counted
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.authors import check_authors
from tui_textgen.engine.text.cleaning import FILE_BREAK, SOURCE_BREAK, without_boilerplate
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.layout import Layout, detect_layout
from tui_textgen.engine.text.readers.file import Content
from tui_textgen.engine.text.rope import Rope


@dataclass(frozen=True, eq=False, repr=False)
class Body:
    sources: list[list[tuple[Rope, Layout]]]
    layout: Layout  # of the largest part
    language: str
    authors: Mapping[str, int]
    notice: str | None

    @property
    def parts(self) -> list[tuple[Rope, Layout]]:
        return [part for own in self.sources for part in own]


def read_body(document: Document, reading: ReadOptions, progress: Progress = silent) -> Body:
    kinds, left_out, authors = list(document.kinds), Counter(document.left_out), Counter(document.authors)
    contents = chain(document.contents, repeat(document.contents[-1]))  # an edit may have added a break
    sources: list[list[tuple[Rope, Content]]] = []
    for source in document.text.split(SOURCE_BREAK):
        text = source if reading.verbatim else without_boilerplate(source)
        sources.append([(part, next(contents)) for part in text.split(FILE_BREAK)])
    if authors:
        check_authors(document.name, reading.author, authors)

    # Each file is prose or a list by its own look, but all share the largest one's kind of token.
    largest = max(chain(*sources), key=lambda part: len(part[0]))
    layout = _layout(*largest, reading)
    shared = replace(reading, tokens=layout.tokens)
    laid_out = [
        [(part[0], layout if part is largest else _layout(*part, shared)) for part in own] for own in sources
    ]
    language = (reading.language or document.language or "en").lower()
    return Body(laid_out, layout, language, authors, _notice(document, reading, kinds, left_out))


def _layout(text: Rope, content: Content, reading: ReadOptions) -> Layout:
    layout = detect_layout(text, reading, are_words=content == "messages")
    if content == "messages":  # each is one line, so none is wrapped
        return Layout(
            reading.split if reading.split in ("sentences", "none") else "lines", layout.tokens, None
        )
    return layout


def _notice(document: Document, reading: ReadOptions, kinds: list[str], left_out: Counter[str]) -> str | None:
    if not left_out and (not kinds or reading.column):
        return None
    verb = "were" if document.name.endswith(" files") else "was"
    notice = f"{document.name} {verb} read as {' and '.join(kinds)}"
    if document.column and not reading.column:
        notice += f", by its column {document.column}. Choose another with --column"
    if not left_out:
        return f"{notice}."
    counts = ", ".join(counted(count, noun) for noun, count in left_out.most_common())
    return f"{notice}. Left out: {counts}. --verbatim keeps everything."
