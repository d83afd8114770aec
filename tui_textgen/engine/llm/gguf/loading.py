"""Opening a GGUF file as a model."""

from collections.abc import Sequence
from pathlib import Path

import llama_cpp

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.gguf.codec import LlamaCodec
from tui_textgen.engine.llm.gguf.library import find_devices
from tui_textgen.engine.llm.gguf.metadata import (
    Metadata,
    check_generates,
    first_part,
    of_architecture,
    read_metadata,
    sampling_settings,
)
from tui_textgen.engine.llm.gguf.runner import LlamaRunner
from tui_textgen.engine.llm.gguf.template import ChatTemplate
from tui_textgen.engine.llm.gguf.trial import check_loads
from tui_textgen.engine.llm.gguf.weights import Weights
from tui_textgen.engine.llm.local import LocalModel
from tui_textgen.engine.llm.subwords import Subwords, SubwordTokenizer
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.text.sources import locate


def load_gguf(source: str, progress: Progress = silent, device: str | None = None) -> LocalModel:
    path = first_part(locate(source))
    file = GgufFile(path, source, progress, device)
    model = file.model(SubwordTokenizer.of(file.subwords(), file.window))
    model.runtime, model.own_settings = "llama.cpp", sampling_settings(file.metadata)
    return model


class GgufFile:
    """A file that has been checked and loaded."""

    def __init__(self, path: Path, name: str, progress: Progress, device: str | None) -> None:
        devices, path = find_devices(device), path.absolute()
        self.metadata = read_metadata(path, name)
        check_generates(self.metadata, name)
        check_loads(path, name, progress)
        self._weights = Weights(path, name, devices, progress)
        self.window: int = llama_cpp.llama_model_n_ctx_train(self._weights.model)
        self._runner = LlamaRunner(self._weights, _least_cells(self.metadata, self.window))
        key = "tokenizer.chat_template"
        self.codec = codec = LlamaCodec(self._weights)
        if source := self.metadata.get(key) or self.metadata.get(f"{key}.tool_use"):
            codec.use_template(ChatTemplate(str(source), codec.bos_token, codec.eos_token).render)

    def subwords(self, more_ends: Sequence[int] = ()) -> Subwords:
        if not (ends := list(dict.fromkeys([*self.codec.ends, *more_ends]))):
            raise TextgenError(f"{self._weights.name} has no token that ends a text. Choose another model.")
        return Subwords(self.codec, self.codec.size, ends, fallback=self.codec.bos)

    def model(self, tokenizer: SubwordTokenizer) -> LocalModel:
        parameters = llama_cpp.llama_model_n_params(self._weights.model)
        return LocalModel(self._weights.name, tokenizer, self._runner, parameters)


def _least_cells(metadata: Metadata, window: int) -> int:
    """LongRoPE's factors depend on the size of the cache. These are the ones for the whole window."""
    original = of_architecture(metadata, "rope.scaling.original_context_length") or window
    is_longrope = original < window and of_architecture(metadata, "rope.scaling.type") != "yarn"
    return int(original) + 1 if is_longrope else 0
