"""Sampled sentences as wrapped, coloured lines."""

from collections.abc import Callable
from functools import cache, partial
from itertools import zip_longest

from rich.style import Style

from tui_textgen.engine.formatting import counted, probability_text
from tui_textgen.session.items import StreamItem
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, Span, first_that_fits, width_of
from tui_textgen.ui.widgets.wrapping import WrappedText, coloured_pieces

LazyLine = Callable[[], Line]  # most lines of a long reply are out of sight, and never need painting

LOOP = "↻"
_SHORTEST_MARKED = 3
_UNDERLINED, _REVERSED = Style(underline=True), Style(reverse=True)
_SIDE_BY_SIDE = 64  # the narrowest pane that holds two columns
_ROOMY = 50  # a wider one also has room for a sentence's probability


def column_width(width: int) -> int | None:
    """None where the pinned sentence has to go above the live one."""
    return (width - 3) // 2 if width >= _SIDE_BY_SIDE else None


def beside(left: Line, right: Line, width: int, palette: Palette) -> Line:
    """In two columns of `width` each."""
    return [*left, (" " * (width - width_of(left)) + " │ ", palette.faint), *right]


def loop_style(palette: Palette) -> Style:
    return _REVERSED if palette.no_color else palette.tints["accent"]


def item_lines(
    item: StreamItem, width: int, palette: Palette, selected: bool, is_favourite: bool, room: int | None
) -> list[LazyLine]:
    """Two texts that stand one above the other share the `room`, if given, so that both ends are in sight."""
    has_lines = item.has_line_ends or any("\n" in text for text, _ in item.pieces)
    gap: list[LazyLine] = [list] if has_lines else []  # as between stanzas
    if item.pinned is None:
        return gap + _sentence_lines(item, width, palette, "•", selected, is_favourite)
    half = column_width(width)
    pinned = _sentence_lines(item.pinned, half or width, palette, "A", selected, False)
    live = _sentence_lines(item, half or width, palette, "B", selected, is_favourite)
    if not half:
        if room and len(pinned) + len(live) > room > 1:
            above = min(len(pinned), max(room // 2, room - len(live)))
            return _last(pinned, above, "A", palette) + _last(live, room - above, "B", palette)
        return gap + pinned + live

    def both(left: LazyLine | None, right: LazyLine | None) -> Line:
        return beside(left() if left else [], right() if right else [], half, palette)

    if item.prompt.is_chat and not (item.sentence and item.pinned.sentence):  # keep both ends in sight
        blank, lacking = gap[:1], len(pinned) - len(live)
        pinned, live = blank * -lacking + pinned, blank * lacking + live
    return gap + [partial(both, *pair) for pair in zip_longest(pinned, live)]


def _last(lines: list[LazyLine], count: int, bullet: str, palette: Palette) -> list[LazyLine]:
    """The first of them takes over the bullet."""
    if count >= len(lines):
        return lines

    def first() -> Line:
        margin, *rest = lines[-count]()
        return [(bullet, palette.key), *([(LOOP, margin[1])] if LOOP in margin[0] else []), *rest]

    return [first, *lines[len(lines) - count + 1 :]]


def _sentence_lines(
    item: StreamItem, width: int, palette: Palette, bullet: str, selected: bool, is_favourite: bool
) -> list[LazyLine]:
    """A reply takes the whole width, and has its verdict below. A sentence has it at its right."""
    is_reply = item.prompt.is_chat
    spans, looping = _spans(item, palette)
    reserved = 2 if is_reply else 21 if width > _ROOMY else 9
    text = WrappedText(spans, max(4, width - reserved), palette, is_prose=is_reply)

    def margin(index: int) -> Line:
        first = "▎" if selected else " " if index else bullet, palette.accent if selected else palette.faint
        if is_favourite and not index:
            return [("▎★" if selected else "★ ", palette.accent)]
        if index == len(text) or looping.isdisjoint(text.places(index)):
            return [first, (" ", palette.text)]
        return [(LOOP + " ", palette.accent)] if first[0] == " " else [first, (LOOP, palette.accent)]

    @cache
    def line(index: int) -> Line:
        line = [
            *margin(index),
            *(text.line(index) if index < len(text) else _summary(item, width - 2, palette)),
        ]
        if index or is_reply:
            return line
        verdict = _verdict(item, width, palette)
        return [*line, (" " * (width - width_of(line) - width_of(verdict)), palette.text), *verdict]

    return [partial(line, index) for index in range(len(text) + bool(is_reply and item.sentence))]


def _spans(item: StreamItem, palette: Palette) -> tuple[list[Span], set[int]]:
    """The text, and the places of its spans that are in a loop."""
    spans = coloured_pieces(item.pieces, item.vocabulary_size, palette, keep_line_ends=True)
    sentence, runs = item.sentence, [(loop, loop_style(palette)) for loop in item.loops]
    if len(item.copied) >= _SHORTEST_MARKED and sentence and sentence.novel:
        runs.append((item.copied, _UNDERLINED))
    for run, style in runs:
        spans[run.start : run.stop] = ((text, own + style) for text, own in spans[run.start : run.stop])
    in_loops = {place for loop in item.loops for place in loop}
    looping = [place in in_loops for place in range(len(spans))]
    for start in sorted({run.start for run, _ in runs}, reverse=True):  # a mark begins at its first word
        text, style = spans[start]
        word = text.lstrip(" ")
        space = sum((own for run, own in runs if start in run[1:]), palette.text)
        spans[start : start + 1] = (text.removesuffix(word), space), (word, style)
        looping.insert(start, False)
    if sentence is None:
        spans.append(("▌", palette.accent))
    elif not sentence.text:
        spans = [("(empty)", palette.muted)]
    if sentence and sentence.truncated:
        spans.append((" …", palette.muted))
    return spans, {place for place, is_looping in enumerate(looping) if is_looping}


def _verdict(item: StreamItem, width: int, palette: Palette) -> Line:
    if (sentence := item.sentence) is None:
        return []
    verdict: Line = []
    if sentence.truncated:
        verdict = [("cut   ", palette.warning)]
    elif sentence.tokens and sentence.novel is not None:
        verdict = [("new   ", palette.good) if sentence.novel else ("copied", palette.muted)]
    mark = " " if all(step.taken.is_exact for step in item.steps) else "≈"
    return verdict + [(f"  p{mark}{probability_text(sentence.logprob):<7}", palette.muted)] * (width > _ROOMY)


def _summary(item: StreamItem, width: int, palette: Palette) -> Line:
    assert item.sentence
    sentence = item.sentence
    ending = ("cut", palette.warning) if sentence.truncated else ("ended", palette.good)
    repeated = f" · {sentence.repetition:.0%} repetition", palette.muted
    length = f" at {counted(len(sentence.tokens), 'token')}", palette.muted
    return first_that_fits(width, [ending, length, repeated], [ending, repeated])
