"""Opening a model that Ollama has, so that it reads what it would there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.llm.gguf.codec import Template
from tui_textgen.engine.llm.gguf.loading import GgufFile
from tui_textgen.engine.llm.gguf.ollama_store import Modelfile, find_model
from tui_textgen.engine.llm.gguf.ollama_template import render_modelfile_template
from tui_textgen.engine.llm.gguf.weights import UnsupportedError
from tui_textgen.engine.llm.local import LocalModel
from tui_textgen.engine.llm.subwords import SubwordTokenizer
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import PLAIN_PROMPT, ChatOptions
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.sources import OLLAMA

_OWN_CODE = "Ollama writes this model's chats with code of its own"
_FILES_TEMPLATE = f"{_OWN_CODE}. This uses the file's template, which may differ."
_NO_TEMPLATE = f"{_OWN_CODE}, and the file has no template. The prompt is continued as plain text."


@dataclass(frozen=True, eq=False, repr=False)
class _Tokenizer(SubwordTokenizer):
    caveat: str | None = None  # on how its chats differ from Ollama's

    def prompt(self, text: str, options: ChatOptions = PLAIN_PROMPT) -> Prompt:
        prompt = super().prompt(text, options)
        return prompt if options.chat is False else replace(prompt, notice=prompt.notice or self.caveat)


def load_ollama(name: str, progress: Progress = silent, device: str | None = None) -> LocalModel:
    modelfile = find_model(name)
    try:
        file = GgufFile(modelfile.file, OLLAMA + name, progress, device)
    except UnsupportedError as error:
        advice = "Some of Ollama's files are for its own engine only. Pull a GGUF of this model from hf.co."
        raise UnsupportedError(f"{error.message} {advice}") from error
    template, caveat = file.codec.template, None
    if modelfile.has_renderer:
        caveat = _FILES_TEMPLATE if template else _NO_TEMPLATE
    elif modelfile.template is not None:
        is_plain = "".join(modelfile.template.split()) in ("", "{{.Prompt}}")
        template = None if is_plain else partial(render_modelfile_template, modelfile.template)
    file.codec.use_template(template and partial(_render, template, modelfile))
    stops = modelfile.parameters.get("stop")
    ends = file.codec.single_tokens(map(str, stops)) if isinstance(stops, list) else []
    model = file.model(replace(_Tokenizer.of(file.subwords(ends), file.window), caveat=caveat))
    model.runtime, model.own_settings = "ollama", modelfile.parameters
    return model


def _render(template: Template, modelfile: Modelfile, messages: Sequence[Message]) -> str:
    has_default = modelfile.system and messages[0]["role"] != "system"
    default = [Message(role="system", content=modelfile.system)] if has_default else []
    return template([*default, *modelfile.messages, *messages])
