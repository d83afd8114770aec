"""The lines of a PDF, and which of them run on into the next."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import pairwise

from tui_textgen.engine.text.layout import UNSPACED, is_closed
from tui_textgen.engine.text.readers.documents.lines import VERSE_WIDTH, width
from tui_textgen.engine.text.readers.documents.pdf_worker import Line

BULLET = re.compile(r"[•◦▪■●‣\uf0a7\uf0b7] ?")
_LEADER = re.compile(r"(?:\. ?){5} ?\w{1,4}$")
_SHORTEST_WRAP = 20


class PageLayout:
    """The main size of type, the spacing of lines and the margins, as most of the document has them."""

    def __init__(self, lines: list[Line]) -> None:
        sizes: Counter[float] = Counter()
        rights: defaultdict[int, list[float]] = defaultdict(list)
        self._lefts: defaultdict[int, list[float]] = defaultdict(list)  # by page
        for line in sorted(lines, key=lambda line: line.left):
            sizes[line.size] += len(line.text)
            self._lefts[line.page].append(line.left)
        self.size = max(sizes.most_common(1)[0][0], 1)
        for line in lines:
            for column in (-1, 0, 1):
                rights[self._column(line) + column].append(line.right)
        self._margins = {column: sorted(own)[len(own) * 9 // 10] for column, own in rights.items()}
        self._is_bold = sum(line.is_bold for line in lines) > len(lines) / 2
        unfinished = [(line, after) for line, after in pairwise(lines) if not is_closed(line.text)]
        steps = Counter(
            round(step, 1)
            for line, after in unfinished
            if is_like(line.size, self.size) and 0.8 < (step := _step(line, after)) < 3
        )
        self.spacing = steps.most_common(1)[0][0] if steps else 1.2  # in sizes of the type
        # Verse and lists begin each line afresh.
        afresh = sum(after.text.lstrip("\"'“‘«(")[:1].isupper() for _, after in unfinished)
        self._is_prose = afresh < 0.8 * len(unfinished)

    def _column(self, line: Line) -> int:
        return int(line.left / (3 * self.size))

    def _left_edge(self, line: Line) -> float:
        """Of its column, on its page."""
        lefts = self._lefts[line.page]
        return lefts[bisect_left(lefts, line.left - 4 * line.size)]

    def is_apart(self, line: Line, after: Line) -> bool:
        return line.page == after.page and _step(line, after) > 1.25 * self.spacing

    def continues(self, line: Line, after: Line) -> bool:
        """Whether only wrapping parts two lines."""
        if not is_like(line.size, after.size) or BULLET.match(after.text) or _LEADER.search(line.text[-20:]):
            return False
        closed = is_closed(line.text)
        if (
            after.text[0].islower()
            and not closed
            and (width(line.text) >= _SHORTEST_WRAP or line.text[-1] == "-")
        ):
            return True
        if self.is_apart(line, after) or line.is_bold != after.is_bold:
            return False
        if closed and re.match(r"(?:—|--)\w", after.text):  # the next speech
            return False
        same_column = line.page == after.page and _step(line, after) > 0
        indent = after.left - (line.left if same_column else self._left_edge(after))
        if (closed or line.text[-1] in "’”»\"':") and indent > 0.7 * line.size:
            return False
        # A wrapped line is full: the next word would not have fitted on it.
        letters = 2 if UNSPACED.match(after.text) else len(after.text.split(maxsplit=1)[0]) + 1
        letter = max((line.right - line.left) / len(line.text), 0.5 * line.size)
        is_full = line.right + 1.2 * letters * letter >= self._margins[self._column(line)]
        return is_full and width(line.text) >= (_SHORTEST_WRAP if self._is_prose else VERSE_WIDTH)

    def left_out_as(self, block: list[Line], text: str) -> str | None:
        if _LEADER.search(text[-20:]):
            return "contents line"
        stands_out = block[0].size > 1.1 * self.size or (block[0].is_bold and not self._is_bold)
        is_sentence = is_closed(text) and width(text) >= (_SHORTEST_WRAP if text[-1] == "." else VERSE_WIDTH)
        if stands_out and len(block) <= 3 and not is_sentence:
            return "heading"
        return "table row" if sum(map(str.isdigit, text)) > sum(map(str.isalpha, text)) else None


def _step(line: Line, after: Line) -> float:
    """How far down the next line is, in sizes of the type."""
    return (line.baseline - after.baseline) / max(line.size, 1)


def is_like(size: float, other: float) -> bool:
    return abs(size - other) <= 0.07 * other
