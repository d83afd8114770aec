"""Coloured text, broken into lines."""

from rich.cells import cell_len, chop_cells

from tui_textgen.ui.widgets.canvas import Line, Span, width_of


def wrap_spans(spans: list[Span], width: int) -> list[Line]:
    """Break at spaces, and inside a word only if it is longer than a line."""
    words: list[Line] = [[]]
    for text, style in spans:
        for index, part in enumerate(text.split(" ")):
            if index:
                words.append([])
            if part:
                words[-1].append((part, style))
    lines: list[Line] = [[]]
    used = 0
    for word in filter(None, words):
        size = width_of(word)
        if used and (used + 1 + size <= width or (size > width > used + 2)):
            lines[-1].append(
                (" ", min(lines[-1][-1][1], word[0][1], key=lambda style: bool(style.underline)))
            )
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
