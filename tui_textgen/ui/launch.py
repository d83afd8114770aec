"""What the playground starts with."""

from dataclasses import dataclass, field
from typing import IO

from tui_textgen.engine.settings import (
    MOST_TOKENS,
    WIDEST_BEAM,
    Constraints,
    Counting,
    Learning,
    Reading,
    Sampling,
    Training,
    check_count,
)


@dataclass(frozen=True)
class Launch:
    sources: tuple[str, ...] = ("pen",)
    reading: Reading = field(default_factory=Reading)
    counting: Counting = field(default_factory=Counting)
    constraints: Constraints = field(default_factory=Constraints)
    sampling: Sampling = field(default_factory=Sampling)
    training: Training = field(default_factory=Training)
    vectors: str | None = None
    learning: Learning = field(default_factory=Learning)
    pairs: tuple[str, ...] = ()  # to train a translator on
    network: str | None = None  # a saved translator or captioner
    picture: str | None = None
    beam: int | None = None
    prompt: str = ""
    seed: int | None = None
    max_tokens: int | None = None
    stdin: IO[bytes] | None = None

    def __post_init__(self) -> None:
        check_count("--max-tokens", self.max_tokens, 1, MOST_TOKENS)
        check_count("--beam", self.beam, 1, WIDEST_BEAM)
