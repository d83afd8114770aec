"""Next-token distributions, stored sparsely."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, offsets_of, sort_with_order, spans
from tui_textgen.engine.sampling.ranking import Ranking

_LONG_ROW = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """A partition of the vocabulary into tokens that are equally likely wherever a row does not list them.

    Without smoothing there is one group, since all that is unseen has probability zero.
    """

    of: Ints  # each token's group
    members: Ints  # the tokens, group by group
    places: Ints  # of each token in `members`
    offsets: Ints  # of each group in `members`

    @classmethod
    def from_labels(cls, labels: Ints) -> "Groups":
        members = sort_with_order(labels.astype(np.int64))[1]
        places = np.empty_like(members)
        places[members] = np.arange(len(members))
        return cls(labels, members, places, offsets_of(np.bincount(labels)))

    @staticmethod
    @lru_cache(2)
    def single(size: int) -> "Groups":
        return Groups.from_labels(np.zeros(size, np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1


@dataclass(frozen=True, eq=False, repr=False)
class Logits:
    """What the repeat penalty needs to know of a network's rows, besides their log-probabilities."""

    normalisers: Floats  # for each row: logit = log-probability + this
    opening: tuple[int, ...] = ()  # the tokens that the network read before the prompt
    ends: tuple[int, ...] = ()  # the tokens that end a text; the first has the probability of them all
    end_shares: Floats | None = None  # the log of each one's share in that: (rows, ends)

    def shifted(self, by: Floats) -> "Logits":
        return replace(self, normalisers=self.normalisers + by)


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """A batch of distributions, as log-probabilities.

    Row i is the entries `offsets[i]:offsets[i + 1]`: the tokens that it lists, ascending, then one entry for
    each group, with the token `size + group`, which stands for each of the group's unlisted tokens.
    So no row need be as long as the vocabulary.
    """

    offsets: Ints
    tokens: Ints
    logp: Floats
    multiplicity: Floats  # how many tokens each entry stands for
    groups: Groups
    removed: Bools | None = None  # by a filter: unlike other zeros, these can never come back
    logits: Logits | None = None  # a counted model's are its log-probabilities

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

    @classmethod
    def dense(cls, logp: Floats, zeros_stay: bool = False, logits: Logits | None = None) -> "Rows":
        """From (rows, vocabulary) log-probabilities. With `zeros_stay`, thermal cannot revive a zero."""
        count, size = logp.shape
        padded = np.empty((count, size + 1))
        padded[:, :size], padded[:, size] = logp, -np.inf
        excess = np.log(np.exp(padded).sum(axis=1))  # single precision adds up only nearly
        padded -= excess[:, None]
        tokens, flat = np.tile(np.arange(size + 1), count), padded.ravel()
        removed = flat == -np.inf if zeros_stay else None
        offsets = np.arange(count + 1) * (size + 1)
        logits = logits and logits.shifted(excess)
        return cls(offsets, tokens, flat, (tokens < size) * 1.0, Groups.single(size), removed, logits)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        """Of the vocabulary."""
        return len(self.groups.of)

    @cached_property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def group_entries(self) -> Ints:
        """(rows, groups)"""
        return self.offsets[1:, None] + np.arange(-len(self.groups), 0)

    @property
    def unlisted_are_possible(self) -> bool:
        entries = self.group_entries
        return bool(np.any(np.isfinite(self.logp[entries]) & (self.multiplicity[entries] > 0)))

    def with_logp(self, logp: Floats) -> "Rows":
        return replace(self, logp=logp)

    def renormalised(self, scores: Floats, removed: Bools | None = None) -> "Rows":
        """In proportion to exp(scores). No later stage can bring back the entries that are `removed`."""
        if self.removed is not None:
            removed = self.removed if removed is None else removed | self.removed
        return replace(self, logp=self.log_softmax(scores, 1), removed=removed)

    def keeping(self, shares: Floats) -> "Rows":
        """With this share of each entry's weight, from 0 to 1."""
        logs = np.log(shares, out=np.full(len(shares), -np.inf), where=shares > 0)
        return self.renormalised(self.logp + logs, removed=shares == 0)

    def log_softmax(self, scores: Floats, temperature: float) -> Floats:
        """log(exp(s/T) / Σ exp(s/T)) along each row, and its limits at T = 0 and T = ∞."""
        scores = np.where(self.multiplicity > 0, scores, -np.inf)
        below_best = scores - self.per_entry(np.maximum.reduceat(scores, self.offsets[:-1]))
        if temperature == 0:
            scaled = np.where(below_best == 0, 0, -np.inf)
        elif temperature == np.inf:
            scaled = np.where(np.isfinite(below_best), 0, -np.inf)
        else:
            with np.errstate(over="ignore"):
                scaled = below_best / temperature
        logp: Floats = scaled - self.per_entry(np.log(self.total(np.exp(scaled))))
        return logp

    def sorted_by(self, keys: Floats, floor: Floats | float | None = None) -> Ranking:
        """Sorting is slow, so entries whose log-probability is below their row's `floor` are left out."""
        entries = None
        if floor is not None:
            floors = floor if isinstance(floor, float) else self.per_entry(floor)
            entries = np.flatnonzero(self.logp >= floors)
        return Ranking(self.offsets, keys, self.logp, self.multiplicity, entries)

    def floor_of_best(self, count: int) -> Floats:
        """For each row, a log-probability that its `count` likeliest tokens are all above."""
        floors = np.full(len(self), -np.inf)
        for row in np.flatnonzero(self.lengths > max(_LONG_ROW, 2 * count)).tolist():
            own = slice(*self.offsets[row : row + 2])
            logp = np.where(self.multiplicity[own] > 0, self.logp[own], -np.inf)
            floors[row] = np.partition(logp, -count)[-count]
        floors -= 0.01
        return floors

    def per_entry(self, per_row: np.ndarray) -> np.ndarray:
        return np.repeat(per_row, self.lengths)

    def total(self, values: Floats) -> Floats:
        """Each row's sum of `values` over all tokens."""
        sums: Floats = np.add.reduceat(values * self.multiplicity, self.offsets[:-1])
        return sums

    def best(self, values: Floats) -> Floats:
        """Each row's largest value, over the entries that stand for any token."""
        values = np.where(self.multiplicity > 0, values, -np.inf)
        largest: Floats = np.maximum.reduceat(values, self.offsets[:-1])
        return largest

    def entropy(self) -> Floats:
        """In bits."""
        surprise = np.where(np.isfinite(self.logp), -self.logp, 0)
        return self.total(np.exp(self.logp) * surprise / np.log(2))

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
        return self.total(np.isfinite(self.logp) * 1.0)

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
        places = np.searchsorted(self._keys, rows * self._stride + tokens)
        unlisted = self.offsets[rows + 1] - len(self.groups) + self.groups.of[tokens]
        return np.where(self.tokens[places] == tokens, places, unlisted)

    def listing(self, rows: Ints, tokens: Ints) -> "Rows":
        """The same distributions, with an entry of its own for each pair of a row and a token."""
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
        )

    def listing_all(self) -> "Rows":
        columns = np.append(self.groups.of, np.arange(len(self.groups)))
        entries = self.group_entries.take(columns, axis=1).ravel()
        entries[self._keys] = np.arange(len(self.tokens))
        tokens = np.tile(np.arange(self._stride), len(self))
        removed = None if self.removed is None else self.removed[entries]
        offsets = np.arange(len(self) + 1) * self._stride
        multiplicity = (tokens < self.size) * 1.0
        return Rows(offsets, tokens, self.logp.take(entries), multiplicity, self.groups, removed)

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

    @property
    def _stride(self) -> int:
        return self.size + len(self.groups)

    @cached_property
    def _keys(self) -> Ints:
        keys: Ints = self.per_entry(np.arange(len(self)) * self._stride) + self.tokens
        return keys
