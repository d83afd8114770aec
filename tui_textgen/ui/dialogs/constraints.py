"""Choosing what every sentence must satisfy."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.settings import Constraints
from tui_textgen.ui.dialogs.basic import Ask, Choice, Choose

if TYPE_CHECKING:
    from tui_textgen.ui.app import Playground

_FIELDS = {
    "novel": ("n", "New", "not copied from the corpus"),
    "max_overlap": ("o", "Overlap", "copy at most this many tokens in a row"),
    "contains": ("c", "Contains", "a word or phrase"),
    "ends_with": ("e", "Ends with", "a word or phrase"),
    "min_tokens": ("t", "Tokens", "at least this many"),
    "max_chars": ("h", "Characters", "at most this many"),
}


async def ask_constraints(app: "Playground") -> None:
    old = app.constraints
    choices = [
        Choice(
            name,
            f"{label:<11}{'on' if getattr(old, name) is True else getattr(old, name) or 'off'!s:<5}",
            about,
            key,
        )
        for name, (key, label, about) in _FIELDS.items()
        if name in ("min_tokens", "max_chars") or not app.workbench.holds_prompt
    ]
    name = await app.push_screen_wait(
        Choose("Every sentence must…", "", [*choices, Choice("none", "Turn them all off", "", "x")])
    )

    def parse(text: str) -> Constraints:
        text = text.strip()
        if name in ("contains", "ends_with"):
            if app.built:
                app.built.model.corpus.phrase(text)
            return replace(old, **{name: text})  # type: ignore[arg-type]
        if text and not (text.isdecimal() and len(text) < 10):
            raise TextgenError("Give a whole number, or nothing for off.")
        return replace(old, **{str(name): int(text) if text else None})  # type: ignore[arg-type]

    if name == "none":
        app.constraints = Constraints()
    elif name == "novel":
        app.constraints = replace(old, novel=not old.novel)
    elif name:
        _, label, about = _FIELDS[name]
        new = await app.push_screen_wait(
            Ask(label, f"{about.capitalize()}. Leave it empty for off.", str(getattr(old, name) or ""), parse)
        )
        app.constraints = old if new is None else new
