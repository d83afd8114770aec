"""The transition matrix's rows and columns, ordered so that its top left corner is the most informative."""

import numpy as np

from tui_textgen.engine.arrays import Ints, sort_with_order
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.backoff import BackoffModel
from tui_textgen.engine.ngram.tree import ROOT
from tui_textgen.engine.sampling.comparison import likeliest
from tui_textgen.engine.sampling.transitions import Axis, TransitionTable
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, UNKNOWN, word_name

_SMALL_VOCABULARY = 30
_LEADING_ROWS = 100
_NAMES = {0: "unigram", 1: "bigram", 2: "trigram"}


def _contexts(model: BackoffModel) -> Ints:
    """Every context of full length, and the shorter ones that open an item."""
    tree = model.tree
    if not model.context or model.is_empty:
        return np.array([] if model.is_empty else [ROOT], np.int64)
    full = slice(tree.levels[-3], tree.levels[-2])
    states = np.r_[(*map(tree.openings, range(1, model.context)), full)]
    usable: Ints = states[(tree.followers(states) > 0) & (model.state_after(states) == states)]
    return usable


class NgramTransitions(TransitionTable):
    def __init__(self, model: BackoffModel, tokens: Ints | None = None) -> None:
        """`tokens`, ascending, keeps just their columns, and the rows that end in them."""
        self.model, self.context, self.has_counts = model, model.context, model.corpus is not None
        name = _NAMES.get(model.context, f"{model.context + 1}-gram")
        estimate = f"· {model.description}" if model.estimates.smoothed else f"({name})"
        self.title = f"Transitions · context {model.context} {estimate}"
        states = _contexts(model)
        if tokens is not None:
            states = states[np.isin(model.tree.tokens[states], tokens)]
        # An ARPA file has no counts; how many tokens follow a context is the next best sign of its use.
        uses = model.tree.counts[states] if self.has_counts else model.tree.followers(states)
        totals = uses.astype(np.int64)
        totals[:1] = totals.max(initial=0)  # [SoS] leads
        self.rows = Axis.of(states, sort_with_order(totals.max(initial=0) - totals)[1])
        order = self._column_order()
        if tokens is None:
            tokens = np.arange(len(order))
        self.columns = Axis.of(tokens, np.searchsorted(tokens, order[np.isin(order, tokens)]))

    def _column_order(self) -> Ints:
        size = len(self.model.tokenizer.vocabulary)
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

    def counts(self, row: int, column: int) -> tuple[int, int] | None:
        if not self.has_counts:
            return None
        tree, state, token = self.model.tree, self.rows.ids[row : row + 1], int(self.columns.ids[column])
        node = tree.find(state, token)[0]
        return 0 if node == ROOT or token == SOS else int(tree.counts[node]), int(tree.counts[state[0]])

    def likeliest_column(self, row: int) -> int:
        rows = self.model.rows(self.rows.ids[row : row + 1])
        return self.columns.place_of(int(likeliest(rows, rows, 1)[0][0])) or 0

    def first_choice(self) -> tuple[int, int]:
        row = int(np.argmax(self.model.tree.followers(self.rows.ids[:_LEADING_ROWS]) > 1))
        return row, self.likeliest_column(row)

    def cell_of(self, context: list[str], token: str) -> tuple[int, int] | None:
        ids = [self.model.tokenizer.token_of(word) for word in context]
        if UNKNOWN in ids:
            return None
        row = self._row_ending_in(ids)
        column = self.columns.place_of(self.model.tokenizer.token_of(token))
        return None if row is None else (row, self.likeliest_column(row) if column is None else column)

    def find(self, query: str) -> tuple[int, int]:
        words = [query.strip()] if query.strip() in MARKERS else self.model.tokenizer.prompt(query).tokens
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
        if (exact := self.model.tokenizer.token_of(word)) != UNKNOWN:
            return exact
        folded = word_name(word).lower()
        words = [word_name(other).lower() for other in self.model.tokenizer.vocabulary.words]
        if folded in words:
            return words.index(folded)
        return next((token for token, other in enumerate(words) if other.startswith(folded)), UNKNOWN)
