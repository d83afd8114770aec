"""Sampler settings in a runtime's own form."""

import os
from typing import Unpack

from tui_textgen.api import keywords
from tui_textgen.api.keywords import Name, warn
from tui_textgen.engine.export.source import export_as_given
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.model import LanguageModel


def export(
    model: LanguageModel | Name | None = None,
    *,
    system: str = "",
    max_tokens: int | None = None,
    **options: Unpack[keywords.SamplingKeywords],
) -> str:
    """llama.cpp's flags, a Modelfile, a vLLM request or a generation_config.json, as `runtime` says.

    The model, or its source, gives the ids of the tokens. Its source also gives a Modelfile's FROM.
    """
    source, opened = ("", model) if model is None or isinstance(model, LanguageModel) else (model, None)
    exported = export_as_given(Chain.of(**options), os.fspath(source), system, max_tokens, opened)
    warn(exported.notices)
    return exported.text
