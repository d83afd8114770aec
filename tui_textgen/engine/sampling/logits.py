"""A network's rows, which stay logits on their way through the chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.ranking import Ranking
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.text.vocabulary import EOS

_ORDINARY_TEMPERATURES = 1e-4, 1e4  # beyond these, logits could overflow or lose their differences


@dataclass(frozen=True, eq=False, repr=False)
class LogitRows(Rows):
    """Its `scores` are logits, which the repeat penalty needs.

    The rows are long, so they keep the network's single precision and are normalised only on demand. A filter
    drops the entries that it removes. What a row does not list is impossible, and a logit of −∞ stays so.
    """

    lists_all = True

    @cached_property
    def logp(self) -> Floats:
        return self._normalised(self.scores.astype(float), 1)

    @property
    def rough_logp(self) -> Floats:
        return self.logp if self.scores.dtype == float else self._normalised(self.scores.copy(), 1)

    @property
    def excluded(self) -> Bools:
        return np.isneginf(self.scores)

    def renormalised(self, scores: Floats, removed: Bools | None = None) -> Rows:
        return LogitRows(self.offsets, self.tokens, scores, self.multiplicity, self.groups, None, self.ends)

    def with_logp(self, logp: Floats) -> Rows:
        return Rows(self.offsets, self.tokens, logp, self.multiplicity, self.groups, self.excluded, self.ends)

    def keeping(self, shares: Floats | Bools) -> Rows:
        is_cut = np.logical_not(shares)
        stays = ~is_cut
        stays[self.offsets[1:] - 1] = True
        if len(self.ends) > 1:  # [EoS] is the second entry, and will take the other ends' probability
            stays[self.offsets[:-1]] = stays[self.offsets[:-1] + EOS] = True
        entries = stays.nonzero()[0]
        scores = self.scores[entries].astype(float)
        scores[is_cut[entries]] = -np.inf
        if shares.dtype != bool:
            scores += np.log(shares[entries] + is_cut[entries])
        offsets, tokens = entries.searchsorted(self.offsets), self.tokens[entries]
        return LogitRows(offsets, tokens, scores, self.multiplicity[entries], self.groups, None, self.ends)

    def ranked_best(self, count: int) -> tuple[Rows, Ranking]:
        rows = self.keeping(self.best_entries(count))
        return rows, rows.sorted_by(-rows.logp)

    def divided_by(self, temperature: float | Floats) -> Rows:
        low, high = _ORDINARY_TEMPERATURES
        each = np.full(len(self), temperature)
        if low < each.min() and each.max() < high:
            return self.renormalised(self.scores / self._spread(each.astype(self.scores.dtype)))
        if not each.any():
            return self.keeping(self.below(self.highest) == 0)
        return self.renormalised(self.log_softmax(self.logp, temperature))

    def entries_of(self, rows: Ints, tokens: Ints) -> Ints:
        if len(self.tokens) < len(self) * self._stride:
            return super().entries_of(rows, tokens)
        return self.offsets[rows] + tokens

    def total(self, values: Floats | Bools) -> Floats:
        if values.dtype == bool and len(self) == 1:  # counting is ten times as fast as adding
            return np.array([np.count_nonzero(values[:-1])], self.scores.dtype)
        values = values.astype(self.scores.dtype) if values.dtype == bool else values
        sums: Floats = np.add.reduceat(values, self.offsets[:-1]) - values[self.offsets[1:] - 1]
        return sums

    def _highest_of(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.offsets[:-1])

    def _real(self, values: Floats) -> Floats:
        values = values.copy()
        values[self.offsets[1:] - 1] = -np.inf
        return values


def rows_of_logits(logits: Floats | Sequence[Floats], ends: tuple[int, ...] = ()) -> Rows:
    """`logits` is (rows, vocabulary), and is left as it is. Any of `ends` ends a text; the first is [EoS]."""
    count, size = len(logits), len(logits[0])
    scores = np.empty((count, size + 1), np.promote_types(logits[0].dtype, np.float32))
    for own, row in zip(scores, logits, strict=True):
        own[:size], own[size] = row, -np.inf
    offsets, tokens, multiplicity = _layout(count, size)
    return LogitRows(offsets, tokens, scores.ravel(), multiplicity, Groups.single(size), None, ends)


@lru_cache(2)
def _layout(count: int, size: int) -> tuple[Ints, Ints, Floats]:
    tokens = np.tile(np.arange(size + 1), count)
    return np.arange(count + 1) * (size + 1), tokens, (tokens < size) * 1.0
