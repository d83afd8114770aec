"""Drawn sentences as wrapped, coloured lines."""

import numpy as np
from rich.style import Style

from tui_textgen.engine.figures import probability_text
from tui_textgen.ui.play.feed import Entry
from tui_textgen.ui.theme import Ink
from tui_textgen.ui.widgets.canvas import Line, safe, width_of
from tui_textgen.ui.widgets.scale import ProbabilityScale
from tui_textgen.ui.widgets.wrapping import wrap_spans

_LONGEST_PIECE = 400
_SHORTEST_MARKED = 3
_UNDERLINED = Style(underline=True)
_SIDE_BY_SIDE = 64  # the narrowest pane that holds two lanes


def lane_width(width: int) -> int | None:
    """None where the pinned sentence has to go above the live one."""
    return (width - 3) // 2 if width >= _SIDE_BY_SIDE else None


def beside(left: list[Line], right: list[Line], width: int, ink: Ink) -> list[Line]:
    """Two lanes of `width` each."""
    pairs = zip(left + [[]] * (len(right) - len(left)), right + [[]] * (len(left) - len(right)), strict=True)
    return [[*one, (" " * (width - width_of(one)) + " │ ", ink.faint), *other] for one, other in pairs]


def entry_lines(entry: Entry, width: int, ink: Ink, selected: bool) -> list[Line]:
    if entry.twin is None:
        return _lane(entry, width, ink, "•", selected)
    half = lane_width(width)
    lanes = (
        _lane(entry.twin, half or width, ink, "A", selected),
        _lane(entry, half or width, ink, "B", selected),
    )
    return beside(*lanes, half, ink) if half else [*lanes[0], *lanes[1]]


def _lane(entry: Entry, width: int, ink: Ink, bullet: str, selected: bool) -> list[Line]:
    shades = ProbabilityScale(entry.vocabulary_size).shades(
        np.array([logp or 0 for _, logp in entry.pieces], float)
    )
    spans = [
        (safe(text[:_LONGEST_PIECE]), ink.text if logp is None else ink.words[shade])
        for (text, logp), shade in zip(entry.pieces, shades.tolist(), strict=True)
    ]
    if len(entry.copied) >= _SHORTEST_MARKED and entry.sentence and entry.sentence.novel:
        for index in entry.copied:
            spans[index] = spans[index][0], spans[index][1] + _UNDERLINED
    sentence, verdict = entry.sentence, []
    if sentence is None:
        spans.append(("▌", ink.accent))
    else:
        if not sentence.text:
            spans = [("(empty)", ink.muted)]
        if sentence.truncated:
            spans.append((" …", ink.muted))
            verdict = [("cut   ", ink.warning)]
        elif sentence.tokens and sentence.novel is not None:
            verdict = [("new   ", ink.good) if sentence.novel else ("copied", ink.muted)]
        if width > 50:
            verdict.append((f"  p {probability_text(sentence.logprob):<7}", ink.muted))
    lines = wrap_spans(spans, max(4, width - (21 if width > 50 else 9)))
    for index, line in enumerate(lines):
        line.insert(0, ("▎ ", ink.accent) if selected else ("  " if index else bullet + " ", ink.faint))
    lines[0] += [(" " * (width - width_of(lines[0]) - width_of(verdict)), ink.text), *verdict]
    return lines
