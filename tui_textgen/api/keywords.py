"""The library's keywords, typed for editors and mypy. Each is the command line's option, with `_` for `-`."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from tui_textgen.engine.errors import KeywordError, with_keywords
from tui_textgen.engine.settings import Algorithm, Architecture, Method, Objective, Split, Tokens

Name = str | os.PathLike[str]


class ScoreKeywords(TypedDict, total=False):
    split: Split
    language: str | None
    column: str | int | None
    author: str | Sequence[str]
    verbatim: bool


class ParseKeywords(ScoreKeywords, total=False):
    tokens: Tokens
    lower: bool


class ReadKeywords(ParseKeywords, total=False):
    encoding: str | None


class RescaleKeywords(TypedDict, total=False):
    temperature: float
    method: Method
    bias: Mapping[str, float] | Sequence[tuple[str, float]]
    top_k: int
    top_p: float
    min_p: float
    typical: float
    top_n_sigma: float
    dynatemp: float
    xtc: float
    xtc_threshold: float
    mirostat: float
    order: str | Sequence[str]
    runtime: str | None
    temperature_last: bool


class SamplingKeywords(RescaleKeywords, total=False):
    repeat_penalty: float
    presence_penalty: float
    frequency_penalty: float
    penalty_window: int | None
    dry: float
    dry_base: float
    dry_allowed: int
    no_repeat_ngram: int


class GenerateKeywords(SamplingKeywords, total=False):
    novel: bool
    max_overlap: int | None
    contains: str
    ends_with: str
    min_tokens: int | None
    max_chars: int | None
    sentences: int | None
    lines: int | None
    unique: bool


class DecodeKeywords(SamplingKeywords, total=False):
    beam: int | None
    seed: int | None


class EmbedKeywords(TypedDict, total=False):
    algorithm: Algorithm
    objective: Objective
    next_word: bool
    dim: int | None
    window: int
    epochs: int | None
    negative: int
    subsample: float | None
    min_count: int | None
    learning_rate: float | None
    threads: int | None
    seed: int | None
    images: Name | None
    captions: Name | None
    image_model: Name | None


class TrainKeywords(TypedDict, total=False):
    architecture: Architecture
    minutes: float
    seed: int | None
    tokens: Tokens
    lower: bool
    encoding: str | None
    language: str | None


def accepted(options: Mapping[str, object], names: Iterable[str]) -> dict[str, Any]:
    """The options, if all are among these names. Any other would have no effect, so it is refused."""
    for name in options.keys() - set(names):
        raise KeywordError(f"`{name}` does not apply here. Leave it out.")
    return dict(options)


def taken(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Removes those of these names from the options, and returns them."""
    return {name: options.pop(name) for name in names if name in options}


def warn(notices: Iterable[str | None], stacklevel: int = 2) -> None:
    for notice in filter(None, notices):
        warnings.warn(with_keywords(notice), stacklevel=stacklevel + 1)
