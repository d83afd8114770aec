"""What is learnt of a document: its parts, each with its own layout, less what is not the text itself."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, repeat

from tui_textgen.engine.formatting import counted, some_of
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.authors import check_authors, named_authors
from tui_textgen.engine.text.books.reading import LICENCE, Book, read_book
from tui_textgen.engine.text.cleaning import FILE_BREAK, SOURCE_BREAK
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.layout import Layout, detect_layout
from tui_textgen.engine.text.readers.file import Content
from tui_textgen.engine.text.rope import Rope

_IN_EVERY_MESSAGE = {"timestamp": "times", "sender name": "names"}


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
    contents = chain(document.contents, repeat(document.contents[-1]))  # an edit may have added a break
    sources: list[list[tuple[Book, Content]]] = []
    for source in document.text.split(SOURCE_BREAK):
        sources.append([])
        for text, content in zip(source.split(FILE_BREAK), contents, strict=False):
            is_searched = content == "text" and not reading.verbatim
            sources[-1].append((read_book(text, reading, progress) if is_searched else Book(text), content))
    authors = sum((book.authors for book, _ in chain(*sources)), Counter(document.authors))
    if authors and reading.author:
        check_authors(document.name, reading.author, authors)
        chosen = named_authors(reading.author, authors)
        sources = [[(book.spoken_by(chosen), content) for book, content in own] for own in sources]

    # Each file is prose or a list by its own look, but all share the largest one's kind of token.
    parts = list(chain(*sources))
    largest = max(parts, key=lambda part: len(part[0].text))
    layout = _layout(*largest, reading)
    shared = replace(reading, tokens=layout.tokens)
    laid_out = [
        [(part[0].text, layout if part is largest else _layout(*part, shared)) for part in own]
        for own in sources
    ]
    left_out = sum((book.left_out for book, _ in parts), Counter(document.left_out))
    kinds = list(document.kinds)
    # What a reader extracted, it has already named.
    is_named = bool(kinds) and set(document.contents) == {"text"}
    for (book, _), (_, own_layout) in zip(parts, chain(*laid_out), strict=True):
        if book.style or (book.left_out and not is_named):
            kinds.append(book.kind(own_layout.is_verse))
    notice = _notice(document, reading, list(dict.fromkeys(kinds)), left_out, authors)
    return Body(laid_out, layout, (reading.language or document.language or "en").lower(), authors, notice)


def _layout(book: Book, content: Content, reading: ReadOptions) -> Layout:
    layout = detect_layout(book.text, reading, are_words=content == "messages" or book.style is not None)
    if content == "messages":  # each is one line, so none is wrapped
        split = reading.split if reading.split in ("sentences", "none") else "lines"
        return Layout(split, layout.tokens, None)
    if book.style and reading.split == "auto":  # each speech is one
        return replace(layout, split="paragraphs")
    return layout


def _notice(
    document: Document, reading: ReadOptions, kinds: list[str], left_out: Counter[str], authors: Counter[str]
) -> str | None:
    if not left_out and (not kinds or reading.column):
        return None
    verb = "were" if document.name.endswith(" files") else "was"
    notice = (
        f"{document.name} {verb} read as {' and '.join(filter(None, [', '.join(kinds[:-1]), *kinds[-1:]]))}"
    )
    if document.column and not reading.column:
        notice += f", by its column {document.column} (--column chooses another)"
    if authors and set(document.contents) == {"messages"}:
        notice += f": {_messages(authors, reading)}"
    elif chosen := sorted(named_authors(reading.author, authors)):
        notice += f", keeping {some_of(chosen, 3)} out of {counted(len(authors), 'speaker')}"
    elif authors and not document.column:
        notice += f", with {counted(len(authors), 'speaker')}"
    if not left_out:
        return f"{notice}."
    uncounted = [plural for noun, plural in _IN_EVERY_MESSAGE.items() if noun in left_out]
    counts = [
        _counted(count, noun) for noun, count in left_out.most_common() if noun not in _IN_EVERY_MESSAGE
    ]
    return f"{notice}. Left out: {', '.join(uncounted + counts)} (--verbatim keeps them)."


def _messages(authors: Counter[str], reading: ReadOptions) -> str:
    total = counted(authors.total(), "message")
    if not reading.author:
        return f"{total} by {counted(len(authors), 'author')}"
    chosen = sorted(named_authors(reading.author, authors))
    return f"{sum(authors[name] for name in chosen):,} of {total}, by {some_of(chosen, 3)}"


def _counted(count: int, noun: str) -> str:
    """`the Gutenberg licence`, `2 rows of stars`"""
    if count == 1 and noun in (LICENCE, "table of contents"):
        return f"the {noun}"
    head, of, rest = noun.partition(" of ")
    return counted(count, head) + of + rest
