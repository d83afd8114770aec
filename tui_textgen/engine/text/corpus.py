"""Text to a corpus: an id array, offsets and a vocabulary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from tui_textgen.engine.arrays import Ints, batches, offsets_of
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.body import Body, read_body
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import learn_rules
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.items import encode_items
from tui_textgen.engine.text.layout import Layout, detect_layout
from tui_textgen.engine.text.novelty import RunIndex
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.tokenizer import Tokenizer
from tui_textgen.engine.text.vocabulary import EOS, SOS, UNKNOWN, Vocabulary

_BLOCK = 1 << 17
_ENOUGH_OPENINGS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Items (such as sentences or lines) as token ids: `[SoS] … [EoS] [SoS] … [EoS]`."""

    ids: Ints
    tokenizer: Tokenizer
    sections: tuple[int, ...]  # how many items came from each source
    authors: Mapping[str, int] = field(default_factory=dict)  # all that `--author` can choose, with counts
    notice: str | None = None  # what the text was taken for, and what was left out

    def __len__(self) -> int:
        return int(self.vocabulary.counts[SOS])

    def __repr__(self) -> str:
        return f"<Corpus of {counted(len(self), self.tokenizer.layout.item)}, {self.token_count:,} tokens>"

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


def parse_corpus(document: Document, reading: ReadOptions, progress: Progress = silent) -> Corpus:
    body = read_body(document, reading, progress)
    if reading.author and not body.authors:
        problem = f"{document.name} has no authors for --author to choose from."
        if reading.verbatim or reading.split == "none":
            raise TextgenError(f"{problem} With --verbatim or --split none, speakers' names are just text.")
        raise TextgenError(f"{problem} That needs a chat, a play, or a table with a column of authors.")
    return corpus_of(body, reading, progress)


def corpus_of(body: Body, reading: ReadOptions, progress: Progress = silent) -> Corpus:
    corpus = _corpus(body.parts, body.layout, reading.lower, body.language, progress)
    counts = iter(corpus.sections)
    sections = tuple(sum(islice(counts, len(own))) for own in body.sources)
    return replace(corpus, sections=sections, authors=body.authors, notice=body.notice)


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
    tokenizer = Tokenizer(encoded.vocabulary, detokenizer, layout, lower, language)
    return Corpus(encoded.ids, with_opening(tokenizer, encoded.ids), sections)


def with_opening(tokenizer: Tokenizer, ids: Ints) -> Tokenizer:
    """A running text begins only once, so what is written from a long one begins as any paragraph does."""
    if tokenizer.is_endless and (line_end := tokenizer.vocabulary.id_of("\n")) != UNKNOWN:
        ends = np.flatnonzero(ids == line_end)
        for count, places in ((2, np.count_nonzero(np.diff(ends) == 1)), (1, len(ends))):
            if places >= _ENOUGH_OPENINGS:
                return replace(tokenizer, opening=(line_end,) * count)
    return tokenizer
