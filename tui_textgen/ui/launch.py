"""What the playground starts with."""

from dataclasses import dataclass, field
from typing import IO

from tui_textgen.engine.settings import (
    MAX_CONTEXT,
    MAX_TOKENS,
    MOST_TOKENS,
    Reading,
    Sampling,
    Training,
    check_count,
)


@dataclass(frozen=True)
class Launch:
    sources: tuple[str, ...] = ("pen",)
    reading: Reading = field(default_factory=Reading)
    context: int | None = None
    sampling: Sampling = field(default_factory=Sampling)
    training: Training = field(default_factory=Training)
    prompt: str = ""
    seed: int | None = None
    max_tokens: int = MAX_TOKENS
    stdin: IO[bytes] | None = None

    def __post_init__(self) -> None:
        check_count("--context", self.context, 0, MAX_CONTEXT)
        check_count("--max-tokens", self.max_tokens, 1, MOST_TOKENS)
