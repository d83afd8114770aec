"""Changing how the corpus is read."""

from dataclasses import replace
from typing import Any

from textual.app import App

from tui_textgen.engine.settings import SPLITS, TOKENS, ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.tokenizer import Tokenizer
from tui_textgen.session.state import State
from tui_textgen.ui.dialogs.basic import Ask, Choice, Choose

_LISTED = {
    "split": ("Items", SPLITS, ("let the text decide", "prose", "lists, verse, chat", "whole paragraphs")),
    "tokens": ("Tokens", TOKENS, ("let the text decide", "and punctuation", "as they stand", "characters")),
}
_TYPED = {
    "encoding": "Such as utf-8 or cp1252.",
    "language": "Such as en or fr.",
    "column": "Its name or number.",
}


async def ask_reading(
    app: App[Any], state: State, document: Document, tokenizer: Tokenizer
) -> ReadOptions | None:
    reading = state.reading

    def now(setting: object, value: str) -> str:
        return f"{value} (chosen from the text)" if setting in ("auto", None) else value

    choices = [
        Choice("split", "Items     ", now(reading.split, tokenizer.layout.split), "i"),
        Choice("tokens", "Tokens    ", now(reading.tokens, tokenizer.layout.tokens), "t"),
        Choice("lower", "Lower case", "on" if reading.lower else "off", "l"),
        Choice("language", "Language  ", now(reading.language, tokenizer.language), "g"),
    ]
    if state.sources:  # these two need the file again
        choices.append(Choice("encoding", "Encoding  ", now(reading.encoding, document.encoding), "e"))
        if document.column:
            choices.append(Choice("column", "Column    ", now(reading.column, document.column), "c"))
    name = await app.push_screen_wait(Choose("Reading", "", choices))

    def changed(value: Any) -> ReadOptions:
        return replace(reading, **{str(name): value})

    if name == "lower":
        return changed(not reading.lower)
    if name in _LISTED:
        title, values, abouts = _LISTED[name]
        pairs = zip(values, abouts, strict=True)
        options = [Choice(value, value.ljust(10), about, value[0]) for value, about in pairs]
        value = await app.push_screen_wait(Choose(title, "", options))
        return changed(value) if value else None
    if name in _TYPED:
        message = f"{_TYPED[name]} Leave it empty to let the text decide."
        current = vars(reading)[name] or ""
        dialog = Ask(name.capitalize(), message, current, lambda text: changed(text.strip() or None))
        return await app.push_screen_wait(dialog)
    return None
