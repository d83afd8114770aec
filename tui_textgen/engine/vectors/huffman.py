"""A Huffman tree over the words, for hierarchical softmax: common words get short paths."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, offsets_of


@dataclass(frozen=True, eq=False)
class Paths:
    """Word w's path from the root is `nodes[starts[w]:starts[w + 1]]`, with a turn of +1 or −1 at each."""

    starts: Ints
    nodes: Ints
    signs: Floats


def huffman_paths(counts: Ints) -> Paths:
    size = len(counts)
    leaves = np.argsort(-counts, kind="stable").tolist()
    weights, parents, signs = counts.tolist(), [-1] * (2 * size - 1), [1] * (2 * size - 1)
    merged = size  # inner nodes are made in order of weight, so they need no heap either
    for node in range(size, 2 * size - 1):
        total = 0
        for sign in (1, -1):
            if leaves and (merged == node or weights[leaves[-1]] <= weights[merged]):
                child = leaves.pop()
            else:
                child, merged = merged, merged + 1
            parents[child], signs[child], total = node, sign, total + weights[child]
        weights.append(total)

    parent_of, sign_of = np.array(parents), np.array(signs, np.float32)
    levels, words, current = [], np.arange(size), np.arange(size)
    while len(words := words[parent_of[current] >= 0]):
        current = current[parent_of[current] >= 0]
        levels.append((words, parent_of[current], sign_of[current]))
        current = parent_of[current]
    lengths = np.zeros(size, np.int64)
    for words, _, _ in levels:
        lengths[words] += 1
    starts = offsets_of(lengths)
    nodes, turns = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for height, (words, inner, turn) in enumerate(levels, 1):
        # The root is node 0, so that the most used rows lie together.
        nodes[starts[words + 1] - height], turns[starts[words + 1] - height] = 2 * size - 2 - inner, turn
    return Paths(starts, nodes, turns)
