"""The matrices behind word vectors, as grids for the heatmap."""

from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.vectors.vectors import Vectors
from tui_textgen.ui.widgets.canvas import Lesson
from tui_textgen.ui.widgets.heatmap import Heatmap
from tui_textgen.ui.widgets.number_grid import NumberGrid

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
