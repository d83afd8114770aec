"""Every runtime's format, by the name that --runtime gives it."""

from tui_textgen.engine.export.format import Format
from tui_textgen.engine.export.generation_config import GenerationConfig
from tui_textgen.engine.export.llama_cpp import LlamaCpp, flag_of
from tui_textgen.engine.export.ollama import Ollama
from tui_textgen.engine.export.vllm import Vllm
from tui_textgen.engine.settings import check_choice, option_name

FORMATS: dict[str, Format] = {
    form.runtime: form for form in (LlamaCpp(), Ollama(), Vllm(), GenerationConfig())
}


def format_of(runtime: str) -> Format:
    check_choice("--runtime", runtime, tuple(FORMATS))
    return FORMATS[runtime]


def keyword_for(option: str) -> str | None:
    """Ours for a setting that was typed as a runtime names it, such as --temp or --repetition_penalty."""
    typed = option.replace("_", "-")
    fields = (field for form in FORMATS.values() for field in form.fields)
    return next(
        (each.keyword for each in fields if typed in (option_name(each.name), flag_of(each.name))), None
    )
