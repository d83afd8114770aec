"""A pretrained model's own tokenizer, in our ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.chat import is_transcript, messages_of
from tui_textgen.engine.llm.codec import Codec
from tui_textgen.engine.settings import PLAIN_PROMPT, ChatOptions
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import plain_rules
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.tokenizer import Tokenizer
from tui_textgen.engine.text.vocabulary import EOS, MARKERS, SOS, UNKNOWN, Vocabulary

_LAYOUT = Layout("sentences", "spaces", None)
_REPLACEMENT = "\ufffd"  # what part of a character decodes to
_MAX_TOKEN_LENGTH = 100  # characters; a text longer than a window of these is refused without tokenising
_CACHED_DECODINGS = 1 << 13
_TRAILING_SPACE = "The model writes each word's space itself, so end the prompt without one."


class Subwords(Detokenizer):
    """Our ids are the two markers, then the model's other tokens in order. [EoS] is its first end token."""

    def __init__(
        self,
        codec: Codec,
        size: int,
        ends: list[int],
        start: Sequence[int] = (),
        fallback: Sequence[int] = (),
    ) -> None:
        """The network has `size` tokens. With no prompt it reads `start`, its opening or `fallback`."""
        self.codec = codec
        # The stream has its whole text decoded again at every step.
        self._decode = lru_cache(_CACHED_DECODINGS)(lambda tokens: codec.decode(list(tokens)))
        ordinary = np.setdiff1d(np.arange(min(size, codec.size)), ends[:1])
        self.to_model_ids = np.concatenate([[ends[0], ends[0]], ordinary])
        self.from_model_ids = np.full(max(size, codec.size), UNKNOWN)
        self.from_model_ids[self.to_model_ids[EOS:]] = np.arange(EOS, len(self.to_model_ids))
        self.our_ends = self.ours(ends)
        words = [*MARKERS, *codec.spellings(ordinary.tolist())]
        vocabulary = Vocabulary(words, np.zeros(len(words), np.int64), np.arange(len(words)) > 1)
        super().__init__(vocabulary, plain_rules(vocabulary, _LAYOUT))
        self.exact = {word: token for token, word in reversed(list(enumerate(words)))}
        # GPT-2 reads a prompt as it is; Llama and others put a token before it.
        marked, bare = (codec.encode("a", special) for special in (True, False))
        self.opening: list[int] = marked[: marked.index(bare[0])] if bare else []
        self.start = list(start or self.opening or fallback or ends[:1])
        self.to_model_ids[SOS] = self.start[-1]

    def ours(self, model_ids: Sequence[int]) -> tuple[int, ...]:
        tokens = tuple(self.from_model_ids[list(model_ids)].tolist())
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
        tokens, typed, decode = tuple(self.to_model_ids[ids].tolist()), len(prompt.ids), self._decode
        pieces = [prompt.text, *[""] * (typed - 1)][:typed]
        context, written = 0, typed  # decoding must never start in the middle of a character
        for end in range(typed + 1, len(tokens) + 1):
            before, text = decode(tokens[context:written]), decode(tokens[context:end])
            whole = not text.endswith(_REPLACEMENT) or (finished and end == len(tokens))
            # A stray byte can spoil the whole characters before it, which are written already.
            added = text[len(before) :] if text.startswith(before) else decode(tokens[written:end])
            pieces.append(added if whole else "")
            if whole:
                context, written = written, end
        return pieces


@dataclass(frozen=True, eq=False, repr=False)
class SubwordTokenizer(Tokenizer):
    detokenizer: Subwords
    window: int | None = None  # how many tokens the model can read

    @classmethod
    def of(cls, subwords: Subwords, window: int | None) -> Self:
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

    @property
    def has_template(self) -> bool:
        return self.detokenizer.codec.has_template

    def prompt(self, text: str, options: ChatOptions = PLAIN_PROMPT) -> Prompt:
        """The text exactly as it is: to these models, every space counts."""
        subwords, text = self.detokenizer, _encodable(text)
        if options.applies(self.has_template):
            return self._chat_prompt(text, _encodable(options.system))
        ids = self.encode_checked(text, "The prompt", len(subwords.opening))
        return self._prompt(subwords.ours(subwords.opening if ids else subwords.start), text, ids)

    def sent(self, prompt: Prompt) -> list[tuple[int, str]]:
        """In the model's own ids, and with the end token under its own name."""
        tokens = self.detokenizer.to_model_ids[list(prompt.history)].tolist()
        return list(zip(tokens, self.detokenizer.codec.spellings(tokens), strict=True))

    def encode_checked(self, text: str, name: str, reserved: int) -> tuple[int, ...]:
        """The text's tokens, if the model can read them all after `reserved` others."""
        self._check_length(text, name)
        ids = self.detokenizer.ours(self.detokenizer.codec.encode(_encodable(text), add_special=False))
        self._check_count(len(ids), name, reserved)
        return ids

    def _chat_prompt(self, text: str, system: str) -> Prompt:
        """If the last message is the assistant's, the reply goes on from it."""
        self._check_length(system + text, "The chat")
        messages = messages_of(text, system)
        begun = messages.pop()["content"] if messages and messages[-1]["role"] == "assistant" else ""
        if not messages or messages[-1]["role"] != "user":
            raise TextgenError("The chat has nothing to answer. Add a line [user], and a message under it.")
        if is_transcript(text) and not messages[-1]["content"].strip():
            raise TextgenError("Type a message under [user], for the model to answer.")
        preamble = self.detokenizer.ours(self.detokenizer.codec.encode_chat(messages))
        ids = self.encode_checked(begun, "The chat", 0) if begun else ()
        self._check_count(len(preamble) + len(ids), "The chat")
        return replace(self._prompt(preamble, begun, ids), is_chat=True)

    def _prompt(self, preamble: tuple[int, ...], text: str, ids: tuple[int, ...]) -> Prompt:
        tokens, context = tuple(self.vocabulary.words[token] for token in ids), preamble + ids
        notice = _TRAILING_SPACE if text.endswith(" ") else None
        room = self.window and self.window - len(context) + 1
        return Prompt(text, tokens, ids, context, notice=notice, room=room, preamble=preamble)

    def _check_length(self, text: str, name: str) -> None:
        if self.window and len(text) > self.window * _MAX_TOKEN_LENGTH:
            raise self._too_long(name, "too many")

    def _check_count(self, count: int, name: str, reserved: int = 0) -> None:
        if self.window and count + reserved > self.window:
            raise self._too_long(name, f"{count:,}")

    def _too_long(self, name: str, count: str) -> TextgenError:
        window = f"the model's context window holds {self.window:,}"
        return TextgenError(f"{name} has {count} tokens, and {window}. Shorten it.")

    def phrase(self, text: str) -> tuple[int, ...]:
        if text:
            raise TextgenError("A pretrained model cannot be held to a word. Use --prompt or --bias.")
        return ()


def _encodable(text: str) -> str:
    """Bytes that a command line could not decode arrive as lone surrogates, which no tokenizer takes."""
    return text.encode("utf-8", "replace").decode()
