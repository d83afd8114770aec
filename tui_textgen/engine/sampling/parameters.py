"""The kinds of value that a sampler can take. Options, keywords and the chain pane are read off these."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import number_text, parse_number, parse_setting
from tui_textgen.engine.settings import check_choice, check_count, check_range

_MAX_GAIN, _GAIN_STEP, _MAX_STEPPED_GAIN = 100, 0.5, 20


@dataclass(kw_only=True, eq=False, repr=False)
class Parameter(ABC):
    default: Any  # at which the sampler does nothing
    help: str  # for the command line
    metavar: str | None = None
    short_option: str = ""
    summary: str = ""  # for the chain pane, if the help is too long for it
    label: str = ""  # for the chain pane, if not the keyword
    in_pane: bool = True
    serves: Sequence[str] = ()  # the keywords of the samplers without which it does nothing

    choices: Sequence[str] = ()
    is_flag: ClassVar[bool] = False
    is_repeatable: ClassVar[bool] = False
    can_be_typed: ClassVar[bool] = True
    example: ClassVar[str] = ""

    def field(self) -> Any:
        """Makes this a field of a `Stage`. The field's name is its keyword."""
        return field(default=self.default, metadata={"parameter": self})

    @abstractmethod
    def checked(self, option: str, value: Any) -> Any:
        """The value in its one hashable form. Raises if it is not allowed."""

    @abstractmethod
    def step(self, value: Any, direction: int, word: str) -> Any:
        """The value after an arrow key. `word` is the one under the cursor."""

    def display(self, value: Any) -> str:
        return str(value)

    def parse(self, text: str) -> Any:
        """What was typed into a dialog."""
        return self.parse_argument(text)

    def parse_argument(self, text: str) -> Any:
        return text

    def arguments(self, option: str, value: Any) -> list[str]:
        """The command line's words for a value."""
        return [option, str(value)]


@dataclass(kw_only=True, eq=False, repr=False)
class Number(Parameter):
    low: float
    high: float = math.inf
    steps: Sequence[float]  # ascending
    is_whole: bool = False
    zero_is_no_limit: bool = False  # and so comes after the last step
    format: Callable[[Any], str] | None = None  # by default, the default is shown as "off"

    def checked(self, option: str, value: Any) -> Any:
        if value is None and self.default is not None:
            return self.default
        (check_count if self.is_whole else check_range)(option, value, self.low, self.high)
        return value

    def step(self, value: Any, direction: int, word: str) -> Any:
        if not self.zero_is_no_limit:
            return next_step(self.steps, value, direction)
        value = next_step([*self.steps, math.inf], value or math.inf, direction)
        return 0 if value == math.inf else value

    def display(self, value: Any) -> str:
        return self.format(value) if self.format else "off" if value == self.default else number_text(value)

    def parse(self, text: str) -> Any:
        if self.zero_is_no_limit and text.strip() == self.display(0):
            return 0
        return parse_setting(text, self.default)

    def parse_argument(self, text: str) -> Any:
        value = parse_number(text)
        return int(value) if self.is_whole and value.is_integer() else value

    def arguments(self, option: str, value: Any) -> list[str]:
        return [option, number_text(value)]


class Choice(Parameter):
    can_be_typed = False

    def checked(self, option: str, value: Any) -> Any:
        if value != self.default:
            check_choice(option, value, self.choices)
        return value

    def step(self, value: Any, direction: int, word: str) -> Any:
        values = list(dict.fromkeys([self.default, *self.choices]))
        return values[(values.index(value) + direction) % len(values)]

    def display(self, value: Any) -> str:
        return str(value or "off")


class Flag(Parameter):
    is_flag, can_be_typed = True, False

    def checked(self, option: str, value: Any) -> Any:
        return bool(value)

    def step(self, value: Any, direction: int, word: str) -> Any:
        return not value

    def display(self, value: Any) -> str:
        return "on" if value else "off"

    def arguments(self, option: str, value: Any) -> list[str]:
        return [option]


class WordGains(Parameter):
    """A number for each of some words, given as a mapping or as pairs."""

    is_repeatable, example = True, "Such as pen=2 dog=-inf."

    def checked(self, option: str, value: Any) -> Any:
        for word, gain in (gains := dict(value)).items():
            if gain != -math.inf:
                check_range(f"{option} for “{word}” (or -inf, to ban it)", gain, -_MAX_GAIN, _MAX_GAIN)
        return tuple(gains.items())

    def step(self, value: Any, direction: int, word: str) -> Any:
        gain = dict(value).get(word, 0) + direction * _GAIN_STEP
        gains = dict(value) | {word: max(-_MAX_STEPPED_GAIN, min(_MAX_STEPPED_GAIN, gain))}
        return {word: gain for word, gain in gains.items() if gain and word}

    def display(self, value: Any) -> str:
        return " ".join(self.arguments("", value)[1::2]) or "off"

    def parse(self, text: str) -> Any:
        return list(map(self.parse_argument, text.split()))

    def parse_argument(self, text: str) -> Any:
        word, _, gain = text.rpartition("=")
        if not word:
            raise TextgenError(f"Write a bias as WORD=G, such as pen=2 or dog=-inf, not {text!r}.")
        return word, parse_number(gain)

    def arguments(self, option: str, value: Any) -> list[str]:
        return [part for word, gain in value for part in (option, f"{word}={number_text(gain)}")]


def next_step(steps: Sequence[float], value: float, direction: int) -> float:
    """The next step above or below a value, which need not be a step itself."""
    if direction > 0:
        return steps[min(bisect_right(steps, value), len(steps) - 1)]
    return steps[max(bisect_left(steps, value) - 1, 0)]
