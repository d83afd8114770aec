"""What every sampler in the chain declares. Defining a subclass of `Stage` is all that it takes to add one.

`--help` reads the declarations, so no stage's module may import numpy until it is applied.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from tui_textgen.engine.sampling.parameters import Parameter
from tui_textgen.engine.settings import option_name

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Ints, Keys
    from tui_textgen.engine.sampling.rows import Rows

TokenOf = Callable[[str], int]  # a word's id, or a negative number if the model lacks it
STAGES: list[type[Stage]] = []  # every kind, in the chain's usual order


class Needs(Flag):
    """What a stage uses besides its rows. It is given nothing that it does not declare."""

    NOTHING = 0
    HISTORY = auto()  # the tokens of each row's text so far
    RANDOMNESS = auto()
    LOGITS = auto()  # before they were normalised
    VOCABULARY = auto()  # an entry of its own for every possible token


@dataclass(frozen=True, eq=False)
class StepContext:
    token_of: TokenOf
    keys: Keys | None = None  # one for each row. They also sample its token, so use `subkeys` of them
    history: Ints | None = None  # (rows, length), prompt included; negative for an unknown word

    def history_pairs(self) -> tuple[Ints, Ints]:
        """Each known token of the history, as its row and its id."""
        assert self.history is not None, "declare Needs.HISTORY"
        rows, places = (self.history >= 0).nonzero()
        return rows, self.history[rows, places]


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True, eq=False, repr=False)
class Stage(ABC):
    """A subclass becomes a frozen dataclass, whose fields are its parameters."""

    name: ClassVar[str]
    short_name: ClassVar[str] = ""  # for a narrow column
    formula: ClassVar[str] = ""  # for the help
    position: ClassVar[int]  # stages run from the lowest to the highest

    def __init_subclass__(cls) -> None:
        STAGES.append(dataclass(frozen=True, repr=False)(cls))
        STAGES.sort(key=lambda stage: stage.position)

    def __post_init__(self) -> None:
        for name, parameter in self.parameters().items():
            object.__setattr__(self, name, parameter.checked(option_name(name), self.values[name]))

    def __repr__(self) -> str:
        return f"<{self.text}>"

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return {each.name: each.metadata["parameter"] for each in fields(cls)}

    @property
    def values(self) -> dict[str, Any]:
        return vars(self)

    @property
    def needs(self) -> Needs:
        return Needs.NOTHING

    @property
    def is_on(self) -> bool:
        """Whether its first parameter has left its default."""
        name, parameter = next(iter(self.parameters().items()))
        return bool(self.values[name] != parameter.default)

    @property
    def text(self) -> str:
        """Such as `top-k 40`."""
        values = (each.display(self.values[name]) for name, each in self.parameters().items())
        return " ".join([self.name, *values])

    def notice(self, token_of: TokenOf) -> str | None:
        """What to tell the user about these values on this model."""
        return None

    def prepare(self, rows: Rows, context: StepContext) -> Rows:
        """Give an entry of its own to each token that `apply` will treat apart from its equals."""
        if Needs.VOCABULARY in self.needs and rows.unlisted_are_possible:
            rows = rows.listing_all()
        return rows.listing(*context.history_pairs()) if Needs.HISTORY in self.needs else rows

    @abstractmethod
    def apply(self, rows: Rows, context: StepContext) -> Rows:
        """Normalised rows, with the same entries."""
