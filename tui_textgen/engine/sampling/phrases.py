"""Finding where the ending of a text occurred earlier. A history is (texts, length); negative is unknown."""

from weakref import WeakKeyDictionary

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints, mix
from tui_textgen.engine.text.balance import NO_MARK
from tui_textgen.engine.text.detokenizer import Detokenizer

_BREAKERS = frozenset('\n:"*')  # llama.cpp's
_QUOTES = "“", "”"  # what a corpus that is read by words makes of straight ones
_HASH_BASE = 0x9E3779B97F4A7C15
_breakers_of: WeakKeyDictionary[Detokenizer, Bools] = WeakKeyDictionary()


def earlier_endings(history: Ints, length: int) -> tuple[Ints, Ints]:
    """The row and the place of each known token that comes after the same `length` tokens as end its text.

    In A B C A B, that is C for a length of 1 or 2, and every token for a length of 0.
    """
    found = history[:, length:] >= 0
    if length:
        found &= history[:, length - 1 : -1] == history[:, -1:]
    rows, places = found.nonzero()
    places += length
    for back in range(1, length + 1):
        if not len(places):
            break
        last = history[rows, -back]
        same = (history[rows, places - back] == last) & (last >= 0)
        rows, places = rows[same], places[same]
    return rows, places


def match_lengths(history: Ints, rows: Ints, places: Ints, least: int, most: Ints) -> Ints:
    """How many of the tokens before each place also end its text: at least `least`, and counted up to `most`.

    A loop matches itself at every turn, so comparing tokens would take quadratic time. Hashes are bisected.
    """
    count, end = history.shape
    powers = np.full(end + 1, _HASH_BASE, np.uint64).cumprod()
    sums = np.zeros((count, end + 1), np.uint64)
    np.cumsum(mix(history.astype(np.uint64)) * powers[:-1], axis=1, out=sums[:, 1:])
    # The hash of the tokens from a to b is sums[b] − sums[a], and moving them on multiplies it by a power.
    low, high, shift = np.full(len(places), least), np.minimum(most, places), powers[end - places - 1]
    flat, earlier, latest = sums.ravel(), rows * (end + 1) + places, rows * (end + 1) + end
    while (low < high).any():
        n = (low + high + 1) >> 1
        same = (flat[earlier] - flat[earlier - n]) * shift == flat[latest] - flat[latest - n]
        low, high = np.where(same, n, low), np.where(same, high, n - 1)
    return low


def are_breakers(history: Ints, detokenizer: Detokenizer | None) -> Bools:
    """Whether each token ends a phrase: it holds a line end, a colon, a quote or a star, or is unknown."""
    if detokenizer is None:
        return history < 0
    if detokenizer not in _breakers_of:
        pairs = zip(detokenizer.vocabulary.words, detokenizer.rules.marks.tolist(), strict=False)
        found = [
            not _BREAKERS.isdisjoint(word) or (mark != NO_MARK and word in _QUOTES) for word, mark in pairs
        ]
        _breakers_of[detokenizer] = np.array(found)
    return _breakers_of[detokenizer][history] | (history < 0)


def since_last(marks: Bools) -> Ints:
    """How many places each row has after its last mark."""
    places: Ints = np.where(marks.any(axis=1), marks[:, ::-1].argmax(axis=1), marks.shape[1])
    return places
