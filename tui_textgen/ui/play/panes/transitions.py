"""The rescaled transition matrix, as a grid for the heatmap."""

from dataclasses import dataclass, field

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.formatting import probability_text
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.comparison import Comparison, stages_of_states
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.sequence import Step
from tui_textgen.engine.sampling.transitions import TransitionTable
from tui_textgen.ui.widgets.bars import short_figure
from tui_textgen.ui.widgets.canvas import HelpText, safe, token_label
from tui_textgen.ui.widgets.grid import Cell, Grid
from tui_textgen.ui.widgets.scale import ProbabilityScale

TRANSITIONS_HELP = HelpText(
    "Transitions",
    """
This table is the whole model. A row is a context, the last few tokens; a column is a token that might come
next. The model only counts:

    q(next | context) = count(context, next) / count(context)

so each row sums to 1. The colours show the rows after the temperature has rescaled them. A dot is a true
zero, which can never be sampled; the faintest colour is unlikely, but possible.

[SoS] starts a sentence and [EoS] ends it. More context makes better grammar, and more copying. The green
cell is the one that the stream has just sampled.

Smoothing (the o key) takes a little from what was seen and gives it to what was not, so no zero is left.
""",
)


def context_label(model: LanguageModel, state: int) -> str:
    return safe(model.tokenizer.context_text(model.context_of(state)[-20:], token_label)) or "any"


@dataclass(frozen=True, eq=False, repr=False)
class TransitionGrid(Grid):
    model: LanguageModel
    transitions: TransitionTable
    chain: Chain
    seed: int  # of the noise
    # The last block and the last single row, which scrolling sideways does not change.
    _kept: dict[bool, tuple[range, list[tuple[str, Rows]]]] = field(default_factory=dict, init=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.transitions.rows), len(self.transitions.columns)

    @property
    def title(self) -> str:
        return self.transitions.title

    @property
    def scale(self) -> ProbabilityScale:
        return ProbabilityScale(len(self.transitions.columns))

    def context(self, row: int) -> list[str]:
        return [self._words[token] for token in self.model.context_of(self._state(row))]

    def token(self, column: int) -> str:
        return self._words[int(self.transitions.columns.ids[column])]

    def words_at(self, cell: Cell) -> tuple[str, ...]:
        """The last word of the cell's context, if it has one, and then its token."""
        return *self.context(cell[0])[-1:], self.token(cell[1])

    def find(self, text: str) -> Cell:
        return self.transitions.find(text)

    def cell_of(self, step: Step) -> Cell | None:
        """None after backing off."""
        row = self.transitions.rows.place_of(step.table_state)
        column = self.transitions.columns.place_of(step.taken.token)
        return None if row is None or column is None else (row, column)

    def cursor_after(self, old: Grid | None, cursor: Cell) -> Cell:
        """On the same words as before, if the user chose them and they are still there."""
        chosen = isinstance(old, TransitionGrid) and cursor != old.transitions.first_choice() and old
        same = chosen and self.transitions.cell_of(chosen.context(cursor[0]), chosen.token(cursor[1]))
        return same or self.transitions.first_choice()

    def row_label(self, row: int) -> str:
        return context_label(self.model, self._state(row))

    def column_label(self, column: int) -> str:
        return token_label(self.token(column))

    def row(self, row: int) -> Comparison:
        return Comparison(self.row_label(row), self._rescaled(range(row, row + 1)), self._words)

    def values(self, rows: range, columns: range) -> Floats:
        return self._rescaled(rows)[-1][1].at(self.transitions.columns.ids[columns.start : columns.stop])

    def shades(self, values: Floats) -> Ints:
        return self.scale.shades(values)

    def text(self, value: float, cell: Cell) -> str:
        return short_figure(value)

    def ticks(self) -> list[str]:
        return self.scale.ticks()

    def readout(self, cell: Cell) -> list[str]:
        tokens = self.transitions.columns.ids[cell[1] : cell[1] + 1]
        row = self.row(cell[0])
        before, after = (probability_text(rows.at(tokens)[0, 0], 3) for rows in (row.before, row.after))
        counts = self.transitions.counts(*cell)
        return [*(["seen {:,} of {:,}".format(*counts)] if counts else []), f"{before} → {after}"]

    @property
    def _words(self) -> list[str]:
        return self.model.tokenizer.vocabulary.words

    def _state(self, row: int) -> int:
        return int(self.transitions.rows.ids[row])

    def _rescaled(self, rows: range) -> list[tuple[str, Rows]]:
        kept, single = self._kept, len(rows) == 1
        if single not in kept or kept[single][0] != rows:
            states = self.transitions.rows.ids[rows.start : rows.stop]
            kept[single] = (rows, stages_of_states(self.model, states, self.chain, self.seed))
        return kept[single][1]
