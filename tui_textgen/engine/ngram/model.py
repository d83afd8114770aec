"""The n-gram language model: P(token | context) = count(context, token) / count(context)."""

from collections.abc import Sequence

import numpy as np

from tui_textgen.engine.arrays import Ints, spans
from tui_textgen.engine.ngram.counts import ROOT, count_ngrams
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.rows import Groups, Rows
from tui_textgen.engine.settings import MAX_CONTEXT, check_count
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.vocabulary import EOS, SOS, UNKNOWN

# Below this many tokens, a longer context could only copy the corpus.
_TOY_TOKENS = 1000


def default_context(corpus: Corpus) -> int:
    if corpus.token_count < _TOY_TOKENS:
        return 1
    return 3 if corpus.layout.tokens == "chars" else 2


class NgramModel:
    """Predicts from the last `context` tokens, or from as many of them as the corpus has seen together.

    A state is the tree's node for those tokens.
    """

    def __init__(self, corpus: Corpus, context: int | None = None, progress: Progress = silent) -> None:
        check_count("--context", context, 0, MAX_CONTEXT)
        self.corpus = corpus
        self.context = default_context(corpus) if context is None else context
        self._tree = count_ngrams(corpus.ids, len(corpus.vocabulary), self.context + 1, progress)

    def __repr__(self) -> str:
        return f"<NgramModel of context {self.context} on {self.corpus!r}>"

    def start(self, prompt: Sequence[int]) -> int:
        state: Ints = np.array([ROOT])
        for token in (SOS, *prompt)[-self.context - 1 :]:
            state = np.array([ROOT]) if token == UNKNOWN else self.advance(state, np.array([token]))
        return int(state[0])

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        tree = self._tree
        nodes = self._child(states, tokens)
        while len(unseen := np.flatnonzero(nodes == ROOT)):  # back off; the root has every token
            states = tree.suffixes[states]
            nodes[unseen] = self._child(states[unseen], tokens[unseen])
        return np.where(nodes >= tree.levels[-2], tree.suffixes[nodes], nodes)

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        return self._tree.children[states + 1] - self._tree.children[states]

    def rows(self, states: Ints) -> Rows:
        tree, lengths = self._tree, self.row_lengths(states)
        nodes = spans(tree.children[states], lengths)
        tokens = tree.keys[nodes] - np.repeat(states.astype(np.int64) * tree.size, lengths)
        logp = np.log(tree.counts[nodes] / np.repeat(self.totals(states), lengths))
        return Rows.of(lengths, tokens, logp, Groups.single(tree.size))

    def context_of(self, state: int) -> list[int]:
        tokens: list[int] = []
        while state != ROOT:
            state, token = divmod(int(self._tree.keys[state]), self._tree.size)
            tokens.insert(0, token)
        return tokens

    def totals(self, states: Ints) -> Ints:
        """How often each context was followed by anything."""
        return np.where(states == ROOT, len(self.corpus.ids) - len(self.corpus), self._tree.counts[states])

    def count(self, state: int, token: int) -> int:
        """How often this context was followed by this token."""
        node = self._child(np.array([state]), np.array([token]))[0]
        return 0 if token == SOS else int(self._tree.counts[node])

    def contexts(self) -> Ints:
        """The states of the transition matrix: every full context, and the shorter ones that open an item."""
        tree = self._tree
        if not self.context:
            return np.array([ROOT] if len(self.corpus) else [], np.int64)
        openings, start, end = [], SOS + 1, SOS + 2
        for _ in range(self.context - 1):
            openings.append(np.arange(start, end))
            start, end = tree.children[start], tree.children[end]
        states = np.concatenate([*openings, np.arange(tree.levels[-3], tree.levels[-2])])
        found: Ints = states[(self.split_last(states)[1] != EOS) & (tree.counts[states] > 0)]
        return found

    def split_last(self, states: Ints) -> tuple[Ints, Ints]:
        """Each state without its last token (-1 for the empty context), and that token."""
        return np.divmod(self._tree.keys[states], self._tree.size)

    def _child(self, states: Ints, tokens: Ints) -> Ints:
        """The node for each state and token together; the root where they never were."""
        keys = states.astype(np.int64) * self._tree.size + tokens
        nodes = np.searchsorted(self._tree.keys, keys)
        return np.where(self._tree.keys.take(nodes, mode="clip") == keys, nodes, ROOT)
