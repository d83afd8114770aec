"""Next-token distributions, stored sparsely."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, offsets_of, spans
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.ranking import Ranking

_LONG_ROW = 1000
_VANISHING = -1000.0  # a log-probability whose probability is zero in floats, as that of −∞ is
_TOLERANCE = 1e-9  # of a logarithm, for values that are equal but for rounding


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """A batch of distributions, as log-probabilities.

    Row i is the entries `offsets[i]:offsets[i + 1]`: the tokens that it lists, ascending, then one entry for
    each group, with the token `size + group`, which stands for each of the group's unlisted tokens.
    So no row need be as long as the vocabulary.
    """

    offsets: Ints
    tokens: Ints
    scores: Floats  # the logits, which here are the log-probabilities themselves
    multiplicity: Floats  # how many tokens each entry stands for
    groups: Groups
    removed: Bools | None = None  # by a filter: unlike other zeros, these can never come back
    ends: tuple[int, ...] = ()  # the tokens that end a text, which the chain joins in the first: [EoS]

    lists_all: ClassVar[bool] = False  # whether every possible token is sure to have an entry of its own

    @classmethod
    def of(
        cls, lengths: Ints, tokens: Ints, weights: Floats, groups: Groups, rest: Floats | float = 0
    ) -> "Rows":
        """Rows in proportion to `weights`. `rest` is each unlisted token's weight: (rows, groups)."""
        count, size = len(groups), len(groups.of)
        offsets = offsets_of(lengths + count)
        tail = offsets[1:, None] + np.arange(-count, 0)
        listed = np.ones(offsets[-1], bool)
        listed[tail] = False
        all_tokens, logp, multiplicity = np.empty(len(listed), np.int64), np.empty(len(listed)), listed * 1.0
        all_tokens[listed], all_tokens[tail] = tokens, size + np.arange(count)
        logp[listed], logp[tail] = weights, rest
        taken = lengths
        if count > 1:
            cells = np.repeat(np.arange(len(lengths)) * count, lengths) + groups.of.take(tokens)
            taken = np.bincount(cells, minlength=tail.size)
        multiplicity[tail] = np.diff(groups.offsets) - taken.reshape(tail.shape)
        rows = cls(offsets, all_tokens, logp, multiplicity, groups)
        logp /= rows.per_entry(np.maximum(rows.total(logp), 1e-300))
        with np.errstate(divide="ignore"):
            np.log(logp, out=logp)
        return rows

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        """Of the vocabulary."""
        return len(self.groups.of)

    @property
    def logp(self) -> Floats:
        return self.scores

    @property
    def rough_logp(self) -> Floats:
        """Only as precise as the scores, which for a long row of logits is several times as fast."""
        return self.logp

    @property
    def excluded(self) -> Bools | None:
        """The entries that not even the thermal method can bring back."""
        return self.removed

    @property
    def highest(self) -> Floats:
        """Each row's best score."""
        return self._highest_of(self.scores)

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def group_entries(self) -> Ints:
        """(rows, groups)"""
        return self.offsets[1:, None] + np.arange(-len(self.groups), 0)

    @property
    def unlisted_are_possible(self) -> bool:
        entries = self.group_entries
        return bool(np.any(np.isfinite(self.scores[entries]) & (self.multiplicity[entries] > 0)))

    def below(self, per_row: Floats) -> Floats:
        """The scores, less a value for each row."""
        return self.scores - self._spread(per_row)

    def with_logp(self, logp: Floats) -> "Rows":
        return replace(self, scores=logp)

    def renormalised(self, scores: Floats, removed: Bools | None = None) -> "Rows":
        """In proportion to exp(scores). No later stage can bring back the entries that are `removed`."""
        if self.removed is not None:
            removed = self.removed if removed is None else removed | self.removed
        return replace(self, scores=self.log_softmax(scores, 1), removed=removed)

    def changed(self, entries: Ints, scores: Floats, removed: Bools | None = None) -> "Rows":
        """With new scores for a few entries, which may be `removed`, unless that would empty their row."""
        if not len(entries):
            return self
        new = self.scores.copy()
        new[entries] = scores
        if removed is None or not removed.any():
            return self.renormalised(new)
        gone = np.zeros(len(new), bool)
        gone[entries] = removed
        if (is_empty := self._highest_of(new) == -np.inf).any():
            stays = self.per_entry(is_empty)
            new[stays], gone[stays] = self.scores[stays], False
        return self.renormalised(new, gone)

    def keeping(self, shares: Floats | Bools) -> "Rows":
        """With this share of each entry's weight, from 0 to 1."""
        logs = np.log(shares, out=np.full(len(shares), -np.inf), where=shares > 0, dtype=float)
        return self.renormalised(self.logp + logs, removed=shares == 0)

    def ranked_best(self, count: int) -> tuple["Rows", Ranking]:
        """For a cut to this many tokens: the rows, perhaps less some others already, and their ranking."""
        return self, self.sorted_by(-self.logp, self.best_entries(count))

    def divided_by(self, temperature: float | Floats) -> "Rows":
        return self.with_logp(self.log_softmax(self.scores, temperature))

    def with_ends_joined(self) -> "Rows":
        """The first end token gets the probability of them all. They must be listed."""
        if len(self.ends) < 2:
            return self
        entries, scores = self._end_entries, self.scores.copy()
        scores[entries] = -np.inf
        scores[entries[:, 0]] = np.logaddexp.reduce(self.scores[entries], axis=1)
        return replace(self, scores=scores, ends=self.ends[:1])

    def with_entries_of(self, other: "Rows") -> "Rows":
        """With zeros for the entries that were dropped on the way from `other`."""
        if len(self.tokens) == len(other.tokens):
            return self
        logp = np.full(len(other.tokens), -np.inf)
        logp[other._keys.searchsorted(self._keys)] = self.logp
        return Rows(other.offsets, other.tokens, logp, other.multiplicity, self.groups, ends=self.ends)

    def log_softmax(self, scores: Floats, temperature: float | Floats) -> Floats:
        """log(exp(s/T) / Σ exp(s/T)) along each row, and its limits at T = 0 and T = ∞."""
        return self._normalised(self._real(scores), temperature)

    def sorted_by(self, keys: Floats, among: Bools | None = None) -> Ranking:
        """Sorting is slow, so the entries that cannot matter may be left out of `among`."""
        entries = None if among is None else among.nonzero()[0]
        return Ranking(self.offsets, keys, self.logp, self.multiplicity, entries)

    def best_entries(self, count: int) -> Bools:
        """Those of each row's `count` likeliest tokens, and perhaps more."""
        floors = np.full(len(self), -np.inf)
        if len(long_rows := (self.lengths > max(_LONG_ROW, 2 * count)).nonzero()[0]):
            scores = self._real(self.scores)
            for row in long_rows.tolist():
                own = scores[self.offsets[row] : self.offsets[row + 1]]
                own.partition(-count)
                floors[row] = own[-count] - 0.01
        return self.at_least(self.scores, floors)

    def at_least(self, logs: Floats, floors: Floats) -> Bools:
        """Whether each entry's value reaches its row's floor."""
        return logs >= self._spread((floors - _TOLERANCE).astype(logs.dtype))

    def per_entry(self, per_row: np.ndarray) -> np.ndarray:
        return per_row.repeat(self.lengths)

    def total(self, values: Floats | Bools) -> Floats:
        """Each row's sum of `values` over all tokens."""
        sums: Floats = np.add.reduceat(values * self.multiplicity, self.offsets[:-1])
        return sums

    def best(self, values: Floats) -> Floats:
        """Each row's largest value, over the entries that stand for any token."""
        largest: Floats = np.maximum.reduceat(self._real(values), self.offsets[:-1])
        return largest

    def entropy(self) -> Floats:
        """In bits."""
        logp = self.rough_logp
        surprise = -np.maximum(logp, _VANISHING)
        return self.total(np.exp(logp) * surprise / math.log(2)).astype(float)

    def log_mass(self, counts: Floats) -> float:
        """Of one row: the log of the probability of `counts[i]` tokens from each entry i, together."""
        logs = self.logp[counts > 0] + np.log(counts[counts > 0])
        largest = logs.max(initial=-np.inf)
        return float(largest + np.log(np.exp(logs - largest).sum())) if largest > -np.inf else -np.inf

    def repeated(self, times: int) -> "Rows":
        tokens, logp = np.tile(self.tokens, times), np.tile(self.logp, times)
        multiplicity = np.tile(self.multiplicity, times)
        return Rows(offsets_of(np.tile(self.lengths, times)), tokens, logp, multiplicity, self.groups)

    def possible(self) -> Floats:
        """How many tokens of each row have a probability above zero."""
        return self.total(np.isfinite(self.scores)).astype(float)

    def entries_at(self, tokens: Ints) -> Ints:
        """The entry that each row has for each of these distinct tokens: (rows, tokens)."""
        column = np.full(self.size + len(self.groups), -1, np.int32)
        column[tokens] = np.arange(len(tokens))
        grid = self.group_entries.take(self.groups.of.take(tokens), axis=1)
        listed = np.flatnonzero(column.take(self.tokens) >= 0)
        grid[np.searchsorted(self.offsets, listed, "right") - 1, column[self.tokens[listed]]] = listed
        return grid

    def at(self, tokens: Ints) -> Floats:
        return self.logp[self.entries_at(tokens)]

    def entries_of(self, rows: Ints, tokens: Ints) -> Ints:
        """The entry for each pair of a row and a token."""
        places = self._keys.searchsorted(rows * self._stride + tokens)
        unlisted = self.offsets[rows + 1] - len(self.groups) + self.groups.of[tokens]
        return np.where(self.tokens[places] == tokens, places, unlisted)

    def logp_of(self, rows: Ints, tokens: Ints) -> Floats:
        return self.rough_logp[self.entries_of(rows, tokens)].astype(float)

    def listing_ends(self) -> "Rows":
        return self.listing(*self._end_pairs) if len(self.ends) > 1 else self

    def listing(self, rows: Ints, tokens: Ints) -> "Rows":
        """The same distributions, with an entry of its own for each pair of a row and a token."""
        if self.lists_all:
            return self
        rows, tokens = np.divmod(np.unique(rows * self._stride + tokens), self._stride)
        entries = self.entries_of(rows, tokens)
        new = self.tokens[entries] != tokens
        if not new.any():
            return self
        rows, tokens, entries = rows[new], tokens[new], entries[new]
        places = np.searchsorted(self._keys, rows * self._stride + tokens)
        return Rows(
            self.offsets + offsets_of(np.bincount(rows, minlength=len(self))),
            np.insert(self.tokens, places, tokens),
            np.insert(self.logp, places, self.logp[entries]),
            np.insert(self.multiplicity - np.bincount(entries, minlength=len(self.tokens)), places, 1),
            self.groups,
            None if self.removed is None else np.insert(self.removed, places, self.removed[entries]),
            self.ends,
        )

    def listing_all(self) -> "Rows":
        columns = np.append(self.groups.of, np.arange(len(self.groups)))
        entries = self.group_entries.take(columns, axis=1).ravel()
        entries[self._keys] = np.arange(len(self.tokens))
        tokens = np.tile(np.arange(self._stride), len(self))
        removed = None if self.removed is None else self.removed[entries]
        offsets = np.arange(len(self) + 1) * self._stride
        multiplicity = (tokens < self.size) * 1.0
        return Rows(offsets, tokens, self.logp.take(entries), multiplicity, self.groups, removed, self.ends)

    def nth_unlisted(self, entries: Ints, nth: Ints) -> Ints:
        """For each of these group entries, the token that is its `nth`."""
        rows = np.searchsorted(self.offsets, entries, "right") - 1
        concerned = np.unique(rows)
        lengths = self.offsets[concerned + 1] - self.offsets[concerned] - len(self.groups)
        # Give each row's tokens consecutive numbers, group by group. Then the i-th listed one, with
        # the number t, has t − i unlisted ones below it.
        listed = self.groups.places.take(self.tokens.take(spans(self.offsets[concerned], lengths)))
        listed += np.repeat(concerned * self.size, lengths)
        if len(self.groups) > 1:
            listed.sort()
        group_start = rows * self.size + self.groups.offsets[self.tokens[entries] - self.size]
        wanted = group_start - np.searchsorted(listed, group_start) + nth
        numbers = wanted + np.searchsorted(listed - np.arange(len(listed)), wanted, "right")
        return self.groups.members[numbers - rows * self.size]

    def _normalised(self, scores: Floats, temperature: float | Floats) -> Floats:
        """`log_softmax`, in place, of scores that are −∞ where an entry stands for no token."""
        scores -= self._spread(np.maximum.reduceat(scores, self.offsets[:-1]))
        if isinstance(temperature, np.ndarray) or (0 < temperature < np.inf and temperature != 1):
            with np.errstate(over="ignore"):
                scores /= self._spread(np.atleast_1d(temperature))
        elif temperature != 1:
            scores = np.where(np.isfinite(scores) if temperature else scores == 0, 0, -np.inf)
        scores -= self._spread(np.log(self.total(np.exp(scores))))
        return scores

    def _highest_of(self, scores: Floats) -> Floats:
        return self.best(scores)

    def _real(self, values: Floats) -> Floats:
        """A copy, with −∞ for the entries that stand for no token."""
        return np.where(self.multiplicity > 0, values, -np.inf)

    def _spread(self, per_row: Floats) -> Floats:
        """As `per_entry`, for arithmetic, in which numpy spreads a single value without a copy."""
        return per_row if len(per_row) == 1 else self.per_entry(per_row)

    @property
    def _end_pairs(self) -> tuple[Ints, Ints]:
        return np.arange(len(self)).repeat(len(self.ends)), np.array(self.ends * len(self))

    @property
    def _end_entries(self) -> Ints:
        """(rows, ends)"""
        return self.entries_of(*self._end_pairs).reshape(len(self), -1)

    @property
    def _stride(self) -> int:
        return self.size + len(self.groups)

    @cached_property
    def _keys(self) -> Ints:
        if len(self) == 1:
            return self.tokens
        keys: Ints = self.per_entry(np.arange(len(self)) * self._stride) + self.tokens
        return keys
