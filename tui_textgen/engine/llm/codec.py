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


class ByteCodec(Codec):
    """One that holds the bytes of every token, as llama.cpp gives them."""

    def _use_pieces(self, pieces: list[bytes]) -> None:
        self._pieces = pieces
        # SentencePiece puts a space before a text's first word.
        self._adds_space = self._joined(self.encode("a", add_special=False)) == " a"

    def decode(self, tokens: list[int]) -> str:
        text = self._joined(tokens)
        return text.removeprefix(" ") if self._adds_space else text

    def spellings(self, tokens: list[int]) -> list[str]:
        return [self._pieces[token].decode(errors="backslashreplace") for token in tokens]

    def _joined(self, tokens: list[int]) -> str:
        """Their text, as it would be in the middle of a longer one."""
        return b"".join(map(self._pieces.__getitem__, tokens)).decode(errors="replace")
