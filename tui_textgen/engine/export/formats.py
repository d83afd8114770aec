"""Every runtime's format, by the name that --runtime gives it."""

from tui_textgen.engine.export.format import Format
from tui_textgen.engine.export.generation_config import GenerationConfig
from tui_textgen.engine.export.llama_cpp import LlamaCpp
from tui_textgen.engine.export.ollama import Ollama
from tui_textgen.engine.export.vllm import Vllm
from tui_textgen.engine.settings import check_choice

FORMATS: dict[str, Format] = {
    form.runtime: form for form in (LlamaCpp(), Ollama(), Vllm(), GenerationConfig())
}


def format_of(runtime: str) -> Format:
    check_choice("--runtime", runtime, tuple(FORMATS))
    return FORMATS[runtime]
