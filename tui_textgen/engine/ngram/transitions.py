"""The transition matrix's rows and columns, ordered so that its top left corner is worth looking at."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Ints, sort_with_order
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.tree import ROOT
from tui_textgen.engine.sampling.compare import likeliest
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, UNKNOWN, word_name

_SMALL_VOCABULARY = 30
_LEADING_ROWS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Axis:
    """Some ids in the order shown."""

    ids: Ints
    _sorted: Ints
    _places: Ints

    @classmethod
    def of(cls, ascending: Ints, order: Ints) -> "Axis":
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        return cls(ascending[order], ascending, places)

    def __len__(self) -> int:
        return len(self.ids)

    def place_of(self, id_: int) -> int | None:
        index = int(np.searchsorted(self._sorted, id_))
        return int(self._places[index]) if index < len(self) and self._sorted[index] == id_ else None


def _contexts(model: NgramModel) -> Ints:
    """Every context of full length, and the shorter ones that open an item."""
    tree = model.tree
    if not model.context or model.is_empty:
        return np.array([] if model.is_empty else [ROOT], np.int64)
    full = slice(tree.levels[-3], tree.levels[-2])
    states = np.r_[(*map(tree.openings, range(1, model.context)), full)]
    usable: Ints = states[(tree.followers(states) > 0) & (model.state_after(states) == states)]
    return usable


class Transitions:
    def __init__(self, model: NgramModel, tokens: Ints | None = None) -> None:
        """`tokens`, ascending, keeps just their columns, and the rows that end in them."""
        self.model = model
        states = _contexts(model)
        if tokens is not None:
            states = states[np.isin(model.tree.tokens[states], tokens)]
        # An ARPA file has no counts; how many tokens follow a context is the next best sign of its use.
        totals = (
            model.tree.counts[states] if model.corpus.has_text else model.tree.followers(states)
        ).astype(np.int64)
        totals[:1] = totals.max(initial=0)  # [SoS] leads
        self.rows = Axis.of(states, sort_with_order(totals.max(initial=0) - totals)[1])
        order = self._column_order()
        if tokens is None:
            tokens = np.arange(len(order))
        self.columns = Axis.of(tokens, np.searchsorted(tokens, order[np.isin(order, tokens)]))

    def _column_order(self) -> Ints:
        size = len(self.model.corpus.vocabulary)
        by_frequency = np.arange(size)
        if size <= _SMALL_VOCABULARY:
            return np.array([SOS, *range(EOS + 1, size), EOS])
        if self.model.context <= 1:
            return by_frequency
        # A long context is followed by few tokens, and seldom by the commonest: ordered by frequency,
        # the first view would be empty. So the first rows choose the first columns.
        rows = self.model.own_rows(self.rows.ids[:_LEADING_ROWS])
        weights = np.exp(rows.logp) * rows.per_entry(0.9 ** np.arange(len(rows)))
        return np.argsort(-np.bincount(rows.tokens, weights)[:size], kind="stable")

    def counts(self, row: int, column: int) -> tuple[int, int]:
        """How often the cell's token followed its context, and how often any did."""
        tree, state, token = self.model.tree, self.rows.ids[row : row + 1], int(self.columns.ids[column])
        node = tree.find(state, token)[0]
        return 0 if node == ROOT or token == SOS else int(tree.counts[node]), int(tree.counts[state[0]])

    def likeliest_column(self, row: int) -> int:
        rows = self.model.rows(self.rows.ids[row : row + 1])
        return self.columns.place_of(int(likeliest(rows, rows, 1)[0][0])) or 0

    def first_choice(self) -> tuple[int, int]:
        """The first cell that the temperature can change."""
        row = int(np.argmax(self.model.tree.followers(self.rows.ids[:_LEADING_ROWS]) > 1))
        return row, self.likeliest_column(row)

    def cell_of(self, context: list[str], token: str) -> tuple[int, int] | None:
        """Where a cell of another model is in this one, if it is."""
        ids = [self.model.corpus.token_of(word) for word in context]
        if UNKNOWN in ids:
            return None
        row = self._row_ending_in(ids)
        column = self.columns.place_of(self.model.corpus.token_of(token))
        return None if row is None else (row, self.likeliest_column(row) if column is None else column)

    def find(self, query: str) -> tuple[int, int]:
        """The commonest context that ends in these words. Failing that, in the last of them."""
        words = [query.strip()] if query.strip() in MARKERS else self.model.corpus.prompt(query).tokens
        ids = [self._near_id(word) for word in words]
        if not ids or UNKNOWN in ids:
            raise TextgenError(f"“{words[ids.index(UNKNOWN)] if ids else query}” is not in the corpus.")
        for start in range(max(0, len(ids) - self.model.context), len(ids)):
            if (row := self._row_ending_in(ids[start:])) is not None:
                return row, self.likeliest_column(row)
        return 0, self.columns.place_of(ids[-1]) or 0

    def _row_ending_in(self, tokens: list[int]) -> int | None:
        places, states = np.arange(len(self.rows)), self.rows.ids
        for token in tokens[::-1][: self.model.context]:
            matching = (self.model.tree.tokens[states] == token) & (states != ROOT)
            places, states = places[matching], self.model.tree.parents(states[matching])
        return int(places[0]) if len(places) else None

    def _near_id(self, word: str) -> int:
        """The word itself, else the commonest that it spells in another case, else that it begins."""
        if (exact := self.model.corpus.token_of(word)) != UNKNOWN:
            return exact
        folded = word_name(word).lower()
        words = [word_name(other).lower() for other in self.model.corpus.vocabulary.words]
        if folded in words:
            return words.index(folded)
        return next((token for token, other in enumerate(words) if other.startswith(folded)), UNKNOWN)
