"""What we need from a server, whichever program it is."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from tui_textgen.engine.llm.codec import Codec
from tui_textgen.engine.llm.servers.connection import Connection

# More would leave a smaller remainder, but a step takes llama-server nearly twice as long with 1,000.
TOP_TOKENS = 100
MAX_VOCABULARY = 1 << 21


class Server(Codec):
    """It works in the model's own ids, and has fetched every token's text, so `decode` never waits."""

    runtime: str
    settings: Mapping[str, Any]  # for sampling, when a request has none of its own
    window: int  # the longest text that it can go on from
    ends: list[int]  # the tokens that end a text
    top_tokens: int
    parameters = 0  # if it does not say

    def __init__(self, connection: Connection, card: dict[str, Any]) -> None:
        """`card` is the model's entry in /v1/models."""
        self.connection, self.model = connection, str(card["id"])

    @abstractmethod
    def likeliest(self, texts: list[list[int]]) -> list[dict[int, float]]:
        """After each text, the log-probabilities of the `top_tokens` likeliest tokens."""

    @abstractmethod
    def logp_along(self, text: list[int], first: int) -> Iterable[float]:
        """That of each token from `first` on, and then that of each of the `ends` after the whole text."""

    @abstractmethod
    def max_batch(self, tokens: int) -> int:
        """How many texts of this length it can keep in its cache."""

    def _tokens(self, answer: Any) -> list[int]:
        """From /tokenize."""
        with self.connection.reading():
            tokens = list(answer["tokens"])
            if not all(isinstance(token, int) and 0 <= token < self.size for token in tokens):
                raise ValueError
        return tokens
