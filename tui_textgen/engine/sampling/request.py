"""What to generate."""

from dataclasses import dataclass, field

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import MAX_TOKENS, Constraints
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt


@dataclass(frozen=True)
class Request:
    """All that decides a sentence, besides the model and the sentence's number."""

    chain: Chain
    seed: int
    prompt: Prompt = NO_PROMPT
    max_tokens: int = MAX_TOKENS
    constraints: Constraints = field(default_factory=Constraints)
