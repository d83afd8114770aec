"""The `generate` command that gives what the playground is streaming."""

import shlex
import sys
from dataclasses import fields

from tui_textgen.engine.figures import number_text
from tui_textgen.engine.settings import Constraints, Counting, Reading, Sampling, option_name


def generate_command(
    sources: tuple[str, ...], *settings: Reading | Counting | Sampling | Constraints, **others: object
) -> str:
    """Options at their defaults are left out."""
    values = {
        field.name: getattr(each, field.name)
        for each in settings
        for field in fields(each)
        if getattr(each, field.name) != field.default
    }
    if values.get("smoothing") != "add-k":
        values.pop("add_k", None)
    values |= {name: value for name, value in others.items() if value not in (None, "")}
    words = [
        "textgen-tui",
        "generate",
        *(f"./{name}" if name[0] == "-" != name else name for name in sources),
    ]
    for name, value in values.items():
        option = {"temperature": "-T", "n": "-n"}.get(name, option_name(name))
        if isinstance(value, tuple) and name == "weights":
            words += option, ",".join(map(number_text, value))
        elif isinstance(value, tuple):
            words += (word for token, gain in value for word in (option, f"{token}={number_text(gain)}"))
        elif value is True:
            words.append(option)
        else:
            words += option, number_text(value) if isinstance(value, float) else str(value)
    if sys.platform == "win32":
        import mslex

        return mslex.join(words)
    return shlex.join(words)
