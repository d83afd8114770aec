"""From counts to probabilities.

Every method takes something from each count, or adds something to each context, and spreads what that frees
over the next shorter context's distribution (for the empty context, over all tokens alike):

    p(w | h) = (count(h w) − discount) / total + γ(h) · p(w | h without its first token)
    total = Σ count(h ·) + extra,    γ(h) = (Σ discount + extra) / total

    Witten-Bell   extra = how many different tokens follow h
    Kneser-Ney    three discounts for each length; below the longest, counts are of different predecessors
    add-k         extra = k · vocabulary; below the longest there are no counts, so the rest is uniform
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tui_textgen.engine.arrays import Floats, Ints, count_values
from tui_textgen.engine.ngram.tree import ROOT, Tree
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import Counting
from tui_textgen.engine.text.vocabulary import SOS
from tui_textgen.engine.threads import parallel_map

# KenLM's, for when there are too few n-grams to estimate discounts from.
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
_BLOCK = 1 << 16

Numbers = NDArray[np.number]


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """A backoff model, as in an ARPA file.

    p(w | h) is `weights[h w] / totals[h]` where the tree has `h w`, and otherwise `backoffs[h]` times the
    same for a shorter h. Without smoothing the weights and totals are just the counts.
    """

    weights: Numbers
    totals: Numbers
    backoffs: Floats
    unknown: float  # the probability, with no context, of a word that is not in the vocabulary

    @classmethod
    def of_counts(cls, tree: Tree, counts: Numbers) -> "Estimates":
        return cls(counts, counts, np.broadcast_to(0.0, tree.contexts), 0)

    @classmethod
    def of_probabilities(cls, probabilities: Floats, backoffs: Floats, unknown: float) -> "Estimates":
        return cls(probabilities, np.broadcast_to(1.0, len(backoffs)), backoffs, unknown)

    def seen(self, contexts: Ints | int, nodes: Ints) -> Floats:
        """The probability of each n-gram's last token after its context."""
        probabilities: Floats = np.divide(self.weights.take(nodes), self.totals[contexts], dtype=float)
        return probabilities

    @property
    def smoothed(self) -> bool:
        return self.weights is not self.totals


def estimate(
    tree: Tree, mass: Floats | None, counting: Counting, has_unknown: bool, progress: Progress
) -> Estimates:
    """`mass` is each n-gram's weighted count in a blend. `has_unknown`: the vocabulary has `<unk>` itself."""
    if counting.smoothing in (None, "none") or not tree.counts[ROOT]:
        return Estimates.of_counts(tree, tree.counts if mass is None else mass)
    outcomes = tree.size - 1 + (not has_unknown)  # never [SoS]
    probabilities, backoffs = np.empty(len(tree)), np.ones(tree.contexts)
    probabilities[ROOT], probabilities[1 + SOS] = 1 / outcomes, 0

    def interpolate(counts: Ints, first: int, discounts: Floats, contexts: slice) -> None:
        """The children of some contexts; `counts[0]` is that of node `first`."""
        nodes = slice(tree.children[contexts.start], tree.children[contexts.stop])
        size = contexts.stop - contexts.start
        followers = np.diff(tree.children[contexts.start : contexts.stop + 1])
        parents = np.repeat(np.arange(size), followers)
        own = counts[nodes.start - first : nodes.stop - first]
        kept, freed = own * 1.0, discounts.take(own, mode="clip")
        if counting.smoothing == "witten-bell":
            freed = np.ones(len(own))
        else:
            kept -= freed
        if mass is not None:
            worth = mass[nodes] / tree.counts[nodes]
            kept, freed = kept * worth, freed * worth
        spare = (
            np.bincount(parents, freed, size) + (counting.smoothing == "add-k") * counting.add_k * outcomes
        )
        totals = np.bincount(parents, kept, size) + spare
        np.divide(spare, totals, out=backoffs[contexts], where=followers > 0)
        kept += spare.take(parents) * probabilities.take(tree.suffixes[nodes])
        np.divide(kept, totals.take(parents), out=probabilities[nodes])

    for length in range(1, tree.longest + 1):
        counts = _adjusted_counts(tree, length, counting)
        discounts = _discounts(counts[length == 1 :]) if counting.smoothing == "kneser-ney" else np.zeros(1)
        start, end = tree.levels[length - 1 : length + 1].tolist()
        blocks = [slice(first, min(end, first + _BLOCK)) for first in range(start, end, _BLOCK)]
        for _ in parallel_map(partial(interpolate, counts, end, discounts), blocks):
            progress("Smoothing", (length - 1) / tree.longest)
    return Estimates.of_probabilities(probabilities, backoffs, float(backoffs[ROOT]) / outcomes)


def _adjusted_counts(tree: Tree, length: int, counting: Counting) -> Ints:
    start, end = tree.levels[length : length + 2]
    if length == tree.longest or counting.smoothing == "witten-bell":
        return tree.counts[start:end]
    counts = np.zeros(end - start, np.int32)
    if counting.smoothing == "kneser-ney":
        for first in range(end, tree.levels[length + 2], 16 * _BLOCK):
            longer = tree.suffixes[first : min(first + 16 * _BLOCK, tree.levels[length + 2])]
            np.add.at(counts, longer - start, np.int32(1))
    # Nothing comes before [SoS], so an n-gram that opens an item is as long as it can be.
    openings = tree.openings(length)
    counts[openings.start - start : openings.stop - start] = tree.counts[openings]
    return counts


def _discounts(counts: Ints) -> Floats:
    """For counts of 0, 1, 2 and 3 or more, by Chen and Goodman's estimates."""
    n = count_values(np.minimum(counts, 5), 6)
    if not n[1:5].all():
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    # From a handful of n-grams they can be so wild that seen twice would count for less than seen once.
    sane = np.all(discounts > 0) and np.all(np.diff(discounts) < 1)
    return np.append(0, discounts) if sane else _FALLBACK_DISCOUNTS
