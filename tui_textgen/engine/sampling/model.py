"""What the sampler needs from a language model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.sampling.rows import Rows

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus


class LanguageModel(Protocol):
    """A state is a number that stands for what has been said so far. Equal states predict alike."""

    @property
    def corpus(self) -> Corpus: ...

    @property
    def state_count(self) -> int:
        """States are below this."""

    @property
    def is_empty(self) -> bool: ...

    def start(self, prompt: Sequence[int]) -> int:
        """The state after `[SoS]` and these tokens, of which any may be unknown."""

    def rows(self, states: Ints) -> Rows:
        """The next token's distribution in each state."""

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        """About how many entries each state's row has, or would have if it listed every possible token."""

    def condition(self, states: Ints, rows: Rows) -> Rows | None:
        """The chain's rows, given something that the sentence is to do later; None if there is nothing."""

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        """Each state after its token."""

    def context_of(self, state: int) -> list[int]:
        """The tokens that a state remembers."""
