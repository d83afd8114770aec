"""Sampled sentences."""

from dataclasses import dataclass, replace
from itertools import islice, pairwise, repeat

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, offsets_of, spans
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.passage import Passage
from tui_textgen.engine.sampling.repetition import repetition
from tui_textgen.engine.text.cleaning import printable, printable_line
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.vocabulary import EOS, UNKNOWN


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: list[str]  # the prompt's included, the enclosing markers not
    logprob: float  # natural log, under the distributions that were sampled
    novel: bool | None  # None for a model that came without its corpus
    truncated: bool
    repetition: float = 0.0  # the share of the 4-grams of `tokens` that repeat an earlier one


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
    model_logprobs: Floats  # under the model's own; may be NaN unless the request `wants_likelihood`
    passage: Passage | None = None  # if it joins items, `ids` has an [EoS] between them

    def __len__(self) -> int:
        return len(self.numbers)

    def chosen(self, places: Ints) -> "SampleBatch":
        lengths = np.diff(self.offsets)[places]
        ids = self.ids.take(spans(self.offsets[places], lengths))
        columns = self.numbers[places], self.ended[places], self.logprobs[places], self.model_logprobs[places]
        return SampleBatch(self.model, self.prompt, ids, offsets_of(lengths), *columns, self.passage)

    def texts(self) -> list[str]:
        write = self.model.tokenizer.detokenizer.write
        if self.passage is None:
            return write(self.ids, self.offsets, self.ended, self.prompt)
        if not self.passage.joins_items:
            return [text.rstrip() for text in write(self.ids, self.offsets, self.ended, self.prompt)]
        items, bounds = self.items()
        is_later = np.ones(len(items), bool)
        is_later[bounds[:-1]] = False
        firsts, later = items.chosen(bounds[:-1]), items.chosen(np.flatnonzero(is_later))
        rest = iter(replace(later, prompt=NO_PROMPT).texts())
        pairs = zip(firsts.texts(), np.diff(bounds).tolist(), strict=True)
        return [self.passage.separator.join([first, *islice(rest, count - 1)]) for first, count in pairs]

    def items(self) -> tuple["SampleBatch", Ints]:
        """Each item of each passage by itself, and the bounds of each passage's. A prompt is the first's."""
        if not (self.passage and self.passage.joins_items):
            return self, np.arange(len(self) + 1)
        marked = np.insert(self.ids, self.offsets[1:], EOS)
        ends = np.flatnonzero(marked == EOS)
        bounds = np.searchsorted(ends, self.offsets + np.arange(len(self) + 1))
        ended = np.ones(len(ends), bool)
        ended[bounds[1:] - 1] = self.ended
        offsets, unknown = np.append(0, ends - np.arange(len(ends))), np.full(len(ends), np.nan)
        columns = np.repeat(self.numbers, np.diff(bounds)), ended, unknown, unknown
        return SampleBatch(self.model, self.prompt, marked[marked != EOS], offsets, *columns), bounds

    def are_novel(self) -> Bools:
        """A passage is novel if each of its items is."""
        assert self.model.corpus is not None
        items, bounds = self.items()
        novel = self.model.corpus.runs.is_novel(items.ids, items.offsets)
        return novel if items is self else np.logical_and.reduceat(novel, bounds[:-1])

    def distinct_ids(self) -> Ints:
        """`ids`, in which the prompt's unknown words differ from each other as their spellings do."""
        prompt = self.prompt
        if UNKNOWN not in prompt.ids:
            return self.ids
        ids, numbers = self.ids.copy(), dict[str, int]()
        for position, (token, word) in enumerate(zip(prompt.ids, prompt.tokens, strict=True)):
            if token == UNKNOWN:
                ids[self.offsets[:-1] + position] = UNKNOWN - numbers.setdefault(word, len(numbers))
        return ids

    def repetitions(self) -> Floats:
        return repetition(self.distinct_ids(), self.offsets)

    def sentences(self) -> list[Sentence]:
        typed = list(self.prompt.tokens)
        flat = self.model.tokenizer.vocabulary.word_array.take(self.ids).tolist()
        tokens = (typed + flat[start + len(typed) : end] for start, end in pairwise(self.offsets.tolist()))
        novel = repeat(None) if self.model.corpus is None else self.are_novel().tolist()
        truncated, repeated = (~self.ended).tolist(), self.repetitions().tolist()
        return list(map(Sentence, self.texts(), tokens, self.logprobs.tolist(), novel, truncated, repeated))


def plain_output(texts: list[str], has_line_ends: bool, is_clean: bool = False) -> str:
    """A text a line or, where they have lines of their own, a blank line between them."""
    if not is_clean:
        texts = list(map(printable if has_line_ends else printable_line, texts))
    return ("\n\n" if has_line_ends else "\n").join(texts)
