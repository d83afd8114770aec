"""The base class of language models: their capabilities and their methods."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, batches
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling import remainder
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import StepContext
from tui_textgen.engine.sampling.transitions import TransitionTable
from tui_textgen.engine.settings import MAX_TOKENS, RUNNING_CHARACTERS, ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.vocabulary import EOS, UNKNOWN

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.score import Score
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.text.tokenizer import Tokenizer

_BATCH_TOKENS = 16_000_000
_SCORED_ENTRIES = 1 << 20


class LanguageModel(ABC):
    """A state is a number that stands for the text so far. Equal states predict alike.

    A subclass needs a tokenizer and the four abstract methods. All else has a default that works from those.
    """

    tokenizer: Tokenizer
    corpus: Corpus | None = None  # the text that it learnt from, if it has that
    has_table = False  # of transitions
    is_slow = False  # a row takes longer than a frame, so the model keeps recent ones and has `is_ready`
    top_tokens: int | None = None  # it knows only this many of each row, and makes its rows with `top_rows`
    cuts_own_items = True  # it scores a text in the kind of item that it learnt, whatever the options say
    runtime: str | None = None  # the one that people usually run it with, as `--runtime` names it
    own_settings: Mapping[str, Any] = MappingProxyType({})  # its makers', in that runtime's words

    @abstractmethod
    def start(self, prompt: Sequence[int]) -> int:
        """The state after `[SoS]` and these tokens, of which any may be unknown."""

    @abstractmethod
    def rows(self, states: Ints) -> Rows:
        """The next token's distribution in each state."""

    @abstractmethod
    def advance(self, states: Ints, tokens: Ints) -> Ints:
        """Each state after its token."""

    @abstractmethod
    def context_of(self, state: int) -> list[int]:
        """The tokens that a state remembers."""

    @property
    def state_count(self) -> int:
        """States are below this, so their rows can be cached. 0 if there is no end to them."""
        return 0

    @property
    def default_max_tokens(self) -> int:
        layout = self.tokenizer.layout
        return RUNNING_CHARACTERS if layout.tokens == "chars" and layout.keeps_line_ends else MAX_TOKENS

    @property
    def is_empty(self) -> bool:
        return False

    @property
    def description(self) -> str:
        """A word or two on how it estimates, such as its smoothing."""
        return ""

    def refusal(self, chain: Chain) -> str:
        """Why a stage of this chain cannot work on this model, if one cannot."""
        return remainder.refusal(chain, self.top_tokens) if self.top_tokens else ""

    def run_chain(self, chain: Chain, rows: Rows, context: StepContext) -> list[tuple[str, Rows]]:
        """Its rows as they come in, then after each stage."""
        return remainder.run_on_top(chain, rows, context) if self.top_tokens else chain.run(rows, context)

    def notice(self, chain: Chain) -> str | None:
        """How sampling with this chain may differ from sampling the whole model, if it may."""
        return remainder.notice(chain, self.top_tokens) if self.top_tokens else None

    def transitions(self) -> TransitionTable:
        """Only for a model that `has_table`."""
        raise NotImplementedError

    def table_state(self, state: int) -> int:
        """The state by which the table knows this one's row."""
        return state

    def next_item(self, states: Ints, is_last: Bools) -> Ints:
        """Where a passage goes on, after `[EoS]` in each of these states. By default it starts afresh."""
        return np.full(len(states), self.start(()))

    def is_ready(self, state: int) -> bool:
        """Whether `rows` can answer within a frame. Once it has answered, it can again for a good while."""
        return True

    def batch_rows(self, states: Ints) -> Callable[[slice], Rows]:
        """Gives the rows of any slice of these states. A network runs them all in one pass first."""
        return lambda part: self.rows(states[part])

    def max_batch(self, tokens: int) -> int:
        """How many sentences of this length there is memory for."""
        return max(1, _BATCH_TOKENS // tokens)

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        """About how many entries each state's row has, or would have if it listed every possible token."""
        return np.full(len(states), len(self.tokenizer.vocabulary) + 1)

    def conditioned(self, request: Request, progress: Progress = silent) -> LanguageModel:
        """A model that heads for the words that the request requires. By default they are met by retrying."""
        return self

    def condition(self, states: Ints, rows: Rows) -> Rows | None:
        """For a conditioned model: the chain's rows, given what the sentence is to do later."""
        return None

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        """A word that the vocabulary lacks has no entry in any row, so it is left out of the perplexity."""
        from tui_textgen.engine.sampling.score import Score, read_test

        test, ids = read_test(self.tokenizer, text, reading, progress)
        logp, matched, size = np.zeros(len(ids)), np.zeros(len(ids), np.int64), self.max_batch(MAX_TOKENS)
        for first in range(0, len(test), size):
            starts = test.offsets[:-1][first : first + size] + 1
            states: Ints = np.full(len(starts), self.start(()))
            step = 0
            while len(starts):
                progress("Scoring", first / len(test))
                places = starts + step
                known = ids[places] != UNKNOWN
                tokens = np.where(known, ids[places], EOS)
                logp[places] = np.where(known, self._logp(states, tokens), np.nan)
                matched[places] = [min(step + 1, len(self.context_of(state))) for state in states.tolist()]
                states, step = self.advance(states, tokens), step + 1
                states[~known] = [self.start(ids[start : start + step].tolist()) for start in starts[~known]]
                starts, states = starts[ids[places] != EOS], states[ids[places] != EOS]
        return Score(test, logp, matched, ids == UNKNOWN)

    def _logp(self, states: Ints, tokens: Ints) -> Floats:
        logp, rows_of = np.empty(len(states)), self.batch_rows(states)
        for part in batches(self.row_lengths(states), _SCORED_ENTRIES):
            rows = rows_of(part)
            logp[part] = rows.logp[rows.entries_of(np.arange(len(rows)), tokens[part])]
        return logp
