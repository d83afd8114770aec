"""Pairs of tokens as single numbers, so that a table of them is a sorted array."""

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints

NO_BIGRAMS = np.zeros(0, np.int64)


def bigram_keys(firsts: Ints, seconds: Ints, size: int) -> Ints:
    """`size` is one more than the vocabulary's, so that no known pair has the key of one with the id -1."""
    return firsts.astype(np.int64) * size + seconds


def is_among(keys: Ints, table: Ints) -> Bools:
    if not len(table):
        return np.zeros(len(keys), bool)
    found: Bools = table.take(np.searchsorted(table, keys), mode="clip") == keys
    return found


def count_votes(keys: Ints, in_favour: Bools) -> tuple[Ints, Floats]:
    """The distinct keys in order, and each one's votes in favour less those against."""
    distinct, which = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(which, np.where(in_favour, 1.0, -1.0), len(distinct)).astype(float)
