"""The ways in which one text has been continued."""

from typing import Generic, Protocol, TypeVar

from tui_textgen.engine.llm.prefixes import shared_length


class HasTokens(Protocol):
    @property
    def tokens(self) -> list[int]: ...


Text = TypeVar("Text", bound=HasTokens)


class Branches(Generic[Text]):
    """They stand in the order in which they were begun, and none is merely the start of another."""

    def __init__(self) -> None:
        self._kept: list[Text] = []

    @property
    def is_empty(self) -> bool:
        return not self._kept

    def keep(self, text: Text) -> None:
        self._kept = self.including(text)

    def including(self, text: Text) -> list[Text]:
        """This text takes the place of the one that it continues or equals."""
        for place, other in enumerate(self._kept):
            if shared_length(other.tokens, text.tokens) == len(other.tokens):
                return [*self._kept[:place], text, *self._kept[place + 1 :]]
        if any(shared_length(other.tokens, text.tokens) == len(text.tokens) for other in self._kept):
            return self._kept
        return [*self._kept, text]
