"""llama.cpp's llama-server."""

from collections.abc import Iterator, Sequence
from typing import Any

from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.llm.codec import ByteCodec
from tui_textgen.engine.llm.servers.connection import Connection
from tui_textgen.engine.llm.servers.server import MAX_VOCABULARY, TOP_TOKENS, Server
from tui_textgen.engine.progress import Progress

_TOKENS_AT_ONCE = 1 << 14
_CERTAIN = 1e6  # a bias
# What the server samples is never used, so it is to spend no time on that, whatever its own settings are.
_ONE_STEP = {
    "n_predict": 1,
    "cache_prompt": True,
    "samplers": ["top_k"],
    "top_k": 1,
    "mirostat": 0,
    "grammar": "",
    "stop": [],
    "ignore_eos": False,
    "post_sampling_probs": False,
    "backend_sampling": False,
    "response_fields": ["completion_probabilities", "index", "model"],
}


class LlamaServer(Server, ByteCodec):
    runtime = "llama.cpp"

    def __init__(self, connection: Connection, card: dict[str, Any], progress: Progress) -> None:
        super().__init__(connection, card)
        properties = connection.ask("/props")
        if properties.get("role") == "router":
            raise connection.error("is a router for several models. Start llama-server with -m, for one.")
        defaults = properties["default_generation_settings"]
        self.settings = dict(defaults["params"])
        self._cache_size, self._slots = int(defaults["n_ctx"]), int(properties["total_slots"])
        self.size, self.parameters = int(card["meta"]["n_vocab"]), int(card["meta"]["n_params"])
        if not 1 < self.size <= MAX_VOCABULARY:
            raise ValueError
        self.window, self.top_tokens = self._cache_size - 1, min(TOP_TOKENS, self.size)
        self._use_pieces(self._fetch_pieces(progress))
        # The server leaves out the probabilities if it samples part of a character, so it is given a letter.
        self._letter = self._pieces.index(b"a")
        progress("Waiting for the server", 1)
        self.ends = self._fetch_ends(properties["eos_token"].encode())
        # For a model with no template it reports ChatML, whose marks that model has never seen.
        template = properties["chat_template"]
        is_stand_in = "<|im_start|>" in template and b"<|im_start|>" not in self._pieces
        self.has_template = bool(template) and not is_stand_in

    def encode(self, text: str, add_special: bool) -> list[int]:
        return self._tokens(self.connection.ask("/tokenize", {"content": text, "add_special": add_special}))

    def encode_chat(self, messages: Sequence[Message]) -> list[int]:
        with self.connection.reading():
            text = self.connection.ask("/apply-template", {"messages": list(messages)})["prompt"]
        return self.encode(text, add_special=True)  # as it does for a chat of its own

    def likeliest(self, texts: list[list[int]]) -> list[dict[int, float]]:
        steps = self._step(texts, self._letter, self.top_tokens)
        return [{each["id"]: each["logprob"] for each in step["top_logprobs"]} for step in steps]

    def logp_along(self, text: list[int], first: int) -> Iterator[float]:
        yield from (self._logp(text[:place], text[place]) for place in range(first, len(text)))
        yield from (self._logp(text, end) for end in self.ends)

    def max_batch(self, tokens: int) -> int:
        """Each text needs a slot, and by default the slots share one window's worth of cache."""
        return max(1, min(self._slots, self._cache_size // tokens))

    def _logp(self, text: list[int], token: int) -> float:
        """The server gives the probability of a token that it is made to sample, from before the bias."""
        if "\ufffd" in self.decode([token]):  # which it cannot be made to sample
            for count in (self.top_tokens, self.size):
                for each in self._step([text], self._letter, count)[0]["top_logprobs"]:
                    if each["id"] == token:
                        return float(each["logprob"])
        (step,) = self._step([text], token, 1)
        return float({step["id"]: step["logprob"]}[token])

    def _step(self, texts: list[list[int]], sampled: int, count: int) -> list[Any]:
        """Texts that go in one request each keep a slot. Sent in turn, they would take each other's."""
        request = _ONE_STEP | {"prompt": texts, "n_probs": count, "logit_bias": [[sampled, _CERTAIN]]}
        answer = self.connection.ask("/completion", request, runs_model=True)
        answers = sorted(answer, key=lambda each: each["index"]) if isinstance(answer, list) else [answer]
        if any(each["model"] != self.model for each in answers):
            raise self.connection.error("now runs another model. Open its address again.")
        return [each["completion_probabilities"][0] for each in answers]

    def _fetch_pieces(self, progress: Progress) -> list[bytes]:
        """/tokenize takes ids as well as text, and it alone spells the special tokens."""
        pieces: list[bytes] = []
        for first in range(0, self.size, _TOKENS_AT_ONCE):
            progress("Fetching the vocabulary", first / self.size)
            tokens = list(range(first, min(first + _TOKENS_AT_ONCE, self.size)))
            answer = self.connection.ask("/tokenize", {"content": tokens, "with_pieces": True})
            for _, each in zip(tokens, answer["tokens"], strict=True):
                piece = each["piece"]
                pieces.append(piece.encode() if isinstance(piece, str) else bytes(list(piece)))
        return pieces

    def _fetch_ends(self, usual: bytes) -> list[int]:
        """`ignore_eos` bans every token that ends a text, and the answer lists the bans."""
        request = _ONE_STEP | {
            "prompt": [self._letter],
            "ignore_eos": True,
            "logit_bias": [[self._letter, _CERTAIN]],
            "response_fields": ["generation_settings"],
        }
        settings = self.connection.ask("/completion", request, runs_model=True)["generation_settings"]
        ends = {each["token"] for each in settings["logit_bias"]} - {self._letter}
        return sorted(ends, key=lambda token: (self._pieces[token] != usual, token))
