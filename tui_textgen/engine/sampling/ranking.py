"""Sorting the tokens of many rows at once, for the samplers that cut a sorted list."""

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, offsets_of

_DROPPED_BITS = 20  # of a sort key, so that values equal but for rounding tie


class Ranking:
    """Sets of tied tokens, in order within each row. `tokens` counts each set, and `masses` sums it.

    (.5, .2, .2, .1) has three sets: `tokens` is (1, 2, 1), and `masses` are (.5, .4, .1) of `WHOLE_MASS`.
    """

    WHOLE_MASS = 2.0**42  # masses are whole numbers, which add up the same in any batch

    def __init__(
        self, offsets: Ints, keys: Floats, logp: Floats, multiplicity: Floats, entries: Ints | None
    ) -> None:
        """The smallest keys come first. `entries` names the only ones to rank, if not all."""
        self._size, self._entries = len(keys), entries
        if entries is not None:
            offsets = entries.searchsorted(offsets)
            keys, logp, multiplicity = keys.take(entries), logp.take(entries), multiplicity.take(entries)
        self._order, self._edges = _sort_within_rows(keys, _gaps(offsets))
        first_sets = self._edges.searchsorted(offsets)
        self._row_starts = first_sets[:-1].repeat(_gaps(first_sets))
        self.tokens = self._sum_of_sets(multiplicity)
        self.rank = self.sum_before(self.tokens)  # how many tokens come before each set
        self._logp, self._multiplicity = logp, multiplicity

    def masses(self) -> Ints:
        return self._sum_of_sets(np.exp(self._logp) * self._multiplicity * self.WHOLE_MASS)

    def sum_before(self, amounts: Ints) -> Ints:
        """For each set, the sum over the earlier sets of its row."""
        sums = offsets_of(amounts)
        before: Ints = sums[:-1] - sums.take(self._row_starts)
        return before

    def cut(self, wanted: Floats | Ints) -> Floats:
        """Keep this many tokens of each set, and at least one of each row. Gives each entry's share kept."""
        kept = np.minimum(np.maximum(np.ceil(wanted), self.rank == 0), self.tokens)
        places = self._order if self._entries is None else self._entries.take(self._order)
        shares = np.zeros(self._size)
        shares[places] = (kept / np.maximum(self.tokens, 1)).repeat(_gaps(self._edges))
        return shares

    def _sum_of_sets(self, amounts: Floats) -> Ints:
        return _gaps(offsets_of(np.rint(amounts).astype(np.int64).take(self._order)).take(self._edges))


def _sort_within_rows(keys: Floats, lengths: Ints) -> tuple[Ints, Ints]:
    """The entries in order, and where in that order each set of ties begins, with the end after the last."""
    # The bits of floats from zero up sort as the floats do. Without the last few, the row fits above them.
    packed = (np.abs(keys).view(np.int64) + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS
    packed |= (np.arange(len(lengths)) << 63 - _DROPPED_BITS).repeat(lengths)
    order = packed.argsort()
    packed, is_edge = packed.take(order), np.ones(len(order) + 1, bool)
    is_edge[1:-1] = packed[1:] != packed[:-1]
    return order, is_edge.nonzero()[0]


def _gaps(edges: Ints) -> Ints:
    """`np.diff`, whose checks take longer than a short row's arithmetic."""
    return edges[1:] - edges[:-1]
