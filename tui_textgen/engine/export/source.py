"""Exporting for a chain's own runtime, from a source that is opened only if its tokens are needed."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.export.format import Export
from tui_textgen.engine.export.formats import FORMATS
from tui_textgen.engine.export.writing import export
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.registry import check_exists, kind_of, load_model
from tui_textgen.engine.sampling.chain import Chain

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.model import LanguageModel


def export_as_given(
    chain: Chain,
    source: str,
    system: str,
    max_tokens: int | None,
    model: LanguageModel | None = None,
    progress: Progress = silent,
) -> Export:
    if not (runtime := chain.conventions):
        raise TextgenError(f"Give --runtime, which is one of {', '.join(FORMATS)}.")
    if source:
        check_exists(source)
        if not (kind := kind_of(source)) or kind.cuts_own_items:
            raise TextgenError(f"{source} is no pretrained model. Give one such as model.gguf, or none.")
        if FORMATS[runtime.name].needs_model or (chain.options["bias"] and runtime.has("bias")):
            model = load_model(source, progress)
    exported = export(chain, runtime.name, model, source, system, max_tokens)
    return replace(exported, notices=(*chain.caveats(), *exported.notices))
