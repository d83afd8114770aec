"""How surprised a model was by a text: in total, by sentence and by token."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints
from tui_textgen.engine.text.vocabulary import SOS

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus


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
    logp: Floats  # 0 at each [SoS]
    matched: Ints
    is_unknown: Bools

    def __repr__(self) -> str:
        return (
            f"<Score: perplexity {self.perplexity:.2f} over {self.tokens:,} tokens, {self.unknown:,} unknown>"
        )

    @property
    def tokens(self) -> int:
        return len(self.logp) - len(self.test)

    @property
    def unknown(self) -> int:
        return int(self.is_unknown.sum())

    @property
    def perplexity(self) -> float:
        return _perplexity(float(self.logp.sum()), self.tokens)

    def sentences(self) -> list[SentenceScore]:
        starts = self.test.offsets[:-1]
        sums, unknown = (
            np.add.reduceat(self.logp, starts),
            np.add.reduceat(self.is_unknown, starts, dtype=int),
        )
        counts = (np.diff(self.test.offsets) - 1).tolist()
        perplexities = map(_perplexity, sums.tolist(), counts)
        return list(map(SentenceScore, self.test.texts(), perplexities, counts, unknown.tolist()))

    def by_token(self) -> list[TokenScore]:
        scored = self.test.ids != SOS
        columns = self.test.vocabulary.word_array[self.test.ids], self.logp, self.matched, self.is_unknown
        return list(map(TokenScore, *(column[scored].tolist() for column in columns)))


def _perplexity(logp: float, tokens: int) -> float:
    return math.exp(-logp / tokens) if -logp < 700 * tokens else math.inf
