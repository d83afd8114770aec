"""Word-word and word-document co-occurrence counts, and their weighting by PPMI."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, batches, joined, offsets_of
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.threads import parallel_map
from tui_textgen.engine.vectors.bits import kernel
from tui_textgen.engine.vectors.lexicon import BOUNDARY, Lexicon
from tui_textgen.engine.vectors.trainer import compiling

_BATCH = 1 << 18  # occurrences


@dataclass(frozen=True, eq=False, repr=False)
class Sparse:
    """A matrix in CSR form. Row i's entries are `starts[i]:starts[i + 1]`, in no order."""

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @property
    def row_of(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def largest(self) -> float:
        return float(self.values.max(initial=0))

    def block(self, rows: range, columns: range) -> Floats:
        lengths = np.diff(self.starts[rows.start : rows.stop + 1])
        entries = slice(self.starts[rows.start], self.starts[rows.stop])
        column = self.columns[entries] - columns.start
        inside = (column >= 0) & (column < len(columns))
        dense = np.zeros((len(rows), len(columns)))
        dense[np.repeat(np.arange(len(rows)), lengths)[inside], column[inside]] = self.values[entries][inside]
        return dense


@kernel
def _group_by_word(text: Ints, next_slot: Ints, positions: Ints) -> None:
    for position, word in enumerate(text):
        if word != BOUNDARY:
            positions[next_slot[word]] = position
            next_slot[word] += 1


@kernel
def _count_rows(
    text: Ints, positions: Ints, starts: Ints, weights: Floats, row: Floats, out: tuple[Ints, Floats, Ints]
) -> None:
    """Add up each word's windows in one dense row, then keep just the entries that were touched."""
    columns, values, lengths = out
    end = 0
    for word in range(len(starts) - 1):
        first = end
        for position in positions[starts[word] : starts[word + 1]]:
            for direction in (-1, 1):
                for distance in range(1, len(weights)):
                    # The text ends in a BOUNDARY, so the index -1 finds one too.
                    other = text[position + direction * distance]
                    if other == BOUNDARY:
                        break
                    columns[end] = other
                    end += row[other] == 0
                    row[other] += weights[distance]
        for entry in range(first, end):
            values[entry], row[columns[entry]] = row[columns[entry]], 0
        lengths[word] = end - first


def cooccurrence(lexicon: Lexicon, window: int, by_distance: bool, progress: Progress) -> Sparse:
    """Words × words. With `by_distance`, a pair d words apart counts 1/d, as in GloVe."""
    text, size, starts = lexicon.text, len(lexicon.words), offsets_of(lexicon.counts)
    weights = 1 / np.arange(window + 1).clip(1) if by_distance else np.ones(window + 1)
    positions = np.empty(starts[-1], np.int32)

    def count(words: slice) -> tuple[Ints, Floats, Ints]:
        capacity = int(np.minimum(2 * window * lexicon.counts[words], size).sum()) + 1
        columns, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
        word_starts = starts[words.start : words.stop + 1]
        lengths = np.empty(len(word_starts) - 1, np.int64)
        _count_rows(text, positions, word_starts, weights, np.zeros(size), (columns, values, lengths))
        return columns[: lengths.sum()].copy(), values[: lengths.sum()].copy(), lengths

    with compiling(progress):
        _group_by_word(text, starts[:-1].copy(), positions)
        count(slice(0, 0))
    jobs, parts = batches(lexicon.counts, _BATCH), []
    for index, part in enumerate(parallel_map(count, jobs)):
        progress("Counting", index / len(jobs))
        parts.append(part)
    columns, values, lengths = map(list, zip(*parts, strict=True))
    parts.clear()
    row_starts = offsets_of(joined(lengths, np.int64))
    return Sparse(row_starts, joined(columns, np.int32), joined(values, np.float32), size)


def by_document(lexicon: Lexicon) -> Sparse:
    """Words × the items of the corpus."""
    ends = lexicon.text == BOUNDARY
    documents = int(ends.sum())
    cells = lexicon.text.astype(np.int64) * documents + np.cumsum(ends)
    keys, counts = np.unique(cells[~ends], return_counts=True)
    words, columns = np.divmod(keys, documents)
    starts = offsets_of(np.bincount(words, minlength=len(lexicon.words)))
    return Sparse(starts, columns.astype(np.int32), counts.astype(np.float32), documents)


def ppmi(counts: Sparse) -> Sparse:
    """max(0, log(P(row, column) / (P(row) · P(column))))"""
    rows, size = counts.row_of, len(counts.starts) - 1
    row_totals = np.bincount(rows, counts.values, size)
    column_totals = np.bincount(counts.columns, counts.values, counts.width)
    values = np.log(counts.values * (row_totals.sum() / row_totals[rows]) / column_totals[counts.columns])
    positive = values > 1e-9
    starts = offsets_of(np.bincount(rows[positive], minlength=size))
    return Sparse(starts, counts.columns[positive], values[positive].astype(np.float32), counts.width)
