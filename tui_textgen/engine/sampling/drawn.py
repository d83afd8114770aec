"""Sentences that have been drawn."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, offsets_of, spans
from tui_textgen.engine.text.prompt import Prompt

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: list[str]  # the prompt's included, the enclosing markers not
    logprob: float  # natural log, under the distributions that were sampled
    novel: bool | None  # None for a model that came without its corpus
    truncated: bool


@dataclass(frozen=True, eq=False, repr=False)
class Drawn:
    """A batch of sentences as ids; sentence i is `ids[offsets[i]:offsets[i + 1]]`."""

    corpus: Corpus
    prompt: Prompt
    ids: Ints
    offsets: Ints
    numbers: Ints
    ended: Bools
    logprobs: Floats  # under the distributions that were sampled
    model_logprobs: Floats  # under the model's own

    def __len__(self) -> int:
        return len(self.numbers)

    def chosen(self, places: Ints) -> Drawn:
        lengths = np.diff(self.offsets)[places]
        ids = self.ids.take(spans(self.offsets[places], lengths))
        columns = self.numbers[places], self.ended[places], self.logprobs[places], self.model_logprobs[places]
        return Drawn(self.corpus, self.prompt, ids, offsets_of(lengths), *columns)

    def texts(self) -> list[str]:
        return self.corpus.writer.write(self.ids, self.offsets, self.ended, self.prompt)

    def sentences(self) -> list[Sentence]:
        corpus, typed = self.corpus, list(self.prompt.tokens)
        flat = corpus.vocabulary.word_array.take(self.ids).tolist()
        tokens = (typed + flat[start + len(typed) : end] for start, end in pairwise(self.offsets.tolist()))
        novel = (
            corpus.runs.is_novel(self.ids, self.offsets).tolist() if corpus.has_text else [None] * len(self)
        )
        return list(
            map(Sentence, self.texts(), tokens, self.logprobs.tolist(), novel, (~self.ended).tolist())
        )
