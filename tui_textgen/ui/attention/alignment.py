"""Attention as a heatmap: a row for each word written, a column for each word read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.ui.widgets.canvas import HelpText
from tui_textgen.ui.widgets.grid import Cell, Grid
from tui_textgen.ui.widgets.heatmap import Heatmap
from tui_textgen.ui.widgets.number_grid import NumberGrid, blocks_of

if TYPE_CHECKING:
    from tui_textgen.engine.neural.seq2seq.model import Output

_FAINTEST = 0.02  # smaller weights are shown as dots, so that the alignment stands out


class AlignmentPane(Heatmap):
    HELP_TEXT = HelpText(
        "Attention",
        """
Before it writes a word (a row), the decoder scores every source word (a column) against what it has written
so far. It then takes the sum of their states, in those proportions:

    weight = softmax(query · state / √size)
    context = Σ weight · state

Each row sums to 1. Nobody tells the network which word translates which: the weights start out even, and
sharpen because looking at the right word lowers the loss. Where French puts the adjective after its noun, the
bright cells cross over.
""",
    )


@dataclass(frozen=True, eq=False, repr=False)
class _Weights(NumberGrid):
    dot_key = "· less  "

    def text(self, value: float, cell: Cell = (0, 0)) -> str:
        return f"{value:.2f}".removeprefix("0") if value else "·"

    def ticks(self) -> list[str]:
        return [".02", ".2", ".5", "1"]

    def readout(self, cell: Cell) -> list[str]:
        return [f"weight {self.value_at(cell):.2f}"]

    def cell_name(self, cell: Cell) -> str:
        return f"{self.row_label(cell[0])} looks at {self.column_label(cell[1])}"


def alignment_grid(outputs: Sequence["Output"], shown: int) -> NumberGrid:
    """Steps from `shown` on keep their place but are blank, so that nothing moves as the words arrive."""
    tokens = [token for output in outputs for token in output.tokens]
    labels = [label for output in outputs for label in output.source.labels]
    weights, row, column = np.zeros((len(tokens), len(labels))), 0, 0
    for output in outputs:
        assert output.attention is not None
        steps, words = output.attention.shape
        weights[row : row + steps, column : column + words] = output.attention
        row, column = row + steps, column + words
    weights[weights < _FAINTEST] = weights[shown:] = 0

    names = [token if step < shown else "\u2800" * len(token) for step, token in enumerate(tokens)]
    return _Weights("Attention · written × read", names, labels, blocks_of(weights), 0, 1, 0.65)


def brightest(grid: Grid, row: int) -> int:
    return int(grid.values(range(row, row + 1), range(grid.shape[1])).argmax())
