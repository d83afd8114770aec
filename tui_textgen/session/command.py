"""The `generate` command that gives what the stream gives."""

import shlex
import sys
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from tui_textgen.engine.formatting import number_text
from tui_textgen.engine.settings import option_name
from tui_textgen.engine.text.sources import STDIN
from tui_textgen.session.state import State


def generate_command(state: State, count: int, from_corpus: bool) -> str:
    """Options at their defaults are left out. Those for reading and counting are only for a corpus."""
    # A name that begins with a dash would be taken for an option, unless it is standard input's.
    sources = (f"./{name}" if name.startswith("-") and name != STDIN else name for name in state.sources)
    words = ["textgen-tui", "generate", *sources]
    if from_corpus:
        changed = _changed(state.reading) | _changed(state.ngram)
        if state.ngram.smoothing != "add-k":
            changed.pop("add_k", None)
        words += _arguments(changed)
    else:
        words += ["--no-chat"] * (state.chat.chat is False)
        words += _arguments({"device": state.device, "system": state.chat.system or None})
    others = {"prompt": state.prompt or None, "max_tokens": state.max_tokens, "seed": state.seed}
    words += [*state.chain.arguments(), *_arguments(_changed(state.constraints) | others), "-n", str(count)]
    if sys.platform == "win32":
        import mslex

        return mslex.join(words)
    return shlex.join(words)


def _changed(options: Any) -> dict[str, object]:
    values = vars(options)
    return {each.name: values[each.name] for each in fields(options) if values[each.name] != each.default}


def _arguments(values: dict[str, object]) -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, tuple) and isinstance(value[0], str):  # a repeatable option
            yield from (word for each in value for word in (option_name(name), each))
            continue
        if value is not None:
            yield option_name(name)
        if isinstance(value, tuple):
            yield ",".join(map(number_text, value))
        elif value is not None and value is not True:
            yield number_text(value) if isinstance(value, float) else str(value)
