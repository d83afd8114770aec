"""The tokenizer in a GGUF file."""

import ctypes
from collections.abc import Callable, Iterable, Sequence

import llama_cpp

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.llm.codec import ByteCodec
from tui_textgen.engine.llm.gguf.weights import Weights

Template = Callable[[Sequence[Message]], str]  # gives the text that the model reads

_USUAL_BYTES = 256  # of the longest token


def tokenize(weights: Weights, text: str, add_special: bool) -> list[int]:
    """Special tokens may be typed by their names, as in llama-server."""
    data, count = text.encode(), -len(text) - 4
    while count < 0:  # which says how much room it needs
        tokens = (llama_cpp.llama_token * -count)()
        count = llama_cpp.llama_tokenize(
            weights.vocabulary, data, len(data), tokens, len(tokens), add_special, True
        )
    return tokens[:count]


class LlamaCodec(ByteCodec):
    def __init__(self, weights: Weights) -> None:
        self._weights, self.size = weights, weights.size
        vocabulary, self._buffer = weights.vocabulary, ctypes.create_string_buffer(_USUAL_BYTES)
        self._use_pieces(list(map(self._bytes_of, range(self.size))))
        self.bos, eos = self._valid(
            llama_cpp.llama_vocab_bos(vocabulary), llama_cpp.llama_vocab_eos(vocabulary)
        )
        others = (token for token in range(self.size) if llama_cpp.llama_vocab_is_eog(vocabulary, token))
        self.ends = list(dict.fromkeys([*eos, *others]))
        self._opening = self.bos if llama_cpp.llama_vocab_get_add_bos(vocabulary) else []
        self.bos_token, self.eos_token = self._joined(self.bos), self._joined(eos)
        self.use_template(None)

    def use_template(self, template: Template | None) -> None:
        self.template, self.has_template = template, template is not None

    def single_tokens(self, texts: Iterable[str]) -> list[int]:
        """Of those texts that are one token."""
        wanted = {text.encode(errors="replace") for text in texts if text}
        return [token for token, own in enumerate(self._pieces) if own in wanted]

    def encode(self, text: str, add_special: bool) -> list[int]:
        return tokenize(self._weights, text, add_special)

    def encode_chat(self, messages: Sequence[Message]) -> list[int]:
        """Some templates write the opening token, and some leave it to the tokenizer."""
        assert self.template
        try:
            text = self.template(messages).removeprefix(self._joined(self._opening))
            if not (tokens := self.encode(text, add_special=False)):
                raise ValueError("it writes nothing")
        except Exception as error:  # a template is a program, and can fail in any way
            cause = reason(error).strip().partition("\n")[0][:300].rstrip(".")
            raise TextgenError(
                f"Cannot apply the chat template of {self._weights.name}: {cause}. "
                "Change the chat, or use --no-chat."
            ) from error
        return [*self._opening, *tokens]

    def spellings(self, tokens: list[int]) -> list[str]:
        """A token that writes nothing, such as padding, goes by its name."""
        name_of, vocabulary = llama_cpp.llama_vocab_get_text, self._weights.vocabulary
        spelt = zip(tokens, super().spellings(tokens), strict=True)
        return [text or name_of(vocabulary, token).decode(errors="backslashreplace") for token, text in spelt]

    def _valid(self, *tokens: int) -> list[list[int]]:
        return [[token] if 0 <= token < self.size else [] for token in tokens]

    def _bytes_of(self, token: int) -> bytes:
        write, vocabulary = llama_cpp.llama_token_to_piece, self._weights.vocabulary
        while (length := write(vocabulary, token, self._buffer, len(self._buffer), 0, True)) < 0:
            self._buffer = ctypes.create_string_buffer(-length)
        return ctypes.string_at(self._buffer, length)
