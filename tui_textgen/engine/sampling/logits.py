"""A network's rows, which stay logits on their way through the chain."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints
from tui_textgen.engine.sampling.rows import Groups, Rows

_ORDINARY_TEMPERATURES = 1e-6, 1e6  # beyond these, logits could overflow or lose their differences


@dataclass(frozen=True, eq=False, repr=False)
class LogitRows(Rows):
    """Its `scores` are logits, which the repeat penalty needs.

    The rows are long, so they are normalised only when that is asked for, and a filter drops the entries that
    it removes. Whatever a row does not list is impossible, and nothing can bring back a logit of −∞.
    """

    lists_all = True

    @cached_property
    def logp(self) -> Floats:
        return self.below_highest - self._spread(self._log_totals)

    def logp_of(self, rows: Ints, tokens: Ints) -> Floats:
        return self.scores[self.entries_of(rows, tokens)] - self.highest[rows] - self._log_totals[rows]

    @property
    def excluded(self) -> Bools:
        return self.scores == -np.inf

    def renormalised(self, scores: Floats, removed: Bools | None = None) -> Rows:
        return replace(self, scores=scores)

    def with_logp(self, logp: Floats) -> Rows:
        return Rows(self.offsets, self.tokens, logp, self.multiplicity, self.groups, self.excluded, self.ends)

    def keeping(self, shares: Floats | Bools) -> Rows:
        kept = (shares > 0) & (self.scores > -np.inf)
        kept[self._fixed_entries] = True
        entries = kept.nonzero()[0]
        scores = self.scores.take(entries)
        if shares.dtype == bool:
            scores[np.logical_not(shares.take(entries))] = -np.inf
        else:
            with np.errstate(divide="ignore"):
                scores += np.log(shares.take(entries))
        offsets, tokens = entries.searchsorted(self.offsets), self.tokens.take(entries)
        return LogitRows(
            offsets, tokens, scores, self.multiplicity.take(entries), self.groups, ends=self.ends
        )

    def narrowed_to_best(self, count: int) -> Rows:
        return self.keeping(self.best_entries(count))

    def divided_by(self, temperature: float | Floats) -> Rows:
        low, high = _ORDINARY_TEMPERATURES
        each = np.full(len(self), temperature)
        if low < each.min() and each.max() < high:
            return self.renormalised(self.scores / self._spread(each))
        if not each.any():
            return self.keeping(self.below_highest == 0)
        return self.renormalised(self.log_softmax(self.scores, temperature))

    def total(self, values: Floats | Bools) -> Floats:
        return np.add.reduceat(values, self._listed_spans, dtype=float)[::2]

    def best(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self._listed_spans)[::2]

    def _real(self, values: Floats) -> Floats:
        return values if values is self.scores else super()._real(values)

    @cached_property
    def _log_totals(self) -> Floats:
        weights = self.below_highest
        return np.log(self.total(np.exp(weights, out=weights)))

    @cached_property
    def _listed_spans(self) -> Ints:
        """Where each row starts, and then where its last entry is, which stands for no token."""
        edges = self.offsets.repeat(2)[1:-1]
        edges[1::2] -= 1
        return edges

    @property
    def _fixed_entries(self) -> Ints:
        """Those that are never dropped: each row's last, and the end tokens, which are joined afterwards."""
        last = self.offsets[1:] - 1
        return np.append(last, self._end_entries) if len(self.ends) > 1 else last


def rows_of_logits(logits: Floats, ends: tuple[int, ...] = ()) -> Rows:
    """`logits` is (rows, vocabulary), and is left as it is. Any of `ends` ends a text; the first is [EoS]."""
    count, size = logits.shape
    scores = np.empty((count, size + 1))
    scores[:, :size], scores[:, size] = logits, -np.inf
    offsets, tokens, multiplicity = _layout(count, size)
    return LogitRows(offsets, tokens, scores.ravel(), multiplicity, Groups.single(size), ends=ends)


@lru_cache(2)
def _layout(count: int, size: int) -> tuple[Ints, Ints, Floats]:
    tokens = np.tile(np.arange(size + 1), count)
    return np.arange(count + 1) * (size + 1), tokens, (tokens < size) * 1.0
