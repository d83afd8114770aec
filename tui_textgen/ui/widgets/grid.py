"""What the heatmap needs of a matrix, and how a matrix is laid out in a pane."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar

from rich.cells import cell_len

from tui_textgen.engine.arrays import Floats, Ints

Cell = tuple[int, int]  # row, column

_NUMBER_WIDTH, _WIDEST_CELL = 7, 18
_NARROWEST_NUMBER = 5
_MEASURED = 60


class Grid(ABC):
    """Only the block on screen is ever computed, so its size does not matter."""

    word_width: ClassVar[int] = 0  # of a cell, if the cells hold words and not numbers
    dot_key: ClassVar[str] = "· zero  "  # in the legend

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def row_label(self, row: int) -> str: ...

    @abstractmethod
    def column_label(self, column: int) -> str: ...

    @abstractmethod
    def values(self, rows: range, columns: range) -> Floats:
        """The block of these rows and columns."""

    @abstractmethod
    def shades(self, values: Floats) -> Ints:
        """0 for a true zero, else from 1 to SHADES."""

    @abstractmethod
    def text(self, value: float, cell: Cell) -> str: ...

    @abstractmethod
    def ticks(self) -> list[str]:
        """The values at the start of the ramp, a third and two thirds of the way up, and the end."""

    def cell_name(self, cell: Cell) -> str:
        return f"{self.row_label(cell[0])} → {self.column_label(cell[1])}"

    @abstractmethod
    def readout(self, cell: Cell) -> list[str]:
        """Facts about a cell, after its name. The first are left out when room is short."""


class Zoom(IntEnum):
    DENSE = 0  # two cells in each character
    TILES = 1
    NUMBERS = 2


@dataclass(frozen=True)
class Layout:
    """Sizes in characters."""

    zoom: Zoom
    label_width: int
    header: int
    cell_width: int
    cell_height: float
    rows: int  # how many fit
    columns: int

    def shows_all(self, grid: Grid) -> bool:
        return self.rows >= grid.shape[0] and self.columns >= grid.shape[1]


def layout_for(grid: Grid, zoom: Zoom | None, width: int, height: int) -> Layout:
    """With no zoom chosen: numbers if the whole matrix then fits, else the tiled overview."""
    if grid.word_width:
        label_width = min(grid.word_width + 1, width // 5)
        room = max(1, width - label_width)
        columns = max(1, room // grid.word_width)
        return Layout(Zoom.NUMBERS, label_width, 1, room // columns, 1, max(1, height - 2), columns)
    if zoom is None:
        numbers = layout_for(grid, Zoom.NUMBERS, width, height)
        return numbers if numbers.shows_all(grid) else layout_for(grid, Zoom.TILES, width, height)

    rows, columns = grid.shape
    # Measured on the first labels only, so that scrolling never moves the columns.
    names = sorted(cell_len(grid.row_label(row)) for row in range(min(rows, _MEASURED)))
    labels = sorted(cell_len(grid.column_label(column)) for column in range(min(columns, _MEASURED)))
    wanted = names[-1] if rows <= _MEASURED else max(names[len(names) * 3 // 4] + 2, width // 7)
    label_width = max(1, min(wanted, width // 3)) + 1
    room, lines = max(1, width - label_width), height - 1  # the last line is the readout

    cell_height: float
    if zoom == Zoom.NUMBERS:
        header, share = 1, room // columns
        cell_width = min(share, _WIDEST_CELL) if share >= _NARROWEST_NUMBER else _NUMBER_WIDTH
        cell_height = max(1, min((lines - header - 1) // max(rows, 1), cell_width // 3, 5))
        cell_height -= cell_height == 4  # which has no middle line
    else:
        cell_width, cell_height = (1, 0.5) if zoom == Zoom.DENSE else (max(2, min(4, room // columns)), 1)
        # Labels wider than their columns take turns on several lines.
        usual = labels[len(labels) * 3 // 4]
        needed = 1 if usual <= cell_width else 1 + (usual + 1) // max(2, cell_width)
        header = min(needed, 3 if lines > 12 else 2)
        if zoom == Zoom.TILES and header == 2 and usual > 3:
            cell_width = max(cell_width, 3)
    visible_rows = max(1, int((lines - header) / cell_height))
    return Layout(
        zoom, label_width, header, cell_width, cell_height, visible_rows, max(1, room // cell_width)
    )
