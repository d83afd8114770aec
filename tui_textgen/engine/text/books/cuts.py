"""Searching a long text a window at a time, for what to leave out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tui_textgen.engine.text.rope import Rope

REACH = 1 << 14  # how far past a match a search may look
_LOOK_BACK = 1 << 12
_WINDOW = 1 << 17


class Cut(NamedTuple):
    start: int
    end: int
    kind: str  # the noun that the notice counts it by; empty if it is not counted
    replacement: str = ""
    # A cut in doubt is made only if the rest of the text bears it out.
    in_doubt: bool = False
    number: int = 0  # of a heading or a footnote


@dataclass(frozen=True, repr=False)
class Window:
    """A stretch of text with some of what is around it. Lines end in LF, perhaps after CR."""

    text: str
    offset: int  # where `text` begins in the whole
    start: int
    end: int

    def matches(self, pattern: str) -> Iterator[re.Match[str]]:
        """Patterns are compiled on first use, since most texts need few of them."""
        for found in re.compile(pattern).finditer(self.text, self.start):
            if found.start() >= self.end:
                return
            yield found

    def matches_at(self, character: str, pattern: str) -> Iterator[re.Match[str]]:
        """Of a pattern that begins with a rare character, which `find` reaches far sooner than a search."""
        position = self.start
        while (position := self.text.find(character, position, self.end)) >= 0:
            if found := re.compile(pattern).match(self.text, position):
                yield found
            position = found.end() if found else position + 1


def windows(text: Rope) -> Iterator[Window]:
    """Blank lines stand before and after the whole, so that its first and last lines are like any other."""
    for start in range(0, len(text), _WINDOW):
        first = max(0, start - _LOOK_BACK)
        before, after = "" if start else "\n\n", "" if start + _WINDOW + REACH < len(text) else "\n\n"
        stretch = "".join([before, *text.pieces(first, start + _WINDOW + REACH), after])
        if stretch.find("\n", 2, -2) < 0:
            stretch = stretch.replace("\r", "\n")
        yield Window(stretch, first - len(before), start - first, start - first + len(before) + _WINDOW)


def without_overlaps(cuts: Iterable[Cut]) -> list[Cut]:
    """In order. Of two that overlap, the earlier is kept, or else the longer."""
    kept: list[Cut] = []
    for cut in sorted(cuts, key=lambda cut: (cut.start, -cut.end)):
        if not kept or cut.start >= kept[-1].end:
            kept.append(cut)
    return kept
