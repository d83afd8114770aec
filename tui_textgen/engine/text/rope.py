"""Long text, held in pieces.

Python stores every character of a string as wide as the widest, so one emoji would quadruple a whole corpus.
And a job that works piece by piece lets other threads run.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

_BLOCK = 1 << 14
_LAST_LINE_END = re.compile(r".*(?:\n|\r(?=[^\r\n]))", re.DOTALL)


class Rope:
    """Where the pieces are cut makes no difference to anything read from it."""

    def __init__(self, pieces: Iterable[str] | str = ()) -> None:
        self.pieces = (pieces,) if isinstance(pieces, str) else tuple(pieces)
        self._starts = [0, *accumulate(map(len, self.pieces))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __str__(self) -> str:
        return "".join(self.pieces)

    @property
    def is_blank(self) -> bool:
        return all(not piece or piece.isspace() for piece in self.pieces)

    def part(self, start: int, end: int) -> "Rope":
        first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end)
        placed = zip(self.pieces[first:last], self._starts[first:last], strict=False)
        return Rope(piece[max(0, start - at) : end - at] for piece, at in placed)

    def excerpt(self, start: int, length: int) -> str:
        return str(self.part(start, start + length))

    def line_blocks(self) -> Iterator[str]:
        """The text in small blocks, each of whole lines."""
        held: list[str] = []
        for start in range(0, len(self), _BLOCK):
            block = self.excerpt(start, _BLOCK)
            if lines := _LAST_LINE_END.match(block):
                yield "".join([*held, lines[0]])
                held = [block[lines.end() :]]
            else:
                held.append(block)
        yield "".join(held)
