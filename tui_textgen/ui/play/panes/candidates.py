"""The heatmap of a model that has no table of contexts: a row for each step of the sentence."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import probability_text
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.comparison import Comparison, likeliest
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.remainder import is_exact, remainder_of
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.text.prompt import NO_PROMPT
from tui_textgen.ui.play.panes.transitions import context_label
from tui_textgen.ui.widgets.bars import UNKNOWN_LABEL
from tui_textgen.ui.widgets.canvas import HelpText, token_label
from tui_textgen.ui.widgets.grid import Cell, Grid
from tui_textgen.ui.widgets.scale import ProbabilityScale

_RANKS = 30
_SCALE = ProbabilityScale(500)  # only likely tokens are shown, so the ramp is spent on those


class _Summary(NamedTuple):
    """The likeliest tokens and then the one sampled, with their log-probabilities."""

    tokens: Ints
    before: Floats
    after: Floats
    unknown: float  # of the tokens that a server does not give, before the chain
    is_exact: bool


CANDIDATES_HELP = HelpText(
    "Candidates",
    """
A large language model has no table to show: it computes a new row for each context, from all the text so far.
Each line here is one step of the sentence, labelled with the token before it. Across it are the tokens that
the model found likeliest, coloured by their probability after the temperature and the chain.

    q(next | text) = softmax(network(text))

The token that was sampled is marked ▸; if it was far down the list, it is in the last column. The rows are
kept, so turning the temperature recolours them without running the model. The cursor pauses the stream.

A server gives only its likeliest tokens. "unknown" is the probability of all the others, which are never
sampled, and ≈ marks a figure that depends on them.
""",
)


@dataclass(frozen=True, eq=False, repr=False)
class CandidateGrid(Grid):
    live: PartialSequence
    chain: Chain
    request: Callable[[LanguageModel, int], None]  # asks for a row that is not at hand
    known: dict[tuple[int, int], _Summary] = field(default_factory=dict)  # by state and token sampled
    _last_shown: list[int] = field(default_factory=lambda: [_RANKS - 1], init=False)  # column

    word_width = 11
    dot_key = ""

    @property
    def shape(self) -> tuple[int, int]:
        columns = min(self.live.model.top_tokens or _RANKS, _RANKS, len(self._words) - 1)
        return len(self.live.steps) + (not self.live.finished), columns

    @property
    def title(self) -> str:
        top = self.live.model.top_tokens
        return f"Candidates · only the top {top} are known" if top else "Candidates · likeliest first"

    def row_label(self, row: int) -> str:
        if row == 0:
            prompt = self.live.prompt
            return (
                token_label(prompt.tokens[-1]) if prompt.tokens else "reply:" if prompt.is_chat else "[SoS]"
            )
        # The last token of a split character brings the whole of it.
        return token_label(self._written[row - 1] or self.live.steps[row - 1].taken.word)

    def column_label(self, column: int) -> str:
        return f"{column + 1}{'+' * (column == self._last_shown[0])}"

    def row(self, row: int) -> Comparison | None:
        then = self._at(row)
        if not then.is_ready:
            self.request(then.model, then.state)
            return None
        return Comparison(context_label(then.model, then.state), then.stages(self.chain), self._words)

    def words_at(self, cell: Cell) -> tuple[str, ...]:
        summary = self._summary(cell[0])
        return (self._words[summary.tokens[self._place(cell, summary.tokens)]],) if summary else ()

    def find(self, text: str) -> Cell:
        for row, step in reversed(list(enumerate(self.live.steps))):
            if text.strip().casefold() in step.taken.word.casefold():
                return row, 0
        raise TextgenError(f"This sentence has no token with “{text}”.")

    def values(self, rows: range, columns: range) -> Floats:
        block = np.full((len(rows), len(columns)), -np.inf)
        self._last_shown[:] = [columns[-1]]
        for line, row in zip(block, rows, strict=True):
            if summary := self._summary(row):
                line[:] = summary.after[[self._place((row, column), summary.tokens) for column in columns]]
        return block

    def shades(self, values: Floats) -> Ints:
        return _SCALE.shades(values)

    def text(self, value: float, cell: Cell) -> str:
        if not (summary := self._summary(cell[0])):
            return "…" if cell[1] == 0 else ""
        token = summary.tokens[place := self._place(cell, summary.tokens)]
        if summary.before[place] == -np.inf and token != self._taken(cell[0]):
            return ""
        label = self._label(cell[0], token)
        return "▸" + label.removeprefix(" ") if token == self._taken(cell[0]) else label

    def ticks(self) -> list[str]:
        return _SCALE.ticks()

    def cell_name(self, cell: Cell) -> str:
        return f"{self.row_label(cell[0]).strip()} → {self.text(0, cell).strip('▸ ') or '…'}"

    def readout(self, cell: Cell) -> list[str]:
        if not (summary := self._summary(cell[0])):
            return ["waiting for the server" if self.live.model.top_tokens else "computing"]
        place = self._place(cell, summary.tokens)
        before, after = (probability_text(logp[place], 3) for logp in (summary.before, summary.after))
        parts = [f"step {cell[0] + 1}", f"{before} → {'≈' * (not summary.is_exact)}{after}"]
        return parts + [f"{UNKNOWN_LABEL} {probability_text(summary.unknown)}"] * (summary.unknown > -np.inf)

    @property
    def _words(self) -> list[str]:
        return self.live.model.tokenizer.vocabulary.words

    @cached_property
    def _written(self) -> list[str]:
        return [text for text, _ in self.live.pieces()[len(self.live.prompt.ids) :]]

    def _label(self, row: int, token: int) -> str:
        """A token that would complete a character is shown as that character."""
        if self._words[token].startswith("\\x") and row and not self._written[row - 1]:
            ids = np.array([*(step.taken.token for step in self.live.steps[max(0, row - 3) : row]), token])
            detokenizer = self.live.model.tokenizer.detokenizer
            whole = detokenizer.pieces(ids, np.array([0, len(ids)]), np.zeros(1, bool), NO_PROMPT)[-2]
            return token_label(whole or self._words[token])
        return token_label(self._words[token])

    def _at(self, row: int) -> PartialSequence:
        return replace(self.live, steps=self.live.steps[:row])

    def _taken(self, row: int) -> int:
        return self.live.steps[row].taken.token if row < len(self.live.steps) else -1

    def _place(self, cell: Cell, tokens: Ints) -> int:
        """The last column in sight shows the token sampled, if no column up to there does."""
        row, column = cell
        is_last = column == self._last_shown[0]
        return -1 if is_last and self._taken(row) not in (-1, *tokens[: column + 1].tolist()) else column

    def _summary(self, row: int) -> _Summary | None:
        key = self.live.steps[row].state if row < len(self.live.steps) else self.live.state, self._taken(row)
        if key not in self.known and (comparison := self.row(row)):
            before, after = comparison.before, comparison.after
            best = likeliest(before, before, self.shape[1])[0]
            # Where fewer tokens are possible than there are columns, [SoS] fills the rest, at zero.
            tokens = np.append(np.pad(best, (0, self.shape[1] - len(best))), max(0, key[1]))
            entries = before.entries_of(np.zeros_like(tokens), tokens)
            figures = before.logp[entries], after.logp[entries], remainder_of(before)
            self.known[key] = _Summary(tokens, *figures, is_exact(after))
        return self.known.get(key)
