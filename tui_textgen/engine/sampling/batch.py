"""Sampled sentences."""

from dataclasses import dataclass
from itertools import pairwise, repeat

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, offsets_of, spans
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.text.prompt import Prompt


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: list[str]  # the prompt's included, the enclosing markers not
    logprob: float  # natural log, under the distributions that were sampled
    novel: bool | None  # None for a model that came without its corpus
    truncated: bool


@dataclass(frozen=True, eq=False, repr=False)
class SampleBatch:
    """A batch of sentences as ids; sentence i is `ids[offsets[i]:offsets[i + 1]]`."""

    model: LanguageModel
    prompt: Prompt
    ids: Ints
    offsets: Ints
    numbers: Ints
    ended: Bools
    logprobs: Floats  # under the distributions that were sampled
    model_logprobs: Floats  # under the model's own

    def __len__(self) -> int:
        return len(self.numbers)

    def chosen(self, places: Ints) -> "SampleBatch":
        lengths = np.diff(self.offsets)[places]
        ids = self.ids.take(spans(self.offsets[places], lengths))
        columns = self.numbers[places], self.ended[places], self.logprobs[places], self.model_logprobs[places]
        return SampleBatch(self.model, self.prompt, ids, offsets_of(lengths), *columns)

    def texts(self) -> list[str]:
        return self.model.tokenizer.detokenizer.write(self.ids, self.offsets, self.ended, self.prompt)

    def sentences(self) -> list[Sentence]:
        corpus, typed = self.model.corpus, list(self.prompt.tokens)
        flat = self.model.tokenizer.vocabulary.word_array.take(self.ids).tolist()
        tokens = (typed + flat[start + len(typed) : end] for start, end in pairwise(self.offsets.tolist()))
        novel = repeat(None) if corpus is None else corpus.runs.is_novel(self.ids, self.offsets).tolist()
        truncated = (~self.ended).tolist()
        return list(map(Sentence, self.texts(), tokens, self.logprobs.tolist(), novel, truncated))
