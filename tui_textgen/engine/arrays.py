"""Array types, and the index arithmetic of ragged arrays (a flat array cut at `offsets`)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]

_PIECE = 1 << 20


def mix(keys: Keys) -> Keys:
    """Scramble each key's bits, one to one: the last step of SplitMix64."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def count_values(values: Ints, size: int) -> Ints:
    """`np.bincount` in pieces, since it would first copy all the values to 64 bits."""
    counts, piece = np.zeros(size, np.int64), max(_PIECE, size)
    for start in range(0, len(values), piece):
        counts += np.bincount(values[start : start + piece], minlength=size)
    return counts


def joined(parts: list[Any], dtype: type) -> NDArray[Any]:
    """`np.concatenate` that empties the list as it goes, so that the parts and the whole never both exist."""
    whole: NDArray[Any] = np.empty(sum(map(len, parts)), dtype)
    end = 0
    parts.reverse()
    while parts:
        part = parts.pop()
        whole[end : end + len(part)] = part
        end += len(part)
    return whole


def offsets_of(lengths: Ints) -> Ints:
    """[2, 0, 3] → [0, 2, 2, 5]"""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])  # `cumsum`, with less overhead
    return offsets


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Every index of every span: starts [10, 4], lengths [2, 3] → [10, 11, 4, 5, 6]"""
    offsets = offsets_of(lengths)
    indices: Ints = np.repeat(starts - offsets[:-1], lengths)
    indices += np.arange(len(indices))
    return indices


def batches(sizes: Ints, budget: int) -> list[slice]:
    """Consecutive slices whose sizes add up to about `budget`, to bound the memory of a ragged job."""
    if sizes.sum() <= budget:
        return [slice(0, len(sizes))]
    cuts = np.flatnonzero(np.diff(offsets_of(sizes)[:-1] // budget)) + 1
    edges = [0, *cuts.tolist(), len(sizes)]
    return list(map(slice, edges, edges[1:]))


def sort_with_order(keys: Ints) -> tuple[Ints, Ints]:
    """Non-negative int64 keys in order, and the place that each came from; ties keep their order."""
    place_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + place_bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # Sorting values is several times faster than argsort, so each key carries its place in its low bits.
    packed = keys << place_bits
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << place_bits) - 1)
    packed >>= place_bits
    return packed, order
