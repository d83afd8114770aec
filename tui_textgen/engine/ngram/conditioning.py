"""`--contains` and `--ends-with`: sampling from the model given that the sentence will do so.

A small automaton follows how much of the required words has been generated. For each pair of its state and
the model's, h is the chance of going on to a sentence that fits:

    h(state) = Σ p(token | state) · h(state after the token)

Sampling each token in proportion to p · h gives just the sentences that blind retries would, with none
wasted. That is exact without smoothing, for freezing with any bias and filters. Otherwise h is an estimate:
the sentences still fit, but their proportions are approximate.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, batches, joined
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.backoff import BackoffModel
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.generate import check_model
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import StepContext
from tui_textgen.engine.text.vocabulary import EOS, UNKNOWN

_NO_LIMIT = 100  # bits of surprise, for mirostat
_TOLERANCE = 2e-3  # the share by which h at the start may still be growing, each round
_ENTRY_BATCH = 1 << 17


def conditioned(model: BackoffModel, request: Request, progress: Progress = silent) -> LanguageModel:
    """The model itself, unless the request requires words."""
    constraints = request.constraints
    contains, ending = map(model.tokenizer.phrase, (constraints.contains, constraints.ends_with))
    if not contains and not ending:
        return model
    check_model(model)
    # A running text would head for the very end of the corpus. Without a passage, it is refused anyway.
    if model.tokenizer.is_endless and (ending or not request.passage):
        return model
    transitions = _Transitions(model, request, progress)
    # If no sentence can end on the words themselves, `?”` and the like may follow them.
    for trailing in [False, True] if ending and model.tokenizer.layout.tokens == "words" else [False]:
        automaton = _Automaton(contains, ending, model.tokenizer.vocabulary.is_word, trailing)
        result = Conditioned(model, automaton, request.prompt.ids)
        if result.solve(transitions, result.start(request.prompt.context), request.max_tokens, progress):
            return result
    phrases = {"contain": constraints.contains, "end with": constraints.ends_with}
    needs = [f"{verb} “{text}”" for verb, text in phrases.items() if text]
    raise TextgenError(
        f"No sentence of this model can {' and '.join(needs)}"
        f"{' after that prompt' * bool(request.prompt.ids)}. "
        "Add --smoothing kneser-ney, lower --context, or loosen the temperature, filters and bans."
    )


class _Automaton:
    """State 0 requires nothing and is never left, and state 1 is the start.

    Tokens outside the phrases are all one symbol, or two: word and punctuation.
    """

    def __init__(
        self, contains: tuple[int, ...], ending: tuple[int, ...], is_word: Bools, trailing: bool
    ) -> None:
        self.tokens = np.unique([*contains, *ending])
        self.symbol_of = np.append(is_word, True).astype(np.int64)  # the last is for an unknown word
        self.symbol_of[self.tokens] = 2 + np.arange(len(self.tokens))
        symbols = [(UNKNOWN, False), (UNKNOWN, True)]
        symbols += [(token, is_word[token]) for token in self.tokens.tolist()]

        def matched(phrase: tuple[int, ...], length: int, token: int) -> int:
            seen = (*phrase[:length], token)
            overlaps = range(min(len(phrase), len(seen)), -1, -1)
            return next(n for n in overlaps if seen[len(seen) - n :] == phrase[:n])

        states = [(0, 0)]
        table: list[list[int]] = []
        for inside, at_end in states:  # grows as new states are met
            table.append([])
            for token, token_is_word in symbols:
                stays = trailing and at_end == len(ending) and not token_is_word
                following = (
                    inside if inside == len(contains) else matched(contains, inside, token),
                    at_end if stays else matched(ending, at_end, token),
                )
                if following not in states:
                    states.append(following)
                table[-1].append(states.index(following))
        self.table = np.array([[-1] * len(symbols), *table]) + 1
        self.accepts = np.array([True, *(state == (len(contains), len(ending)) for state in states)])
        self.is_settled = self.accepts & (not ending)  # whatever follows will do
        self.is_settled[0] = True

    def after(self, states: Ints | int, tokens: Ints | int) -> Ints:
        following: Ints = self.table[states, self.symbol_of[tokens]]
        return following


class _Transitions:
    """Every state's seen tokens, with their probabilities after the chain and the states they lead to."""

    def __init__(self, model: BackoffModel, request: Request, progress: Progress) -> None:
        tree, chain = model.tree, request.chain
        if chain.method == "gumbel":  # its samples are about those of freezing, and never colder than q
            chain = chain.with_options(method="freezing", temperature=float(np.hypot(1, chain.temperature)))
        # One toss of XTC, or mirostat's first limit, must not rule out a word that is within reach.
        if chain.options["xtc"] < 1:
            chain = chain.with_options(xtc=0)
        if chain.options["mirostat"]:
            chain = chain.with_options(mirostat=_NO_LIMIT)
        nodes = np.arange(tree.children[0], len(tree))
        self.parents = np.repeat(np.arange(tree.contexts), np.diff(tree.children))
        self.tokens = tree.tokens[nodes]
        self.following = model.state_after(nodes).astype(np.int64)
        self.unseen = np.zeros(tree.contexts)  # the probability of all other tokens together
        self.suffixes, self.levels = tree.suffixes[: tree.contexts], tree.levels[:-1].tolist()
        chances = []
        live = np.flatnonzero(tree.followers(np.arange(tree.contexts)))
        self.unseen[:] = model.estimates.smoothed
        for batch in batches(tree.followers(live), _ENTRY_BATCH):
            progress("Planning", 0)
            states = live[batch]
            context = StepContext(model.tokenizer.token_of, seed_keys(0, states))
            rows = chain.run(model.own_rows(states), context)[-1][1]
            own = slice(*(tree.children[[states[0], states[-1] + 1]] - tree.children[0]))
            places = np.repeat(np.arange(len(states)), tree.followers(states))
            chances.append(np.exp(rows.logp[rows.entries_of(places, self.tokens[own])]))
            self.unseen[states] = (np.exp(rows.logp) * rows.multiplicity)[rows.group_entries].sum(axis=1)
        self.chances = joined(chances, float)


class Conditioned(LanguageModel):
    """A language model whose state is `automaton's state · model's state count + model's state`."""

    def __init__(self, model: BackoffModel, automaton: _Automaton, prompt: Sequence[int]) -> None:
        self._model, self._automaton, self._size = model, automaton, model.state_count
        self.tokenizer, self.corpus = model.tokenizer, model.corpus
        self._by_group: Floats | None = None
        self._opening = 1
        for token in prompt:
            self._opening = int(automaton.after(self._opening, token))
        # Two more entries stand for a sentence that has ended: one that does not fit, and one that does.
        self._chances = np.append(np.repeat(automaton.is_settled * 1.0, self._size), [0, 1])

    @property
    def state_count(self) -> int:
        return len(self._automaton.table) * self._size

    def solve(self, transitions: _Transitions, start: int, max_tokens: int, progress: Progress) -> bool:
        """Round n gives the chance of fitting within n tokens. Returns whether it is above zero."""
        chances, size = self._chances, self._size
        open_states = np.flatnonzero(~self._automaton.is_settled).tolist()
        targets = {
            state: self._targets(state, transitions.tokens, transitions.following) for state in open_states
        }
        backs_off = transitions.unseen.any()
        possible = 0
        for iteration in range(max_tokens):
            progress("Planning", iteration / max_tokens)
            before = chances[start]
            for state in reversed(open_states):
                own: Any = np.bincount(
                    transitions.parents, transitions.chances * chances.take(targets[state]), size
                )
                # An unseen token is taken to be sampled as the next shorter context would sample it.
                for level in map(slice, transitions.levels[1:], transitions.levels[2:]) if backs_off else ():
                    own[level] += transitions.unseen[level] * own.take(transitions.suffixes[level])
                chances[state * size : (state + 1) * size] = own
            if chances[start] > 0:
                if chances[start] - before < _TOLERANCE * chances[start] and iteration > 20:
                    break
            elif possible == (possible := int(np.count_nonzero(chances))):
                break
        return bool(chances[start] > 0)

    def start(self, prompt: Sequence[int]) -> int:
        return self._opening * self._size + self._model.start(prompt)

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        matched, states = np.divmod(states, self._size)
        return self._automaton.after(matched, tokens) * self._size + self._model.advance(states, tokens)

    def table_state(self, state: int) -> int:
        return state % self._size

    def context_of(self, state: int) -> list[int]:
        return self._model.context_of(self.table_state(state))

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        return self._model.row_lengths(states % self._size, listing_all) + len(self._automaton.tokens) + 1

    def rows(self, states: Ints) -> Rows:
        special = np.array([EOS, *self._automaton.tokens])
        pairs = np.arange(len(states)).repeat(len(special)), np.tile(special, len(states))
        return self._model.rows(states % self._size).listing(*pairs)

    def condition(self, states: Ints, rows: Rows) -> Rows:
        matched, states = np.divmod(states, self._size)
        chances = np.zeros(len(rows.logp))
        listed = np.flatnonzero((rows.tokens < rows.size) & np.isfinite(rows.logp))
        row, tokens = rows.per_entry(np.arange(len(rows)))[listed], rows.tokens[listed]
        following = self._model.advance(states[row], tokens)
        chances[listed] = self._chances[self._targets(matched[row], tokens, following)]
        if rows.unlisted_are_possible:
            chances[rows.group_entries] = self._group_chances(rows)[matched]
        with np.errstate(divide="ignore"):
            scores = rows.logp + np.log(chances)
        dead_end = rows.per_entry(rows.best(scores) == -np.inf)  # the constraint filter drops these
        return rows.with_logp(rows.log_softmax(np.where(dead_end, rows.logp, scores), 1))

    def _group_chances(self, rows: Rows) -> Floats:
        """The mean h after a group's tokens, each with no context but itself: (automaton states, groups)."""
        if self._by_group is None:
            tokens = np.arange(rows.size)
            following = self._model.state_after(tokens + 1)
            ordinary = (tokens != EOS) & ~np.isin(tokens, self._automaton.tokens)
            sums = [
                np.bincount(rows.groups.of, self._chances[self._targets(state, tokens, following)] * ordinary)
                for state in range(len(self._automaton.table))
            ]
            self._by_group = np.array(sums) / np.maximum(1, np.bincount(rows.groups.of, ordinary))
        return self._by_group

    def _targets(self, matched: Ints | int, tokens: Ints, following: Ints) -> Ints:
        """Where in `_chances` each transition leads."""
        ended = self.state_count + self._automaton.accepts[matched]
        return np.where(tokens == EOS, ended, self._automaton.after(matched, tokens) * self._size + following)
