"""Next-token distributions, stored sparsely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, offsets_of

REST = -1


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """A batch of distributions over `size` tokens, as log-probabilities.

    Row i is the entries `offsets[i]:offsets[i + 1]`, in order of token. Its last entry, `REST`, stands for
    each of the tokens that the row does not list, so no row is ever as long as the vocabulary must be.
    """

    offsets: Ints
    tokens: Ints
    logp: Floats
    size: int

    @classmethod
    def of(cls, lengths: Ints, tokens: Ints, logp: Floats, size: int) -> "Rows":
        """Rows of the given lengths in which every unlisted token has probability zero."""
        offsets = offsets_of(lengths + 1)
        listed = np.ones(offsets[-1], bool)
        listed[offsets[1:] - 1] = False
        all_tokens, all_logp = np.full(len(listed), REST), np.full(len(listed), -np.inf)
        all_tokens[listed], all_logp[listed] = tokens, logp
        return cls(offsets, all_tokens, all_logp, size)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def multiplicity(self) -> Floats:
        """How many tokens each entry stands for."""
        counts = np.ones(len(self.tokens))
        counts[self.offsets[1:] - 1] = self.size - (self.lengths - 1)
        return counts

    def with_logp(self, logp: Floats) -> "Rows":
        rows = Rows(self.offsets, self.tokens, logp, self.size)
        rows.__dict__.update(lengths=self.lengths, multiplicity=self.multiplicity)
        return rows

    def per_entry(self, per_row: np.ndarray) -> np.ndarray:
        return np.repeat(per_row, self.lengths)

    def total(self, values: Floats) -> Floats:
        """Each row's sum of `values` over all tokens."""
        sums: Floats = np.add.reduceat(values * self.multiplicity, self.offsets[:-1])
        return sums

    def entropy(self) -> Floats:
        """In bits."""
        surprise = np.where(np.isfinite(self.logp), -self.logp, 0)
        return self.total(np.exp(self.logp) * surprise / np.log(2))

    def at(self, tokens: Ints) -> Floats:
        """The log-probabilities of these distinct tokens: (rows, tokens)."""
        column = np.full(self.size + 1, -1)  # the extra slot is REST's
        column[tokens] = np.arange(len(tokens))
        grid = np.repeat(self.logp[self.offsets[1:] - 1, None], len(tokens), axis=1)
        entries = np.flatnonzero(column[self.tokens] >= 0)
        grid[np.searchsorted(self.offsets, entries, "right") - 1, column[self.tokens[entries]]] = self.logp[
            entries
        ]
        return grid
