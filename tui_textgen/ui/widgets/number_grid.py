"""Any matrix of plain numbers, as a grid for the heatmap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.ui.theme import SHADES
from tui_textgen.ui.widgets.canvas import token_label
from tui_textgen.ui.widgets.grid import Cell, Grid


@dataclass(frozen=True, eq=False, repr=False)
class NumberGrid(Grid):
    name: str
    rows: Sequence[str]
    columns: Sequence[str]
    block: Callable[[range, range], Floats]
    low: float
    high: float
    power: float = 1  # below 1, small values get more of the ramp

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def title(self) -> str:
        return self.name

    def values(self, rows: range, columns: range) -> Floats:
        return self.block(rows, columns)

    def row_label(self, row: int) -> str:
        return token_label(self.rows[row])

    def column_label(self, column: int) -> str:
        return token_label(self.columns[column])

    def shades(self, values: Floats) -> Ints:
        shares = np.clip((values - self.low) / ((self.high - self.low) or 1), 0, 1) ** self.power
        return np.where(values == 0, 0, 1 + np.rint(shares * (SHADES - 1)).astype(np.int64))

    def text(self, value: float, cell: Cell = (0, 0)) -> str:
        if abs(value) >= 10_000:
            return f"{value / 1000:.0f}k"
        decimals = 0 if abs(value) >= 100 or value == round(value) else 1 if abs(value) >= 10 else 2
        return f"{value:.{decimals}f}"

    def ticks(self) -> list[str]:
        values = (self.low + (self.high - self.low) * (third / 3) ** (1 / self.power) for third in range(4))
        return [self.text(float(f"{value:.2g}")) if value or self.low else ">0" for value in values]

    def readout(self, cell: Cell) -> list[str]:
        return [f"{self.value_at(cell):,.6g}"]

    def value_at(self, cell: Cell) -> float:
        return float(self.block(range(cell[0], cell[0] + 1), range(cell[1], cell[1] + 1))[0, 0])


def blocks_of(matrix: Floats) -> Callable[[range, range], Floats]:
    return lambda rows, columns: matrix[rows.start : rows.stop, columns.start : columns.stop]
