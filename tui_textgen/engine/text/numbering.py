"""Numbering the chunks of a text (what stands between two spaces) without making a string of each.

A dictionary costs about 200 ns for each of millions of words, mostly in waiting for memory. Hashing and
looking up a whole block with numpy costs a fifth of that. Two chunks count as the same if their 64-bit
hashes are: among a million distinct ones, the chance that any two collide is 1 in 30 million.
"""

import numpy as np
from numpy.typing import NDArray

from tui_textgen.engine.arrays import Ints, Keys, mix, offsets_of, spans

_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_EMPTY = 0
_SLOT = np.dtype([("hash", np.uint64), ("number", np.int64)])


class ChunkNumbering:
    """Gives each distinct chunk the next number, in order of first sight."""

    def __init__(self) -> None:
        self.chunks: list[str] = []  # the new ones of each call, each followed by a space
        self._count = 0
        self._slots = np.zeros(1 << 12, _SLOT)

    def number(self, text: str) -> Ints:
        data = np.frombuffer(b" " + text.encode() + b" " * 8, np.uint8)
        is_space = data == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts, lengths = edges[::2], edges[1::2] - edges[::2]
        hashes = _hashes(data, starts, lengths)
        numbers = self._find(hashes)
        if len(new := np.flatnonzero(numbers < 0)):
            _, firsts, which = np.unique(hashes[new], return_index=True, return_inverse=True)
            order = np.argsort(firsts)
            numbers[new] = self._count + np.argsort(order)[which]
            firsts = new[firsts[order]]
            self.chunks.append(data[spans(starts[firsts], lengths[firsts] + 1)].tobytes().decode())
            self._count += len(firsts)
            self._add(hashes[firsts], numbers[firsts])
        return numbers.astype(np.int32)

    def _home(self, hashes: Keys) -> Ints:
        return (hashes >> np.uint64(65 - len(self._slots).bit_length())).view(np.int64)

    def _find(self, hashes: Keys) -> Ints:
        """Open addressing: look in each hash's own slot, then in the next, until it or a gap is there."""
        places = self._home(hashes)
        slots = self._slots.take(places)
        probing = np.flatnonzero((slots["hash"] != hashes) & (slots["hash"] != _EMPTY))
        while len(probing):
            places[probing] += 1
            slots[probing] = found = self._slots.take(places[probing], mode="wrap")
            probing = probing[(found["hash"] != hashes[probing]) & (found["hash"] != _EMPTY)]
        return np.where(slots["hash"] == _EMPTY, -1, slots["number"])

    def _add(self, hashes: Keys, numbers: Ints) -> None:
        if 3 * self._count > len(self._slots):
            old = self._slots[self._slots["hash"] != _EMPTY]
            hashes, numbers = np.append(old["hash"], hashes), np.append(old["number"], numbers)
            self._slots = np.zeros(1 << (6 * self._count).bit_length(), _SLOT)
        # Of several that want one slot the last wins, and that should be the earliest seen: a common word.
        order = np.argsort(-numbers)
        hashes, numbers = hashes[order], numbers[order]
        places, held = self._home(hashes), self._slots["hash"]
        while len(hashes):
            free = held[places] == _EMPTY
            held[places[free]] = hashes[free]
            won = held[places] == hashes
            self._slots["number"][places[won]] = numbers[won]
            hashes, numbers, places = hashes[~won], numbers[~won], (places[~won] + 1) % len(held)


def _hashes(data: NDArray[np.uint8], starts: Ints, lengths: Ints) -> Keys:
    eight_at = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))  # the eight bytes from each position
    hashes = mix(eight_at[starts] & _FIRST_BYTES.take(lengths, mode="clip"))
    if len(long := np.flatnonzero(lengths > 8)):
        counts = (lengths[long] - 1) // 8
        further = 8 * spans(np.ones_like(counts), counts)
        left = np.repeat(lengths[long], counts) - further
        parts = eight_at[np.repeat(starts[long], counts) + further] & _FIRST_BYTES.take(left, mode="clip")
        hashes[long] += np.add.reduceat(mix(mix(parts) + further.astype(np.uint64)), offsets_of(counts)[:-1])
    hashes += lengths.astype(np.uint64)  # which tells "a" from "a\0"
    hashes[hashes == _EMPTY] = 1
    return hashes
