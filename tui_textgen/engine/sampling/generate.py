"""Whole sentences, in bulk: all of a batch take each step together."""

from collections.abc import Iterator, Set

import numpy as np

from tui_textgen.engine.arrays import Ints, offsets_of
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.batch import SampleBatch
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.constraints import ConstraintFilter
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.sampling.passage import passage_for
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.sampler import Sampler, sampler_for
from tui_textgen.engine.sampling.stage import Memory, Needs, StepContext
from tui_textgen.engine.settings import MAX_TOKENS_LIMIT, REPLY_TOKENS, Constraints, check_count
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.vocabulary import EOS, UNKNOWN

_FIRST_BATCH = 2000  # small, so that a pipe gets its first lines at once
_WARM_UP_ENTRIES_PER_SENTENCE = 50
# When to give up on constraints: after this many failures in a row, or this much work on them.
_MAX_TRIES = 100_000
_MAX_FAILED_ENTRIES = 150_000_000
_MAX_FAILED_TOKENS = 5_000_000
_MAX_FAILED_SLOW_TOKENS = 10_000  # a server's rows are short, but each takes a request


def check_generation(count: int, max_tokens: int | None) -> None:
    check_count("-n", count, 0)
    check_count("--max-tokens", max_tokens, 1, MAX_TOKENS_LIMIT)


def check_model(model: LanguageModel, chain: Chain | None = None) -> None:
    if model.is_empty:
        raise TextgenError("The corpus is empty. It needs at least one word.")
    if refusal := chain and model.refusal(chain):
        raise TextgenError(refusal)


def request_for(
    model: LanguageModel,
    chain: Chain,
    seed: int,
    prompt: Prompt,
    max_tokens: int | None,
    constraints: Constraints,
) -> Request:
    """Unless `max_tokens` is given, each sentence or line of a passage has the model's usual room."""
    if max_tokens is None:
        usual = model.default_max_tokens * constraints.length
        max_tokens = min(max(usual, REPLY_TOKENS) if prompt.is_chat else usual, MAX_TOKENS_LIMIT)
    return Request(chain, seed, prompt, max_tokens, constraints, passage_for(model.tokenizer, constraints))


def generate(
    model: LanguageModel,
    count: int,
    request: Request,
    first: int = 0,
    progress: Progress = silent,
    given: Set[str] = frozenset(),
) -> Iterator[SampleBatch]:
    """The first `count` texts, from number `first` on, that satisfy the constraints.

    `given` are earlier ones, which `--unique` must not repeat.
    """
    check_generation(count, request.max_tokens)
    check_model(model, request.chain)
    constraints, sampler = ConstraintFilter(model, request, given), sampler_for(model, request)
    if count > _FIRST_BATCH:
        sampler.warm_up(model.start(request.prompt.context), _WARM_UP_ENTRIES_PER_SENTENCE * count)
    largest = model.max_batch(constraints.max_steps + len(request.prompt.history))
    number, done = first, 0
    failed = tokens = entries = 0
    most_tokens = _MAX_FAILED_SLOW_TOKENS if model.is_slow else _MAX_FAILED_TOKENS
    while done < count:
        if constraints.has_seen_all:
            raise constraints.exhausted(len(given) + done)
        tried = number - first
        wanted = count - done
        if request.constraints:  # enough for the rate of success so far
            wanted = min(int(1.1 * wanted * (tried + 1) / (done + 1)) + 4, max(4 * tried, count + 16))
        size = min(wanted, largest, largest if tried else _FIRST_BATCH)
        work = sampler.entries_prepared
        numbers = np.arange(number, number + size)
        batch = _sample_batch(sampler, numbers, request, constraints.max_steps, progress)
        number += size
        if request.constraints:
            failed += size
            tokens += len(batch.ids)
            entries += sampler.entries_prepared - work
            batch = batch.chosen(constraints.passing(batch)[: count - done])
            if len(batch):
                failed = tokens = entries = 0
            elif failed >= _MAX_TRIES or tokens >= most_tokens or entries >= _MAX_FAILED_ENTRIES:
                if request.constraints.unique and (given or done):
                    raise constraints.exhausted(len(given) + done, failed)
                raise TextgenError(constraints.advice(failed))
        done += len(batch)
        if len(batch):
            yield batch


def _sample_batch(
    sampler: Sampler, numbers: Ints, request: Request, max_steps: int, progress: Progress
) -> SampleBatch:
    model, prompt, count = sampler.model, request.prompt, len(numbers)
    active: Ints = np.arange(count)
    keys = seed_keys(request.seed, numbers)
    states: Ints = np.full(count, model.start(prompt.context))
    needs_history = Needs.HISTORY in request.chain.needs
    history = np.tile(np.array(prompt.history, np.int32), (count, 1)) if needs_history else None
    logprobs, model_logprobs = np.zeros((2, count))
    lengths = np.full(count, max_steps)
    passage, left = request.passage, np.full(count, request.passage.count if request.passage else 1)
    steps: list[tuple[Ints, Ints]] = []
    memory: Memory = {}
    prompt_length = len(prompt.history)
    while len(active) and len(steps) < max_steps:
        progress("Sampling", max(1 - len(active) / count, len(steps) / max_steps))
        context = StepContext.of(model.tokenizer, subkeys(keys, len(steps)), history, prompt_length, memory)
        sampled = sampler.sample(states, context)
        np.add.at(logprobs, active, sampled.logp)
        np.add.at(model_logprobs, active, sampled.model_logp)
        tokens, following = sampled.tokens, sampled.states
        ending = is_eos = tokens == EOS
        if passage:
            left[active] -= passage.ends[tokens]
            ending = (left[active] <= 0) | (is_eos & (not passage.joins_items))
            if (between := is_eos & ~ending).any():
                following[between] = model.next_item(states[between], left[active[between]] == 1)
        lengths[active[ending]] = len(steps) + ~is_eos[ending]
        going = np.flatnonzero(~ending)
        kept = np.flatnonzero(~(ending & is_eos)) if passage else going
        steps.append((active.take(kept), tokens.take(kept)))
        active = active.take(going) if passage else steps[-1][0]
        keys, states = keys.take(going), following.take(going)
        memory = {name: each[going] for name, each in request.chain.accept(memory, sampled.logp).items()}
        if history is not None:  # a penalty is not to make sentences longer and longer
            history = np.column_stack([history[going], np.where(is_eos, UNKNOWN, tokens)[going]])

    offsets = offsets_of(lengths + len(prompt.ids))
    ids = np.empty(offsets[-1], np.int32)
    for position, token in enumerate(prompt.ids):
        ids[offsets[:-1] + position] = token
    for position, (sentences, tokens) in enumerate(steps, len(prompt.ids)):
        ids[offsets.take(sentences) + position] = tokens
    ended = np.ones(count, bool)
    ended[active] = False
    return SampleBatch(model, prompt, ids, offsets, numbers, ended, logprobs, model_logprobs, passage)
