"""Long text, held as small pieces of UTF-8.

Python stores every character of a string as wide as the widest, so one emoji would quadruple a whole corpus.
And a job that works piece by piece lets other threads run.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

_PIECE = 1 << 14
_ESCAPED_BYTE = re.compile(rb"\xed[\xb2\xb3].")  # U+DC80 to U+DCFF, as `surrogateescape` gives them
_LAST_LINE_END = re.compile(r".*(?:\n|\r(?=[^\r\n]))", re.DOTALL)


class Rope:
    """Where the pieces are cut makes no difference to anything read from it."""

    def __init__(self, texts: Iterable[str] | str = ()) -> None:
        self._pieces: list[bytes] = []
        self._starts = [0]
        for text in [texts] if isinstance(texts, str) else texts:
            for start in range(0, len(text), _PIECE):
                piece = text[start : start + _PIECE]
                self._pieces.append(piece.encode("utf-8", "surrogatepass"))
                self._starts.append(self._starts[-1] + len(piece))

    def __len__(self) -> int:
        return self._starts[-1]

    def __str__(self) -> str:
        return "".join(self.pieces())

    @property
    def is_blank(self) -> bool:
        return all(piece.isspace() for piece in self.pieces())

    def pieces(self, start: int = 0, end: int | None = None) -> Iterator[str]:
        end = len(self) if end is None else min(end, len(self))
        for index in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)):
            at = self._starts[index]
            yield self._pieces[index].decode("utf-8", "surrogatepass")[max(0, start - at) : end - at]

    def split(self, separator: str) -> list["Rope"]:
        """At a control character."""
        cuts = [
            start + found.start()
            for start, piece in zip(self._starts, self._pieces, strict=False)
            if separator.encode() in piece
            for found in re.finditer(separator, piece.decode("utf-8", "surrogatepass"))
        ]
        if not cuts:
            return [self]
        return [Rope(self.pieces(start + 1, end)) for start, end in pairwise([-1, *cuts, len(self)])]

    def replaced(self, cuts: Iterable[tuple[int, int, str]], without: bytes = b"") -> "Rope":
        """Each cut is a start, an end and a replacement, in order. `without` is one ASCII character.

        The result shares the pieces that no cut touches, which are not even decoded.
        """
        result, waiting, position = Rope(), deque(cuts), 0
        for piece, (start, end) in zip(self._pieces, pairwise(self._starts), strict=True):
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
                result._pieces.append(piece)
                result._starts.append(len(result) + length)
        return result

    def stretches_with(self, words: tuple[bytes, ...], start: int) -> Iterator[tuple[int, int]]:
        """Roughly where these words are from `start` on: the bounds of each piece that one ends in."""
        before = b""
        for piece, (first, end) in zip(self._pieces, pairwise(self._starts), strict=True):
            if end > start and any(word in piece or word in before + piece[:40] for word in words):
                yield first, end
            before = (before + piece[-40:])[-40:]

    def escaped_bytes(self) -> tuple[int, int, int] | None:
        """How many bytes could not be decoded, the first of them, and its line."""
        for index, piece in enumerate(self._pieces):
            if b"\xed" in piece and (first := _ESCAPED_BYTE.search(piece)):
                count = sum(len(_ESCAPED_BYTE.findall(later)) for later in self._pieces[index:])
                before = b"".join([*self._pieces[:index], piece[: first.start()]])
                line = 1 + max(before.count(b"\n"), before.count(b"\r"))
                return count, ord(first[0].decode("utf-8", "surrogatepass")) & 0xFF, line
        return None

    def excerpt(self, start: int, length: int) -> str:
        return "".join(self.pieces(start, start + length))

    def line_blocks(self) -> Iterator[str]:
        """The text in small blocks, each of whole lines."""
        held: list[str] = []
        for piece in self.pieces():
            if lines := _LAST_LINE_END.match(piece):
                yield "".join([*held, lines[0]])
                held = [piece[lines.end() :]]
            else:
                held.append(piece)
        yield "".join(held)
