"""Telling the line ends that an author made from those that only wrap a paragraph."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from tui_textgen.engine.text.layout import UNSPACED

VERSE_WIDTH = 60  # prose is seldom wrapped narrower, and verse is seldom wider
_WIDEST_TYPED_LINE = 80


def joined(lines: Iterable[str]) -> str:
    """As one line. Scripts without spaces get none."""
    pieces: list[str] = []
    for line in filter(None, lines):
        if pieces and not (UNSPACED.match(pieces[-1][-1]) and UNSPACED.match(line)):
            pieces.append(" ")
        pieces.append(line)
    return "".join(pieces)


def width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(UNSPACED.findall(line))


def are_wrapped(lines: Sequence[str]) -> bool:
    """Whether a paragraph's lines are prose, and not verse or a list."""
    return any(
        width(line) >= VERSE_WIDTH or (after[:1].islower() and not lines[0][:1].islower())
        for line, after in pairwise(lines)
    )


def typed_paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """A word processor calls every line a paragraph. Short ones between empty ones are a stanza."""
    runs = [list(run) for filled, run in groupby(map(str.strip, lines), bool) if filled]
    for run in runs:
        if len(runs) > 1 and max(map(width, run)) <= _WIDEST_TYPED_LINE:
            yield "\n".join(run)
        else:
            yield from run
