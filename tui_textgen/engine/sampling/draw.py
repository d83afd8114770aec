"""Drawing the next token of many sentences at once."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, Keys, batches, offsets_of, sort_with_order
from tui_textgen.engine.sampling.chain import Chain, Used
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import subkeys, uniform
from tui_textgen.engine.sampling.rescale import is_noisy
from tui_textgen.engine.sampling.rows import Groups, Rows
from tui_textgen.engine.threads import parallel_map

CONDITION = "condition"  # the name of the stage that `--contains` and `--ends-with` add after the chain

_ENTRY_BATCH = 1 << 16
_KEPT_ENTRIES = 1 << 21
# Whole numbers add up exactly, so a row's draw cannot depend on the rows that share its batch.
_TICKETS = 2.0**42
_WITHIN_GROUP = -1  # the subkey that picks among a group's tokens; Gumbel noise takes the others


@dataclass(frozen=True, eq=False)
class Draws:
    tokens: Ints
    logp: Floats  # under the distribution that was sampled
    model_logp: Floats  # under the model's own
    states: Ints  # after the token


def sampled_stages(
    model: LanguageModel, states: Ints, chain: Chain, keys: Keys, used: Used | None
) -> list[tuple[str, Rows]]:
    """From the model's rows to those that are drawn from."""
    stages = list(chain.stages(model.rows(states), keys, used))
    conditioned = model.condition(states, stages[-1][1])
    return stages if conditioned is None else [*stages, (CONDITION, conditioned)]


def tickets_of(rows: Rows) -> Ints:
    """Entry i holds the tickets `tickets[i]:tickets[i + 1]`, in proportion to its probability."""
    shares = np.exp(rows.logp)
    shares *= rows.multiplicity
    shares *= _TICKETS
    return offsets_of(shares.astype(np.int64))


def draw(rows: Rows, row_of: Ints, keys: Keys, tickets: Ints | None = None) -> tuple[Ints, Ints]:
    """An entry and its token from each named row, by inverting the cumulative distribution."""
    tickets = tickets_of(rows) if tickets is None else tickets
    first, end = tickets.take(rows.offsets.take(row_of)), tickets.take(rows.offsets.take(row_of + 1))
    drawn = first + (uniform(keys) * (end - first)).astype(np.int64)
    order = sort_with_order(drawn >> 24)[1]  # searching roughly in order stays in the cache
    entries = np.empty_like(drawn)
    entries[order] = np.searchsorted(tickets[1:], drawn.take(order), "right")
    tokens = rows.tokens.take(entries)
    if len(grouped := np.flatnonzero(tokens >= rows.size)):
        nth = uniform(subkeys(keys[grouped], _WITHIN_GROUP)) * rows.multiplicity[entries[grouped]]
        tokens[grouped] = rows.nth_unlisted(entries[grouped], nth.astype(np.int64))
    return entries, tokens


class Drawer:
    """Keeps the rows that it has put through the chain, since the same states come up again and again."""

    def __init__(self, model: LanguageModel, chain: Chain) -> None:
        self._model, self._chain = model, chain
        self._shared = not chain.differs_by_sentence
        self._row_of_state = np.zeros(model.state_count if self._shared else 0, np.int32)  # 0: not kept
        self._kept_states: list[Ints] = []
        room = _KEPT_ENTRIES + _ENTRY_BATCH + 2 * len(model.corpus.vocabulary) + 2
        self._offsets, self._tickets, self._tokens, self._following = np.zeros((4, room), np.int64)
        self._logp, self._model_logp, self._multiplicity = np.empty((3, room))
        self.entries_prepared = 0
        self._rows = 1  # row 0 is empty
        self._groups = Groups.single(1)

    def draw(self, states: Ints, keys: Keys, sentences: Ints | None) -> Draws:
        """One token after each state. `keys` holds each draw's randomness, and `sentences` the ids so far."""
        row_of = self._row_of_state.take(states) if self._shared else np.zeros(len(states), np.int32)
        lacking = np.flatnonzero(row_of == 0)
        if self._shared:
            needed, which = np.unique(states[lacking], return_inverse=True)
        else:
            needed, which = states, lacking

        def prepare(batch: slice) -> tuple[Rows, Rows, Ints]:
            used = None if sentences is None else Used.of(sentences[batch])
            stages = sampled_stages(self._model, needed[batch], self._chain, keys[batch], used)
            return stages[0][1], stages[-1][1], tickets_of(stages[-1][1])

        parts: list[tuple[Ints, Draws]] = []
        sizes = self._model.row_lengths(needed, is_noisy(self._chain.sampling))
        self.entries_prepared += int(sizes.sum())
        jobs = batches(sizes, _ENTRY_BATCH) if len(needed) else []
        for batch, prepared in zip(jobs, parallel_map(prepare, jobs), strict=True):
            if (
                self._offsets[self._rows] + len(prepared[0].logp) >= len(self._tokens) - 1
                or self._rows > _KEPT_ENTRIES // 2
            ):
                served = np.flatnonzero(row_of)
                parts.append((served, self._serve(states[served], row_of[served], keys[served])))
                row_of[served] = 0
                self._forget()
            waiting = (which >= batch.start) & (which < batch.stop)
            row_of[lacking[waiting]] = self._keep(needed[batch], *prepared) + which[waiting] - batch.start
        if parts:
            served = np.flatnonzero(row_of)
            parts.append((served, self._serve(states[served], row_of[served], keys[served])))
            order = np.argsort(np.concatenate([served for served, _ in parts]))
            columns = zip(*(vars(draws).values() for _, draws in parts), strict=True)
            draws = Draws(*(np.concatenate(column)[order] for column in columns))
        else:
            draws = self._serve(states, row_of, keys)
        if not self._shared:
            self._forget()
        return draws

    def _keep(self, states: Ints, before: Rows, after: Rows, tickets: Ints) -> int:
        """Returns the first new row."""
        first, start = self._rows, int(self._offsets[self._rows])
        new = slice(start, start + len(after.logp))
        self._tokens[new], self._logp[new], self._model_logp[new] = after.tokens, after.logp, before.logp
        self._multiplicity[new], self._following[new] = after.multiplicity, -1
        np.add(tickets[1:], self._tickets[start], out=self._tickets[start + 1 : new.stop + 1])
        self._rows += len(states)
        self._offsets[first + 1 : self._rows + 1], self._groups = start + after.offsets[1:], after.groups
        if self._shared:
            self._row_of_state[states] = np.arange(first, self._rows)
            self._kept_states.append(states)
        return first

    def _forget(self) -> None:
        while self._kept_states:
            self._row_of_state[self._kept_states.pop()] = 0
        self._rows = 1

    def _serve(self, states: Ints, row_of: Ints, keys: Keys) -> Draws:
        end = self._offsets[self._rows]
        columns = self._tokens[:end], self._logp[:end], self._multiplicity[:end]
        rows = Rows(self._offsets[: self._rows + 1], *columns, self._groups)
        entries, tokens = draw(rows, row_of, keys, self._tickets[: end + 1])
        following = self._following.take(entries)
        if len(unknown := np.flatnonzero(following < 0)):
            following[unknown] = self._model.advance(states[unknown], tokens[unknown])
            listed = unknown[self._tokens.take(entries[unknown]) < rows.size]
            self._following[entries[listed]] = following[listed]
        return Draws(tokens, self._logp.take(entries), self._model_logp.take(entries), following)
