"""How surprised a model was by a text: in total, by sentence and by token."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.vocabulary import EOS, SOS

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class TokenScore:
    token: str
    logprob: float  # natural log
    context: int  # how many preceding tokens the model had seen it after
    unknown: bool


@dataclass(frozen=True)
class SentenceScore:
    text: str
    perplexity: float
    tokens: int
    unknown: int


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """`tokens` counts the words and one end for each sentence. The arrays follow `test.ids`."""

    test: Corpus
    logp: Floats  # 0 at each [SoS], and NaN for a token that is left out
    matched: Ints
    is_unknown: Bools

    def __repr__(self) -> str:
        counts = f"{self.tokens:,} tokens, {self.unknown:,} unknown"
        return f"<Score: perplexity {self.perplexity:.2f} over {counts}>"

    @property
    def tokens(self) -> int:
        return len(self.logp) - len(self.test) - int(np.isnan(self.logp).sum())

    @property
    def unknown(self) -> int:
        return int(self.is_unknown.sum())

    @property
    def perplexity(self) -> float:
        return _perplexity(float(np.nansum(self.logp)), self.tokens)

    def sentences(self) -> list[SentenceScore]:
        starts, left_out = self.test.offsets[:-1], np.isnan(self.logp)
        sums = np.add.reduceat(np.where(left_out, 0, self.logp), starts)
        unknown = np.add.reduceat(self.is_unknown, starts, dtype=int)
        counts = (np.add.reduceat(~left_out, starts, dtype=int) - 1).tolist()
        perplexities = map(_perplexity, sums.tolist(), counts)
        return list(map(SentenceScore, self.test.texts(), perplexities, counts, unknown.tolist()))

    def by_token(self) -> list[TokenScore]:
        scored = self.test.ids != SOS
        columns = self.test.vocabulary.word_array[self.test.ids], self.logp, self.matched, self.is_unknown
        return list(map(TokenScore, *(column[scored].tolist() for column in columns)))


def read_test(
    tokenizer: Tokenizer, text: Document, reading: ReadOptions, progress: Progress
) -> tuple[Corpus, Ints]:
    """A text, read as a model's own was, and its ids in that model's vocabulary."""
    from tui_textgen.engine.text.body import read_body
    from tui_textgen.engine.text.corpus import corpus_of

    reading = replace(tokenizer.reading, author=reading.author, verbatim=reading.verbatim)
    test = corpus_of(read_body(text, reading, progress), reading, progress)
    if not len(test):
        raise TextgenError("The text to score is empty.")
    ids = np.array([SOS, EOS, *tokenizer.vocabulary.ids_of(test.vocabulary.words[EOS + 1 :])], np.int32)
    return test, ids.take(test.ids)


def _perplexity(logp: float, tokens: int) -> float:
    return math.exp(-logp / tokens) if -logp < 700 * tokens else math.inf
