"""Painting the visible block of a matrix."""

from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.style import Style

from tui_textgen.ui.theme import SHADES, Palette
from tui_textgen.ui.widgets.canvas import Line, Span, clipped, fitted, merged, width_of
from tui_textgen.ui.widgets.grid import Cell, Grid, Layout, Zoom


@dataclass(frozen=True)
class Block:
    """The part of a grid that is on screen."""

    grid: Grid
    layout: Layout
    rows: range
    columns: range
    palette: Palette


class GridPainter:
    """Keeps the lines of one block, since a moving cursor or highlight changes only a few of them."""

    def __init__(self, block: Block) -> None:
        self.block = block
        values = block.grid.values(block.rows, block.columns)
        self._values, self._shades = values.tolist(), block.grid.shades(values).tolist()
        self._labels = [block.grid.column_label(column) for column in block.columns]
        self._plain: dict[int, list[Line]] = {}

    def lines(self, cursor: Cell, highlighted: Cell | None) -> list[Line]:
        rows, palette = self.block.rows, self.block.palette
        marks = {highlighted: palette.HIGHLIGHT} if highlighted else {}
        marks[cursor] = palette.CURSOR
        lines = self._header(cursor[1])
        together = 2 if self.block.layout.zoom == Zoom.DENSE else 1
        for start in range(0, len(rows), together):
            band = rows[start : start + together]
            own = {cell: mark for cell, mark in marks.items() if cell[0] in band}
            if not own and start not in self._plain:
                self._plain[start] = self._band(band, own)
            lines += self._band(band, own) if own else self._plain[start]
        return lines

    def _header(self, chosen: int) -> list[Line]:
        layout, palette = self.block.layout, self.block.palette
        lines: list[Line] = [[(" " * layout.label_width, palette.text)] for _ in range(layout.header)]
        every = 2 if layout.zoom == Zoom.DENSE and layout.header > 1 else 1
        room = layout.cell_width * layout.header * every
        for index, column in enumerate(self.block.columns):
            turn, skipped = divmod(column - chosen % every, every)
            if skipped:
                continue
            line, label = lines[turn % layout.header], self._labels[index]
            if layout.zoom == Zoom.NUMBERS:
                text = fitted(label if cell_len(label) <= 5 else clipped(label, room - 1), room, "^")
            elif layout.header == 1:
                text = set_cell_size(_abridged(label, room), room)
            else:
                to_edge = (layout.columns - index) * layout.cell_width
                text = _abridged(label, room - 1) if to_edge >= room - 1 else clipped(label, to_edge)
            gap = layout.label_width + index * layout.cell_width - width_of(line)
            line += [(" " * gap, palette.text), (text, palette.accent if column == chosen else palette.muted)]
        return lines

    def _band(self, band: range, marks: dict[Cell, int]) -> list[Line]:
        """The lines of one row; at the densest zoom, the line that two rows share."""
        block, palette = self.block, self.block.palette
        row = next((row for row, _ in reversed(marks)), band[0])
        marked = palette.accent if palette.CURSOR in marks.values() else palette.good
        style = marked if marks else palette.muted
        width = block.layout.label_width - 1
        label = fitted(clipped(block.grid.row_label(row), width, keep_end=True), width, ">") + " "
        shades = [list(self._shades[row - block.rows.start]) for row in band]
        for (row, column), mark in marks.items():
            if column in block.columns:
                shades[row - band.start][column - block.columns.start] = mark

        if block.layout.zoom == Zoom.NUMBERS:
            return self._numbers((label, style), band[0] - block.rows.start, shades[0])
        if block.layout.zoom == Zoom.TILES:
            cells = [self._tile(shade) for shade in shades[0]]
        else:
            lower = shades[1] if len(shades) > 1 else [0] * len(shades[0])
            cells = list(map(self._halves, shades[0], lower))
        return [[(label, style), *merged(cells)]]

    def _numbers(self, label: Span, index: int, shades: list[int]) -> list[Line]:
        block, palette = self.block, self.block.palette
        width, height = block.layout.cell_width, int(block.layout.cell_height)
        texts: Line = []
        fills: Line = []
        cells = zip(block.columns, self._values[index], shades, self._shades[index], strict=True)
        for column, value, shade, own in cells:
            worded = bool(block.grid.word_width)
            text = block.grid.text(value, (block.rows[index], column)) if own or worded else "·"
            fill = palette.glyphs[own] if palette.no_color and shade <= SHADES else " "
            style = palette.cells[own]
            if worded:  # a gap after each, so that neighbours of one colour stay apart
                mark = ("▌", palette.marked(shade, own)) if shade > SHADES else (fill, style)
                taken = Style(bold=True, underline=True) if text.startswith("▸") else None
                padding = " " * max(0, width - 2 - cell_len(text))
                word = clipped(text, width - 2), style + taken
                texts += mark, word, (padding, style), (" ", palette.text)
                continue
            if shade > SHADES:  # the cell keeps its colour, between two coloured edges
                edge = palette.marked(shade, own)
                inside = width - 2 if cell_len(text) <= width - 2 else width - 1
                edges = [("▌", edge)], [("▐" * (width - 1 - inside), edge)]
                texts += [*edges[0], (fitted(text, inside, "^"), style + Style(bold=True)), *edges[1]]
                fills += [*edges[0], (" " * inside, style), *edges[1]]
            else:
                texts.append((fitted(text, width, "^").replace(" ", fill), style))
                fills.append((fill * width, style))
        blank = (" " * block.layout.label_width, palette.text)
        if height == 2:  # half a line above the number and half below, so that it stands in the middle
            return [
                *([self._between_rows(-1)] if index == 0 else []),
                [label, *texts],
                self._between_rows(index),
            ]
        return [[label, *texts] if line == height // 2 else [blank, *fills] for line in range(height)]

    def _between_rows(self, above: int) -> Line:
        layout, palette = self.block.layout, self.block.palette
        if palette.no_color:
            return []
        none = [0] * len(self.block.columns)
        pair = (self._shades[row] if 0 <= row < len(self._shades) else none for row in (above, above + 1))
        cells = [("▀" * layout.cell_width, palette.halves(*both)) for both in zip(*pair, strict=True)]
        return [(" " * layout.label_width, palette.text), *cells]

    def _tile(self, shade: int) -> Span:
        palette, width = self.block.palette, self.block.layout.cell_width
        if shade == palette.CURSOR:
            return "[]".center(width), palette.cursor
        if shade == palette.HIGHLIGHT:
            return "()".center(width), palette.highlight
        if not shade:
            return "·".ljust(width), palette.faint
        return (palette.glyphs[shade] if palette.no_color else " ") * width, palette.cells[shade]

    def _halves(self, upper: int, lower: int) -> Span:
        palette = self.block.palette
        if palette.no_color:
            shade = max(upper, lower)
            return ("+", palette.cursor) if shade > SHADES else (palette.glyphs[shade], palette.text)
        return "▀" if upper != lower else " ", palette.halves(upper, lower)


def _abridged(label: str, width: int) -> str:
    if cell_len(label) > width and label in ("[SoS]", "[EoS]"):
        return label[1:4] if width >= 3 else "⊢" if label == "[SoS]" else "⊣"
    return clipped(label, width) if width > 3 else set_cell_size(label, width).rstrip()


def legend(grid: Grid, palette: Palette, width: int) -> Line:
    """`· 0   >0 ████ .01 ████ .2 ████ 1`, as long as there is room for."""
    ticks = grid.ticks()
    swatch = max(1, min(4, (width - sum(map(len, ticks)) - 16) // 3))
    line: Line = [(grid.dot_key, palette.muted), (ticks[0] + " ", palette.muted)]
    for third, tick in enumerate(ticks[1:]):
        shades = (1 + (third * swatch + step) * (SHADES - 1) // (3 * swatch - 1) for step in range(swatch))
        for shade in shades:
            line.append((palette.glyphs[shade] if palette.no_color else "█", palette.swatches[shade]))
        line.append((f" {tick} ".rstrip() if third == 2 else f" {tick} ", palette.muted))
    return line
