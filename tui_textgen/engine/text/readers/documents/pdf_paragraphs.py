"""Rebuilding a PDF's paragraphs across lines, columns and pages."""

import re
from collections import Counter
from collections.abc import Iterator

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.books.cuts import windows, without_overlaps
from tui_textgen.engine.text.books.typesetting import find_broken_words, mend_words
from tui_textgen.engine.text.layout import is_closed
from tui_textgen.engine.text.readers.documents.lines import joined, typed_paragraphs
from tui_textgen.engine.text.readers.documents.pdf_layout import BULLET, PageLayout, is_like
from tui_textgen.engine.text.readers.documents.pdf_margins import without_margins
from tui_textgen.engine.text.readers.documents.pdf_worker import Line
from tui_textgen.engine.text.rope import Rope

# A line end beside a dash that is set without spaces.
_AT_DASH = re.compile(r"\n(?:(?<=\S—\n)|(?<=\S--\n)|(?<=\w\n)(?=(?:—|--)\w))")
_AFTER_HYPHEN = re.compile(r"\n(?<=\w[-‐\xad]\n)")
_BETWEEN = "\n\0\n"  # keeps a word from being mended across two paragraphs


def paragraphs(
    pages: list[list[Line]], left_out: Counter[str], verbatim: bool, progress: Progress
) -> Iterator[str]:
    layout = PageLayout([line for page in pages for line in page])
    blocks = _blocks(pages if verbatim else without_margins(pages, layout, left_out), layout, progress)
    texts: list[str] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        text = _text(block)
        if before and layout.is_apart(before[-1], block[0]):
            texts.append("")
        if noun := None if verbatim else layout.left_out_as(block, text):
            left_out[noun] += 1
            text = ""
        texts.append(text)
    return typed_paragraphs(_with_whole_words(texts))


def _blocks(pages: list[list[Line]], layout: PageLayout, progress: Progress) -> list[list[Line]]:
    blocks: list[list[Line]] = []
    body: list[Line] = []  # the last block in the main type, which a note or a caption may interrupt
    for number, page in enumerate(pages):
        progress("Finding paragraphs", number / len(pages))
        for line in page:
            if blocks and layout.continues(blocks[-1][-1], line):
                blocks[-1].append(line)
            elif body and not is_closed(body[-1].text) and layout.continues(body[-1], line):
                body.append(line)
            else:
                blocks.append([line])
                body = blocks[-1] if is_like(line.size, layout.size) else body
    return blocks


def _text(block: list[Line]) -> str:
    """Only a line that ends in a hyphen keeps its end."""
    text = _AT_DASH.sub("", "\n".join([line.text for line in block]))
    pieces = [joined(piece.split("\n")) for piece in _AFTER_HYPHEN.split(text)]
    return BULLET.sub("", "\n".join(pieces)).strip()


def _with_whole_words(texts: list[str]) -> list[str]:
    """Whether a broken word has a hyphen of its own is judged from the whole text."""
    whole = Rope(_BETWEEN.join(texts))
    cuts = without_overlaps(
        cut._replace(start=cut.start + window.offset, end=cut.end + window.offset)
        for window in windows(whole)
        for cut in find_broken_words(window, is_typeset=True)
    )
    edits = [(cut.start, cut.end, cut.replacement) for cut in mend_words(cuts, whole)]
    mended = str(whole.replaced(edits)).split(_BETWEEN)
    return [text.replace("-\n", "-").replace("\n", " ") for text in mended]
