"""Text to a corpus: an id array, offsets and a vocabulary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from tui_textgen.engine.arrays import Ints, batches, offsets_of
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.cleaning import FILE_BREAK, SOURCE_BREAK, without_boilerplate
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import learn_rules
from tui_textgen.engine.text.items import encode_items
from tui_textgen.engine.text.layout import Layout, detect_layout
from tui_textgen.engine.text.novelty import RunIndex
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.tokenizer import Tokenizer
from tui_textgen.engine.text.vocabulary import EOS, SOS, Vocabulary

_BLOCK = 1 << 17


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Items (sentences, lines or paragraphs) as token ids: `[SoS] … [EoS] [SoS] … [EoS]`."""

    ids: Ints
    tokenizer: Tokenizer
    sections: tuple[int, ...]  # how many items came from each source

    def __len__(self) -> int:
        return int(self.vocabulary.counts[SOS])

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} {self.tokenizer.layout.split}, {self.token_count:,} tokens>"

    @property
    def vocabulary(self) -> Vocabulary:
        return self.tokenizer.vocabulary

    @property
    def token_count(self) -> int:
        return len(self.ids) - 2 * len(self)

    @cached_property
    def offsets(self) -> Ints:
        """Where each item's `[SoS]` is, and the end."""
        return np.append(np.flatnonzero(self.ids == SOS), len(self.ids))

    @cached_property
    def runs(self) -> RunIndex:
        spelt_items = self.tokenizer.layout.tokens == "chars" and self.tokenizer.layout.split == "lines"
        return RunIndex(self.ids, len(self.vocabulary), whole_items=spelt_items)

    def prepare(self) -> None:
        """Build now the index that is otherwise built on first use."""
        _ = self.runs

    def items(self) -> Iterator[list[str]]:
        """Each item's tokens."""
        for start, end in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield [self.vocabulary.words[token] for token in self.ids[start + 1 : end - 1]]

    def texts(self) -> Iterator[str]:
        """Each item, written out."""
        for batch in batches(np.diff(self.offsets), _BLOCK):
            offsets = self.offsets[batch.start : batch.stop + 1]
            ids = self.ids[offsets[0] : offsets[-1]]
            bounds, ended = offsets_of(np.diff(offsets) - 2), np.ones(len(offsets) - 1, bool)
            yield from self.tokenizer.detokenizer.write(ids[ids > EOS], bounds, ended)


def parse_corpus(
    text: Rope, reading: ReadOptions, language: str | None = None, progress: Progress = silent
) -> Corpus:
    """`language` is what the file appeared to be in; the reader's own choice overrides it."""
    sources = [without_boilerplate(source) for source in text.split(SOURCE_BREAK)]
    layout = detect_layout(max(sources, key=len), reading)
    files = [source.split(FILE_BREAK) for source in sources]
    parts = [part for own in files for part in own]
    # Each file is prose or a list by its own look, but all share the largest source's kind of token.
    shared = replace(reading, tokens=layout.tokens)
    layouts = [layout] if len(parts) == 1 else [detect_layout(part, shared) for part in parts]
    language = (reading.language or language or "en").lower()
    corpus = _corpus(list(zip(parts, layouts, strict=True)), layout, reading.lower, language, progress)
    counts = iter(corpus.sections)
    return replace(corpus, sections=tuple(sum(islice(counts, len(own))) for own in files))


def corpus_of_lines(lines: Sequence[str], reading: ReadOptions, progress: Progress = silent) -> Corpus:
    """Exactly one item for each of these lines, which `one_line` has cleaned and found not empty."""
    text = Rope("\n".join(lines))
    layout = Layout("lines", detect_layout(text, reading).tokens, None)
    corpus = _corpus([(text, layout)], layout, reading.lower, (reading.language or "en").lower(), progress)
    assert len(corpus) == len(lines)
    return corpus


def _corpus(
    parts: list[tuple[Rope, Layout]], layout: Layout, lower: bool, language: str, progress: Progress
) -> Corpus:
    encoded, sections = encode_items(parts, lower, language, progress)
    detokenizer = Detokenizer(encoded.vocabulary, learn_rules(encoded, layout))
    return Corpus(encoded.ids, Tokenizer(encoded.vocabulary, detokenizer, layout, lower, language), sections)
