"""The user's choices, as one frozen value."""

from dataclasses import dataclass, field
from pathlib import Path

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.registry import input_files
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import (
    MAX_BEAM,
    MAX_TOKENS_LIMIT,
    ChatOptions,
    Constraints,
    EmbeddingOptions,
    NgramOptions,
    ReadOptions,
    Seq2SeqOptions,
    check_count,
)
from tui_textgen.engine.text.sources import STDIN


@dataclass(frozen=True)
class State:
    """It holds plain values only, and nothing that is computed from them."""

    seed: int
    sources: tuple[str, ...] = ("pen",)
    reading: ReadOptions = field(default_factory=ReadOptions)
    ngram: NgramOptions = field(default_factory=NgramOptions)
    chain: Chain = field(default_factory=Chain)
    pinned: Chain | None = None  # a second chain that samples beside the first, for comparison
    constraints: Constraints = field(default_factory=Constraints)
    prompt: str = ""
    chat: ChatOptions = field(default_factory=ChatOptions)
    device: str | None = None
    max_tokens: int | None = None
    noise: int = 0  # how often the user has asked for fresh noise
    embedding: EmbeddingOptions = field(default_factory=EmbeddingOptions)
    seq2seq: Seq2SeqOptions = field(default_factory=Seq2SeqOptions)
    beam: int | None = None
    beam_search: bool = True  # translations and captions are searched for, and not sampled

    def __post_init__(self) -> None:
        check_count("--max-tokens", self.max_tokens, 1, MAX_TOKENS_LIMIT)
        check_count("--beam", self.beam, 1, MAX_BEAM)

    def input_files(self) -> list[Path]:
        """The files that an output must not replace."""
        try:
            return input_files([source for source in self.sources if source != STDIN])
        except TextgenError:  # they are gone, so nothing can harm them
            return []

    @property
    def noise_seed(self) -> int:
        """For the random samplers in views that stand still, such as the heatmap."""
        return self.seed + self.noise
