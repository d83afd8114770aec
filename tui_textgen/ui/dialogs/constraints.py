"""Choosing what every text must satisfy."""

from dataclasses import replace
from typing import Any

from textual.app import App

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import Constraints
from tui_textgen.ui.dialogs.basic import Ask, Choice, Choose

_FIELDS = {
    "sentences": ("s", "Sentences", "this many, each going on from the last"),
    "lines": ("l", "Lines", "this many; 4 for quatrains"),
    "unique": ("u", "Unique", "never the same twice"),
    "novel": ("n", "New", "not copied from the corpus"),
    "max_overlap": ("o", "Overlap", "copy at most this many tokens in a row"),
    "contains": ("c", "Contains", "a word or phrase"),
    "ends_with": ("e", "Ends with", "a word or phrase"),
    "min_tokens": ("t", "Tokens", "at least this many"),
    "max_chars": ("h", "Characters", "at most this many"),
}
_NEED_COUNTS = "novel", "max_overlap", "contains", "ends_with"


async def ask_constraints(app: App[Any], old: Constraints, model: LanguageModel) -> Constraints:
    """A model with neither a corpus nor a table cannot be held to words, or be compared with one."""
    values = vars(old)
    choices = [
        Choice(name, f"{label:<11}{'on' if values[name] is True else values[name] or 'off'!s:<5}", about, key)
        for name, (key, label, about) in _FIELDS.items()
        if name not in _NEED_COUNTS or model.corpus is not None or model.has_table
    ]
    choices.append(Choice("none", "Turn them all off", "", "x"))
    name = await app.push_screen_wait(Choose("What to write", "", choices))

    def parse(text: str) -> Constraints:
        value: Any = text.strip()
        if name in ("contains", "ends_with"):
            model.tokenizer.phrase(value)
        elif value and not (value.isdecimal() and len(value) < 10):
            raise TextgenError("Give a whole number, or nothing for off.")
        else:
            value = int(value) if value else None
        kept = replace(old, sentences=None, lines=None) if value and name in ("sentences", "lines") else old
        return replace(kept, **{str(name): value})

    if name is None:
        return old
    if name in ("none", "novel", "unique"):
        toggled: Any = not values.get(name)
        return Constraints() if name == "none" else replace(old, **{name: toggled})
    _, label, about = _FIELDS[name]
    message = f"{about.capitalize()}. Leave it empty for off."
    new = await app.push_screen_wait(Ask(label, message, str(values[name] or ""), parse))
    return old if new is None else new
