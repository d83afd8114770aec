"""Cutting a text into items, such as sentences, and those into token ids."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.body import Body
from tui_textgen.engine.text.cleaning import clean, clean_lines, with_line_feeds, word_blocks
from tui_textgen.engine.text.encoder import Encoded, encode
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.paragraphs import paragraphs
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sentences import sentences
from tui_textgen.engine.text.tokens import INNER_STOP, ITEM_END, ITEM_END_WITH_STOP, LINE_END, SPACE, ended

_BLOCK = 1 << 17
_OTHER_LINE_END = re.compile("[\v\f\x85\u2028\u2029]")


def items_of(body: Body) -> Iterator[str]:
    """Each item's text, for a model that has a tokenizer of its own."""
    for text, layout in body.parts:
        if layout.split != "none":
            for paragraph in _paragraphs(text.line_blocks(), layout):
                yield from _items(paragraph, layout, body.language)
        elif not text.is_blank:
            yield _as_typed(str(text))


def encode_items(
    parts: list[tuple[Rope, Layout]], lower: bool, language: str, progress: Progress
) -> tuple[Encoded, tuple[int, ...]]:
    """The tokens, and how many items each part has."""
    total, done = max(1, sum(len(text) for text, _ in parts)), 0
    sections = [0] * len(parts)

    def line_blocks(text: Rope) -> Iterator[str]:
        nonlocal done
        for block in text.line_blocks():
            progress("Finding sentences", done / total)
            yield block
            done += len(block)

    def blocks() -> Iterator[str]:
        held, size = [], 0
        for index, (text, layout) in enumerate(parts):
            for marked in _marked_text(line_blocks(text), layout, language):
                held.append(marked)
                if index:  # the first has the rest, so one source costs no counting
                    sections[index] += marked.count(ITEM_END) + marked.count(ITEM_END_WITH_STOP)
                size += len(marked)
                if size > _BLOCK:
                    yield from word_blocks(" ".join(held))
                    held, size = [], 0
        yield " ".join(held)

    encoded = encode(map(str.lower, blocks()) if lower else blocks(), parts[0][1].tokens, progress)
    return encoded, (len(encoded.stops) - sum(sections), *sections[1:])


def _paragraphs(blocks: Iterable[str], layout: Layout) -> Iterator[str]:
    return paragraphs(chain.from_iterable(map(clean_lines, blocks)), layout)


def _items(paragraph: str, layout: Layout, language: str) -> list[str]:
    return sentences(paragraph, language) if layout.split == "sentences" else [paragraph]


def _as_typed(text: str) -> str:
    return _OTHER_LINE_END.sub("\n", with_line_feeds(clean(text)))


def _marked_text(blocks: Iterable[str], layout: Layout, language: str) -> Iterator[str]:
    """The text in pieces, with a chunk after each item that says how it ended."""
    if layout.split != "none":
        yield from (_marked(paragraph, layout, language) for paragraph in _paragraphs(blocks, layout))
        return
    is_blank = True
    for block in map(_as_typed, blocks):
        if not (is_blank := is_blank and not block.strip()):
            yield _marked_lines(block, layout, language)
    if not is_blank:
        yield ITEM_END


def _marked(paragraph: str, layout: Layout, language: str) -> str:
    if layout.tokens != "words":
        items = _items(re.sub("  +", " ", paragraph) if "  " in paragraph else paragraph, layout, language)
        return " ".join([f"{_marked_lines(item, layout, language)} {ITEM_END}" for item in items])
    if layout.split == "sentences":
        return " ".join([ended(sentence) for sentence in sentences(paragraph, language, _inner)])
    if layout.split == "stanzas" and "\n" in paragraph:
        earlier, _, last = paragraph.rpartition("\n")
        return f"{_marked_lines(earlier, layout, language)} {LINE_END} {_marked(last, layout, language)}"
    if ". " not in paragraph:
        return ended(paragraph)
    *inner, last = sentences(paragraph, language, _inner)
    return " ".join([*map(_inner, inner), ended(last)])


def _inner(sentence: str) -> str:
    return ended(sentence, INNER_STOP, "")


def _marked_lines(text: str, layout: Layout, language: str) -> str:
    """Text within an item, where line ends and full stops are tokens and, among characters, so are spaces."""
    if layout.tokens == "chars":
        return text.replace(" ", f"{SPACE} ").replace("\n", f"{LINE_END} ")
    if layout.tokens == "spaces":
        return text.replace("\n", f" {LINE_END} ")

    def marked(line: str) -> str:
        pieces = sentences(line, language, _inner) if ". " in line else filter(None, [line])
        return " ".join(map(_inner, pieces))

    return f" {LINE_END} ".join([marked(line.strip()) for line in text.split("\n")])
