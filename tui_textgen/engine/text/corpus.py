"""Text to a corpus: an id array, offsets and a vocabulary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import Reading
from tui_textgen.engine.text.balance import CLOSER_OF, OPENER_OF, STRAIGHT
from tui_textgen.engine.text.cleaning import clean, clean_lines, without_boilerplate, word_blocks
from tui_textgen.engine.text.encoder import Encoded, encode
from tui_textgen.engine.text.layout import Layout, detect_layout
from tui_textgen.engine.text.novelty import RunIndex
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sentences import paragraphs, sentences
from tui_textgen.engine.text.tokens import INNER_STOP, ITEM_END, ended
from tui_textgen.engine.text.vocabulary import MARKERS, SOS, UNKNOWN, Vocabulary
from tui_textgen.engine.text.writer import Writer, learn_writer

_BLOCK = 1 << 17
_INNER_STOP = re.compile(r"\. ")


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Items (sentences, lines or paragraphs) as token ids: `[SoS] … [EoS] [SoS] … [EoS]`."""

    ids: Ints
    vocabulary: Vocabulary
    writer: Writer
    layout: Layout
    lower: bool
    language: str

    def __len__(self) -> int:
        return int(self.vocabulary.counts[SOS])

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} {self.layout.split}, {self.token_count:,} tokens>"

    @property
    def token_count(self) -> int:
        return len(self.ids) - 2 * len(self)

    @cached_property
    def offsets(self) -> Ints:
        """Where each item's `[SoS]` is, and the end."""
        return np.append(np.flatnonzero(self.ids == SOS), len(self.ids))

    @cached_property
    def runs(self) -> RunIndex:
        spelt_items = self.layout.tokens == "chars" and self.layout.split == "lines"
        return RunIndex(self.ids, len(self.vocabulary), whole_items=spelt_items)

    def prepare(self) -> None:
        """Build now the indexes that are otherwise built on first use."""
        _ = self.runs, self.vocabulary.id_of(""), self.writer.spellings

    def items(self) -> Iterator[list[str]]:
        """Each item's tokens."""
        for start, end in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield [self.vocabulary.words[token] for token in self.ids[start + 1 : end - 1]]

    def token_of(self, word: str) -> int:
        """The id of a word or a marker as the user types it, or UNKNOWN."""
        word = clean(word)
        token = self.vocabulary.id_of(word.lower() if self.lower else word)
        return MARKERS.index(word) if token == UNKNOWN and word in MARKERS else token

    def prompt(self, text: str) -> Prompt:
        """Tokenise the start of a sentence as the corpus was."""
        line = " ".join(clean(text).split())
        if not line:
            return NO_PROMPT
        encoded = _encode(
            Rope(line), Layout("lines", self.layout.tokens, None), self.lower, self.language, silent
        )
        tokens = [encoded.vocabulary.words[token] for token in encoded.ids[1:-1]]
        if encoded.stops[0]:
            abbreviation = self.vocabulary.id_of(tokens[-1] + ".") != UNKNOWN
            tokens[-1:] = [tokens[-1] + "."] if abbreviation else [tokens[-1], "."]
        if self.layout.tokens == "chars" and text[-1].isspace():
            line, tokens = line + " ", [*tokens, " "]

        # Where [EoS] carries every full stop, one in the prompt can only start the model afresh.
        carried = self.layout.tokens == "words" and self.layout.split == "sentences"
        following = [*tokens[1:], ""]
        stops = [
            index
            for index, token in enumerate(tokens)
            if carried and token == "." and following[index] not in OPENER_OF
        ]
        start = stops[-1] + 1 if stops else 0
        ids = tuple(map(self.vocabulary.id_of, tokens))
        unknown = [token for token, id_ in zip(tokens[start:], ids[start:], strict=True) if id_ == UNKNOWN]
        balanced = self.layout.tokens == "words" or bool(self.writer.is_mark.any())
        marks = tuple(
            (index, token)
            for index, token in enumerate(tokens)
            if balanced and (token in CLOSER_OF or token in OPENER_OF or token == STRAIGHT)
        )
        closed = line.endswith(".")
        return Prompt(line, tuple(tokens), ids, ids[start:], marks, closed, self._unknown_notice(unknown))

    def _unknown_notice(self, unknown: list[str]) -> str | None:
        def described(word: str) -> str:
            cased = [
                other for other in (word.lower(), word.capitalize()) if self.vocabulary.id_of(other) >= 0
            ]
            return f"“{word}” (only “{cased[0]}”)" if cased else f"“{word}”"

        listed = ", ".join(map(described, list(dict.fromkeys(unknown))[:8]))
        return f"The corpus lacks {listed}, so the model backs off to a shorter context." if unknown else None


def parse_corpus(
    text: Rope, reading: Reading, language: str | None = None, progress: Progress = silent
) -> Corpus:
    """`language` is what the file appeared to be in; the reader's own choice overrides it."""
    text = without_boilerplate(text)
    layout = detect_layout(text, reading)
    language = (reading.language or language or "en").lower()
    encoded = _encode(text, layout, reading.lower, language, progress)
    writer = learn_writer(encoded, layout)
    return Corpus(encoded.ids, encoded.vocabulary, writer, layout, reading.lower, language)


def _encode(text: Rope, layout: Layout, lower: bool, language: str, progress: Progress) -> Encoded:
    def lines() -> Iterator[str]:
        done = 0
        for block in text.line_blocks():
            progress("Finding sentences", done / max(len(text), 1))
            yield from clean_lines(block)
            done += len(block)

    def blocks() -> Iterator[str]:
        held, size = [], 0
        for paragraph in paragraphs(lines(), layout):
            held.append(_marked(paragraph, layout, language))
            size += len(paragraph)
            if size > _BLOCK:
                yield from word_blocks(" ".join(held))
                held, size = [], 0
        yield " ".join(held)

    return encode(map(str.lower, blocks()) if lower else blocks(), layout.tokens, progress)


def _marked(paragraph: str, layout: Layout, language: str) -> str:
    """The paragraph with a chunk after each sentence that says how it ended."""
    if layout.tokens != "words":
        items = sentences(paragraph, language) if layout.split == "sentences" else [paragraph]
        return f" {ITEM_END} ".join([*items, ""])
    if layout.split == "sentences":
        return " ".join([ended(sentence) for sentence in sentences(paragraph, language)])
    *inner, last = sentences(paragraph, language) if _INNER_STOP.search(paragraph) else [paragraph]
    return " ".join([*(ended(sentence, INNER_STOP, "") for sentence in inner), ended(last)])
