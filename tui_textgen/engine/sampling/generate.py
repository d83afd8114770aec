"""Whole sentences, in bulk: all of a batch take each step together."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tui_textgen.engine.arrays import Ints, offsets_of
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.constraints import Sieve
from tui_textgen.engine.sampling.drawer import Drawer, drawer_for
from tui_textgen.engine.sampling.drawn import Drawn
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.settings import MAX_TOKENS, MOST_TOKENS, Constraints, Sampling, check_count
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.vocabulary import EOS

_FIRST_BATCH = 2000  # small, so that a pipe gets its first lines at once
_ENTRIES_WORTH_A_SENTENCE = 50
# When to give up on constraints: after this many failures in a row, or this much work on them.
_MOST_TRIES = 100_000
_MOST_ENTRIES = 150_000_000
_MOST_DRAWS = 5_000_000


@dataclass(frozen=True)
class Request:
    """All that decides a sentence, besides the model and the sentence's number."""

    sampling: Sampling
    seed: int
    prompt: Prompt = NO_PROMPT
    max_tokens: int = MAX_TOKENS
    constraints: Constraints = field(default_factory=Constraints)


def check_generation(count: int, max_tokens: int | None) -> None:
    check_count("-n", count, 0)
    check_count("--max-tokens", max_tokens, 1, MOST_TOKENS)


def require_text(model: LanguageModel) -> None:
    if model.is_empty:
        raise TextgenError("The corpus is empty. It needs at least one word.")


def generate(
    model: LanguageModel, count: int, request: Request, first: int = 0, progress: Progress = silent
) -> Iterator[Drawn]:
    """The first `count` sentences, from number `first` on, that satisfy the constraints."""
    check_generation(count, request.max_tokens)
    require_text(model)
    sieve = Sieve(model.corpus, request.constraints, request.prompt, request.max_tokens)
    chain = Chain(request.sampling, model.corpus.token_of)
    drawer = drawer_for(model, chain)
    if count > _FIRST_BATCH:
        drawer.look_ahead(model.start(request.prompt.context), _ENTRIES_WORTH_A_SENTENCE * count)
    largest = model.most_at_once(request.max_tokens + len(request.prompt.ids))
    number, done = first, 0
    failed = draws = entries = 0
    while done < count:
        tried = number - first
        wanted = count - done
        if request.constraints:  # enough for the rate of success so far
            wanted = min(int(1.1 * wanted * (tried + 1) / (done + 1)) + 4, max(4 * tried, count + 16))
        size = min(wanted, largest, largest if tried else _FIRST_BATCH)
        work = drawer.entries_prepared
        batch = _draw_batch(
            model, drawer, np.arange(number, number + size), request, sieve.most_draws, progress
        )
        number += size
        if request.constraints:
            failed, draws, entries = (
                failed + size,
                draws + len(batch.ids),
                entries + drawer.entries_prepared - work,
            )
            batch = batch.chosen(sieve.passing(batch)[: count - done])
            if len(batch):
                failed = draws = entries = 0
            elif failed >= _MOST_TRIES or draws >= _MOST_DRAWS or entries >= _MOST_ENTRIES:
                raise TextgenError(sieve.advice(failed))
        done += len(batch)
        if len(batch):
            yield batch


def _draw_batch(
    model: LanguageModel, drawer: Drawer, numbers: Ints, request: Request, most_draws: int, progress: Progress
) -> Drawn:
    prompt, count = request.prompt, len(numbers)
    alive, keys = np.arange(count), seed_keys(request.seed, numbers)
    states: Ints = np.full(count, model.start(prompt.context))
    so_far = (
        np.tile(np.array(prompt.ids, np.int32), (count, 1))
        if request.sampling.is_on("repeat_penalty")
        else None
    )
    logprobs, model_logprobs = np.zeros((2, count))
    lengths = np.full(count, most_draws)
    steps: list[tuple[Ints, Ints]] = []
    while len(alive) and len(steps) < most_draws:
        progress("Drawing", 1 - len(alive) / count)
        draws = drawer.draw(states, subkeys(keys, len(steps)), so_far)
        np.add.at(logprobs, alive, draws.logp)
        np.add.at(model_logprobs, alive, draws.model_logp)
        ending = draws.tokens == EOS
        lengths[alive[ending]] = len(steps)
        going = np.flatnonzero(~ending)
        alive, keys, states, tokens = (
            alive.take(going),
            keys.take(going),
            draws.states.take(going),
            draws.tokens.take(going),
        )
        if so_far is not None:
            so_far = np.column_stack([so_far[going], tokens])
        steps.append((alive, tokens))

    offsets = offsets_of(lengths + len(prompt.ids))
    ids = np.empty(offsets[-1], np.int32)
    for position, token in enumerate(prompt.ids):
        ids[offsets[:-1] + position] = token
    for position, (sentences, tokens) in enumerate(steps, len(prompt.ids)):
        ids[offsets.take(sentences) + position] = tokens
    ended = np.ones(count, bool)
    ended[alive] = False
    return Drawn(model.corpus, prompt, ids, offsets, numbers, ended, logprobs, model_logprobs)
