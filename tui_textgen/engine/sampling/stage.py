"""What every sampler in the chain declares. Defining a subclass of `Stage` is all that it takes to add one.

`--help` reads the declarations, so no stage's module may import numpy until it is applied.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from tui_textgen.engine.sampling.parameters import Parameter
from tui_textgen.engine.settings import option_name

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats, Ints, Keys
    from tui_textgen.engine.sampling.rows import Rows
    from tui_textgen.engine.text.detokenizer import Detokenizer
    from tui_textgen.engine.text.tokenizer import Tokenizer

TokenOf = Callable[[str], int]  # a word's id, or a negative number if the model lacks it
Memory = Mapping[str, "Floats"]  # by a stage's keyword, a number for each text; at first it is 0
STAGES: list[type[Stage]] = []  # every kind, in the chain's usual order


class Needs(Flag):
    """What a stage uses besides its rows. It is given nothing that it does not declare."""

    NOTHING = 0
    HISTORY = auto()  # the tokens of each row's text so far
    RANDOMNESS = auto()
    LOGITS = auto()  # before they were normalised
    VOCABULARY = auto()  # an entry of its own for every possible token
    TAIL = auto()  # the unlikely tokens' probabilities too, as for an entropy
    MEMORY = auto()  # a number for each text, which `accept` updates after every token


@dataclass(frozen=True, eq=False)
class StepContext:
    token_of: TokenOf
    keys: Keys | None = None  # one for each row. They also sample its token, so use `subkeys` of them
    history: Ints | None = None  # (rows, length), prompt included; negative for an unknown word
    prompt_length: int = 0  # how much of the history is the prompt
    memory: Memory = field(default_factory=dict)
    detokenizer: Detokenizer | None = None  # for the tokens' spellings

    @classmethod
    def of(
        cls,
        tokenizer: Tokenizer,
        keys: Keys,
        history: Ints | None,
        prompt_length: int = 0,
        memory: Memory | None = None,
    ) -> StepContext:
        return cls(tokenizer.token_of, keys, history, prompt_length, memory or {}, tokenizer.detokenizer)

    def of_rows(self, part: slice) -> StepContext:
        keys = None if self.keys is None else self.keys[part]
        history = None if self.history is None else self.history[part]
        memory = {name: values[part] for name, values in self.memory.items()}
        return StepContext(self.token_of, keys, history, self.prompt_length, memory, self.detokenizer)

    def declared_keys(self) -> Keys:
        assert self.keys is not None, "declare Needs.RANDOMNESS"
        return self.keys

    def declared_history(self) -> Ints:
        assert self.history is not None, "declare Needs.HISTORY"
        return self.history

    def history_pairs(self) -> tuple[Ints, Ints]:
        """Each known token of the history, as its row and its id."""
        history = self.declared_history()
        rows, places = (history >= 0).nonzero()
        return rows, history[rows, places]


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True, eq=False, repr=False)
class Stage(ABC):
    """A subclass becomes a frozen dataclass, whose fields are its parameters."""

    name: ClassVar[str]
    short_name: ClassVar[str] = ""  # for a narrow column
    formula: ClassVar[str] = ""  # for the help
    position: ClassVar[int]  # stages run from the lowest to the highest
    keyword: ClassVar[str]  # of its first parameter, which turns it on

    def __init_subclass__(cls) -> None:
        STAGES.append(dataclass(frozen=True, repr=False)(cls))
        cls.keyword = fields(cls)[0].name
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
        return bool(self.values[self.keyword] != self.parameters()[self.keyword].default)

    @property
    def text(self) -> str:
        """Such as `top-k 40` or `DRY 0.8 base 2`."""
        words = [self.name]
        for name, each in self.parameters().items():
            if name == self.keyword:
                words.append(each.display(self.values[name]))
            elif self.values[name] != each.default:
                words += each.label or name, each.display(self.values[name])
        return " ".join(words)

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
        """The rows after it, as made by one of their own methods, such as `changed` or `keeping`."""

    def accept(self, memory: Floats | float, logp: Floats) -> Floats:
        """With `Needs.MEMORY`: each text's number, once it has taken a token of this log-probability."""
        raise NotImplementedError
