"""Coloured text, broken into lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
from rich.cells import cell_len, chop_cells

from tui_textgen.engine.text.cleaning import printable
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, Span, safe
from tui_textgen.ui.widgets.scale import ProbabilityScale

Pieces = Sequence[tuple[str, float | None]]  # each token's text, and its log-probability if it was sampled

_LONGEST_PIECE, _VERSE_INDENT = 400, 2
_WORD = re.compile(r"(?<! ) *([^ ]+)")


def coloured_pieces(
    pieces: Pieces, vocabulary_size: int, palette: Palette, keep_line_ends: bool = False
) -> list[Span]:
    shown = printable if keep_line_ends else safe
    shades = ProbabilityScale(vocabulary_size).shades(np.array([logp or 0 for _, logp in pieces], float))
    return [
        (
            shown(text[:_LONGEST_PIECE].replace("\t", " ")),
            palette.text if logp is None else palette.words[shade],
        )
        for (text, logp), shade in zip(pieces, shades.tolist(), strict=True)
    ]


class WrappedText:
    """Broken at line ends and spaces, and inside a word only if it is longer than a line.

    The breaks are found in the plain text, and a line is coloured only when it is asked for.
    """

    def __init__(self, spans: list[Span], width: int, palette: Palette, is_prose: bool = False) -> None:
        """Prose keeps its own indents. Other lines are indented where they run over, as in verse."""
        texts = [text for text, _ in spans]
        self._spans, self._palette, self._ends = spans, palette, list(accumulate(map(len, texts)))
        own_lines, offset = "".join(texts).split("\n"), 0
        indent = _VERSE_INDENT if len(own_lines) > 1 and not is_prose else 0
        self._lines: list[tuple[int, int, int]] = []  # the start, the end and the indent of each
        for own in own_lines:
            kept = own if is_prose and offset else own.lstrip(" ")
            first = offset + len(own) - len(kept)
            for index, (start, end) in enumerate(_breaks(kept, max(2, width - indent))):
                self._lines.append((first + start, first + end, indent if index else 0))
            offset += len(own) + 1

    def __len__(self) -> int:
        return len(self._lines)

    def places(self, index: int) -> range:
        """Of the spans in a line."""
        start, end, _ = self._lines[index]
        return range(bisect_right(self._ends, start), bisect_left(self._ends, end) + (end > start))

    def line(self, index: int) -> Line:
        start, end, indent = self._lines[index]
        line = [(" " * indent, self._palette.text)]
        for place in self.places(index):
            text, style = self._spans[place]
            offset = self._ends[place] - len(text)
            line.append((text[max(0, start - offset) : end - offset], style))
        return line


def wrap_spans(spans: list[Span], width: int, palette: Palette) -> list[Line]:
    text = WrappedText(spans, width, palette)
    return list(map(text.line, range(len(text))))


@lru_cache(256)  # of a growing text, only the last paragraph changes
def _breaks(text: str, width: int) -> list[tuple[int, int]]:
    """Where each line starts and ends."""
    lines: list[tuple[int, int]] = []
    start = end = used = 0
    for found in _WORD.finditer(text):
        if used + (size := cell_len(found[0])) <= width:
            end, used = found.end(), used + size
            continue
        word = found[1]
        room = width - used - (len(found[0]) - len(word))
        if cell_len(word) <= width or room < 2:
            lines += [(start, end)] * (end > start)
            start, room = found.start(1), width
        head = chop_cells(word, room)[0] if cell_len(word) > room else word
        end = found.start(1) + len(head)
        for part in chop_cells(word[len(head) :], width) if head != word else ():
            lines.append((start, end))
            start, end = end, end + len(part)
        used = cell_len(text[start:end])
    return [*lines, (start, end)]
