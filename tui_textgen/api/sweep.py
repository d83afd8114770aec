"""Measuring what each value of a sampling option does."""

from collections.abc import Iterable, Sequence
from typing import Unpack

from tui_textgen.api import keywords
from tui_textgen.api.language import prompt_for
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.generate import request_for
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.sampling.sweep import Sweep, SweepPoint, check_sweep, setting_named
from tui_textgen.engine.settings import ChatOptions, Constraints


def sweep(
    model: LanguageModel,
    vary: str,
    values: Iterable[float] | None = None,
    *,
    n: int | None = None,
    prompt: str | Sequence[Message] = "",
    chat: bool | None = None,
    system: str = "",
    seed: int | None = None,
    max_tokens: int | None = None,
    **options: Unpack[keywords.SamplingKeywords],
) -> list[SweepPoint]:
    """Sample `n` texts (200, or 8 from a pretrained model) at each value of the option `vary`."""
    if isinstance(values, str) or not isinstance(values, Iterable | None):
        raise TextgenError("--values must be a list of numbers, such as [0.5, 1, 2].")
    name, chain, wanted = setting_named(vary), Chain.of(**options), None if values is None else list(values)
    check_sweep(chain, name, wanted, n, max_tokens)
    typed = prompt_for(model, prompt, ChatOptions(chat, system), chain, 3)
    request = request_for(model, chain, seed_or_fresh(seed), typed, max_tokens, Constraints())
    swept = Sweep(model, request, name, wanted)
    keywords.warn(swept.notices)
    return swept.points(n)
