"""From lines placed on pages to paragraphs, without running heads, page numbers, headings and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.layout import UNSPACED, is_closed
from tui_textgen.engine.text.readers.documents.lines import VERSE_WIDTH, joined, typed_paragraphs, width

_PAGE_NUMBER = re.compile(
    r"\W{0,4}(?:(?:page|p\.|seite|p[áa]gina|стр\.|第) ?)?(?:\d{1,4}|(?=[ivx])x{0,3}(?:i[vx]|v?i{0,3}))"
    r"(?: ?(?:/|of|von|de|sur|di|из) ?\d{1,4}| ?[页頁])?[^\w.]{0,4}",
    re.IGNORECASE,
)
_LEADER = re.compile(r"(?:\. ?){5} ?\w{1,4}$")
_NOTE_START = re.compile(r"\d{1,3}(?!\d)|[*†‡]")
_BULLET = re.compile(r"[•◦▪■●‣\uf0a7\uf0b7] ?")
_MOST_HEAD_LINES = 3


@dataclass(eq=False, slots=True)
class Line:
    """Positions are in points, and `baseline` rises up the page."""

    text: str
    left: float
    right: float  # where its last character begins
    baseline: float
    size: float
    is_bold: bool
    marks: Sequence[Sequence[int]]  # the spans of raised numbers
    page: int = 0


def paragraphs(
    pages: list[list[Line]], left_out: Counter[str], verbatim: bool, progress: Progress
) -> Iterator[str]:
    pages = [list(_whole_lines(page, number, left_out, verbatim)) for number, page in enumerate(pages)]
    if not any(pages):
        return iter(())
    layout = _Layout([line for page in pages for line in page])
    heads = set() if verbatim else _running_heads(pages, layout, left_out)
    blocks: list[list[Line]] = []
    body: list[Line] = []  # the last block in the main type, which footnotes and captions may interrupt
    for number, page in enumerate(pages):
        progress("Finding paragraphs", number / len(pages))
        kept = [line for line in page if line not in heads]
        for line in kept if verbatim else _without_footnotes(kept, layout, left_out):
            if blocks and layout.continues(blocks[-1][-1], line):
                blocks[-1].append(line)
            elif body and line.text[0].islower() and layout.continues(body[-1], line):
                body.append(line)
            else:
                blocks.append([line])
                body = blocks[-1] if _is_like(line.size, layout.size) else body
    texts: list[str] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        text = _text(block)
        if before and layout.is_apart(before[-1], block[0]):
            texts.append("")
        if noun := None if verbatim else layout.left_out_as(block, text):
            left_out[noun] += 1
            text = ""
        texts.append(text)
    return typed_paragraphs(texts)


def _whole_lines(page: list[Line], number: int, left_out: Counter[str], verbatim: bool) -> Iterator[Line]:
    """PDFium may end a line at a raised or lowered character."""
    held = None
    for line in page:
        line.page = number
        for start, end in () if verbatim else reversed(line.marks):
            line.text = line.text[:start] + line.text[end:]
            left_out["footnote mark"] += 1
        line.text = (
            re.sub("[\x02\ufffe]", "-", line.text)
            .encode("utf-16", "surrogatepass")
            .decode("utf-16", "ignore")
        )
        if not line.text:
            continue
        if (
            held
            and abs(line.baseline - held.baseline) < 0.6 * held.size
            and 0 < line.left - held.right < 3 * held.size
        ):
            if (
                line.text.isdigit()
                and line.size < 0.85 * held.size
                and line.baseline > held.baseline
                and not verbatim
            ):
                left_out["footnote mark"] += 1
            else:
                held.text = (
                    joined([held.text, line.text]) if line.text[0].isalnum() else held.text + line.text
                )
            held.right = line.right
            continue
        if held:
            yield held
        held = line
    if held:
        yield held


class _Layout:
    """The main size of type, the spacing of lines and the margins, as most of the document has them."""

    def __init__(self, lines: list[Line]) -> None:
        sizes: Counter[float] = Counter()
        rights: defaultdict[int, list[float]] = defaultdict(list)
        for line in lines:
            sizes[line.size] += len(line.text)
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
            if _is_like(line.size, self.size) and 0.8 < (step := _step(line, after)) < 3
        )
        self.spacing = steps.most_common(1)[0][0] if steps else 1.2  # in sizes of the type
        # Verse and lists begin each line afresh.
        afresh = sum(after.text.lstrip("\"'“‘«(")[:1].isupper() for _, after in unfinished)
        self._is_prose = afresh < 0.8 * len(unfinished)

    def _column(self, line: Line) -> int:
        return int(line.left / (3 * self.size))

    def is_apart(self, line: Line, after: Line) -> bool:
        return line.page == after.page and _step(line, after) > 1.25 * self.spacing

    def continues(self, line: Line, after: Line) -> bool:
        """Whether only wrapping parts two lines."""
        if (
            not _is_like(line.size, after.size)
            or _BULLET.match(after.text)
            or _LEADER.search(line.text[-20:])
        ):
            return False
        closed = is_closed(line.text)
        if after.text[0].islower() and not closed and (width(line.text) >= 25 or line.text[-1] == "-"):
            return True
        if self.is_apart(line, after) or line.is_bold != after.is_bold:
            return False
        same_column = line.page == after.page and _step(line, after) > 0
        indent = after.left - (line.left if same_column else after.left)
        if closed and indent > 0.7 * line.size:
            return False
        # A wrapped line is full: the next word would not have fitted on it.
        letters = 2 if UNSPACED.match(after.text) else len(after.text.split(maxsplit=1)[0]) + 1
        letter = max((line.right - line.left) / len(line.text), 0.5 * line.size)
        is_full = line.right + 1.2 * letters * letter >= self._margins[self._column(line)]
        return is_full and width(line.text) >= (20 if self._is_prose else VERSE_WIDTH)

    def left_out_as(self, block: list[Line], text: str) -> str | None:
        if _LEADER.search(text[-20:]):
            return "contents line"
        stands_out = block[0].size > 1.1 * self.size or (block[0].is_bold and not self._is_bold)
        if stands_out and len(block) <= 3 and not (is_closed(text) and width(text) >= VERSE_WIDTH):
            return "heading"
        return "table row" if sum(map(str.isdigit, text)) > sum(map(str.isalpha, text)) else None


def _running_heads(pages: list[list[Line]], layout: _Layout, left_out: Counter[str]) -> set[Line]:
    """A head changes with the chapter, so it is known by its place: one where many lines recur."""
    places: defaultdict[int, list[Line]] = defaultdict(list)
    heads = set()
    for page in filter(None, pages):
        downwards = sorted(page, key=lambda line: -line.baseline)
        for inwards in (downwards, downwards[::-1]):
            edge = _set_apart(inwards, layout)
            heads.update(line for line in edge or inwards[:1] if _PAGE_NUMBER.fullmatch(line.text))
            for line in edge:
                places[round(line.baseline / 4)].append(line)
    if heads:
        left_out["page number"] += len(heads)
    for lines in places.values():
        keys = [re.sub(r"\d+", "", line.text).strip() for line in lines]
        counts = Counter(keys)
        # Short lines of dialogue recur too.
        recurring = [
            counts[key] > 1 and (line.size < 0.95 * layout.size or not is_closed(line.text))
            for line, key in zip(lines, keys, strict=True)
        ]
        if sum(recurring) >= max(len(lines) / 2, len(pages) / 5) and (own := set(lines) - heads):
            left_out["running head"] += len(own)
            heads |= own
    return heads


def _set_apart(inwards: list[Line], layout: _Layout) -> list[Line]:
    """The few lines at a page's edge that a gap parts from the rest."""
    for count, (line, inner) in enumerate(pairwise(inwards[: _MOST_HEAD_LINES + 1]), 1):
        if abs(line.baseline - inner.baseline) > min(1.3 * layout.spacing, 2) * layout.size:
            return inwards[:count]
    return []


def _without_footnotes(page: list[Line], layout: _Layout, left_out: Counter[str]) -> list[Line]:
    """They end the page in smaller type, and open with a number or a star."""
    start = len(page)
    while start and page[start - 1].size < 0.93 * layout.size:
        start -= 1
    notes = [index for index in range(start, len(page)) if _NOTE_START.match(page[index].text)]
    if not (start and notes):
        return page
    left_out["footnote"] += len(notes)
    return page[: notes[0]]


def _step(line: Line, after: Line) -> float:
    """How far down the next line is, in sizes of the type."""
    return (line.baseline - after.baseline) / max(line.size, 1)


def _is_like(size: float, other: float) -> bool:
    return abs(size - other) <= 0.07 * other


def _text(block: Iterable[Line]) -> str:
    """A line that ends in a hyphen keeps its end: whether the word has one is judged from the whole text."""
    text = joined(f"{line.text}\n" if re.search(r"\w-$", line.text[-2:]) else line.text for line in block)
    return _BULLET.sub("", text.replace("\n ", "\n")).strip()
