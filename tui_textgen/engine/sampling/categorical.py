"""Sampling a token from each of many rows."""

import numpy as np

from tui_textgen.engine.arrays import Ints, Keys, offsets_of, sort_with_order
from tui_textgen.engine.sampling.noise import subkeys, uniform
from tui_textgen.engine.sampling.rows import Rows

# Whole numbers add up exactly, so a row's sample cannot depend on the rows that share its batch.
_CDF_SCALE = 2.0**42
_FEW = 100
_WITHIN_GROUP = -1  # the subkey that picks among a group's tokens; Gumbel noise takes the others


def cdf_of(rows: Rows) -> Ints:
    """The cumulative distribution over all rows: entry i has the span from `cdf[i]` to `cdf[i + 1]`."""
    mass = np.exp(rows.logp)
    mass *= rows.multiplicity
    mass *= _CDF_SCALE
    return offsets_of(mass.astype(np.int64))


def sample_rows(rows: Rows, row_of: Ints, keys: Keys, cdf: Ints | None = None) -> tuple[Ints, Ints]:
    """An entry and its token from each named row, by inverting the cumulative distribution."""
    cdf = cdf_of(rows) if cdf is None else cdf
    entries = rows.offsets.take(row_of)
    first, end = cdf.take(entries), cdf.take(rows.offsets.take(row_of + 1))
    points = first + (uniform(keys) * (end - first)).astype(np.int64)
    later = (points >= cdf.take(entries + 1)).nonzero()[0]  # about half fall on a row's first entry
    if len(later) > _FEW:  # searching in order stays in the cache
        later = later.take(sort_with_order(points.take(later) >> 24)[1])
    entries[later] = cdf[1:].searchsorted(points.take(later), "right")
    tokens = rows.tokens.take(entries)
    if len(grouped := (tokens >= rows.size).nonzero()[0]):
        nth = uniform(subkeys(keys[grouped], _WITHIN_GROUP)) * rows.multiplicity[entries[grouped]]
        tokens[grouped] = rows.nth_unlisted(entries[grouped], nth.astype(np.int64))
    return entries, tokens
