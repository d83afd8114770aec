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
    room: int | None = None  # how many tokens can be sampled before the model's context window is full
    preamble: tuple[int, ...] = ()  # what a pretrained model reads before `ids`, such as a chat's turns
    is_chat: bool = False  # the text is a reply to the preamble

    @property
    def history(self) -> tuple[int, ...]:
        """What the penalties count as said already."""
        return self.preamble + self.ids

    def limit(self, max_tokens: int) -> int:
        return min(max_tokens, self.room or max_tokens)


NO_PROMPT = Prompt()
