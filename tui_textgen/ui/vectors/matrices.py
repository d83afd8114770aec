"""The matrices behind word vectors, as grids for the heatmap."""

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.vectors.vectors import Vectors
from tui_textgen.session.session import Session
from tui_textgen.ui.widgets.canvas import HelpText
from tui_textgen.ui.widgets.heatmap import Heatmap
from tui_textgen.ui.widgets.number_grid import NumberGrid, blocks_of


class MatrixPane(Heatmap):
    HELP_TEXT = HelpText(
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

    VIEWS = "Co-occurrence", "PPMI", "Vectors", "Cosine similarity", "Singular values"

    grid: NumberGrid | None

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def show_view(self, view: str) -> None:
        grid, placeholder = self._counted(view) if view in self.VIEWS[:2] else self._learnt(view)
        same_shape = grid and self.grid and grid.shape == self.grid.shape
        self.empty_title = view
        self.show(grid, None if same_shape else (0, 0), placeholder)

    def find(self, word: str) -> None:
        if self.grid is None or word not in self.grid.rows:
            raise TextgenError(f"“{word}” has no row here.")
        self.move_to(self.grid.rows.index(word), self.cursor[1])

    def _counted(self, view: str) -> tuple[NumberGrid | None, str]:
        session = self._session
        snapshot, options, cooccurrence = session.snapshot, session.state.embedding, session.cooccurrence
        if snapshot is None or snapshot.model.corpus is None:
            return None, "There is no corpus to count."
        cooccurrence.request(snapshot.model.corpus, options.window, options.min_count)
        if not cooccurrence.is_current or (result := cooccurrence.result) is None:
            return None, cooccurrence.problem if cooccurrence.is_current else "Counting…"
        matrix, power = (result.ppmi, 0.5) if view == "PPMI" else (result.counts, 0.3)
        title = f"{view} · window {result.window}"
        return NumberGrid(title, result.words, result.words, matrix.block, 0, matrix.largest, power), ""

    def _learnt(self, view: str) -> tuple[NumberGrid | None, str]:
        run = self._session.vectors.selected
        if run is None or run.model is None:
            return None, "Press t to train word vectors."
        if view != "Singular values":
            return (_vectors_grid if view == "Vectors" else _cosine_grid)(run.model), ""
        values = run.model.singular_values
        return None if values is None else _singular_grid(values), "Only SVD and LSA have them."


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _vectors_grid(vectors: Vectors) -> NumberGrid:
    reach = float(np.percentile(np.abs(vectors.matrix[:500]), 98))
    columns = _numbered(vectors.dim)
    return NumberGrid("Vectors", vectors.words, columns, blocks_of(vectors.matrix), -reach, reach)


def _cosine_grid(vectors: Vectors) -> NumberGrid:
    def values(rows: range, columns: range) -> Floats:
        parts = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
        a, b = (vectors.matrix[part] / vectors.norms[part, None] for part in parts)
        cosines: Floats = np.einsum("id,jd->ij", a, b)
        return cosines

    return NumberGrid("Cosine similarity", vectors.words, vectors.words, values, -0.2, 1)


def _singular_grid(singular_values: Floats) -> NumberGrid:
    """The S of U S Vᵀ."""
    matrix, names = np.diag(singular_values), _numbered(len(singular_values))
    return NumberGrid("Singular values", names, names, blocks_of(matrix), 0, float(singular_values[0]))
