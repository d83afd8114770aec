"""Counting a corpus's n-grams into a tree."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, batches, count_values, offsets_of, sort_with_order, spans
from tui_textgen.engine.ngram.tree import ROOT, Tree, children_from
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.vocabulary import SOS
from tui_textgen.engine.threads import parallel_map

_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False, repr=False)
class _Block:
    """Occurrences of some n-grams of one length, in the order of their nodes."""

    ends: Ints  # where each occurrence's last token is
    nodes: Ints


@dataclass(frozen=True, eq=False, repr=False)
class _Extension:
    """A block after one more token. Its nodes count from 0 until the blocks before it are known."""

    block: _Block
    tokens: Ints
    counts: Ints
    suffixes: Ints
    mass: Floats | None


def count_ngrams(
    ids: Ints, size: int, longest: int, weights: Floats | None, progress: Progress
) -> tuple[Tree, Floats | None]:
    """Every n-gram of up to `longest` tokens that stays within one item, markers included.

    With a weight for each position, also gives each n-gram's weighted count.

    Positions are grouped by their first token once. From then on each block of groups is sorted on its own,
    so the work stays in the cache, is shared among threads, and needs little more memory than its result.
    """
    unigrams = count_values(ids, size)
    # Room for the most nodes that there could be; the system only backs the part that gets written.
    room = 1 + size + (longest - 1) * len(ids)
    tokens, counts, suffixes, followers = (np.zeros(room + 1, np.int32) for _ in range(4))
    tokens[1 : 1 + size], counts[1 : 1 + size], followers[1 + ROOT] = np.arange(size), unigrams, size
    levels = [0, 1, 1 + size]
    counts[ROOT] = len(ids) - unigrams[SOS]
    mass = None if weights is None else np.empty(room)
    if mass is not None:
        mass[1 : 1 + size] = np.bincount(ids, weights, size)
        mass[ROOT] = mass[2 + SOS : 1 + size].sum()
    node_ending_at = np.empty(len(ids), np.int32)
    blocks = _first_blocks(ids, unigrams, scratch=node_ending_at) if longest > 1 else []
    np.add(ids, 1, out=node_ending_at)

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
        own_parents, own_tokens = np.divmod(extended.take(firsts), size)
        sizes = np.bincount(own_parents)
        followers[1 + base : 1 + base + len(sizes)] = sizes  # no other block has these parents
        return _Extension(
            _Block(ends, np.cumsum(is_first, dtype=np.int32, out=nodes)),
            own_tokens,
            np.diff(firsts, append=len(ends)).astype(np.int32),
            node_ending_at.take(ends.take(firsts)),
            None if weights is None else np.add.reduceat(weights.take(ends), firsts),
        )

    def number(block: _Block, first_node: int) -> None:
        np.add(block.nodes, first_node - 1, out=block.nodes)
        node_ending_at[block.ends] = block.nodes

    for length in range(2, longest + 1):
        first_nodes = [levels[-1]]
        for index, extension in enumerate(parallel_map(extend, blocks)):
            progress("Counting", (length - 2 + index / len(blocks)) / (longest - 1))
            blocks[index] = extension.block
            nodes = slice(first_nodes[-1], first_nodes[-1] + len(extension.tokens))
            tokens[nodes], counts[nodes] = extension.tokens, extension.counts
            suffixes[nodes] = extension.suffixes
            if mass is not None:
                mass[nodes] = extension.mass
            first_nodes.append(nodes.stop)
        levels.append(first_nodes.pop())
        if length < longest:
            list(parallel_map(number, blocks, first_nodes))
    blocks.clear()
    tokens, counts, suffixes = tokens[: levels[-1]], counts[: levels[-1]], suffixes[: levels[-1]]
    if mass is not None:  # round, so that 99 hundredths and one whole can tie
        fractions, exponents = np.frexp(mass[: levels[-1]])
        mass = np.ldexp(np.round(fractions, 11), exponents)
    return Tree(tokens, counts, suffixes, np.array(levels), children_from(followers[: levels[-2] + 1])), mass


def _first_blocks(ids: Ints, unigrams: Ints, scratch: Ints) -> list[_Block]:
    """The positions of the corpus in order of token, by a counting sort."""
    starts = offsets_of(unigrams)
    ends, free = scratch, starts[:-1].copy()
    parts = range(0, len(ids), _BLOCK)
    sorted_parts = parallel_map(lambda at: sort_with_order(ids[at : at + _BLOCK].astype(np.int64)), parts)
    for start, (tokens, order) in zip(parts, sorted_parts, strict=True):
        firsts = np.flatnonzero(np.diff(tokens, prepend=-1))
        lengths = np.diff(firsts, append=len(tokens))
        ends[spans(free[tokens[firsts]], lengths)] = order + start
        free[tokens[firsts]] += lengths
    nodes = np.arange(1, len(unigrams) + 1, dtype=np.int32)
    return [
        _Block(ends[starts[run.start] : starts[run.stop]].copy(), np.repeat(nodes[run], unigrams[run]))
        for run in batches(unigrams, _BLOCK)
    ]
