"""A long text with parts left out, made without copying the rest."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from tui_textgen.engine.text.rope import Rope


class CutRope(Rope):
    """It shares the pieces that no cut touches, and does not decode them."""

    def __init__(self, text: Rope, cuts: Iterable[tuple[int, int, str]], without: bytes = b"") -> None:
        """Each cut is a start, an end and a replacement, in order. `without` is one ASCII character."""
        super().__init__()
        waiting, position = deque(cuts), 0
        for piece, (start, end) in zip(text._pieces, pairwise(text._starts), strict=True):
            length = end - start
            if position > start or (waiting and waiting[0][0] < end):
                whole, kept, position = piece.decode("utf-8", "surrogatepass"), [], max(position, start)
                while waiting and waiting[0][0] < end:
                    cut_start, cut_end, replacement = waiting.popleft()
                    kept += [whole[position - start : max(0, cut_start - start)], replacement]
                    position = cut_end
                rest = "".join([*kept, whole[position - start :]])
                piece, length = rest.encode("utf-8", "surrogatepass"), len(rest)
            if without and without in piece:
                piece, length = piece.replace(without, b""), length - piece.count(without)
            if piece:
                self._pieces.append(piece)
                self._starts.append(len(self) + length)

    @staticmethod
    def stretches_with(text: Rope, words: tuple[bytes, ...], start: int) -> Iterator[tuple[int, int]]:
        """Roughly where these words are from `start` on: the bounds of each piece that one ends in."""
        before = b""
        for piece, (first, end) in zip(text._pieces, pairwise(text._starts), strict=True):
            if end > start and any(word in piece or word in before + piece[:40] for word in words):
                yield first, end
            before = (before + piece[-40:])[-40:]
