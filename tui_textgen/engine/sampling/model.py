"""What the sampler needs from a language model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import MAX_TOKENS

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus

_BATCH_TOKENS = 16_000_000


class LanguageModel(ABC):
    """A state is a number that stands for what has been said so far. Equal states predict alike."""

    corpus: Corpus
    usual_max_tokens = MAX_TOKENS

    @property
    @abstractmethod
    def state_count(self) -> int:
        """States are below this; 0 if there is no end to them."""

    @property
    def is_empty(self) -> bool:
        return False

    @abstractmethod
    def start(self, prompt: Sequence[int]) -> int:
        """The state after `[SoS]` and these tokens, of which any may be unknown."""

    @abstractmethod
    def rows(self, states: Ints) -> Rows:
        """The next token's distribution in each state."""

    def rows_in_parts(self, states: Ints) -> Callable[[slice], Rows]:
        """For one step of many sentences. Whatever is quicker for all of them together is done now."""
        return lambda part: self.rows(states[part])

    def most_at_once(self, tokens: int) -> int:
        """How many sentences of this length there is memory for."""
        return max(1, _BATCH_TOKENS // tokens)

    def is_ready(self, state: int) -> bool:
        """Whether `rows` can answer within a frame. Once it has answered, it can again for a good while."""
        return True

    @abstractmethod
    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        """About how many entries each state's row has, or would have if it listed every possible token."""

    def condition(self, states: Ints, rows: Rows) -> Rows | None:
        """The chain's rows, given something that the sentence is to do later; None if there is nothing."""
        return None

    @abstractmethod
    def advance(self, states: Ints, tokens: Ints) -> Ints:
        """Each state after its token."""

    @abstractmethod
    def context_of(self, state: int) -> list[int]:
        """The tokens that a state remembers."""
