"""The matrices behind word vectors, as grids for the heatmap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.vectors.vectors import Vectors
from tui_textgen.ui.theme import SHADES
from tui_textgen.ui.widgets.canvas import Lesson, token_label
from tui_textgen.ui.widgets.grid import Cell, Grid
from tui_textgen.ui.widgets.heatmap import Heatmap

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.cooccurrence import Sparse


class MatrixPane(Heatmap):
    LESSON = Lesson(
        "Matrices",
        """
Co-occurrence counts how often each word stands within the window of each other word. Common words swamp it,
so PPMI asks instead how much more often than chance they meet:

    PPMI(a, b) = max(0, log( P(a, b) / (P(a) P(b)) ))

SVD factorises that matrix. Its singular values say how much of it each dimension holds. The vectors' own
numbers mean little one by one, but their cosines show blocks of words that are alike. Press v for the next
view.
""",
    )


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
        return (
            f"{value:.0f}"
            if abs(value) >= 100 or value == round(value)
            else f"{value:.{1 + (abs(value) < 10)}f}"
        )

    def ticks(self) -> list[str]:
        values = (self.low + (self.high - self.low) * (third / 3) ** (1 / self.power) for third in range(4))
        return [self.text(float(f"{value:.2g}")) if value or self.low else ">0" for value in values]

    def readout(self, cell: Cell) -> list[str]:
        return [f"{self.values(range(cell[0], cell[0] + 1), range(cell[1], cell[1] + 1))[0, 0]:,.6g}"]


def _part(span: range) -> slice:
    return slice(span.start, span.stop)


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def sparse_grid(title: str, words: list[str], matrix: "Sparse", power: float) -> NumberGrid:
    return NumberGrid(title, words, words, matrix.block, 0, float(matrix.values.max(initial=0)), power)


def vectors_grid(vectors: Vectors) -> NumberGrid:
    reach = float(np.percentile(np.abs(vectors.matrix[:500]), 98))

    def values(rows: range, columns: range) -> Floats:
        return vectors.matrix[_part(rows), _part(columns)]

    return NumberGrid("Vectors", vectors.words, _numbered(vectors.dim), values, -reach, reach)


def cosine_grid(vectors: Vectors) -> NumberGrid:
    def values(rows: range, columns: range) -> Floats:
        a, b = (vectors.matrix[_part(span)] / vectors.norms[_part(span), None] for span in (rows, columns))
        cosines: Floats = np.einsum("id,jd->ij", a, b)
        return cosines

    return NumberGrid("Cosine similarity", vectors.words, vectors.words, values, -0.2, 1)


def singular_grid(singular_values: Floats) -> NumberGrid:
    """The S of U S Vᵀ."""
    matrix, names = np.diag(singular_values), _numbered(len(singular_values))

    def values(rows: range, columns: range) -> Floats:
        return matrix[_part(rows), _part(columns)]

    return NumberGrid("Singular values", names, names, values, 0, float(singular_values[0]))
