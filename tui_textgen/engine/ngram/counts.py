"""Counting n-grams into a tree.

Node 0 is the empty context, and the children of a node are the n-grams one token longer. Nodes are numbered
level by level and in order of (parent, token), so a node's children are consecutive: they are its row.

    I have a pen. I buy a pen.      root ─ I (2) ┬ have (1)
                                                 └ buy (1)
"""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Ints, offsets_of, sort_with_order
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.vocabulary import EOS

ROOT = 0


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    size: int  # of the vocabulary
    keys: Ints  # parent · size + token, ascending; the root's is -1
    counts: Ints
    suffixes: Ints  # the same n-gram without its first token
    levels: Ints  # nodes levels[n]:levels[n + 1] are n tokens long
    children: Ints  # nodes children[i]:children[i + 1] extend node i; only for nodes that can be contexts


def count_ngrams(ids: Ints, size: int, longest: int, progress: Progress) -> Tree:
    """Every n-gram of up to `longest` tokens that stays within one item, markers included."""
    keys: list[Ints] = [np.array([-1]), np.arange(size)]
    counts: list[Ints] = [np.array([0]), np.bincount(ids, minlength=size)]
    suffixes: list[Ints] = [np.zeros(1 + size, np.int32)]
    ending_at = ids + np.int32(1)  # the node of the longest n-gram so far that ends at each position
    places = np.arange(len(ids), dtype=np.int32)  # where the last level's n-grams end
    for length in range(2, longest + 1):
        progress("Counting", (length - 2) / (longest - 1))
        places = places[ids[places] != EOS] + 1
        extended = ending_at[places - 1].astype(np.int64)
        extended *= size
        extended += ids[places]
        extended, order = sort_with_order(extended)
        is_first = np.ones(len(extended), bool)
        np.not_equal(extended[1:], extended[:-1], out=is_first[1:])
        firsts = np.flatnonzero(is_first)
        suffixes.append(ending_at[places[order[firsts]]])
        if length < longest:
            ending_at[places[order]] = np.cumsum(is_first, dtype=np.int32) + (sum(map(len, keys)) - 1)
        keys.append(extended[firsts])
        counts.append(np.diff(firsts, append=len(extended)).astype(np.int32))
        del extended, order, firsts

    levels = offsets_of(np.array([len(level) for level in keys]))
    all_keys = np.concatenate(keys)
    children = offsets_of(np.bincount(all_keys[1:] // size, minlength=levels[-2])) + 1
    children[ROOT] += 1  # nothing is followed by [SoS]
    return Tree(
        size, all_keys, np.concatenate(counts, dtype=np.int32), np.concatenate(suffixes), levels, children
    )
