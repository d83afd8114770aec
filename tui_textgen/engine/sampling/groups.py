"""Groups of equally likely tokens, for which a row needs only one entry."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tui_textgen.engine.arrays import Ints, offsets_of, sort_with_order


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """A partition of the vocabulary into tokens that are equally likely wherever a row does not list them.

    Without smoothing there is one group, since all that is unseen has probability zero.
    """

    of: Ints  # each token's group
    members: Ints  # the tokens, group by group
    places: Ints  # of each token in `members`
    offsets: Ints  # of each group in `members`

    @classmethod
    def from_labels(cls, labels: Ints) -> "Groups":
        members = sort_with_order(labels.astype(np.int64))[1]
        places = np.empty_like(members)
        places[members] = np.arange(len(members))
        return cls(labels, members, places, offsets_of(np.bincount(labels)))

    @staticmethod
    @lru_cache(2)
    def single(size: int) -> "Groups":
        return Groups.from_labels(np.zeros(size, np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1
