"""The rows of an n-gram model, from its tree and its estimates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, offsets_of, spans
from tui_textgen.engine.ngram.smoothing import Estimates
from tui_textgen.engine.ngram.tree import ROOT, Tree
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import NgramOptions
from tui_textgen.engine.text.vocabulary import EOS, SOS, UNKNOWN


class BackoffModel(LanguageModel):
    """Predicts from the last `context` tokens, or from as many of them as the corpus has seen together.

    A state is the tree's node for the tokens remembered.
    """

    options: NgramOptions
    tree: Tree
    estimates: Estimates

    @property
    def context(self) -> int:
        return self.tree.longest - 1

    @property
    def description(self) -> str:
        smoothing = self.options.smoothing or "none"
        if smoothing == "none":
            return "ARPA" if self.estimates.smoothed else "no smoothing"
        return f"add-{self.options.add_k:g}" if smoothing == "add-k" else smoothing.title()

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
        """The state once these n-grams have been generated."""
        tree, unknown = self.tree, self.tokenizer.unknown
        states = np.where(nodes >= tree.contexts, tree.suffixes[nodes], nodes)
        if unknown != UNKNOWN and not self.estimates.smoothed:
            # The unknown word is never sampled, so a context that has seen nothing else counts as unseen.
            while (stuck := (tree.followers(states) == 1) & (tree.find(states, unknown) != ROOT)).any():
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
        return self.tree.followers(self._shorter_contexts(states)[-1]) + len(self._groups)

    def rows(self, states: Ints) -> Rows:
        if not self.estimates.smoothed:
            return self.own_rows(states)
        # Whatever follows a context also follows its last token alone. So list that token's followers,
        # and let each longer context scale them all and then overwrite its own.
        tree, weights, backoffs = self.tree, self.estimates.weights, self.estimates.backoffs
        *longer, last = self._shorter_contexts(states)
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
        tokens, unknown = self.tree.tokens.take(nodes), self.tokenizer.unknown
        if unknown == UNKNOWN:
            return Rows.of(lengths, tokens, listed, groups, rest)
        listed[tokens == unknown] = rest[:, -1] = 0
        rows = Rows.of(lengths, tokens, listed, groups, rest)
        return replace(rows, removed=(rows.tokens == unknown) | (rows.tokens == rows.size + len(groups) - 1))

    def _shorter_contexts(self, states: Ints) -> list[Ints]:
        """Each context cut to the model's full length, to one token less, and so on down to one token."""
        cuts = [states]
        for length in range(self.context - 1, 0, -1):
            too_long = cuts[-1] >= self.tree.levels[length + 1]
            cuts.append(np.where(too_long, self.tree.suffixes[cuts[-1]], cuts[-1]))
        return cuts

    @cached_property
    def _plain_groups(self) -> Groups:
        return self._with_unknown_apart(np.zeros(self.tree.size, np.int64))

    @cached_property
    def _groups(self) -> Groups:
        """Tokens of equal probability with no context: a few hundred groups, even for a huge vocabulary."""
        unigrams = self.estimates.weights[1 : 1 + self.tree.size]
        return self._with_unknown_apart(np.unique(unigrams, return_inverse=True)[1])

    @cached_property
    def _group_weights(self) -> Floats:
        weights = np.zeros(len(self._groups))
        weights[self._groups.of] = self.estimates.weights[1 : 1 + self.tree.size]
        return weights

    def _with_unknown_apart(self, labels: Ints) -> Groups:
        if self.tokenizer.unknown != UNKNOWN:
            labels[self.tokenizer.unknown] = labels.max() + 1
        return Groups.from_labels(labels)
