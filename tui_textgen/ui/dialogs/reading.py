"""Changing how the corpus is read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from textual.app import App

from tui_textgen.engine.formatting import some_of
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.authors import named_authors
from tui_textgen.engine.text.document import Document
from tui_textgen.session.state import State
from tui_textgen.ui.dialogs.basic import Ask, Choice, Choose, ChooseSeveral
from tui_textgen.ui.widgets.canvas import fitted, safe

_AUTO = Choice("auto", "auto      ", "let the text decide", "a")
_LISTED = {
    "split": (
        "Items",
        [
            _AUTO,
            Choice("sentences", "sentences ", "prose", "s"),
            Choice("lines", "lines     ", "lists and chat", "l"),
            Choice("paragraphs", "paragraphs", "whole paragraphs", "p"),
            Choice("stanzas", "stanzas   ", "verse, with its line ends", "z"),
            Choice("none", "none      ", "one running text, such as a play", "n"),
        ],
    ),
    "tokens": (
        "Tokens",
        [
            _AUTO,
            Choice("words", "words     ", "and punctuation", "w"),
            Choice("spaces", "spaces    ", "as they stand", "s"),
            Choice("chars", "chars     ", "characters", "c"),
        ],
    ),
}
_MOST_AUTHORS = 200
_TYPED = {
    "encoding": "Such as utf-8 or cp1252.",
    "language": "Such as en or fr.",
    "column": "Its name or number.",
}


async def ask_reading(
    app: App[Any], state: State, document: Document, model: LanguageModel
) -> ReadOptions | None:
    reading, tokenizer = state.reading, model.tokenizer
    authors = {} if model.corpus is None else model.corpus.authors

    def now(setting: object, value: str) -> str:
        return f"{value} (chosen from the text)" if setting in ("auto", None) else value

    choices = [
        Choice("split", "Items     ", now(reading.split, tokenizer.layout.split), "i"),
        Choice("tokens", "Tokens    ", now(reading.tokens, tokenizer.layout.tokens), "t"),
        Choice("lower", "Lower case", "on" if reading.lower else "off", "l"),
        Choice("language", "Language  ", now(reading.language, tokenizer.language), "g"),
    ]
    if tokenizer.layout.is_verse and not tokenizer.layout.keeps_line_ends:
        choices.insert(0, Choice("stanzas", "Stanzas   ", "this looks like verse: keep its line ends", "s"))
    # A restored draft of an export has only what was taken from it, and no file to take more from.
    is_extract = bool(document.kinds) and not state.sources
    if authors and not (is_extract and document.authors):
        chosen = some_of(reading.author, 2) or f"all {len(authors):,}"
        choices.insert(0, Choice("author", "Authors   ", chosen, "a"))
    if not is_extract:
        choices.append(Choice("verbatim", "Verbatim  ", "on" if reading.verbatim else "off", "v"))
    if state.sources:  # these two need the file again
        choices.append(Choice("encoding", "Encoding  ", now(reading.encoding, document.encoding), "e"))
        if document.column:
            choices.append(Choice("column", "Column    ", now(reading.column, document.column), "c"))
    name = await app.push_screen_wait(Choose("Reading", "", choices))

    def changed(value: Any) -> ReadOptions:
        return replace(reading, **{str(name): value})

    if name == "lower":
        return changed(not reading.lower)
    if name == "verbatim":  # which names no authors
        return replace(reading, verbatim=not reading.verbatim, author=())
    if name == "stanzas":
        return replace(reading, split="stanzas")
    if name == "author":
        names = await _ask_authors(app, authors, named_authors(reading.author, authors))
        return None if names is None else changed(names)
    if name in _LISTED:
        title, options = _LISTED[name]
        value = await app.push_screen_wait(Choose(title, "", options))
        if value == "none" and not document.authors:  # in a running text, a play's speakers are just text
            return replace(reading, split="none", author=())
        return changed(value) if value else None
    if name in _TYPED:
        message = f"{_TYPED[name]} Leave it empty to let the text decide."
        current = vars(reading)[name] or ""
        dialog = Ask(name.capitalize(), message, current, lambda text: changed(text.strip() or None))
        return await app.push_screen_wait(dialog)
    return None


async def _ask_authors(app: App[Any], authors: Mapping[str, int], chosen: set[str]) -> tuple[str, ...] | None:
    """No names mean everyone."""
    listed = Counter(authors).most_common(_MOST_AUTHORS)
    total = f"{sum(authors.values()):,}"
    choices = [Choice("", fitted("Everyone", 28), total)]
    choices += [Choice(name, fitted(safe(name), 28), f"{count:>{len(total)},}") for name, count in listed]
    message = f"These {len(listed)} wrote the most. --author takes any other." * (len(listed) < len(authors))
    names = await app.push_screen_wait(ChooseSeveral("Whose words?", message, choices, chosen))
    return () if names and "" in names else names
