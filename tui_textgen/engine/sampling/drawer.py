"""Drawing the next token of many sentences at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, Keys, batches
from tui_textgen.engine.sampling.chain import Chain, Used
from tui_textgen.engine.sampling.draw import draw, sampled_stages, tickets_of
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rescale import is_noisy
from tui_textgen.engine.sampling.rows import Groups, Rows
from tui_textgen.engine.text.vocabulary import EOS
from tui_textgen.engine.threads import parallel_map

Result = TypeVar("Result")

_ENTRY_BATCH = 1 << 16
# Every row holds 2^42 tickets and at least two entries, so the tickets of this many fit in 63 bits.
_KEPT_ENTRIES = 1 << 21
_NOT_KNOWN = -1
_NO_NOISE = np.zeros(1, np.uint64)


@dataclass(frozen=True, eq=False)
class Draws:
    tokens: Ints
    logp: Floats  # under the distribution that was sampled
    model_logp: Floats  # under the model's own
    states: Ints  # after the token


def drawer_for(model: LanguageModel, chain: Chain) -> "Drawer":
    repeats = model.state_count > 0 and not chain.differs_by_sentence
    return (KeepingDrawer if repeats else Drawer)(model, chain)


class Drawer:
    """Puts each sentence's own row through the chain."""

    def __init__(self, model: LanguageModel, chain: Chain) -> None:
        self._model, self._chain = model, chain
        self.entries_prepared = 0

    def look_ahead(self, start: int, budget: int) -> None:
        """Before a large job, do whatever pays when done early."""

    def draw(self, states: Ints, keys: Keys, sentences: Ints | None) -> Draws:
        """One token after each state. `keys` holds each draw's randomness, and `sentences` the ids so far."""

        def drawn(batch: slice, before: Rows, after: Rows) -> tuple[Ints, Floats, Floats]:
            entries, tokens = draw(after, np.arange(len(after)), keys[batch])
            return tokens, after.logp[entries], before.logp[entries]

        tokens, logp, model_logp = map(
            np.concatenate, zip(*self._prepare(states, keys, sentences, drawn), strict=True)
        )
        return Draws(tokens, logp, model_logp, self._model.advance(states, tokens))

    def _prepare(
        self, states: Ints, keys: Keys, sentences: Ints | None, use: Callable[[slice, Rows, Rows], Result]
    ) -> Iterator[Result]:
        """On several threads, `use` gets a batch's rows from the model, and those to draw from."""
        rows_of = self._model.rows_in_parts(states)

        def prepare(batch: slice) -> Result:
            used = None if sentences is None else Used.of(sentences[batch])
            stages = sampled_stages(
                self._model, states[batch], rows_of(batch), self._chain, keys[batch], used
            )
            return use(batch, stages[0][1], stages[-1][1])

        sizes = self._model.row_lengths(states, is_noisy(self._chain.sampling))
        self.entries_prepared += int(sizes.sum())
        return parallel_map(prepare, batches(sizes, _ENTRY_BATCH))


class KeepingDrawer(Drawer):
    """Keeps the rows that it has put through the chain, since the same states come up again and again."""

    def __init__(self, model: LanguageModel, chain: Chain) -> None:
        super().__init__(model, chain)
        self._row_of_state = np.zeros(model.state_count, np.int32)  # 0: not kept
        self._kept_states: list[Ints] = []
        # Only the part that gets written takes up memory.
        room = _KEPT_ENTRIES + 2 * _ENTRY_BATCH + 4 * len(model.corpus.vocabulary)
        self._offsets, self._tickets, self._tokens, self._following = (
            np.zeros(room, np.int64) for _ in range(4)
        )
        self._logp, self._model_logp, self._multiplicity = (np.empty(room) for _ in range(3))
        self._groups = Groups.single(1)
        self._rows = 1  # row 0 is empty

    @property
    def _entries(self) -> int:
        return int(self._offsets[self._rows])

    def look_ahead(self, start: int, budget: int) -> None:
        """Prepare the states within reach in a few big steps, not many small ones."""
        states = np.array([start])
        while len(states):
            if self._entries + self._model.row_lengths(states).sum() > min(budget, _KEPT_ENTRIES):
                return
            first = self._entries
            for batch, prepared in self._with_tickets(states):
                self._keep(states[batch], *prepared)
            new = slice(first, self._entries)
            own = np.repeat(states, np.diff(self._offsets[self._rows - len(states) : self._rows + 1]))
            tokens = self._tokens[new]
            listed = np.flatnonzero((tokens < len(self._groups.of)) & np.isfinite(self._logp[new]))
            self._following[first + listed] = following = self._model.advance(own[listed], tokens[listed])
            following = following[tokens[listed] != EOS]
            following = np.sort(following[self._row_of_state.take(following) == 0])
            states = following[np.diff(following, prepend=-1) != 0]

    def draw(self, states: Ints, keys: Keys, sentences: Ints | None) -> Draws:
        row_of = self._row_of_state.take(states)
        served: list[tuple[Ints, Draws]] = []

        def serve_those_with_rows() -> None:
            places = np.flatnonzero(row_of)
            served.append((places, self._serve(states[places], row_of[places], keys[places])))
            row_of[places] = 0

        if len(lacking := np.flatnonzero(row_of == 0)):
            needed, which = np.unique(states[lacking], return_inverse=True)
            for batch, prepared in self._with_tickets(needed):
                if self._entries > _KEPT_ENTRIES:
                    serve_those_with_rows()
                    self._forget()
                waiting = (which >= batch.start) & (which < batch.stop)
                row_of[lacking[waiting]] = self._keep(needed[batch], *prepared) + which[waiting] - batch.start
        if not served:
            return self._serve(states, row_of, keys)
        serve_those_with_rows()
        order = np.argsort(np.concatenate([places for places, _ in served]))
        columns = zip(*(vars(draws).values() for _, draws in served), strict=True)
        return Draws(*(np.concatenate(column)[order] for column in columns))

    def _with_tickets(self, states: Ints) -> Iterator[tuple[slice, tuple[Rows, Rows, Ints]]]:
        return self._prepare(
            states, _NO_NOISE, None, lambda batch, before, after: (batch, (before, after, tickets_of(after)))
        )

    def _keep(self, states: Ints, before: Rows, after: Rows, tickets: Ints) -> int:
        """Returns the first new row."""
        first, start = self._rows, self._entries
        new = slice(start, start + len(after.logp))
        self._tokens[new], self._logp[new], self._model_logp[new] = after.tokens, after.logp, before.logp
        self._multiplicity[new], self._following[new] = after.multiplicity, _NOT_KNOWN
        np.add(tickets[1:], self._tickets[start], out=self._tickets[start + 1 : new.stop + 1])
        self._rows += len(states)
        self._offsets[first + 1 : self._rows + 1], self._groups = start + after.offsets[1:], after.groups
        self._row_of_state[states] = np.arange(first, self._rows)
        self._kept_states.append(states)
        return first

    def _forget(self) -> None:
        while self._kept_states:
            self._row_of_state[self._kept_states.pop()] = 0
        self._rows = 1

    def _serve(self, states: Ints, row_of: Ints, keys: Keys) -> Draws:
        end = self._entries
        kept = self._tokens[:end], self._logp[:end], self._multiplicity[:end]
        rows = Rows(self._offsets[: self._rows + 1], *kept, self._groups)
        entries, tokens = draw(rows, row_of, keys, self._tickets[: end + 1])
        following = self._following.take(entries)
        if len(unknown := np.flatnonzero(following == _NOT_KNOWN)):
            following[unknown] = self._model.advance(states[unknown], tokens[unknown])
            listed = unknown[self._tokens.take(entries[unknown]) < rows.size]
            self._following[entries[listed]] = following[listed]
        return Draws(tokens, self._logp.take(entries), self._model_logp.take(entries), following)
