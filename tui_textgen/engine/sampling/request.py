"""What to generate."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.passage import Passage
from tui_textgen.engine.settings import MAX_TOKENS, Constraints
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt

if TYPE_CHECKING:
    from tui_textgen.engine.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Request:
    """All that decides a sentence, besides the model and the sentence's number."""

    chain: Chain
    seed: int
    prompt: Prompt = NO_PROMPT
    max_tokens: int = MAX_TOKENS
    constraints: Constraints = field(default_factory=Constraints)
    passage: Passage | None = None
    wants_likelihood: bool = False  # under the model's own rows, which a network must normalise for that

    def has_line_ends(self, tokenizer: Tokenizer) -> bool:
        """Whether its texts are meant to have several lines."""
        by_lines = self.passage is not None and self.passage.separator == "\n"
        by_lines = by_lines or (self.constraints.lines or 0) > 1
        return by_lines or tokenizer.layout.keeps_line_ends or self.prompt.is_chat
