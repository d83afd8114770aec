"""A tokenizer from transformers."""

from collections.abc import Sequence
from typing import Any

import transformers
from transformers.convert_slow_tokenizer import bytes_to_unicode

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.llm.codec import Codec
from tui_textgen.engine.neural.hub import SAFE_OPTIONS, Checkpoint, wrapped_errors


class TransformersCodec(Codec):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._name, self.tokenizer = checkpoint.name, _load_tokenizer(checkpoint)
        self.size, self.has_template = len(self.tokenizer), bool(self.tokenizer.chat_template)

    def encode(self, text: str, add_special: bool) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(text, add_special_tokens=add_special, verbose=False)
        return tokens

    def encode_chat(self, messages: Sequence[Message]) -> list[int]:
        with wrapped_errors(self._name, "apply the chat template of"):  # which runs in Jinja's sandbox
            text = self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        return self.encode(text, add_special=False)

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def spellings(self, tokens: list[int]) -> list[str]:
        anchor = self.encode("a", False)[:1]  # some tokenizers drop the space before a text's first word
        skipped, pairs = len(self.decode(anchor)), [[*anchor, token] for token in tokens]
        if backend := getattr(self.tokenizer, "backend_tokenizer", None):
            texts = backend.decode_batch(pairs, skip_special_tokens=False)
        else:
            texts = map(self.decode, pairs)
        byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}

        def as_bytes(token: int) -> str:
            name = str(self.tokenizer.convert_ids_to_tokens(token))
            if name.startswith("<0x") or not set(name) <= set(byte_of):
                return name
            return bytes(map(byte_of.__getitem__, name)).decode("utf-8", "backslashreplace")

        return [
            text[skipped:] if text[skipped:] and "\ufffd" not in text else as_bytes(token)
            for token, text in zip(tokens, texts, strict=True)
        ]


def _load_tokenizer(checkpoint: Checkpoint) -> Any:
    name = checkpoint.name
    with wrapped_errors(name, "read the tokenizer of"):
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, **SAFE_OPTIONS)
        except (ImportError, ValueError) as error:
            if "tiktoken" not in str(error):  # which transformers tries when SentencePiece has failed
                raise
            raise TextgenError(
                f"{name} has no tokenizer.json, and SentencePiece cannot read its tokenizer. Copy that file "
                "again, or check that sentencepiece and protobuf are installed."
            ) from error
        if not tokenizer.encode("a", add_special_tokens=False):
            raise TextgenError(f"{name} has no tokenizer. Save that in the same folder as the model.")
    return tokenizer
