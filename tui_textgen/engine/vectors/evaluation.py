"""Scoring vectors on word-pair and analogy files, as gensim does: any case, the commonest 300,000 words."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.text.benchmarks import benchmark_items
from tui_textgen.engine.text.sources import SourceReader
from tui_textgen.engine.vectors.vectors import Vectors

_MAX_WORDS = 300_000
_BATCH_CELLS = 1 << 24


@dataclass(frozen=True)
class Evaluation:
    benchmark: str
    measure: str  # spearman for word pairs, accuracy for analogies
    score: float | None  # None if too few of its items are covered
    covered: int  # items whose words all have vectors; the others are left out of the score
    items: int


def evaluate(vectors: Vectors, source: str, progress: Progress = silent) -> list[Evaluation]:
    """One result for each file of the source."""
    words = [word.upper() for word in vectors.words[:_MAX_WORDS]]
    row_of = {word: row for row, word in reversed(list(enumerate(words)))}  # the commonest spelling
    canonical = np.array([row_of[word] for word in words])
    units = vectors.matrix[:_MAX_WORDS] / vectors.norms[:_MAX_WORDS, None]
    results = []
    for part in SourceReader(silent).parts(source):
        items = benchmark_items(part.name, part.data)
        measure, width = ("spearman", 2) if len(items[0]) == 3 else ("accuracy", 4)
        covered = [item for item in items if all(word in row_of for word in item[:width])]
        rows = np.array([[row_of[word] for word in item[:width]] for item in covered])
        score = None
        if measure == "spearman" and len(covered) > 1:
            cosines = np.einsum("ij,ij->i", units[rows[:, 0]], units[rows[:, 1]])
            score = _spearman(cosines, np.array([float(item[2]) for item in covered]))
        elif measure == "accuracy" and covered:
            score = _accuracy(units, canonical, rows, progress)
        results.append(Evaluation(part.name, measure, score, len(covered), len(items)))
    return results


def _spearman(predicted: Floats, gold: Floats) -> float | None:
    def ranks(values: Floats) -> Floats:
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        mean_ranks: Floats = (np.cumsum(counts) - (counts - 1) / 2)[which]
        return mean_ranks

    varied = np.ptp(predicted) and np.ptp(gold)
    return float(np.corrcoef(ranks(predicted), ranks(gold))[0, 1]) if varied else None


def _accuracy(units: Floats, canonical: np.ndarray, rows: np.ndarray, progress: Progress) -> float:
    """a is to b as c is to the word nearest b − a + c, other than those three in any case."""
    correct, step = 0, max(1, _BATCH_CELLS // len(units))
    variants = np.flatnonzero(canonical != np.arange(len(units)))
    for start in range(0, len(rows), step):
        progress("Solving analogies", start / len(rows))
        a, b, c, d = rows[start : start + step].T
        scores = (units[b] - units[a] + units[c]) @ units.T
        for given in (a, b, c):
            scores[np.arange(len(a)), given] = -np.inf
            questions, spellings = np.nonzero(canonical[variants] == given[:, None])
            scores[questions, variants[spellings]] = -np.inf
        correct += int((canonical[scores.argmax(axis=1)] == d).sum())
    return correct / len(rows)
