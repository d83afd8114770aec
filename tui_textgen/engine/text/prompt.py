"""The start of a sentence, as the user typed it and as a model sees it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prompt:
    text: str = ""
    tokens: tuple[str, ...] = ()
    ids: tuple[int, ...] = ()
    context: tuple[int, ...] = ()  # the ids of its last sentence, which the model continues
    marks: tuple[str, ...] = ()  # its quotes and brackets
    closed: bool = False  # it ends in a full stop of its own
    notice: str | None = None  # names the words that the corpus lacks


NO_PROMPT = Prompt()
