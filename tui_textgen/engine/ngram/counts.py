"""Counting n-grams into a tree.

Node 0 is the empty context, and the children of a node are the n-grams one token longer. Nodes are numbered
level by level and in order of (parent, token), so a node's children are consecutive: they are its row.

    I have a pen. I buy a pen.      root ─ I (2) ┬ have (1)
                                                 └ buy (1)
"""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Ints, batches, count_values, offsets_of, sort_with_order, spans
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.vocabulary import SOS
from tui_textgen.engine.threads import parallel_map

ROOT = 0
_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    size: int  # of the vocabulary
    keys: Ints  # parent · size + token, ascending; the root's is -1
    counts: Ints
    suffixes: Ints  # the same n-gram without its first token
    levels: Ints  # nodes levels[n]:levels[n + 1] are n tokens long
    children: Ints  # nodes children[i]:children[i + 1] extend node i; only for nodes that can be contexts


@dataclass(frozen=True, eq=False, repr=False)
class _Block:
    """Occurrences of some n-grams of one length, in the order of their nodes."""

    ends: Ints  # where each occurrence's last token is
    nodes: Ints


@dataclass(frozen=True, eq=False, repr=False)
class _Extension:
    """A block after one more token. Its nodes count from 0 until the blocks before it are known."""

    block: _Block
    keys: Ints
    counts: Ints
    suffixes: Ints


def count_ngrams(ids: Ints, size: int, longest: int, progress: Progress) -> Tree:
    """Every n-gram of up to `longest` tokens that stays within one item, markers included.

    Positions are grouped by their first token once. From then on each block of groups is sorted on its own,
    so the work stays in the cache, is shared among threads, and needs little more memory than its result.
    """
    unigrams = count_values(ids, size)
    # Room for the most nodes that there could be; the system only backs the part that gets written.
    room = 1 + size + (longest - 1) * len(ids)
    keys, counts, suffixes = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
    keys[: 1 + size], counts[0], counts[1 : 1 + size], suffixes[: 1 + size] = (
        np.arange(-1, size),
        0,
        unigrams,
        ROOT,
    )
    levels = [0, 1, 1 + size]
    node_ending_at = ids + np.int32(1)
    blocks = _first_blocks(ids, unigrams) if longest > 1 else []

    def extend(block: _Block) -> _Extension:
        following = ids.take(block.ends + 1, mode="wrap")
        going = following != SOS  # which follows every [EoS], and nothing else
        ends, parents = block.ends[going] + 1, block.nodes[going].astype(np.int64)
        base = int(parents[0]) if len(parents) else 0
        extended, order = sort_with_order((parents - base) * size + following[going])
        # The new block takes the old one's memory.
        ends, nodes = ends.take(order, out=block.ends[: len(order)], mode="clip"), block.nodes[: len(order)]
        is_first = np.ones(len(ends), bool)
        np.not_equal(extended[1:], extended[:-1], out=is_first[1:])
        firsts = np.flatnonzero(is_first)
        return _Extension(
            _Block(ends, np.cumsum(is_first, dtype=np.int32, out=nodes)),
            extended.take(firsts) + base * size,
            np.diff(firsts, append=len(ends)).astype(np.int32),
            node_ending_at.take(ends.take(firsts)),
        )

    def number(block: _Block, first_node: int) -> None:
        np.add(block.nodes, first_node - 1, out=block.nodes)
        node_ending_at[block.ends] = block.nodes

    for length in range(2, longest + 1):
        first_nodes = [levels[-1]]
        for index, extension in enumerate(parallel_map(extend, blocks)):
            progress("Counting", (length - 2 + index / len(blocks)) / (longest - 1))
            blocks[index] = extension.block
            nodes = slice(first_nodes[-1], first_nodes[-1] + len(extension.keys))
            keys[nodes], counts[nodes], suffixes[nodes] = extension.keys, extension.counts, extension.suffixes
            first_nodes.append(nodes.stop)
        levels.append(first_nodes.pop())
        if length < longest:
            list(parallel_map(number, blocks, first_nodes))
    blocks.clear()
    keys, counts, suffixes = keys[: levels[-1]], counts[: levels[-1]], suffixes[: levels[-1]]
    return Tree(size, keys, counts, suffixes, np.array(levels), _children(keys, size, levels[-2]))


def _first_blocks(ids: Ints, unigrams: Ints) -> list[_Block]:
    """The positions of the corpus in order of token, by a counting sort."""
    starts = offsets_of(unigrams)
    ends, free = np.empty(len(ids), np.int32), starts[:-1].copy()
    parts = range(0, len(ids), _BLOCK)
    sorted_parts = parallel_map(
        lambda start: sort_with_order(ids[start : start + _BLOCK].astype(np.int64)), parts
    )
    for start, (tokens, order) in zip(parts, sorted_parts, strict=True):
        firsts = np.flatnonzero(np.diff(tokens, prepend=-1))
        lengths = np.diff(firsts, append=len(tokens))
        ends[spans(free[tokens[firsts]], lengths)] = order + start
        free[tokens[firsts]] += lengths
    nodes = np.arange(1, len(unigrams) + 1, dtype=np.int32)
    return [
        _Block(
            ends[starts[group.start] : starts[group.stop]].copy(), np.repeat(nodes[group], unigrams[group])
        )
        for group in batches(unigrams, _BLOCK)
    ]


def _children(keys: Ints, size: int, contexts: int) -> Ints:
    children = np.zeros(contexts + 1, np.int32)
    for start in range(1, len(keys), _BLOCK):
        parents = keys[start : start + _BLOCK] // size
        children[parents[0] + 1 : parents[-1] + 2] += np.bincount(parents - parents[0]).astype(np.int32)
    children[ROOT] = 1
    np.cumsum(children, out=children)
    children[ROOT] += 1  # nothing is followed by [SoS]
    return children
