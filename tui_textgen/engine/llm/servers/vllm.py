"""vLLM's OpenAI-compatible server, as the source of version 0.36 has it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.llm.servers.connection import Connection, RejectedError
from tui_textgen.engine.llm.servers.server import MAX_VOCABULARY, TOP_TOKENS, Server
from tui_textgen.engine.progress import Progress

_MAX_BATCH = 32
_TOKENS_AT_ONCE = 1 << 13
_LONGEST_GAP = 256  # of ids that a tokenizer leaves unused
_LONGEST_RUN = 6  # tokens that make whole characters only together
_REPLACEMENT = "\ufffd"
_SEPARATOR = "qzxj"  # is in no token, and cannot overlap itself
_MAY_END = re.compile(r"[<\[].*(end|eo[smt]|/s\b|sep|stop|return|call|turn|user|observation).*[>\]]", re.I)
_MAX_PROBES = 64
# Neutral, or the model's own defaults would change the figures under --logprobs-mode processed_logprobs.
_ONE_STEP = {
    "max_tokens": 1,
    "temperature": 1,
    "top_k": -1,
    "top_p": 1,
    "min_p": 0,
    "repetition_penalty": 1,
    "presence_penalty": 0,
    "frequency_penalty": 0,
    "return_tokens_as_token_ids": True,
}


class VllmServer(Server):
    """It never gives a token's bytes, so those that are parts of a character are decoded together, ahead."""

    runtime = "vllm"

    def __init__(self, connection: Connection, card: dict[str, Any], progress: Progress) -> None:
        super().__init__(connection, card)
        self.settings, self.window = {}, int(card["max_model_len"]) - 1
        self._runs: dict[tuple[int, ...], str] = {}
        progress("Fetching the vocabulary", 0)
        self.size = bisect_left(range(MAX_VOCABULARY), True, key=self._is_past_the_end)
        self._separator = self._tokenize(prompt=_SEPARATOR, add_special_tokens=False)
        once, twice = (self._detokenize(self._separator * times) for times in (1, 2))
        self._separator_text = twice[len(once) :]
        self._added_space = " " if self._separator_text.startswith(" ") else ""  # before a first word
        self._texts: list[str] = []
        for first in range(0, self.size, _TOKENS_AT_ONCE):
            progress("Fetching the vocabulary", first / self.size)
            self._texts += self._texts_of([[token] for token in range(first, self.size)[:_TOKENS_AT_ONCE]])
        progress("Waiting for the server", 1)
        self.top_tokens, self.ends = self._fetch_top_tokens(), self._fetch_ends()
        try:
            self.has_template = bool(self.encode_chat([Message(role="user", content="a")]))
        except RejectedError:
            self.has_template = False

    def encode(self, text: str, add_special: bool) -> list[int]:
        return self._with_runs(self._tokenize(prompt=text, add_special_tokens=add_special))

    def encode_chat(self, messages: Sequence[Message]) -> list[int]:
        return self._with_runs(self._tokenize(messages=list(messages), add_generation_prompt=True))

    def spellings(self, tokens: list[int]) -> list[str]:
        return [self._texts[token].replace(_REPLACEMENT, "\\x??") for token in tokens]

    def likeliest(self, texts: list[list[int]]) -> list[dict[int, float]]:
        tops = []
        for choice in self._complete(texts, logprobs=self.top_tokens):
            # The token that it sampled is there too, even if it is not among the likeliest.
            given = sorted(choice["logprobs"]["top_logprobs"][0].items(), key=lambda each: -each[1])
            top = {int(name.removeprefix("token_id:")): logp for name, logp in given[: self.top_tokens]}
            tops.append({token: logp for token, logp in top.items() if token < self.size})
        self._fetch_runs(
            (*text[-length:], token)
            for text, top in zip(texts, tops, strict=True)
            for length in range(1, _LONGEST_RUN)
            if _REPLACEMENT in self._texts[text[-1]]
            for token in top
        )
        return tops

    def logp_along(self, text: list[int], first: int) -> list[float]:
        choices = self._complete([[*text, end] for end in self.ends], prompt_logprobs=0)
        steps = [*choices[0]["prompt_logprobs"][first:-1], *(each["prompt_logprobs"][-1] for each in choices)]
        tokens = [*text[first:], *self.ends]
        return [float(step[str(token)]["logprob"]) for step, token in zip(steps, tokens, strict=True)]

    def max_batch(self, tokens: int) -> int:
        return _MAX_BATCH

    def decode(self, tokens: list[int]) -> str:
        texts, place = [], 0
        while place < len(tokens):
            text, length = self._texts[tokens[place]], 1
            for size in range(2, _LONGEST_RUN + 1) if _REPLACEMENT in text else ():
                run = tuple(tokens[place : place + size])
                if _REPLACEMENT not in self._runs.get(run, _REPLACEMENT):
                    text, length = self._runs[run], len(run)
                    break
            texts.append(text)
            place += length
        return "".join(texts).removeprefix(self._added_space)

    def _complete(self, texts: list[list[int]], **fields: object) -> list[Any]:
        request = _ONE_STEP | {"model": self.model, "prompt": texts} | fields
        answer = self.connection.ask("/v1/completions", request, runs_model=True)
        return sorted(answer["choices"], key=lambda choice: choice["index"])

    def _tokenize(self, **fields: object) -> list[int]:
        return self._tokens(self.connection.ask("/tokenize", {"model": self.model} | fields))

    def _detokenize(self, tokens: list[int]) -> str:
        return str(self.connection.ask("/detokenize", {"model": self.model, "tokens": tokens})["prompt"])

    def _is_past_the_end(self, token: int) -> bool:
        """An id that the tokenizer lacks has no text, or is an error."""
        try:
            return not (self._detokenize([token]) or self._detokenize([*range(token, token + _LONGEST_GAP)]))
        except RejectedError:
            return True

    def _texts_of(self, runs: Sequence[Sequence[int]]) -> list[str]:
        """/detokenize gives one text, so the runs are sent with a separator between them."""
        tokens = [token for run in runs for token in (*self._separator, *run)]
        text = self._detokenize(tokens + self._separator).partition(_SEPARATOR)[2]
        texts = text.split(self._separator_text)[:-1]
        return [text for text, _ in zip(texts, runs, strict=True)]

    def _with_runs(self, tokens: list[int]) -> list[int]:
        starts = (place for place, token in enumerate(tokens) if _REPLACEMENT in self._texts[token])
        with self.connection.reading():
            self._fetch_runs(
                tuple(tokens[at : at + size]) for at in starts for size in range(2, _LONGEST_RUN + 1)
            )
        return tokens

    def _fetch_runs(self, runs: Iterable[tuple[int, ...]]) -> None:
        """Fetch the text of those runs that consist of parts of characters."""
        lacking = [
            run
            for run in set(runs)
            if run not in self._runs and all(_REPLACEMENT in self._texts[token] for token in run)
        ]
        for first in range(0, len(lacking), _TOKENS_AT_ONCE):
            part = lacking[first : first + _TOKENS_AT_ONCE]
            self._runs.update(zip(part, self._texts_of(part), strict=True))

    def _fetch_top_tokens(self) -> int:
        """It gives 20, unless it was started with another --max-logprobs."""
        wanted = min(TOP_TOKENS, self.size)
        try:
            self._complete([self._separator], logprobs=wanted)
        except RejectedError as error:
            if not (limit := re.search(r"max allowed: ([1-9]\d*)", error.message)):
                raise
            return int(limit[1])
        return wanted

    def _fetch_ends(self) -> list[int]:
        """It does not list them, so it is made to sample each token named like one, to see if it stops."""
        named = [token for token, text in enumerate(self._texts) if _MAY_END.fullmatch(text)]
        ends = []
        for token in sorted(named, key=lambda token: len(self._texts[token]))[:_MAX_PROBES]:
            try:
                (choice,) = self._complete([self._separator], allowed_token_ids=[token], max_tokens=2)
            except RejectedError:  # the tokenizer has it, but the model does not
                continue
            if choice["finish_reason"] == "stop":  # it gives no reason for the tokenizer's own end token
                ends.append((choice.get("stop_reason") is not None, token))
        return [token for _, token in sorted(ends)]
