"""A model's table of transitions: a row for each context, a column for each token."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Ints

Cell = tuple[int, int]  # row, column


@dataclass(frozen=True, eq=False, repr=False)
class Axis:
    """Some ids in the order shown."""

    ids: Ints
    _sorted: Ints
    _places: Ints

    @classmethod
    def of(cls, ascending: Ints, order: Ints) -> "Axis":
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        return cls(ascending[order], ascending, places)

    def __len__(self) -> int:
        return len(self.ids)

    def place_of(self, id_: int) -> int | None:
        index = int(np.searchsorted(self._sorted, id_))
        return int(self._places[index]) if index < len(self) and self._sorted[index] == id_ else None


class TransitionTable(ABC):
    title: str
    context: int  # how many tokens a row remembers
    rows: Axis  # of the model's states
    columns: Axis  # of its tokens

    @abstractmethod
    def counts(self, row: int, column: int) -> tuple[int, int] | None:
        """How often the cell's token followed its context, and how often any did, if that is known."""

    @abstractmethod
    def first_choice(self) -> Cell:
        """The first cell that the temperature can change."""

    @abstractmethod
    def cell_of(self, context: list[str], token: str) -> Cell | None:
        """Where a cell of another model is in this one, if it is."""

    @abstractmethod
    def find(self, query: str) -> Cell:
        """The commonest context that ends in these words or, failing that, in the last of them."""
