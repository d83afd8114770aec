"""What each runtime declares about its settings. One declaration serves both writing and reading them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar

from tui_textgen.engine.output import user_path
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.runtimes import RUNTIMES
from tui_textgen.engine.text.cleaning import printable_json
from tui_textgen.engine.text.sources import is_gguf_file

FLOAT32_TINY, FLOAT32_HUGE = 1e-30, 1e30  # well within what the runtimes' floats can hold and divide by
# As a window. The -1 that once meant this is an error in later llama.cpp, and turns Ollama's penalties off.
WHOLE_TEXT = 1 << 18


@dataclass(frozen=True)
class Field:
    """One of our keywords, as a runtime has it."""

    keyword: str
    name: str
    default: float  # the runtime's
    low: float = -FLOAT32_HUGE  # its range, which our neutral value and a temperature of 0 need not be in
    high: float = FLOAT32_HUGE


@dataclass(frozen=True)
class Contents:
    """All that goes into an export."""

    chain: Chain
    values: dict[str, Any]  # by the runtime's names: every field, and everything fixed
    bias: dict[int, float]  # by the model's own ids
    model: Mapping[str, Any]  # its special tokens, as transformers names them; empty without a model
    source: str
    system: str
    max_tokens: int | None


@dataclass(frozen=True)
class Export:
    text: str
    notices: tuple[str, ...] = ()


class Format(ABC):
    runtime: ClassVar[str]  # as --runtime names it
    program: ClassVar[str]  # as a sentence names it
    title: ClassVar[str]
    file_name: ClassVar[str]
    fields: ClassVar[tuple[Field, ...]]
    fixed: ClassVar[Mapping[str, Any]] = MappingProxyType({})  # what we lack, at the value that we match
    lacking: ClassVar[tuple[str, ...]] = ()  # what we cannot read back, and is off while it is empty
    keeps_system = False  # for every program that reads the format
    needs_model = False  # even with no bias

    @abstractmethod
    def write(self, contents: Contents) -> Export: ...

    def refusals(self, contents: Contents) -> Iterator[str]:
        """What it cannot express, besides what follows from its declarations."""
        return iter(())

    def order_of(self, chain: Chain) -> list[str]:
        """The stages' keywords, in the order nearest to the chain's that the runtime can have."""
        return list(RUNTIMES[self.runtime].order)

    def read(self, settings: Mapping[str, Any], chain: Chain) -> tuple[Chain, list[str]]:
        """Mends a chain that holds the fields' values. Also names the settings that it could not follow."""
        return chain, []

    @staticmethod
    def without(chain: Chain, keywords: Iterable[str]) -> Chain:
        neutral = Chain().options
        return chain.with_options(**{keyword: neutral[keyword] for keyword in keywords})


def json_text(value: Mapping[str, Any]) -> str:
    return printable_json(json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2)) + "\n"


def source_file(source: str) -> Path | None:
    """The GGUF file that a source names, if it names one."""
    return user_path(source).absolute() if is_gguf_file(source) else None
