"""From counts to probabilities.

Each method keeps part of every count, and reserves some weight in each context h. That weight is spread over
the distribution of h′, which is h without its first token (below the empty context, all tokens are alike):

    p(w | h) = (kept(h w) + reserved(h) · p(w | h′)) / (Σ kept(h ·) + reserved(h))
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tui_textgen.engine.arrays import Floats, Ints, count_values
from tui_textgen.engine.ngram.tree import ROOT, Tree
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import NgramOptions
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


class _Block:
    """The n-grams that extend some consecutive contexts. Its arrays have a value for each n-gram."""

    def __init__(self, tree: Tree, mass: Floats | None, contexts: slice, first: int) -> None:
        """`first` is the first node of the n-grams' length."""
        self.nodes = slice(tree.children[contexts.start], tree.children[contexts.stop])
        self.in_level = slice(self.nodes.start - first, self.nodes.stop - first)
        self.followers = np.diff(tree.children[contexts.start : contexts.stop + 1])
        self.context_of = np.repeat(np.arange(len(self.followers)), self.followers)
        self._weight = None if mass is None else mass[self.nodes] / tree.counts[self.nodes]

    def weighted(self, values: Floats) -> Floats:
        """In a blend, an n-gram counts for as much as its sources' weights make it."""
        return values if self._weight is None else values * self._weight

    def sum_by_context(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.context_of, values, len(self.followers)), float)


# Gives what each n-gram of a block keeps, and what each of its contexts reserves.
_Method = Callable[[_Block], tuple[Floats, Floats]]


def add_k(block: _Block, counts: Ints, k: float, outcomes: int) -> tuple[Floats, Floats]:
    """p(w | h) = (count(h w) + k) / (count(h) + k · V). Shorter contexts have no counts, so are uniform."""
    return block.weighted(counts[block.in_level] * 1.0), np.full(len(block.followers), k * outcomes)


def witten_bell(block: _Block, counts: Ints) -> tuple[Floats, Floats]:
    """kept(h w) = count(h w), and reserved(h) = the number of different tokens that have followed h."""
    own = counts[block.in_level] * 1.0
    return block.weighted(own), block.sum_by_context(block.weighted(np.ones(len(own))))


def kneser_ney(block: _Block, counts: Ints, discounts: Floats) -> tuple[Floats, Floats]:
    """kept(h w) = count(h w) − D, and reserved(h) = Σ D, where the discount D depends on the count.

    Below the longest n-grams, the counts are continuation counts.
    """
    own = counts[block.in_level]
    discount = discounts.take(own, mode="clip")
    return block.weighted(own - discount), block.sum_by_context(block.weighted(discount))


def continuation_counts(tree: Tree, length: int) -> Ints:
    """For each n-gram of this length, how many different tokens have come before it."""
    start, end, longer_end = tree.levels[length : length + 3]
    counts = np.zeros(end - start, np.int32)
    for first in range(end, longer_end, 16 * _BLOCK):
        np.add.at(counts, tree.suffixes[first : min(first + 16 * _BLOCK, longer_end)] - start, np.int32(1))
    return counts


def kneser_ney_discounts(counts: Ints) -> Floats:
    """D for counts of 0, 1, 2 and 3 or more, by Chen and Goodman's estimates."""
    n = count_values(np.minimum(counts, 5), 6)  # n[k] n-grams have the count k
    if not n[1:5].all():
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    # From a handful of n-grams they can be so wild that seen twice would count for less than seen once.
    sane = np.all(discounts > 0) and np.all(np.diff(discounts) < 1)
    return np.append(0, discounts) if sane else _FALLBACK_DISCOUNTS


def _method(tree: Tree, length: int, options: NgramOptions, outcomes: int) -> _Method:
    """The chosen method, with the counts that it uses for n-grams of this length."""
    start, end = tree.levels[length : length + 2]
    counts = plain = tree.counts[start:end]
    if options.smoothing == "witten-bell":
        return partial(witten_bell, counts=counts)
    if length < tree.longest:
        counts = np.zeros_like(plain) if options.smoothing == "add-k" else continuation_counts(tree, length)
        # Nothing comes before [SoS], so an n-gram that opens an item is as long as it can be.
        openings = tree.openings(length)
        counts[openings.start - start : openings.stop - start] = tree.counts[openings]
    if options.smoothing == "add-k":
        return partial(add_k, counts=counts, k=options.add_k, outcomes=outcomes)
    return partial(
        kneser_ney, counts=counts, discounts=kneser_ney_discounts(counts[length == 1 :])
    )  # not [SoS]


def estimate(
    tree: Tree, mass: Floats | None, options: NgramOptions, has_unknown: bool, progress: Progress
) -> Estimates:
    """`mass` is each n-gram's weighted count in a blend. `has_unknown`: the vocabulary has `<unk>` itself."""
    if options.smoothing in (None, "none") or not tree.counts[ROOT]:
        return Estimates.of_counts(tree, tree.counts if mass is None else mass)
    outcomes = tree.size - 1 + (not has_unknown)  # never [SoS]
    probabilities, backoffs = np.empty(len(tree)), np.ones(tree.contexts)
    probabilities[ROOT], probabilities[1 + SOS] = 1 / outcomes, 0

    def interpolate(method: _Method, first: int, contexts: slice) -> None:
        block = _Block(tree, mass, contexts, first)
        kept, reserved = method(block)
        totals = block.sum_by_context(kept) + reserved
        np.divide(reserved, totals, out=backoffs[contexts], where=block.followers > 0)
        kept += reserved.take(block.context_of) * probabilities.take(tree.suffixes[block.nodes])
        np.divide(kept, totals.take(block.context_of), out=probabilities[block.nodes])

    for length in range(1, tree.longest + 1):
        start, end = tree.levels[length - 1 : length + 1].tolist()
        blocks = [slice(first, min(end, first + _BLOCK)) for first in range(start, end, _BLOCK)]
        for _ in parallel_map(partial(interpolate, _method(tree, length, options, outcomes), end), blocks):
            progress("Smoothing", (length - 1) / tree.longest)
    return Estimates.of_probabilities(probabilities, backoffs, float(backoffs[ROOT]) / outcomes)
