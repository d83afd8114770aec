"""What we need from the tokenizer that a pretrained model comes with."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from tui_textgen.engine.llm.chat import Message


class Codec(ABC):
    """It works in the model's own ids. `decode` is called while painting, so it must be quick."""

    size: int  # how many tokens it has
    has_template: bool  # for chats

    @abstractmethod
    def encode(self, text: str, add_special: bool) -> list[int]:
        """With `add_special`, the tokens that the model expects around a text are added, such as `<s>`."""

    @abstractmethod
    def encode_chat(self, messages: Sequence[Message]) -> list[int]:
        """All that the model reads before it answers these, of which the last is the user's."""

    @abstractmethod
    def decode(self, tokens: list[int]) -> str:
        """Part of a character becomes U+FFFD."""

    @abstractmethod
    def spellings(self, tokens: list[int]) -> list[str]:
        """Each token's text, with its leading space. Part of a character is escaped, as `\\xe2`."""
