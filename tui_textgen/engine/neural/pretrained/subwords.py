"""A pretrained model's own tokenizer, in our ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from transformers.convert_slow_tokenizer import bytes_to_unicode

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import plain_rules
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.tokenizer import Tokenizer
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, UNKNOWN, Vocabulary

_LAYOUT = Layout("sentences", "spaces", None)
_REPLACEMENT = "\ufffd"  # what part of a character decodes to
_MAX_TOKEN_LENGTH = 100  # characters; a text longer than a window of these is refused without tokenising
_TRAILING_SPACE = "The model writes each word's space itself, so end the prompt without one."


class Subwords(Detokenizer):
    """Our ids are the two markers, then the model's other tokens in order. [EoS] is its first end token."""

    def __init__(self, tokenizer: Any, size: int, start: int | None, ends: list[int]) -> None:
        """`start` is the token that the model's own settings put before a text with no prompt."""
        self._tokenizer, self.ends = tokenizer, ends
        ordinary = np.setdiff1d(np.arange(min(size, len(tokenizer))), ends[:1])
        self.to_model_ids = np.concatenate([[ends[0], ends[0]], ordinary])
        self.from_model_ids = np.full(max(size, len(tokenizer)), UNKNOWN)
        self.from_model_ids[self.to_model_ids[EOS:]] = np.arange(EOS, len(self.to_model_ids))
        words = [*MARKERS, *self._spellings(ordinary.tolist())]
        vocabulary = Vocabulary(words, np.zeros(len(words), np.int64), np.arange(len(words)) > 1)
        super().__init__(vocabulary, plain_rules(vocabulary, _LAYOUT))
        self.exact = {word: token for token, word in reversed(list(enumerate(words)))}
        # GPT-2 reads a prompt as it is; Llama and others put a token before it.
        marked, bare = (self._encode("a", special) for special in (True, False))
        self.opening: list[int] = marked[: marked.index(bare[0])] if bare else []
        fallback = tokenizer.bos_token_id if tokenizer.bos_token_id in range(size) else ends[0]
        self.start = (self.opening or [fallback]) if start is None else [start]
        self.to_model_ids[SOS] = self.start[-1]

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self.from_model_ids[self._encode(text, False)].tolist()
        if UNKNOWN in tokens:
            raise TextgenError("The model's tokenizer gives tokens that the model itself lacks.")
        return tokens

    def write(self, ids: Ints, offsets: Ints, ended: Bools, prompt: Prompt = NO_PROMPT) -> list[str]:
        """Each item's text. Line ends that the model generated are kept."""
        spans = pairwise(offsets.tolist())
        return ["".join(self._pieces(ids[start:end], prompt, finished=True)) for start, end in spans]

    def pieces(self, ids: Ints, offsets: Ints, ended: Bools, prompt: Prompt) -> list[str]:
        spans = pairwise(offsets.tolist())
        return [piece for start, end in spans for piece in (*self._pieces(ids[start:end], prompt), "\n")]

    def _pieces(self, ids: Ints, prompt: Prompt, finished: bool = False) -> list[str]:
        """The text that each token adds. A character of several tokens comes with the last of them."""
        tokens, typed = self.to_model_ids[ids].tolist(), len(prompt.ids)
        pieces = [prompt.text, *[""] * (typed - 1)][:typed]
        context, written = 0, typed  # decoding must never start in the middle of a character
        for end in range(typed + 1, len(tokens) + 1):
            before, text = self._decode(tokens[context:written]), self._decode(tokens[context:end])
            whole = not text.endswith(_REPLACEMENT) or (finished and end == len(tokens))
            # A stray byte can spoil the whole characters before it, which are written already.
            added = text[len(before) :] if text.startswith(before) else self._decode(tokens[written:end])
            pieces.append(added if whole else "")
            if whole:
                context, written = written, end
        return pieces

    def _encode(self, text: str, special: bool) -> list[int]:
        text = text.encode("utf-8", "replace").decode()
        tokens: list[int] = self._tokenizer.encode(text, add_special_tokens=special, verbose=False)
        return tokens

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _spellings(self, tokens: list[int]) -> list[str]:
        """Each token's text, with the leading space that some tokenizers drop. Partial UTF-8 is escaped."""
        anchor = self._encode("a", False)[:1]
        skipped, pairs = len(self._decode(anchor)), [[*anchor, token] for token in tokens]
        if backend := getattr(self._tokenizer, "backend_tokenizer", None):
            texts = backend.decode_batch(pairs, skip_special_tokens=False)
        else:
            texts = map(self._decode, pairs)
        byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}

        def as_bytes(token: int) -> str:
            name = str(self._tokenizer.convert_ids_to_tokens(token))
            if name.startswith("<0x") or not set(name) <= set(byte_of):
                return name
            return bytes(map(byte_of.__getitem__, name)).decode("utf-8", "backslashreplace")

        return [
            text[skipped:] if text[skipped:] and _REPLACEMENT not in text else as_bytes(token)
            for token, text in zip(tokens, texts, strict=True)
        ]


@dataclass(frozen=True, eq=False, repr=False)
class SubwordTokenizer(Tokenizer):
    detokenizer: Subwords
    window: int | None = None  # how many tokens the model can read

    @classmethod
    def of(cls, subwords: Subwords, window: int | None) -> "SubwordTokenizer":
        return cls(subwords.vocabulary, subwords, _LAYOUT, window=window)

    @property
    def is_endless(self) -> bool:
        return True

    def context_text(self, tokens: Sequence[int], label: Callable[[str], str]) -> str:
        """Subwords bring their own spaces, and may be part of a letter."""
        if list(tokens) == [SOS]:
            return MARKERS[SOS]
        (text,) = self.detokenizer.write(np.array(tokens), np.array([0, len(tokens)]), np.zeros(1, bool))
        return text.strip()

    def token_of(self, word: str) -> int:
        """The id of a typed word: `dog` means the token with a leading space, if there is one."""
        exact, word = self.detokenizer.exact, word.replace("␣", " ").replace("↵", "\n")
        return exact.get(word if word[:1].isspace() else f" {word}", exact.get(word, UNKNOWN))

    def prompt(self, text: str) -> Prompt:
        """The text exactly as it is: to these models, every space counts."""
        ids = self.encode_checked(text, "The prompt", len(self.detokenizer.opening))
        read = len(ids) + len(self.detokenizer.opening if ids else self.detokenizer.start)
        tokens = tuple(self.vocabulary.words[token] for token in ids)
        notice = _TRAILING_SPACE if text.endswith(" ") else None
        return Prompt(text, tokens, ids, ids, notice=notice, room=self.window and self.window - read + 1)

    def encode_checked(self, text: str, name: str, reserved: int) -> tuple[int, ...]:
        """The text's tokens, if the model can read them all after `reserved` others."""
        far_too_long = self.window and len(text) > self.window * _MAX_TOKEN_LENGTH
        ids = () if far_too_long else tuple(self.detokenizer.encode(text))
        if self.window and (far_too_long or len(ids) + reserved > self.window):
            raise TextgenError(
                f"{name} has {f'{len(ids):,}' if ids else 'too many'} tokens, and the model's context window "
                f"holds {self.window:,}. Shorten it."
            )
        return ids

    def phrase(self, text: str) -> tuple[int, ...]:
        if text:
            raise TextgenError("A pretrained model cannot be held to a word. Use --prompt or --bias.")
        return ()
