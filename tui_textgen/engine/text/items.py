"""Cutting a text into items (sentences, lines or paragraphs), and those into token ids."""

import re
from collections.abc import Iterator

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.cleaning import (
    FILE_BREAK,
    SOURCE_BREAK,
    clean_lines,
    without_boilerplate,
    without_markdown,
    word_blocks,
)
from tui_textgen.engine.text.encoder import Encoded, encode
from tui_textgen.engine.text.layout import Layout, detect_layout
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sentences import paragraphs, sentences
from tui_textgen.engine.text.tokens import INNER_STOP, ITEM_END, ITEM_END_WITH_STOP, ended

_BLOCK = 1 << 17
_INNER_STOP = re.compile(r"\. ")


def items_of(text: Rope, reading: ReadOptions) -> Iterator[str]:
    """The text's sentences, lines or paragraphs, for a model that has a tokenizer of its own."""
    sources = map(without_boilerplate, text.split(SOURCE_BREAK))
    for part in (part for source in sources for part in source.split(FILE_BREAK)):
        layout = detect_layout(part, reading)
        lines = (line for block in part.line_blocks() for line in clean_lines(block))
        for paragraph in paragraphs(lines, layout):
            yield from _items(paragraph, layout, reading.language or "en")


def encode_items(
    parts: list[tuple[Rope, Layout]], lower: bool, language: str, progress: Progress
) -> tuple[Encoded, tuple[int, ...]]:
    """The tokens, and how many items each part has."""
    total, done = max(1, sum(len(text) for text, _ in parts)), 0
    sections = [0] * len(parts)

    def lines(text: Rope) -> Iterator[str]:
        nonlocal done
        for block in text.line_blocks():
            progress("Finding sentences", done / total)
            yield from clean_lines(block)
            done += len(block)

    def blocks() -> Iterator[str]:
        held, size = [], 0
        for index, (text, layout) in enumerate(parts):
            for paragraph in paragraphs(lines(text), layout):
                held.append(marked := _marked(paragraph, layout, language))
                if index:  # the first has the rest, so one source costs no counting
                    sections[index] += marked.count(ITEM_END) + marked.count(ITEM_END_WITH_STOP)
                size += len(paragraph)
                if size > _BLOCK:
                    yield from word_blocks(" ".join(held))
                    held, size = [], 0
        yield " ".join(held)

    encoded = encode(map(str.lower, blocks()) if lower else blocks(), parts[0][1].tokens, progress)
    return encoded, (len(encoded.stops) - sum(sections), *sections[1:])


def _items(paragraph: str, layout: Layout, language: str) -> list[str]:
    return sentences(paragraph, language) if layout.split == "sentences" else [paragraph]


def _marked(paragraph: str, layout: Layout, language: str) -> str:
    """The paragraph with a chunk after each sentence that says how it ended."""
    if layout.tokens != "words":
        return f" {ITEM_END} ".join([*_items(paragraph, layout, language), ""])
    paragraph = without_markdown(paragraph)
    if layout.split == "sentences":
        return " ".join([ended(sentence) for sentence in sentences(paragraph, language)])
    *inner, last = sentences(paragraph, language) if _INNER_STOP.search(paragraph) else [paragraph]
    return " ".join([*(ended(sentence, INNER_STOP, "") for sentence in inner), ended(last)])
