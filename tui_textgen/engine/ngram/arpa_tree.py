"""From an ARPA file's n-grams, in any order, to a tree.

A pruned file may lack the start or the end of one of its n-grams. Those are added, as backing off.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, joined, offsets_of, sort_with_order
from tui_textgen.engine.ngram.tree import Tree, children_from
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.vocabulary import SOS

Block = tuple[Ints, Floats, Floats]  # n-grams, a row each; their probabilities; their backoff weights

_MISSING = -1
_PIECE = 1 << 18


@dataclass(eq=False, repr=False)
class _Level:
    """The n-grams of one length."""

    keys: Ints  # in order: the place of the parent in its level × the vocabulary's size + the last token
    probabilities: Floats  # NaN for one that was only implied
    backoffs: Floats  # empty for the longest n-grams

    def find(self, keys: Ints) -> Ints:
        """Each key's place, or _MISSING."""
        if not len(self.keys):
            return np.full(len(keys), _MISSING)
        # The search is quickest in order, and in no more of the level than the keys span.
        keys, order = sort_with_order(keys) if np.any(keys[1:] < keys[:-1]) else (keys, slice(None))
        low, high = np.searchsorted(self.keys, keys[[0, -1]]) if len(keys) else (0, 0)
        places = low + np.searchsorted(self.keys[low:high], keys)
        found = np.empty_like(places)
        found[order] = np.where(self.keys.take(places, mode="clip") == keys, places, _MISSING)
        return found


class TreeBuilder:
    def __init__(self, probabilities: Floats, backoffs: Floats) -> None:
        """From each token's own numbers."""
        self._size = len(probabilities)
        self._levels = [_Level(np.arange(self._size), probabilities, backoffs)]

    def add_level(self, blocks: Iterable[Block], longest: bool) -> None:
        """The n-grams that are one token longer than the last ones. Of duplicates, the first counts."""
        keys, probabilities, backoffs, orphans = [], [], [], []
        for grams, own, weights in blocks:
            if (grams[:, 1:] == SOS).any():  # nothing is followed by [SoS]
                usable = (grams[:, 1:] != SOS).all(axis=1)
                grams, own, weights = grams[usable], own[usable], weights[usable]
            parents = self._places(grams[:, :-1])
            orphans.append(grams[parents == _MISSING])
            keys.append(parents * self._size + grams[:, -1])
            probabilities.append(own)
            backoffs += [] if longest else [weights]
        level = _Level(joined(keys, np.int64), joined(probabilities, float), joined(backoffs, float))
        self._levels.append(level)
        if any(map(len, orphans)):
            grams = np.concatenate(orphans)
            for length in range(2, grams.shape[1]):
                self._imply(length, self._keys(grams[:, :length]))
            level.keys[level.keys < 0] = self._keys(grams)
        if np.any(level.keys[1:] <= level.keys[:-1]):
            level.keys, order = sort_with_order(level.keys)
            firsts = np.append(True, level.keys[1:] > level.keys[:-1])
            level.keys, order = level.keys[firsts], order[firsts]
            level.probabilities = level.probabilities[order]
            level.backoffs = level.backoffs if longest else level.backoffs[order]

    def finish(self, progress: Progress) -> tuple[Tree, Floats, Floats]:
        """The tree, its probabilities and its backoff weights. Each level is freed as it is copied."""
        suffixes = self._suffixes(progress)
        edges = offsets_of(np.array([1, *(len(level.keys) for level in self._levels)]))
        tokens, followers = np.zeros(edges[-1], np.int32), np.zeros(edges[-2] + 1, np.int32)
        probabilities, backoffs = np.zeros(edges[-1]), np.empty(edges[-2])
        followers[1], backoffs[0] = self._size, 1
        for length in range(1, len(edges) - 1):
            level, (before, start, end) = self._levels.pop(0), edges[length - 1 : length + 2]
            suffixes[length - 1] += before
            probabilities[start:end] = level.probabilities
            backoffs[start:end] = level.backoffs[: len(backoffs) - start]
            for piece in _pieces(end - start):
                progress("Linking", 0.5 + (start + piece.start) / edges[-1] / 2)
                parents, tokens[start:end][piece] = np.divmod(level.keys[piece], self._size)
                implied = np.flatnonzero(np.isnan(own := probabilities[start:end][piece]))
                shorter = suffixes[length - 1][piece][implied]
                own[implied] = backoffs[before + parents[implied]] * probabilities[shorter]
                if length > 1:
                    sizes = np.bincount(parents - parents[0])
                    followers[before + 1 + parents[0] :][: len(sizes)] += sizes
        del level
        suffixes.insert(0, np.zeros(1, np.int32))  # the root's
        counts = np.zeros(len(tokens), np.int32)  # an ARPA file has none
        tree = Tree(tokens, counts, joined(suffixes, np.int32), edges, children_from(followers))
        return tree, probabilities, backoffs

    def _suffixes(self, progress: Progress) -> list[Ints]:
        """For each level, the places of its n-grams without their first tokens, in the level before."""
        found: list[Ints] = [np.zeros(self._size, np.int32)]
        while (length := len(found)) < len(self._levels):
            shorter, level = self._levels[length - 1 : length + 1]
            places, missing = np.empty(len(level.keys), np.int32), []
            for piece in _pieces(len(places)):
                progress("Linking", length / len(self._levels) / 2)
                parents, tokens = np.divmod(level.keys[piece], self._size)
                keys = found[-1].take(parents) * np.int64(self._size) + tokens
                places[piece] = shorter.find(keys)
                missing.append(keys[places[piece] == _MISSING])
            if any(map(len, missing)):
                self._imply(length, np.concatenate(missing))
                found.pop()  # the new n-grams need suffixes too
            else:
                found.append(places)
        return found

    def _places(self, grams: Ints) -> Ints:
        places: Ints = grams[:, 0].astype(np.int64)
        for level, tokens in zip(self._levels[1:], grams.T[1:], strict=False):
            # After a missing start, look for [SoS]: it ends no n-gram.
            places = level.find(np.where(places == _MISSING, SOS, places * self._size + tokens))
        return places

    def _keys(self, grams: Ints) -> Ints:
        return self._places(grams[:, :-1]) * self._size + grams[:, -1]

    def _imply(self, length: int, keys: Ints) -> None:
        """Add those of these n-grams that are missing, and renumber the parents of the next level."""
        level, longer = self._levels[length - 1 : length + 1]
        keys = np.unique(keys[level.find(keys) == _MISSING])
        places = np.searchsorted(level.keys, keys)
        level.keys = np.insert(level.keys, places, keys)
        level.probabilities = np.insert(level.probabilities, places, np.nan)
        level.backoffs = np.insert(level.backoffs, places, 1)
        for piece in _pieces(len(longer.keys)):
            added_before = np.searchsorted(places * self._size, longer.keys[piece], "right")
            longer.keys[piece] += added_before * self._size


def _pieces(size: int) -> Iterator[slice]:
    return (slice(start, start + _PIECE) for start in range(0, size, _PIECE))
