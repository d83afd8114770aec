"""Ollama's Modelfile."""

import re
from collections.abc import Iterator

from tui_textgen.engine.export.format import FLOAT32_TINY, Contents, Export, Field, Format, source_file
from tui_textgen.engine.formatting import number_text
from tui_textgen.engine.text.sources import OLLAMA

_PLACEHOLDER = "./model.gguf"
_NO_SOURCE = f"Put your model's name or its GGUF file after FROM, in place of {_PLACEHOLDER}."
_OLD_ENGINE = (
    "# Use Ollama 0.30 or later. Older versions run some models, such",
    "# as Gemma 3 and Qwen 3, with no penalties and no typical_p, and",
    "# with the temperature before top_p and min_p.",
)
_CLOSING = re.compile(r'"""[ \t]*[\r\n]')  # a Modelfile has no escapes, and this would end the text


class Ollama(Format):
    runtime, program, title, file_name = "ollama", "Ollama", "an Ollama Modelfile", "Modelfile"
    fields = (
        Field("temperature", "temperature", 0.8, low=FLOAT32_TINY),
        Field("top_k", "top_k", 40),
        Field("top_p", "top_p", 0.9),
        Field("min_p", "min_p", 0.0),
        Field("typical", "typical_p", 1.0, low=FLOAT32_TINY),  # 0 is taken for absent
        Field("repeat_penalty", "repeat_penalty", 1.0),
        Field("presence_penalty", "presence_penalty", 0.0),
        Field("frequency_penalty", "frequency_penalty", 0.0),
        Field("penalty_window", "repeat_last_n", 64),
    )
    keeps_system = True

    def refusals(self, contents: Contents) -> Iterator[str]:
        if _CLOSING.search(contents.system):
            yield "--system has a line that ends with three quotation marks, which would end it there."
        for character in re.sub(r"\r?\n|\t", "", contents.system):
            if not character.isprintable():
                yield f"--system has the invisible character U+{ord(character):04X}, which it would drop."
                break
        if not _base_of(contents.source).isprintable():
            yield "The source's name has an invisible character, which FROM cannot hold."

    def write(self, contents: Contents) -> Export:
        base = _base_of(contents.source)
        values = contents.values | ({"num_predict": contents.max_tokens} if contents.max_tokens else {})
        lines = [*_OLD_ENGINE, f"FROM {base or _PLACEHOLDER}"]
        lines += (f"PARAMETER {name} {number_text(value)}" for name, value in values.items())
        if contents.system:
            lines.append(f'SYSTEM """{contents.system}"""')
        return Export("\n".join(lines) + "\n", () if base else (_NO_SOURCE,))


def _base_of(source: str) -> str:
    """A file's path is absolute, because Ollama would look for it beside the Modelfile."""
    if source.startswith(OLLAMA):
        return source.removeprefix(OLLAMA)
    return str(source_file(source) or "")
