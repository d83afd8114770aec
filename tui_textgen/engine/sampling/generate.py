"""Whole sentences, in bulk: all of a batch take each step together."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, offsets_of
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.draw import draw_next
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.settings import MOST_TOKENS, Sampling, check_count
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.vocabulary import EOS

_FIRST_BATCH = 1000  # small, so that a pipe gets its first lines at once
_BATCH_TOKENS = 10_000_000


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: list[str]  # the prompt's included, the enclosing markers not
    logprob: float  # natural log, under the distributions that were sampled
    novel: bool
    truncated: bool


@dataclass(frozen=True, eq=False, repr=False)
class Drawn:
    """A batch of sentences as ids; sentence i is `ids[offsets[i]:offsets[i + 1]]`."""

    corpus: Corpus
    prompt: Prompt
    ids: Ints
    offsets: Ints
    ended: Bools
    logprobs: Floats  # under the distributions that were sampled
    model_logprobs: Floats  # under the model's own

    def texts(self) -> list[str]:
        return self.corpus.writer.write(self.ids, self.offsets, self.ended, self.prompt)

    def sentences(self) -> list[Sentence]:
        words, typed = self.corpus.vocabulary.words, list(self.prompt.tokens)
        flat = [words[token] for token in self.ids.tolist()]
        tokens = (typed + flat[start + len(typed) : end] for start, end in pairwise(self.offsets.tolist()))
        novel = self.corpus.runs.is_novel(self.ids, self.offsets)
        columns = self.texts(), tokens, self.logprobs.tolist(), novel.tolist(), (~self.ended).tolist()
        return list(map(Sentence, *columns))


def check_generation(count: int, max_tokens: int) -> None:
    check_count("-n", count, 0)
    check_count("--max-tokens", max_tokens, 1, MOST_TOKENS)


def require_text(corpus: Corpus) -> None:
    if not len(corpus):
        raise TextgenError("The corpus is empty. It needs at least one word.")


def generate(
    model: LanguageModel,
    count: int,
    sampling: Sampling,
    prompt: Prompt,
    seed: int,
    max_tokens: int,
    progress: Progress = silent,
) -> Iterator[Drawn]:
    check_generation(count, max_tokens)
    require_text(model.corpus)
    largest = max(1, _BATCH_TOKENS // (max_tokens + len(prompt.ids)))
    chain, done = Chain(sampling, model.corpus.token_of), 0
    while done < count:
        size = min(count - done, largest, largest if done else _FIRST_BATCH)
        yield _draw_batch(model, np.arange(done, done + size), chain, prompt, seed, max_tokens, progress)
        done += size


def _draw_batch(
    model: LanguageModel,
    numbers: Ints,
    chain: Chain,
    prompt: Prompt,
    seed: int,
    max_tokens: int,
    progress: Progress,
) -> Drawn:
    keys = seed_keys(seed, numbers)
    alive = np.arange(len(numbers))
    states: Ints = np.full(len(numbers), model.start(prompt.context))
    so_far = np.tile(np.array(prompt.ids, np.int32), (len(numbers), 1)) if chain.needs_sentence else None
    logprobs, model_logprobs = np.zeros((2, len(numbers)))
    lengths = np.full(len(numbers), len(prompt.ids))
    steps: list[tuple[Ints, Ints]] = []
    while len(alive) and len(steps) < max_tokens:
        progress("Drawing", 1 - len(alive) / len(numbers))
        draws = draw_next(model, states, chain, subkeys(keys[alive], len(steps)), so_far)
        logprobs[alive] += draws.logp
        model_logprobs[alive] += draws.model_logp
        going = draws.tokens != EOS
        alive, tokens = alive[going], draws.tokens[going]
        states = model.advance(states[going], tokens)
        if so_far is not None:
            so_far = np.column_stack([so_far[going], tokens])
        lengths[alive] += 1
        steps.append((alive, tokens))

    offsets = offsets_of(lengths)
    ids = np.empty(offsets[-1], np.int32)
    for position, token in enumerate(prompt.ids):
        ids[offsets[:-1] + position] = token
    for position, (sentences, tokens) in enumerate(steps, len(prompt.ids)):
        ids[offsets[sentences] + position] = tokens
    ended = np.ones(len(numbers), bool)
    ended[alive] = False
    return Drawn(model.corpus, prompt, ids, offsets, ended, logprobs, model_logprobs)
