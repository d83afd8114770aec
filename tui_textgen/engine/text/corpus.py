"""Text to a corpus: an id array, offsets and a vocabulary."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from tui_textgen.engine.arrays import Ints, batches, offsets_of
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import Reading
from tui_textgen.engine.text.balance import MARKS, OPENER_OF
from tui_textgen.engine.text.cleaning import (
    FILE_BREAK,
    SOURCE_BREAK,
    clean,
    clean_lines,
    one_line,
    without_boilerplate,
    without_markdown,
    word_blocks,
)
from tui_textgen.engine.text.encoder import Encoded, encode
from tui_textgen.engine.text.habits import is_balanced, learn_habits
from tui_textgen.engine.text.layout import Layout, detect_layout
from tui_textgen.engine.text.novelty import RunIndex
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sentences import paragraphs, sentences
from tui_textgen.engine.text.tokens import INNER_STOP, ITEM_END, ITEM_END_WITH_STOP, ended
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, UNK, UNKNOWN, Vocabulary
from tui_textgen.engine.text.writer import Writer

_BLOCK = 1 << 17
_LONGEST_PHRASE = 12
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
    sections: tuple[int, ...]  # how many items came from each source

    def __len__(self) -> int:
        return int(self.vocabulary.counts[SOS])

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} {self.layout.split}, {self.token_count:,} tokens>"

    @property
    def has_text(self) -> bool:
        """False for what an ARPA file gives: a vocabulary and no items."""
        return len(self.ids) > 0

    @cached_property
    def unknown(self) -> int:
        """The id of the token that stands for all unknown words, or UNKNOWN if there is none."""
        reserved = self.layout.tokens == "spaces" or not self.has_text
        return self.vocabulary.words.index(UNK) if reserved and UNK in self.vocabulary.words else UNKNOWN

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

    def texts(self) -> Iterator[str]:
        """Each item, written out."""
        for batch in batches(np.diff(self.offsets), _BLOCK):
            offsets = self.offsets[batch.start : batch.stop + 1]
            ids = self.ids[offsets[0] : offsets[-1]]
            lengths = np.diff(offsets) - 2
            yield from self.writer.write(ids[ids > EOS], offsets_of(lengths), np.ones(len(lengths), bool))

    def token_of(self, word: str) -> int:
        """The id of a word or a marker as the user types it, or UNKNOWN."""
        word = clean(word)
        token = self.vocabulary.id_of(word.lower() if self.lower else word)
        return MARKERS.index(word) if token == UNKNOWN and word in MARKERS else token

    def prompt(self, text: str) -> Prompt:
        """Tokenise the start of a sentence as the corpus was."""
        line = one_line(text)
        if not line:
            return NO_PROMPT
        part = Rope(line), Layout("lines", self.layout.tokens, None)
        encoded, _ = _encode([part], self.lower, self.language, silent)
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
        if self.layout.tokens == "chars":  # Ma can only mean ma, to a list of names in lower case
            ids = tuple(
                id_ if id_ != UNKNOWN else self.vocabulary.id_of(token.swapcase())
                for token, id_ in zip(tokens, ids, strict=True)
            )
        unknown = [token for token, id_ in zip(tokens[start:], ids[start:], strict=True) if id_ == UNKNOWN]
        marks = tuple(token for token in tokens if token in MARKS and is_balanced(self.layout))
        closed = line.endswith(".")
        notice = f"The corpus lacks {self._listed(unknown)}, so the model backs off to a shorter context."
        return Prompt(line, tuple(tokens), ids, ids[start:], marks, closed, notice if unknown else None)

    def phrase(self, text: str) -> tuple[int, ...]:
        """The ids of some words that a sentence is required to have."""
        prompt = self.prompt(text.strip())
        ids = prompt.ids[:-1] if prompt.ids[1:] and not prompt.context else prompt.ids  # without a full stop
        if self.unknown != UNKNOWN and self.unknown in ids:
            raise TextgenError(f"{UNK} stands for unknown words, and is never generated.")
        unknown = [token for token, id_ in zip(prompt.tokens, ids, strict=False) if id_ == UNKNOWN]
        if unknown:
            raise TextgenError(f"The corpus lacks {self._listed(unknown)}, so the model cannot write it.")
        if len(ids) > _LONGEST_PHRASE:
            raise TextgenError(
                f"A required phrase may be {_LONGEST_PHRASE} tokens long, and this is {len(ids)}."
            )
        return ids

    def _listed(self, unknown: list[str]) -> str:
        def described(word: str) -> str:
            cased = [
                other for other in (word.lower(), word.capitalize()) if self.vocabulary.id_of(other) >= 0
            ]
            return f"“{word}” (only “{cased[0]}”)" if cased else f"“{word}”"

        return ", ".join(map(described, list(dict.fromkeys(unknown))[:8]))


def parse_corpus(
    text: Rope, reading: Reading, language: str | None = None, progress: Progress = silent
) -> Corpus:
    """`language` is what the file appeared to be in; the reader's own choice overrides it."""
    sources = [without_boilerplate(source) for source in text.split(SOURCE_BREAK)]
    layout = detect_layout(max(sources, key=len), reading)
    files = [source.split(FILE_BREAK) for source in sources]
    parts = [part for own in files for part in own]
    # Each file is prose or a list by its own look, but all share the largest source's kind of token.
    layouts = (
        [layout]
        if len(parts) == 1
        else [detect_layout(part, replace(reading, tokens=layout.tokens)) for part in parts]
    )
    language = (reading.language or language or "en").lower()
    corpus = _corpus(list(zip(parts, layouts, strict=True)), layout, reading.lower, language, progress)
    counts = iter(corpus.sections)
    return replace(corpus, sections=tuple(sum(islice(counts, len(own))) for own in files))


def items_of(text: Rope, reading: Reading) -> Iterator[str]:
    """The text's sentences, lines or paragraphs, for a model that has a tokeniser of its own."""
    sources = map(without_boilerplate, text.split(SOURCE_BREAK))
    for part in (part for source in sources for part in source.split(FILE_BREAK)):
        layout = detect_layout(part, reading)
        lines = (line for block in part.line_blocks() for line in clean_lines(block))
        for paragraph in paragraphs(lines, layout):
            yield from (
                sentences(paragraph, reading.language or "en") if layout.split == "sentences" else [paragraph]
            )


def corpus_of_lines(lines: Sequence[str], reading: Reading, progress: Progress = silent) -> Corpus:
    """Exactly one item for each of these lines, which `one_line` has cleaned and found not empty."""
    text = Rope("\n".join(lines))
    layout = Layout("lines", detect_layout(text, reading).tokens, None)
    corpus = _corpus([(text, layout)], layout, reading.lower, (reading.language or "en").lower(), progress)
    assert len(corpus) == len(lines)
    return corpus


def _corpus(
    parts: list[tuple[Rope, Layout]], layout: Layout, lower: bool, language: str, progress: Progress
) -> Corpus:
    encoded, sections = _encode(parts, lower, language, progress)
    writer = Writer(encoded.vocabulary, learn_habits(encoded, layout))
    return Corpus(encoded.ids, encoded.vocabulary, writer, layout, lower, language, sections)


def _encode(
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


def _marked(paragraph: str, layout: Layout, language: str) -> str:
    """The paragraph with a chunk after each sentence that says how it ended."""
    if layout.tokens != "words":
        items = sentences(paragraph, language) if layout.split == "sentences" else [paragraph]
        return f" {ITEM_END} ".join([*items, ""])
    paragraph = without_markdown(paragraph)
    if layout.split == "sentences":
        return " ".join([ended(sentence) for sentence in sentences(paragraph, language)])
    *inner, last = sentences(paragraph, language) if _INNER_STOP.search(paragraph) else [paragraph]
    return " ".join([*(ended(sentence, INNER_STOP, "") for sentence in inner), ended(last)])
