"""Sentences that go on from each other.

An n-gram model forgets everything at `[EoS]`. In a passage, the next sentence's first few tokens are instead
counted over just those sentences of the corpus that came after one with the same last few tokens:

    … she said. Pierre smiled …      after "she said", a sentence begins "Pierre smiled" or "He nodded",
    … she said. He nodded …          and from there on it is the model's own

"A few" is the model's context.
"""

from collections.abc import Sequence

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints, joined, spans
from tui_textgen.engine.ngram.backoff import BackoffModel
from tui_textgen.engine.ngram.tree import ROOT
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.vocabulary import EOS

_NONE = -1
# Nothing follows [EoS], so its row is empty or, with smoothing, each token's probability with no context.
_AFTER_EOS = 1 + EOS
_SMOOTHING = 0.01  # how many sentences that row counts for in an opening


class _OpeningTrie:
    """A trie of how items begin, with one root for each state in which the item before them ended."""

    def __init__(self, model: BackoffModel, corpus: Corpus) -> None:
        ids, starts, self._size = corpus.ids, corpus.offsets[:-1], len(corpus.vocabulary)
        before = np.full(len(starts) - 1, ROOT)
        for back in range(model.context, 0, -1):
            places = starts[1:] - 1 - back
            inside = places >= starts[:-1]
            before[inside] = model.advance(before[inside], ids[places[inside]])
        places, first = starts[1:] + 1, 0
        heads = ids.take(places[:, None] + np.arange(model.context), mode="clip")
        are_known = (heads != model.tokenizer.unknown).all(axis=1)  # <unk> is never generated
        places = places[are_known]
        self._endings, nodes = np.unique(before[are_known], return_inverse=True)
        states, keys, counts = [np.full(len(self._endings), model.start(()))], [], []
        for _ in range(model.context):
            level, nodes, uses = np.unique(
                nodes * self._size + ids[places], return_inverse=True, return_counts=True
            )
            parents, tokens = np.divmod(level, self._size)
            following = model.advance(states[-1][parents - first], tokens)
            first += len(states[-1])
            states.append(following)
            keys.append(level)
            counts.append(uses)
            going = ids[places] != EOS
            nodes, places = nodes[going] + first, places[going] + 1
        self.states = joined(states[:-1], np.int64)  # the model's, at each node that has children
        self._keys, self._counts = joined(keys, np.int64), joined(counts, np.int64)

    def roots(self, endings: Ints) -> Ints:
        return _places(self._endings, endings)

    def children(self, nodes: Ints, tokens: Ints) -> Ints:
        found = _places(self._keys, nodes * self._size + tokens)
        children = len(self._endings) + found
        return np.where((found != _NONE) & (children < len(self.states)) & (tokens != EOS), children, _NONE)

    def next_tokens(self, nodes: Ints) -> tuple[Ints, Ints, Ints]:
        """How many each node has, those tokens, and their counts."""
        first, last = (np.searchsorted(self._keys, each * self._size) for each in (nodes, nodes + 1))
        edges = spans(first, last - first)
        return last - first, self._keys[edges] % self._size, self._counts[edges]


def _places(ascending: Ints, values: Ints) -> Ints:
    places = np.searchsorted(ascending, values)
    return np.where(np.append(ascending, _NONE)[places] == values, places, _NONE)


class PassageModel(LanguageModel):
    """Its states are those of `conditioned`, and then the nodes of the trie.

    `conditioned` is the model, heading for any required words. They go in the first sentence or the last.
    """

    def __init__(self, model: BackoffModel, conditioned: LanguageModel, words_go_last: bool) -> None:
        self._model, self._conditioned, self._words_go_last = model, conditioned, words_go_last
        self.tokenizer, self.corpus = model.tokenizer, model.corpus
        self._first_node = conditioned.state_count
        self._openings = _OpeningTrie(model, self.corpus) if self.corpus and model.context else None

    @property
    def state_count(self) -> int:
        return self._first_node + (len(self._openings.states) if self._openings else 0)

    def start(self, prompt: Sequence[int]) -> int:
        return (self._model if self._words_go_last else self._conditioned).start(prompt)

    def next_item(self, states: Ints, is_last: Bools) -> Ints:
        following = np.full(len(states), self._model.start(()))
        if self._openings:
            roots = self._openings.roots(self._inner(states) % self._model.state_count)
            following = np.where(roots == _NONE, following, self._first_node + roots)
        return np.where(is_last & self._words_go_last, self._conditioned.start(()), following)

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        following = self._conditioned.advance(self._inner(states), tokens).astype(np.int64)
        if self._openings and len(opening := np.flatnonzero(states >= self._first_node)):
            nodes = self._openings.children(states[opening] - self._first_node, tokens[opening])
            following[opening] = np.where(nodes == _NONE, following[opening], self._first_node + nodes)
        return following

    def rows(self, states: Ints) -> Rows:
        is_opening = states >= self._first_node
        rows = self._conditioned.rows(np.where(is_opening, _AFTER_EOS, states))
        if not self._openings or not is_opening.any():
            return rows
        lengths, tokens, counts = self._openings.next_tokens(states[is_opening] - self._first_node)
        places = np.repeat(np.flatnonzero(is_opening), lengths)
        rows = rows.listing(places, tokens)
        entries = rows.entries_of(places, tokens)
        scores = rows.logp + rows.per_entry(is_opening * np.log(_SMOOTHING))
        scores[entries] = np.logaddexp(scores[entries], np.log(counts))
        return rows.renormalised(scores)

    def condition(self, states: Ints, rows: Rows) -> Rows | None:
        return self._conditioned.condition(self._inner(states), rows)

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        states = np.where(states >= self._first_node, _AFTER_EOS, states)
        return self._conditioned.row_lengths(states, listing_all) + 1

    def table_state(self, state: int) -> int:
        return self._conditioned.table_state(int(self._inner(np.array([state]))[0]))

    def context_of(self, state: int) -> list[int]:
        return self._model.context_of(self.table_state(state))

    def _inner(self, states: Ints) -> Ints:
        if not self._openings or not len(opening := np.flatnonzero(states >= self._first_node)):
            return states
        states = states.copy()
        states[opening] = self._openings.states[states[opening] - self._first_node]
        return states
