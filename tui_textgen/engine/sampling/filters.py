"""Filters that cut a distribution short. Each says what share of each entry's weight stays.

Counts are full of ties, and no result may depend on the order of the vocabulary. So where a cut would keep m
of n tied tokens, each of the n stays at m/n of its weight.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, offsets_of
from tui_textgen.engine.sampling.rows import Rows

# .6 + .3 falls short of .9 in floats, but reaches it in truth.
_SLACK = 1e-9
_DROPPED_BITS = 20  # of a sort key, so that values equal but for rounding tie
_LONG_ROW = 1000
_UNITS = 2.0**42  # whole numbers add up the same in any batch


def top_k(rows: Rows, k: float) -> Floats:
    """The k likeliest tokens."""
    floors = np.full(len(rows), -np.inf)
    for row in np.flatnonzero(rows.lengths > max(_LONG_ROW, 2 * k)).tolist():
        own = slice(*rows.offsets[row : row + 2])
        floors[row] = np.partition(np.where(rows.multiplicity[own] > 0, rows.logp[own], -np.inf), -int(k))[
            -int(k)
        ]
    return _keep_likeliest(rows, floors - 0.01, lambda ties: k - ties.tokens_before)


def top_p(rows: Rows, p: float) -> Floats:
    """The fewest likeliest tokens whose probabilities add up to p."""
    # All the tokens below this add up to less than 1 − p, so none of them can be needed.
    floors = np.log(max(1 - p, 1e-300) / (2 * rows.size)) + np.zeros(len(rows))
    return _keep_likeliest(rows, floors, lambda ties: ties.needed_to_reach(p))


def min_p(rows: Rows, p: float) -> Floats:
    """Tokens at least p times as likely as the likeliest."""
    kept: Floats = (rows.logp >= rows.per_entry(rows.best(rows.logp)) + math.log(p) - _SLACK) * 1.0
    return kept


def typical(rows: Rows, p: float) -> Floats:
    """The fewest tokens that add up to p, taking first those whose surprise is nearest the entropy."""
    distance = np.abs(-rows.logp - rows.per_entry(rows.entropy() * math.log(2)))
    return _keep_first(rows, distance, lambda ties: ties.needed_to_reach(p))


@dataclass(frozen=True, eq=False)
class _Ties:
    """Sets of tied tokens, in order within each row."""

    tokens: Ints
    tokens_before: Ints
    mass: Ints
    mass_before: Ints

    def needed_to_reach(self, p: float) -> Floats:
        missing = (p - _SLACK) * _UNITS - self.mass_before
        needed: Floats = np.ceil(missing * self.tokens / np.maximum(self.mass, 1))
        return needed


def _keep_likeliest(rows: Rows, floors: Floats, wanted: Callable[[_Ties], Floats]) -> Floats:
    """Sorting is the slow part, so what is below its row's floor, and sure to go, is left out of it."""
    above = np.flatnonzero(rows.logp >= rows.per_entry(floors))
    columns = rows.tokens.take(above), rows.logp.take(above), rows.multiplicity.take(above)
    head = Rows(np.searchsorted(above, rows.offsets), *columns, rows.groups)
    shares = np.zeros(len(rows.logp))
    shares[above] = _keep_first(head, -head.logp, wanted)
    return shares


def _keep_first(rows: Rows, order_by: Floats, wanted: Callable[[_Ties], Floats]) -> Floats:
    # The bits of floats from zero up sort as the floats do. Without the last few, the row fits above them.
    bits = np.abs(order_by).view(np.int64)
    keys = (bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS
    keys |= rows.per_entry(np.arange(len(rows)) << 63 - _DROPPED_BITS)
    order = np.argsort(keys)
    is_first = np.diff(keys.take(order), prepend=-1) != 0
    edges = np.append(np.flatnonzero(is_first), len(order))
    row_starts = rows.per_entry(rows.offsets[:-1])[edges[:-1]]

    def sizes_and_sums_before(amounts: Floats) -> tuple[Ints, Ints]:
        sums = offsets_of(np.rint(amounts).astype(np.int64).take(order))
        return np.diff(sums[edges]), sums[edges[:-1]] - sums[row_starts]

    ties = _Ties(
        *sizes_and_sums_before(rows.multiplicity),
        *sizes_and_sums_before(np.exp(rows.logp) * rows.multiplicity * _UNITS),
    )
    kept = np.clip(wanted(ties), ties.tokens_before == 0, ties.tokens)  # at least one token survives
    shares = np.empty(len(order))
    shares[order] = np.repeat(kept / np.maximum(ties.tokens, 1), np.diff(edges))
    return shares
