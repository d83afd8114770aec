"""Coloured text, broken into lines."""

from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len, chop_cells

from tui_textgen.engine.text.cleaning import printable
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, Span, safe, width_of
from tui_textgen.ui.widgets.scale import ProbabilityScale

Pieces = Sequence[tuple[str, float | None]]  # each token's text, and its log-probability if it was sampled

_LONGEST_PIECE = 400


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


def wrap_spans(spans: list[Span], width: int, palette: Palette) -> list[Line]:
    """Break at line ends and spaces, and inside a word only if it is longer than a line."""
    own_lines = _split(spans, "\n")
    if len(own_lines) == 1:
        return _wrapped(_split(spans, " "), width)
    lines: list[Line] = []
    for own in own_lines:  # indented where it runs over, as in verse
        first, *others = _wrapped(_split(own, " "), max(2, width - 2))
        lines += first, *([("  ", palette.text), *line] for line in others)
    return lines


def _split(spans: list[Span], separator: str) -> list[Line]:
    groups: list[Line] = [[]]
    for text, style in spans:
        for index, part in enumerate(text.split(separator)):
            if index:
                groups.append([])
            if part:
                groups[-1].append((part, style))
    return groups


def _wrapped(words: list[Line], width: int) -> list[Line]:
    lines: list[Line] = [[]]
    used = 0
    for word in filter(None, words):
        size = width_of(word)
        if used and (used + 1 + size <= width or (size > width > used + 2)):
            style = min(lines[-1][-1][1], word[0][1], key=lambda style: bool(style.underline))
            lines[-1].append((" ", style))
            used += 1
        elif used:
            lines.append([])
            used = 0
        for text, style in word:
            for part in chop_cells(text, width) if size > width else [text]:
                if used + cell_len(part) > width:
                    lines.append([])
                    used = 0
                lines[-1].append((part, style))
                used += cell_len(part)
    return lines
