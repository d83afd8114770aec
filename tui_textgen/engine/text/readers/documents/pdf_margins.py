"""What a PDF's pages hold around their text: page numbers, running heads and footnotes."""

import re
from collections import Counter, defaultdict
from itertools import groupby, pairwise

from tui_textgen.engine.text.layout import is_closed
from tui_textgen.engine.text.readers.documents.pdf_layout import PageLayout
from tui_textgen.engine.text.readers.documents.pdf_worker import Line

_PAGE_NUMBER = re.compile(
    r"\W{0,4}(?:(?:page|p\.|seite|p[áa]gina|стр\.|第) ?)?(?:\d{1,4}|(?=[ivx])x{0,3}(?:i[vx]|v?i{0,3}))"
    r"(?: ?(?:/|of|von|de|sur|di|из) ?\d{1,4}| ?[页頁])?[^\w.]{0,4}",
    re.IGNORECASE,
)
_NOTE_START = re.compile(r"(\d{1,3}|[*†‡]{1,3})\W{0,3}[^\W\d]")
# After a word or a clause, and so not in $5, (1), CO2 or COVID-19.
_MARK = re.compile(r"(?:(?<=[^\W\dA-Z])|(?<=\D[.,;:!?)”’»。，])|(?<=\S[\"']))(?:\d{1,3}|[*†‡]{1,3})(?!\w)")
_MOST_HEAD_LINES = 3


def without_margins(pages: list[list[Line]], layout: PageLayout, left_out: Counter[str]) -> list[list[Line]]:
    heads = _running_heads(pages, layout, left_out)
    return [
        _without_footnotes([line for line in page if line not in heads], layout, left_out) for page in pages
    ]


def _running_heads(pages: list[list[Line]], layout: PageLayout, left_out: Counter[str]) -> set[Line]:
    """A head changes with the chapter, so it is known by its place: one where many lines recur."""
    places: defaultdict[int, list[Line]] = defaultdict(list)
    heads: set[Line] = set()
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


def _set_apart(inwards: list[Line], layout: PageLayout) -> list[Line]:
    """The few lines at a page's edge that a gap parts from the rest."""
    for count, (line, inner) in enumerate(pairwise(inwards[: _MOST_HEAD_LINES + 1]), 1):
        if abs(line.baseline - inner.baseline) > min(1.3 * layout.spacing, 2) * layout.size:
            return inwards[:count]
    return []


def _without_footnotes(page: list[Line], layout: PageLayout, left_out: Counter[str]) -> list[Line]:
    """They end a column in smaller type, and each opens with its mark."""
    runs = [
        (is_small, list(run)) for is_small, run in groupby(page, lambda line: line.size < 0.93 * layout.size)
    ]
    kept: list[Line] = []
    marks: set[str] = set()
    for index, (is_small, run) in enumerate(runs):
        ends_column = index + 1 == len(runs) or runs[index + 1][1][0].baseline > run[-1].baseline
        if is_small and ends_column and len(runs) > 1:
            notes = {at: found[1] for at, line in enumerate(run) if (found := _NOTE_START.match(line.text))}
            left_out["footnote"] += len(notes)
            marks.update(notes.values())
            run = run[: min(notes, default=len(run))]
        kept += run
    for line in (
        kept if marks else ()
    ):  # a font may have raised figures of its own, which look like any others
        line.text = _MARK.sub(lambda found: "" if found[0] in marks else found[0], line.text)
    return kept
