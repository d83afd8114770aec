"""The rescaled transition matrix, as a grid for the heatmap."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from textual.binding import Binding

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.figures import probability_text
from tui_textgen.engine.ngram.transitions import Transitions
from tui_textgen.engine.sampling.compare import still_stages
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stream import Step
from tui_textgen.engine.settings import Sampling
from tui_textgen.engine.text.vocabulary import SOS
from tui_textgen.ui.widgets.bars import Comparison, short_figure
from tui_textgen.ui.widgets.canvas import Lesson, safe, token_label
from tui_textgen.ui.widgets.grid import Cell, Grid
from tui_textgen.ui.widgets.heatmap import Heatmap
from tui_textgen.ui.widgets.scale import ProbabilityScale

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.predictor import VectorModel

_NAMES = {0: "unigram", 1: "bigram", 2: "trigram"}


def context_label(model: LanguageModel, state: int) -> str:
    corpus, tokens = model.corpus, model.context_of(state)[-20:]
    if not model.state_count and tokens != [
        SOS
    ]:  # subwords bring their own spaces, and may be part of a letter
        return safe(
            corpus.writer.write(np.array(tokens), np.array([0, len(tokens)]), np.zeros(1, bool))[0]
        ).strip()
    labels = (token_label(corpus.vocabulary.words[token]) for token in tokens)
    return ("" if corpus.layout.tokens == "chars" else " ").join(labels) or "any"


class TransitionsPane(Heatmap):
    LESSON = Lesson(
        "Transitions",
        """
This table is the whole model. A row is a context, the last few tokens; a column is a token that might come
next. The model only counts:

    q(next | context) = count(context, next) / count(context)

so each row sums to 1. The colours show the rows after the temperature has rescaled them. A dot is a true
zero, which can never be drawn; the faintest colour is unlikely, but possible.

[SoS] starts a sentence and [EoS] ends it. More context makes better grammar, and more copying. The green
cell is the one that the stream has just drawn.

Smoothing (the o key) takes a little from what was seen and gives it to what was not, so no zero is left.
""",
    )
    BINDINGS = [
        Binding("slash", "screen.ask('find')", "find word", tooltip="Find a word"),
        Binding("z", "screen.zoom(1)", "zoom in, out", key_display="z x", tooltip="Zoom in, out"),
        Binding("f", "screen.follow", "follow", tooltip="Let the cursor follow the stream"),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class TransitionGrid(Grid):
    transitions: Transitions
    sampling: Sampling
    seed: int  # of the Gumbel noise
    predictor: "VectorModel | None" = None  # gives the rows in place of the counts
    # The last block and the last single row, which scrolling sideways does not change.
    _kept: dict[bool, tuple[range, list[tuple[str, Rows]]]] = field(default_factory=dict, init=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.transitions.rows), len(self.transitions.columns)

    @property
    def title(self) -> str:
        if self.predictor:
            return f"Vectors' guess at {'the next word' if self.predictor.next_word else 'a nearby word'}"
        context = self.transitions.model.context
        name, smoothing = _NAMES.get(context, f"{context + 1}-gram"), self.transitions.model.smoothing_name
        return f"Transitions · context {context} " + (f"· {smoothing}" if smoothing else f"({name})")

    @property
    def scale(self) -> ProbabilityScale:
        return ProbabilityScale(len(self.transitions.columns))

    def context(self, row: int) -> list[str]:
        model = self.transitions.model
        return [model.corpus.vocabulary.words[token] for token in model.context_of(self._state(row))]

    def token(self, column: int) -> str:
        return self.transitions.model.corpus.vocabulary.words[int(self.transitions.columns.ids[column])]

    def token_at(self, cell: Cell) -> str:
        return self.token(cell[1])

    def find(self, text: str) -> Cell:
        return self.transitions.find(text)

    def cell_of(self, step: Step) -> Cell | None:
        """None after backing off."""
        row = self.transitions.rows.place_of(step.state % self.transitions.model.state_count)
        column = self.transitions.columns.place_of(step.taken.token)
        return None if row is None or column is None else (row, column)

    def cursor_after(self, old: Grid | None, cursor: Cell) -> Cell:
        """On the same words as before, if the user chose them and they are still there."""
        chosen = isinstance(old, TransitionGrid) and cursor != old.transitions.first_choice() and old
        same = chosen and self.transitions.cell_of(chosen.context(cursor[0]), chosen.token(cursor[1]))
        return same or self.transitions.first_choice()

    def row_label(self, row: int) -> str:
        return context_label(self.transitions.model, self._state(row))

    def column_label(self, column: int) -> str:
        return token_label(self.token(column))

    def row(self, row: int) -> Comparison:
        words = self.transitions.model.corpus.vocabulary.words
        return Comparison(self.row_label(row), self._rescaled(range(row, row + 1)), words)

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
        counted = self.predictor.next_word if self.predictor else self.transitions.model.corpus.has_text
        seen = ["seen {:,} of {:,}".format(*self.transitions.counts(*cell))]
        return [*seen * counted, f"{before} → {after}"]

    def _state(self, row: int) -> int:
        return int(self.transitions.rows.ids[row])

    def _rescaled(self, rows: range) -> list[tuple[str, Rows]]:
        kept, single = self._kept, len(rows) == 1
        if single not in kept or kept[single][0] != rows:
            states = self.transitions.rows.ids[rows.start : rows.stop]
            kept[single] = (
                rows,
                still_stages(self.predictor or self.transitions.model, states, self.sampling, self.seed),
            )
        return kept[single][1]
