"""The n-gram language model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, offsets_of, spans
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.figures import counted
from tui_textgen.engine.ngram.counts import count_ngrams
from tui_textgen.engine.ngram.smoothing import Estimates, estimate
from tui_textgen.engine.ngram.tree import ROOT, Tree
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Groups, Rows
from tui_textgen.engine.settings import Counting, Smoothing
from tui_textgen.engine.text.vocabulary import EOS, SOS, UNKNOWN

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus

# Below this many tokens, a longer context could only copy the corpus.
_TOY_TOKENS = 1000


def default_context(corpus: Corpus) -> int:
    if corpus.token_count < _TOY_TOKENS:
        return 1
    return 3 if corpus.layout.tokens == "chars" else 2


class NgramModel(LanguageModel):
    """Predicts from the last `context` tokens, or from as many of them as the corpus has seen together.

    A state is the tree's node for the tokens remembered.
    """

    def __init__(
        self,
        corpus: Corpus,
        context: int | None = None,
        *,
        smoothing: Smoothing | None = None,
        add_k: float | None = None,
        weights: Sequence[float] | None = None,
    ) -> None:
        self._count(corpus, Counting.chosen(context, smoothing, add_k, weights), silent)

    @classmethod
    def counted(cls, corpus: Corpus, counting: Counting, progress: Progress = silent) -> Self:
        model = cls.__new__(cls)
        model._count(corpus, counting, progress)
        return model

    def _count(self, corpus: Corpus, counting: Counting, progress: Progress) -> None:
        context = default_context(corpus) if counting.context is None else counting.context
        self.corpus, self.counting = corpus, replace(counting, context=context)
        worth = _token_worth(corpus, counting.weights)
        self.tree, mass = count_ngrams(corpus.ids, len(corpus.vocabulary), context + 1, worth, progress)
        self.estimates = estimate(self.tree, mass, counting, corpus.unknown != UNKNOWN, progress)

    def smoothed_by_default(self) -> NgramModel:
        """This model, with Kneser-Ney unless a smoothing was chosen."""
        if self.counting.smoothing is not None:
            return self
        counting, has_unknown = self.counting.smoothed_by_default(), self.corpus.unknown != UNKNOWN
        mass = self.estimates.weights.astype(float) if counting.weights else None
        return self.assembled(
            self.corpus, counting, self.tree, estimate(self.tree, mass, counting, has_unknown, silent)
        )

    @classmethod
    def assembled(cls, corpus: Corpus, counting: Counting, tree: Tree, estimates: Estimates) -> Self:
        """From parts that were read from a file."""
        model = cls.__new__(cls)
        model.corpus, model.tree, model.estimates = corpus, tree, estimates
        model.counting = replace(counting, smoothing=counting.smoothing or "none")
        return model

    def __repr__(self) -> str:
        return f"<NgramModel of context {self.context} on {self.corpus!r}>"

    @property
    def context(self) -> int:
        return self.tree.longest - 1

    @property
    def smoothing_name(self) -> str:
        if self.counting.smoothing is None or self.counting.smoothing == "none":
            return "ARPA" if self.estimates.smoothed else ""
        return (
            self.counting.smoothing.title()
            if self.counting.smoothing != "add-k"
            else f"add-{self.counting.add_k:g}"
        )

    @property
    def state_count(self) -> int:
        return self.tree.contexts

    @property
    def is_empty(self) -> bool:
        return not self.estimates.weights[1 + EOS]

    def start(self, prompt: Sequence[int]) -> int:
        state: Ints = np.array([ROOT])
        for token in (SOS, *prompt)[-self.context - 1 :]:
            state = np.array([ROOT]) if token == UNKNOWN else self.advance(state, np.array([token]))
        return int(state[0])

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        tree = self.tree
        nodes = tree.find(states, tokens)
        while len(unseen := np.flatnonzero(nodes == ROOT)):  # back off; the root has every token
            states = tree.suffixes[states]
            nodes[unseen] = tree.find(states[unseen], tokens[unseen])
        return self.state_after(nodes)

    def state_after(self, nodes: Ints) -> Ints:
        """The state once these n-grams have been said."""
        tree = self.tree
        states = np.where(nodes >= tree.contexts, tree.suffixes[nodes], nodes)
        if self.corpus.unknown != UNKNOWN and not self.estimates.smoothed:
            # The unknown word is never drawn, so a context that has seen nothing else counts as unseen.
            while (
                stuck := (tree.followers(states) == 1) & (tree.find(states, self.corpus.unknown) != ROOT)
            ).any():
                states = np.where(stuck, tree.suffixes[states], states)
        return states

    def context_of(self, state: int) -> list[int]:
        tokens: list[int] = []
        while state != ROOT:
            tokens.insert(0, int(self.tree.tokens[state]))
            state = int(self.tree.parents(np.array([state]))[0])
        return tokens

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        if not self.estimates.smoothed:
            return self.tree.followers(states) + 1
        if listing_all:
            return np.full(len(states), self.tree.size)
        return self.tree.followers(self._shortenings(states)[-1]) + len(self._groups)

    def rows(self, states: Ints) -> Rows:
        if not self.estimates.smoothed:
            return self.own_rows(states)
        # Whatever follows a context also follows its last token alone. So list that token's followers,
        # and let each longer context scale them all and then overwrite its own.
        tree, weights, backoffs = self.tree, self.estimates.weights, self.estimates.backoffs
        *longer, last = self._shortenings(states)
        lengths = np.where(last == ROOT, 0, tree.followers(last))
        nodes, shifts = spans(tree.children[last], lengths), offsets_of(lengths)[:-1] - tree.children[last]
        listed: Floats = weights.take(nodes).astype(float, copy=False)
        rest = np.where(last == ROOT, 1, backoffs[last])
        for steps, contexts in enumerate(reversed(longer), 1):
            reaches = contexts >= tree.levels[steps + 1]
            scale = np.where(reaches, backoffs[contexts], 1)
            listed *= np.repeat(scale, lengths)
            rest *= scale
            counts = tree.followers(contexts) * reaches
            own = bigrams = spans(tree.children[contexts], counts)
            for _ in range(steps):
                bigrams = tree.suffixes.take(bigrams)
            listed[bigrams + np.repeat(shifts, counts)] = weights.take(own)
        return self._rows(lengths, nodes, listed, rest[:, None] * self._group_weights, self._groups)

    def own_rows(self, states: Ints) -> Rows:
        """Just the tokens seen after each context. What smoothing gives all others is shared evenly."""
        tree, estimates, lengths = self.tree, self.estimates, self.tree.followers(states)
        nodes = spans(tree.children[states], lengths)
        listed = estimates.seen(np.repeat(states, lengths), nodes)
        rest = np.zeros((len(states), len(self._plain_groups)))
        if estimates.smoothed:
            seen = np.bincount(np.repeat(np.arange(len(states)), lengths), listed, len(states))
            rest[:, 0] = np.maximum(1 - seen, 0) / np.maximum(tree.size - lengths, 1)
        return self._rows(lengths, nodes, listed, rest, self._plain_groups)

    def _rows(self, lengths: Ints, nodes: Ints, listed: Floats, rest: Floats, groups: Groups) -> Rows:
        """Without the unknown word, and renormalised."""
        tokens = self.tree.tokens.take(nodes)
        if self.corpus.unknown != UNKNOWN:
            listed[tokens == self.corpus.unknown] = rest[:, -1] = 0
        rows = Rows.of(lengths, tokens, listed, groups, rest)
        if self.corpus.unknown == UNKNOWN:
            return rows
        return replace(
            rows, removed=(rows.tokens == self.corpus.unknown) | (rows.tokens == rows.size + len(groups) - 1)
        )

    def _shortenings(self, states: Ints) -> list[Ints]:
        """Each context cut to the model's full length, to one token less, and so on down to one token."""
        cuts = [states]
        for length in range(self.context - 1, 0, -1):
            cuts.append(
                np.where(cuts[-1] >= self.tree.levels[length + 1], self.tree.suffixes[cuts[-1]], cuts[-1])
            )
        return cuts

    @cached_property
    def _plain_groups(self) -> Groups:
        return self._with_unknown_apart(np.zeros(self.tree.size, np.int64))

    @cached_property
    def _groups(self) -> Groups:
        """Tokens of equal probability with no context: a few hundred groups, even for a huge vocabulary."""
        return self._with_unknown_apart(
            np.unique(self.estimates.weights[1 : 1 + self.tree.size], return_inverse=True)[1]
        )

    @cached_property
    def _group_weights(self) -> Floats:
        weights = np.zeros(len(self._groups))
        weights[self._groups.of] = self.estimates.weights[1 : 1 + self.tree.size]
        return weights

    def _with_unknown_apart(self, labels: Ints) -> Groups:
        if self.corpus.unknown != UNKNOWN:
            labels[self.corpus.unknown] = labels.max() + 1
        return Groups.from_labels(labels)


def _token_worth(corpus: Corpus, weights: tuple[float, ...]) -> Floats | None:
    """What each position counts for, so that each corpus starts its weight's share of the items."""
    if not weights:
        return None
    items = np.array(corpus.sections)
    if len(weights) != len(items):
        raise TextgenError(
            f"--weights has {counted(len(weights), 'number')} for {counted(len(items), 'source')}. "
            "Give one for each."
        )
    if not items.all():
        raise TextgenError(f"Source number {np.argmin(items) + 1} is empty, so it cannot be given a weight.")
    worth = np.array(weights) / sum(weights) * len(corpus) / items
    return np.repeat(worth, np.diff(corpus.offsets[offsets_of(items)]))
