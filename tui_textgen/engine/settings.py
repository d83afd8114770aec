"""Every setting, with its default and its range. Imports nothing heavy, so that `--help` is quick."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from tui_textgen.engine.errors import TextgenError

Split = Literal["auto", "sentences", "lines", "paragraphs"]
Tokens = Literal["auto", "words", "spaces", "chars"]
Method = Literal["freezing", "thermal", "gumbel"]

SPLITS: tuple[Split, ...] = get_args(Split)
TOKENS: tuple[Tokens, ...] = get_args(Tokens)
METHODS: tuple[Method, ...] = get_args(Method)
MAX_CONTEXT = 9
MAX_TOKENS = 200  # in a sentence, unless the user allows more
MOST_TOKENS = 100_000


def check_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not low <= value <= high:  # NaN fails every comparison
        allowed = f"{low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
        raise TextgenError(f"{name} must be {allowed}, not {value}.")


def check_count(name: str, value: int | None, low: int, high: float = math.inf) -> None:
    if value is not None and not isinstance(value, Integral):
        raise TextgenError(f"{name} must be a whole number, not {value}.")
    check_range(name, value, low, high)


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise TextgenError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


@dataclass(frozen=True)
class Reading:
    """How files become tokens. `None` and "auto" leave the choice to the text."""

    split: Split = "auto"
    tokens: Tokens = "auto"
    lower: bool = False
    encoding: str | None = None
    language: str | None = None
    column: str | None = None

    def __post_init__(self) -> None:
        check_choice("--split", self.split, SPLITS)
        check_choice("--tokens", self.tokens, TOKENS)
        if self.language is not None and not (self.language.isalpha() and len(self.language) in (2, 3)):
            raise TextgenError(f"--language takes a code such as en, fr or ja, not {self.language!r}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, ValueError):
                raise TextgenError(
                    f"--encoding {self.encoding} is unknown. Try utf-8, utf-16, cp1252 or shift_jis."
                ) from None


@dataclass(frozen=True)
class Sampling:
    """How a model's distribution is reshaped before a token is drawn from it."""

    temperature: float = 1.0
    method: Method = "freezing"

    def __post_init__(self) -> None:
        check_range("The temperature", self.temperature, 0)
        check_choice("--method", self.method, METHODS)


@dataclass(frozen=True)
class Training:
    """How word vectors are learnt. `None` scales the value to the corpus."""

    dim: int | None = None
    window: int = 5
    epochs: int | None = None
    negative: int = 5
    subsample: float | None = None
    min_count: int | None = None
    learning_rate: float = 0.025
    threads: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        check_count("--dim", self.dim, 1, 1024)
        check_count("--window", self.window, 1, 100)
        check_count("--epochs", self.epochs, 1, 100_000)
        check_count("--negative", self.negative, 1, 100)
        check_range("--subsample", self.subsample, 0, 1)
        check_count("--min-count", self.min_count, 1)
        check_range("--learning-rate", self.learning_rate, 1e-6, 10)
        check_count("--threads", self.threads, 1, 256)
        check_count("--seed", self.seed, 0)
