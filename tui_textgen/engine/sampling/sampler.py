"""Sampling the next token of many sentences at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, Keys, batches
from tui_textgen.engine.sampling.categorical import cdf_of, sample_rows
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import Needs, StepContext
from tui_textgen.engine.text.vocabulary import EOS
from tui_textgen.engine.threads import parallel_map

Result = TypeVar("Result")

_ENTRY_BATCH = 1 << 16
# Every row holds a mass of 2^42 and at least two entries, so the sum over this many fits in 63 bits.
_CACHED_ENTRIES = 1 << 21
_OWN_TO_A_TEXT = Needs.HISTORY | Needs.RANDOMNESS | Needs.MEMORY
_NOT_KNOWN = -1


@dataclass(frozen=True, eq=False)
class SampledTokens:
    tokens: Ints
    logp: Floats  # under the distribution that was sampled
    model_logp: Floats  # under the model's own
    states: Ints  # after the token


def before_and_after(
    model: LanguageModel, states: Ints, rows: Rows, chain: Chain, context: StepContext
) -> tuple[Rows, Rows]:
    """The model's rows and those to sample from, as `Chain.apply` gives them."""
    if model.top_tokens:  # only the model knows what to do about the tokens that it lacks
        (_, before), *_, (_, after) = model.run_chain(chain, rows, context)
    else:
        before, after = chain.apply(rows, context)
    conditioned = model.condition(states, after)
    return before, after if conditioned is None else conditioned


def sampler_for(model: LanguageModel, request: Request) -> "Sampler":
    is_cacheable = model.state_count > 0 and not request.chain.needs & _OWN_TO_A_TEXT
    return (CachingSampler if is_cacheable else Sampler)(model, request)


class Sampler:
    """Puts each sentence's own row through the chain."""

    def __init__(self, model: LanguageModel, request: Request) -> None:
        self.model, self._chain, self._wants_likelihood = model, request.chain, request.wants_likelihood
        self.entries_prepared = 0

    def warm_up(self, start: int, budget: int) -> None:
        """Fill the cache, if there is one, before a large job."""

    def sample(self, states: Ints, context: StepContext) -> SampledTokens:
        """One token after each state."""
        keys = context.declared_keys()

        def sampled(batch: slice, before: Rows, after: Rows) -> tuple[Ints, Floats, Floats]:
            each = np.arange(len(after))
            entries, tokens = sample_rows(after, each, keys[batch])
            model_logp = np.full(len(tokens), np.nan)
            if self._wants_likelihood:
                before = before.with_ends_joined()
                model_logp = before.logp_of(each, tokens) if before.lists_all else before.logp[entries]
            return tokens, after.logp[entries], model_logp

        parts = self._prepare(states, context, sampled)
        tokens, logp, model_logp = map(np.concatenate, zip(*parts, strict=True))
        return SampledTokens(tokens, logp, model_logp, self.model.advance(states, tokens))

    def _prepare(
        self, states: Ints, context: StepContext, use: Callable[[slice, Rows, Rows], Result]
    ) -> Iterator[Result]:
        """On several threads, `use` gets a batch's rows from the model, and those to sample from."""
        rows_of = self.model.batch_rows(states)

        def prepare(batch: slice) -> Result:
            own = context.of_rows(batch)
            return use(batch, *before_and_after(self.model, states[batch], rows_of(batch), self._chain, own))

        sizes = self.model.row_lengths(states, Needs.VOCABULARY in self._chain.needs)
        self.entries_prepared += int(sizes.sum())
        return parallel_map(prepare, batches(sizes, _ENTRY_BATCH))


class CachingSampler(Sampler):
    """Caches the rows that it has put through the chain, since the same states come up again and again."""

    def __init__(self, model: LanguageModel, request: Request) -> None:
        super().__init__(model, request)
        self._row_of_state = np.zeros(model.state_count, np.int32)  # 0: not cached
        self._cached_states: list[Ints] = []
        # Only the part that gets written takes up memory.
        room = _CACHED_ENTRIES + 2 * _ENTRY_BATCH + 4 * len(model.tokenizer.vocabulary)
        self._offsets, self._cdf, self._tokens, self._following = (np.zeros(room, np.int64) for _ in range(4))
        self._logp, self._model_logp, self._multiplicity = (np.empty(room) for _ in range(3))
        self._groups = Groups.single(1)
        self._rows = 1  # row 0 is empty

    @property
    def _entries(self) -> int:
        return int(self._offsets[self._rows])

    def warm_up(self, start: int, budget: int) -> None:
        """Prepare the states within reach in a few big steps, not many small ones."""
        states = np.array([start])
        while len(states):
            if self._entries + self.model.row_lengths(states).sum() > min(budget, _CACHED_ENTRIES):
                return
            first = self._entries
            for batch, prepared in self._with_cdf(states):
                self._store(states[batch], *prepared)
            new = slice(first, self._entries)
            own = np.repeat(states, np.diff(self._offsets[self._rows - len(states) : self._rows + 1]))
            tokens = self._tokens[new]
            listed = np.flatnonzero((tokens < len(self._groups.of)) & np.isfinite(self._logp[new]))
            self._following[first + listed] = following = self.model.advance(own[listed], tokens[listed])
            following = following[tokens[listed] != EOS]
            following = np.sort(following[self._row_of_state.take(following) == 0])
            states = following[np.diff(following, prepend=-1) != 0]

    def sample(self, states: Ints, context: StepContext) -> SampledTokens:
        keys, row_of = context.declared_keys(), self._row_of_state.take(states)
        parts: list[tuple[Ints, SampledTokens]] = []

        def sample_those_with_rows() -> None:
            places = np.flatnonzero(row_of)
            parts.append((places, self._sample_cached(states[places], row_of[places], keys[places])))
            row_of[places] = 0

        if len(lacking := np.flatnonzero(row_of == 0)):
            needed, which = np.unique(states[lacking], return_inverse=True)
            for batch, prepared in self._with_cdf(needed):
                if self._entries > _CACHED_ENTRIES:
                    sample_those_with_rows()
                    self._clear()
                waiting = (which >= batch.start) & (which < batch.stop)
                row_of[lacking[waiting]] = (
                    self._store(needed[batch], *prepared) + which[waiting] - batch.start
                )
        if not parts:
            return self._sample_cached(states, row_of, keys)
        sample_those_with_rows()
        order = np.argsort(np.concatenate([places for places, _ in parts]))
        columns = zip(*(vars(part).values() for _, part in parts), strict=True)
        return SampledTokens(*(np.concatenate(column)[order] for column in columns))

    def _with_cdf(self, states: Ints) -> Iterator[tuple[slice, tuple[Rows, Rows, Ints]]]:
        context = StepContext(self.model.tokenizer.token_of)
        return self._prepare(
            states, context, lambda batch, before, after: (batch, (before, after, cdf_of(after)))
        )

    def _store(self, states: Ints, before: Rows, after: Rows, cdf: Ints) -> int:
        """Returns the first new row."""
        first, start = self._rows, self._entries
        new = slice(start, start + len(after.logp))
        self._tokens[new], self._logp[new], self._model_logp[new] = after.tokens, after.logp, before.logp
        self._multiplicity[new], self._following[new] = after.multiplicity, _NOT_KNOWN
        np.add(cdf[1:], self._cdf[start], out=self._cdf[start + 1 : new.stop + 1])
        self._rows += len(states)
        self._offsets[first + 1 : self._rows + 1], self._groups = start + after.offsets[1:], after.groups
        self._row_of_state[states] = np.arange(first, self._rows)
        self._cached_states.append(states)
        return first

    def _clear(self) -> None:
        while self._cached_states:
            self._row_of_state[self._cached_states.pop()] = 0
        self._rows = 1

    def _sample_cached(self, states: Ints, row_of: Ints, keys: Keys) -> SampledTokens:
        end = self._entries
        cached = self._tokens[:end], self._logp[:end], self._multiplicity[:end]
        rows = Rows(self._offsets[: self._rows + 1], *cached, self._groups)
        entries, tokens = sample_rows(rows, row_of, keys, self._cdf[: end + 1])
        following = self._following.take(entries)
        if len(unknown := np.flatnonzero(following == _NOT_KNOWN)):
            following[unknown] = self.model.advance(states[unknown], tokens[unknown])
            listed = unknown[self._tokens.take(entries[unknown]) < rows.size]
            self._following[entries[listed]] = following[listed]
        return SampledTokens(tokens, self._logp.take(entries), self._model_logp.take(entries), following)
