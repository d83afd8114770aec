"""The truncated SVD of PPMI-weighted counts: X ≈ U S Vᵀ, and the vectors are the rows of U √S.

X is words × nearby words for `svd`, and words × documents for `lsa`.
"""

import time
from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.training import TrainingReport
from tui_textgen.engine.vectors.cooccurrence import Sparse, by_document, cooccurrence, ppmi
from tui_textgen.engine.vectors.trainer import VectorTrainer

_DENSE_CELLS = 250_000
_PRODUCTS_PER_DIMENSION = 8  # about what ARPACK needs, for the progress bar


class Svd(VectorTrainer):
    _matrix: Floats | None = None

    def matrix(self, rows: slice = slice(None)) -> Floats | None:
        return None if self._matrix is None else self._matrix[rows].copy()

    def train(self, progress: Progress = silent) -> Iterator[TrainingReport]:
        began, lsa = time.perf_counter(), self.options.algorithm == "lsa"
        lexicon, window = self.lexicon, self.plan.window
        weighted = ppmi(by_document(lexicon) if lsa else cooccurrence(lexicon, window, False, progress))
        if not len(weighted.values):
            where = "document" if lsa else "context"
            remedy = "Give several documents, or change --split." if lsa else "Use more varied text."
            raise TextgenError(f"No word is more likely in one {where} than in another. {remedy}")
        u, s = _truncated_svd(weighted, self.plan.dim, self.random, progress)
        u *= np.sign(u[np.abs(u).argmax(axis=0), np.arange(len(s))])  # a sign that does not depend on chance
        self.singular_values, self._matrix = s, (u * np.sqrt(s)).astype(np.float32)
        # The loss is the share of X's squares that the kept dimensions miss.
        explained = np.square(s, dtype=float).sum() / np.square(weighted.values, dtype=float).sum()
        self.losses.append(max(0, 1 - float(explained)))
        self.seconds = time.perf_counter() - began
        yield self._report(1, 1, 1, self.losses[0])


def _truncated_svd(
    x: Sparse, dim: int, random: np.random.Generator, progress: Progress
) -> tuple[Floats, Floats]:
    shape = len(x.starts) - 1, x.width
    if shape[0] * shape[1] <= _DENSE_CELLS or min(shape) <= dim + 1:  # ARPACK cannot give every dimension
        u, s, _ = np.linalg.svd(x.block(range(shape[0]), range(shape[1])), full_matrices=False)
        return u[:, :dim], s[:dim]

    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, svds

    matrix, products = csr_array((x.values, x.columns, x.starts.astype(np.int32)), shape), count()

    def product(factor: csr_array, vectors: Floats) -> Floats:
        progress("Factorising", min(0.99, next(products) / (_PRODUCTS_PER_DIMENSION * dim)))
        result: Floats = factor @ vectors
        return result

    forward, backward = partial(product, matrix), partial(product, matrix.T)
    operator = LinearOperator(shape, forward, backward, matmat=forward, rmatmat=backward, dtype=np.float32)
    u, s, _ = svds(operator, dim, tol=1e-3, v0=random.standard_normal(min(shape), np.float32))
    order = np.argsort(-s)
    return u[:, order], s[order]
