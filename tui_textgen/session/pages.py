"""A text as pages small enough to edit quickly, keeping every character that the user does not touch."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from tui_textgen.engine.text.cleaning import printable
from tui_textgen.engine.text.rope import Rope

PAGE = 6000  # characters
_CUTS = [re.compile(pattern) for pattern in (r"\n\r?\n", r"\n|\r(?=[^\r\n])", r"[ \t。]")]
_LINE_END = re.compile(r"(?<!\r)\r++\n|\r\n?|\n")


def paginate(text: Rope, start: int = 0) -> list[str]:
    """Cut between paragraphs where there are any."""
    pages = []
    while len(text) - start > PAGE * 3 // 2:
        ahead = text.excerpt(start, PAGE * 3 // 2)
        found = next(filter(None, (cut.search(ahead, PAGE) for cut in _CUTS)), None)
        pages.append(ahead[: found.end() if found else PAGE])
        start += len(pages[-1])
    return [*pages, text.excerpt(start, len(text))]


def shown(raw: str) -> str:
    """What the editor holds: plain line ends, and stand-ins for what a terminal would obey."""
    return printable(_LINE_END.sub("\n", raw))


class Pages:
    index: int
    _as_opened: str  # the current page, when it was turned to

    def __init__(self, pages: Sequence[str], index: int = 0, saved: bool = True) -> None:
        self._pages = list(pages)
        self._saved = self.snapshot() if saved else None
        self.turn_to(index)

    def __len__(self) -> int:
        return len(self._pages)

    @property
    def current(self) -> str:
        return shown(self._pages[self.index])

    @property
    def dirty(self) -> bool:
        return self.snapshot() != self._saved

    def snapshot(self) -> tuple[str, ...]:
        return tuple(self._pages)

    def mark_saved(self, snapshot: tuple[str, ...]) -> None:
        self._saved = snapshot

    def restore(self, copy: "Pages") -> None:
        """Go back to the text and the page of a `copy`. What counts as saved stays as it is."""
        self._pages, self.index, self._as_opened = list(copy._pages), copy.index, copy._as_opened

    def copy(self) -> "Pages":
        pages = Pages([""])
        pages.restore(self)
        return pages

    def turn_to(self, index: int) -> None:
        self.index = max(0, min(len(self) - 1, index))
        self._as_opened = self._pages[self.index]

    def edit(self, text: str) -> bool:
        """Make the current page show `text`, changing only the stretch that differs. False if none does."""
        raw, before = self._pages[self.index], self.current
        if text == before:
            return False
        if text == shown(self._as_opened):  # undone: bring back the very line ends that were deleted
            self._pages[self.index] = self._as_opened
            return True
        head = _shared_start(before, text)
        tail = _shared_start(before[head:][::-1], text[head:][::-1])
        start, end = _raw_offset(raw, head), _raw_offset(raw, len(before) - tail)
        line_end = _LINE_END.search(raw, start) or _LINE_END.search(raw) or _LINE_END.search(self._pages[0])
        typed = text[head : len(text) - tail].replace("\n", line_end[0] if line_end else "\n")
        edited = raw[:start] + typed + raw[end:]
        # A lone CR that comes to stand before an LF would merge with it into one line end.
        self._pages[self.index] = edited if shown(edited) == text else raw[:start] + "\n" + typed + raw[end:]
        return True

    def split_if_long(self, offset: int) -> int | None:
        """Cut up a page that a paste made long, turn to `offset` in it, and say where that now is."""
        if len(self._pages[self.index]) <= 3 * PAGE:
            return None
        pieces, index = paginate(Rope(self._pages[self.index])), self.index
        self._pages[index : index + 1] = pieces
        for piece in pieces[:-1]:
            if offset < len(shown(piece)):
                break
            offset, index = offset - len(shown(piece)), index + 1
        self.turn_to(index)
        return offset


def _shared_start(one: str, other: str) -> int:
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: one[:length] != other[:length])


def _raw_offset(raw: str, offset: int) -> int:
    for line_end in _LINE_END.finditer(raw):
        if line_end.start() >= offset:
            break
        offset += len(line_end[0]) - 1
    return offset
