"""N-grams as a tree.

Node 0 is the empty context, and the children of a node are the n-grams one token longer. Nodes are numbered
level by level and in order of (parent, token), so a node's children are consecutive: they are its row.

    I have a pen. I buy a pen.      root ─ I (2) ┬ have (1)
                                                 └ buy (1)
"""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.text.vocabulary import SOS

ROOT = 0  # token t alone is node 1 + t


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    tokens: Ints  # each n-gram's last
    counts: Ints
    suffixes: Ints  # the same n-gram without its first token
    levels: Ints  # nodes levels[n]:levels[n + 1] are n tokens long
    # Nodes children[i]:children[i + 1] extend node i. The root's leave out [SoS], which follows nothing.
    children: Ints

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def size(self) -> int:
        """Of the vocabulary."""
        return int(self.levels[2]) - 1

    @property
    def longest(self) -> int:
        return len(self.levels) - 2

    @property
    def contexts(self) -> int:
        """How many nodes are shorter than the longest: the first ones."""
        return int(self.levels[-2])

    def followers(self, nodes: Ints) -> Ints:
        return self.children.take(nodes + 1) - self.children.take(nodes)

    def parents(self, nodes: Ints) -> Ints:
        """Each n-gram without its last token."""
        return np.searchsorted(self.children[1:], nodes.astype(self.children.dtype), "right")

    def openings(self, length: int) -> slice:
        """The n-grams of this length that begin with [SoS]."""
        start, end = 1 + SOS, 2 + SOS
        for _ in range(length - 1):
            start, end = self.children[start], self.children[end]
        return slice(int(start), int(end))

    def find(self, nodes: Ints, tokens: Ints | int) -> Ints:
        """The node for each n-gram and token together; the root where they never were.

        All the binary searches take each step together, so they wait for memory at the same time.
        """
        wanted = np.broadcast_to(tokens, nodes.shape)
        at_root = nodes == ROOT
        first = np.where(at_root, 1 + wanted, self.children.take(nodes))
        last = np.where(at_root, first, self.children.take(nodes + 1) - 1)
        steps = np.frexp(np.maximum(last - first, 0).astype(np.float64))[1].astype(np.uint8)
        order = np.argsort(steps, kind="stable")  # so that those still searching are always the last ones
        position, last, wanted = (x.take(order).astype(np.int32, copy=False) for x in (first, last, wanted))
        for step, start in reversed(list(enumerate(np.cumsum(np.bincount(steps))[:-1].tolist()))):
            stride = np.minimum(last[start:] - position[start:], 1 << step)
            stride *= self.tokens.take(position[start:] + stride, mode="wrap") <= wanted[start:]
            position[start:] += stride
        found = np.empty(len(position), np.int64)
        found[order] = position * ((position <= last) & (self.tokens.take(position, mode="clip") == wanted))
        return found


def children_from(followers: Ints) -> Ints:
    """In place: from each context's number of children, after one spare entry, to `Tree.children`."""
    followers[0] = 1
    np.cumsum(followers, out=followers)
    followers[ROOT] += 1
    return followers
