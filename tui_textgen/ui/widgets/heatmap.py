"""A matrix of any size that scrolls under sticky labels, with a cursor and three levels of zoom."""

from textual import events
from textual.binding import Binding
from textual.message import Message

from tui_textgen.ui.widgets.canvas import Line, Pane, clipped, first_that_fits, width_of
from tui_textgen.ui.widgets.grid import Cell, Grid, Layout, Zoom, layout_for
from tui_textgen.ui.widgets.grid_painter import Block, GridPainter, legend


class Heatmap(Pane):
    BINDINGS = [
        Binding("up", "move(-1, 0)", "move", key_display="←↑↓→", tooltip="Move the cursor"),
        Binding("down", "move(1, 0)", show=False),
        Binding("left", "move(0, -1)", show=False),
        Binding("right", "move(0, 1)", show=False),
        Binding("pageup", "page(-1, 0)", show=False, key_display="pgup pgdn", tooltip="A page up or down"),
        Binding("pagedown", "page(1, 0)", show=False),
        Binding("shift+left", "page(0, -1)", show=False, key_display="⇧← ⇧→", tooltip="A page left or right"),
        Binding("shift+right", "page(0, 1)", show=False),
        Binding("home", "corner(0)", show=False, key_display="home end", tooltip="The first or last cell"),
        Binding("end", "corner(1)", show=False),
    ]

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.grid: Grid | None = None
        self.empty_title, self.placeholder = "Transitions", ""
        self.cursor: Cell = (0, 0)
        self.highlighted: Cell | None = None
        self._zoom: Zoom | None = None
        self._corner: Cell = (0, 0)
        self._laid_out: tuple[object, Layout] | None = None
        self._painter: GridPainter | None = None

    @property
    def grid_layout(self) -> Layout:
        assert self.grid
        key = self.grid, self._zoom, self.size
        if self._laid_out is None or self._laid_out[0] != key:
            self._laid_out = key, layout_for(self.grid, self._zoom, *self.size)
        return self._laid_out[1]

    def show(self, grid: Grid | None, cursor: Cell | None = None, placeholder: str = "") -> None:
        """Give a cursor with a different matrix; the same matrix with other values keeps its view."""
        self.grid, self.placeholder = grid, placeholder
        if cursor is not None:
            self.cursor, self.highlighted, self._corner = cursor, None, (0, 0)
        self.repaint()

    def follow(self, grid: Grid, cursor: Cell) -> None:
        """Show a matrix that has grown, scrolling no more than the cursor needs."""
        self.grid, self.cursor, self.highlighted = grid, cursor, None
        self.repaint()

    def highlight(self, cell: Cell | None) -> None:
        rows = self._painter.block.rows if self._painter else range(0)
        seen = any(each is not None and each[0] in rows for each in (cell, self.highlighted))
        self.highlighted = cell
        if seen:
            self.repaint_changes()

    def move_to(self, row: int, column: int) -> None:
        if self.grid:
            rows, columns = self.grid.shape
            self.cursor = max(0, min(rows - 1, row)), max(0, min(columns - 1, column))
            self.repaint()
            self.post_message(self.Moved())

    def zoom(self, step: int) -> None:
        if self.grid:
            self._zoom = Zoom(max(min(Zoom), min(max(Zoom), self.grid_layout.zoom + step)))
            self.repaint()

    def reset_zoom(self) -> None:
        self._zoom = None

    def action_move(self, down: int, right: int) -> None:
        self.move_to(self.cursor[0] + down, self.cursor[1] + right)

    def action_page(self, down: int, right: int) -> None:
        if self.grid:
            self._scroll(down * self.grid_layout.rows, right * self.grid_layout.columns)

    def action_corner(self, last: int) -> None:
        if self.grid:
            self.move_to(last * self.grid.shape[0], last * self.grid.shape[1])

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset(self)
        if self.grid and offset is not None and offset.y < self.size.height - 1:
            layout, (row, column) = self.grid_layout, self.cursor
            if offset.y >= layout.header:
                row = self._corner[0] + int((offset.y - layout.header) / layout.cell_height)
            if offset.x >= layout.label_width:
                column = self._corner[1] + (offset.x - layout.label_width) // layout.cell_width
            self.move_to(row, column)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1, event.shift)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1, event.shift)

    def on_mouse_scroll_right(self, event: events.MouseScrollRight) -> None:
        self._wheel(event, 1, sideways=True)

    def on_mouse_scroll_left(self, event: events.MouseScrollLeft) -> None:
        self._wheel(event, -1, sideways=True)

    def _wheel(self, event: events.MouseEvent, step: int, sideways: bool) -> None:
        event.stop()
        if event.ctrl:
            self.zoom(-step)
        else:
            self._scroll(*((0, 3 * step) if sideways else (3 * step, 0)))

    def _scroll(self, down: int, right: int) -> None:
        self._corner = self._corner[0] + down, self._corner[1] + right
        self.action_move(down, right)

    def titles(self, width: int) -> tuple[str, Line]:
        if not self.grid:
            return self.empty_title, []
        key = legend(self.grid, self.palette, width)
        if self.grid_layout.shows_all(self.grid) or self.grid.word_width:
            return self.grid.title, key
        (row, column), (rows, columns) = self.cursor, self.grid.shape
        down, across = f"row {row + 1:,}/{rows:,}", f"column {column + 1:,}/{columns:,}"
        choices = ([(f"{place}   ", self.palette.muted), *key] for place in (f"{down} · {across}", down))
        return self.grid.title, first_that_fits(width, *choices, key)

    def paint(self, width: int, height: int) -> list[Line]:
        if not self.grid:
            self._painter = None
            return self.centred(self.placeholder, width, height)
        layout = self.grid_layout
        rows, columns = map(
            _window, self._corner, self.cursor, (layout.rows, layout.columns), self.grid.shape
        )
        self._corner = rows.start, columns.start
        block = Block(self.grid, layout, rows, columns, self.palette)
        if self._painter is None or self._painter.block != block:
            self._painter = GridPainter(block)
        lines = self._painter.lines(self.cursor, self.highlighted)[: height - 1]
        return [*lines, *([] for _ in range(height - 1 - len(lines))), self._readout(self.grid, width)]

    def _readout(self, grid: Grid, width: int) -> Line:
        palette = self.palette
        *details, result = grid.readout(self.cursor)
        name = grid.cell_name(self.cursor)
        gap = "   " if width > 56 else "  "
        facts: Line = [*((gap + detail, palette.muted) for detail in details), (gap + result, palette.strong)]
        while len(facts) > 1 and width - width_of(facts) < min(12, len(name)):
            del facts[0]
        return [(clipped(name, width - width_of(facts), keep_end=True), palette.accent), *facts]


def _window(start: int, cursor: int, visible: int, total: int) -> range:
    """The rows or columns to show: those from `start`, unless the cursor has left them."""
    if not start - 1 <= cursor <= start + visible:  # a jump, which is easier to follow from the middle
        start = cursor - visible // 2
    start = max(0, min(total - visible, cursor, max(start, cursor - visible + 1)))
    return range(start, min(total, start + visible))
