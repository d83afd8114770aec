"""Sampled sentences as wrapped, coloured lines."""

from rich.style import Style

from tui_textgen.engine.formatting import probability_text
from tui_textgen.session.items import StreamItem
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, width_of
from tui_textgen.ui.widgets.wrapping import coloured_pieces, wrap_spans

_SHORTEST_MARKED = 3
_UNDERLINED = Style(underline=True)
_SIDE_BY_SIDE = 64  # the narrowest pane that holds two columns


def column_width(width: int) -> int | None:
    """None where the pinned sentence has to go above the live one."""
    return (width - 3) // 2 if width >= _SIDE_BY_SIDE else None


def beside(left: list[Line], right: list[Line], width: int, palette: Palette) -> list[Line]:
    """Two columns of `width` each."""
    pairs = zip(left + [[]] * (len(right) - len(left)), right + [[]] * (len(left) - len(right)), strict=True)
    return [[*one, (" " * (width - width_of(one)) + " │ ", palette.faint), *other] for one, other in pairs]


def item_lines(
    item: StreamItem, width: int, palette: Palette, selected: bool, is_favourite: bool
) -> list[Line]:
    def lines_of(item: StreamItem, width: int, bullet: str, is_favourite: bool = False) -> list[Line]:
        lines = _sentence_lines(item, width, palette, bullet, selected)
        if is_favourite:
            lines[0][0] = "▎★" if selected else "★ ", palette.accent
        return lines

    has_lines = item.has_line_ends or any("\n" in text for text, _ in item.pieces)
    gap: list[Line] = [[]] if has_lines else []  # as between stanzas
    if item.pinned is None:
        return gap + lines_of(item, width, "•", is_favourite)
    half = column_width(width)
    pinned, live = lines_of(item.pinned, half or width, "A"), lines_of(item, half or width, "B", is_favourite)
    return gap + (beside(pinned, live, half, palette) if half else pinned + live)


def _sentence_lines(
    item: StreamItem, width: int, palette: Palette, bullet: str, selected: bool
) -> list[Line]:
    spans = coloured_pieces(item.pieces, item.vocabulary_size, palette, keep_line_ends=True)
    if len(item.copied) >= _SHORTEST_MARKED and item.sentence and item.sentence.novel:
        for index in item.copied:
            spans[index] = spans[index][0], spans[index][1] + _UNDERLINED
    sentence, verdict = item.sentence, []
    if sentence is None:
        spans.append(("▌", palette.accent))
    else:
        if not sentence.text:
            spans = [("(empty)", palette.muted)]
        if sentence.truncated:
            spans.append((" …", palette.muted))
            verdict = [("cut   ", palette.warning)]
        elif sentence.tokens and sentence.novel is not None:
            verdict = [("new   ", palette.good) if sentence.novel else ("copied", palette.muted)]
        if width > 50:
            verdict.append((f"  p {probability_text(sentence.logprob):<7}", palette.muted))
    lines = wrap_spans(spans, max(4, width - (21 if width > 50 else 9)), palette)
    for index, line in enumerate(lines):
        margin = "  " if index else bullet + " "
        line.insert(0, ("▎ ", palette.accent) if selected else (margin, palette.faint))
    lines[0] += [(" " * (width - width_of(lines[0]) - width_of(verdict)), palette.text), *verdict]
    return lines
