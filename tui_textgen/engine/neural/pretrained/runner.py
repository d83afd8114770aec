"""Running a causal network a token at a time, with its key-value cache."""

import inspect
import threading
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.cache_utils import DynamicLayer

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.prefixes import Prefixes, shared_length
from tui_textgen.engine.neural.hub import wrapped_errors
from tui_textgen.engine.neural.pretrained.limits import longrope_threshold

_MAX_ENTRIES = 4  # for the stream, the pinned stream, a sweep, and one to spare
_MAX_BATCH, _CACHED_TOKENS = 32, 4096
_SCORED_TOKENS = 128
_REUSED_TOKENS = (
    64  # fewer are read again, so that a short prompt's last digits never depend on the one before
)


@dataclass(frozen=True, eq=False)
class _CacheEntry:
    """A key-value cache with a row for each of these states, which are of one depth."""

    states: list[int]
    cache: Any


class TransformersRunner:
    def __init__(self, name: str, network: Any, probes: Ints) -> None:
        """`probes` are any four ordinary tokens, to check the network with."""
        self._name, self._network, self.prefixes = name, network, Prefixes()
        accepted = inspect.signature(network.forward).parameters
        self._default_attention = self._attention = network.config._attn_implementation
        self._only_last = {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}
        self._entries: list[_CacheEntry] = []
        self._prompt: tuple[_CacheEntry, Tensor] | None = None
        self._lock = threading.Lock()
        self.passes, self._device = 0, network.device
        self._rope_threshold = longrope_threshold(network.config.get_text_config())
        self._has_cache = self._check_cache("cache" in accepted, probes)

    def max_batch(self, tokens: int) -> int:
        return max(1, min(_MAX_BATCH, _CACHED_TOKENS // tokens))

    def logits(self, states: list[int]) -> Floats:
        return self._next_logits(states).cpu().numpy()

    def logits_along(self, texts: list[list[int]]) -> Iterator[Floats]:
        for logits in self._all_logits(texts):
            for first in range(0, len(logits), _SCORED_TOKENS):
                yield logits[first : first + _SCORED_TOKENS].cpu().numpy()

    @torch.inference_mode()
    def _next_logits(self, states: list[int]) -> Tensor:
        prefixes = self.prefixes
        with self._lock, wrapped_errors(self._name, "run"):
            if not prefixes.depths[states[0]]:
                return self._prefill(states[0])[1]
            if not self._has_cache:
                return self._forward(self._token_ids(states), None)[0]
            # Usually an entry holds the parents. If not, go back to where one does, and run forward again.
            levels = [states]
            while not (entry := self._take(parents := self._parents(levels[-1]))):
                levels.append(parents)
            for level in reversed(levels):
                # Just past LongRoPE's threshold, the cache is of no use.
                if self._rope_threshold and self._token_ids(level[:1]).numel() == self._rope_threshold + 1:
                    logits, cache = self._forward(self._token_ids(level), None)
                else:
                    rows = [entry.states.index(prefixes.parents[state]) for state in level]
                    if rows != list(range(len(entry.states))):
                        entry.cache.reorder_cache(self._tensor(rows))
                    tokens = self._tensor([[prefixes.tokens[state]] for state in level])
                    logits, cache = self._forward(tokens, entry.cache)
                entry = _CacheEntry(level, cache)
            # One batch's cache at most is kept, as those are large.
            others = [other for other in self._entries if len(states) == 1 or len(other.states) == 1]
            self._entries = [*others[1 - _MAX_ENTRIES :], entry]
            return logits

    @torch.inference_mode()
    def _all_logits(self, texts: list[list[int]]) -> list[Tensor]:
        # What follows a token cannot change its score, unless it takes the text past LongRoPE's threshold.
        if len({len(text) <= (self._rope_threshold or 0) for text in texts}) > 1:
            return [self._all_logits([text])[0] for text in texts]
        with self._lock, wrapped_errors(self._name, "run"):
            self._set_attention(self._default_attention)
            padded = pad_sequence([self._tensor(text) for text in texts], batch_first=True)
            logits = self._network(padded, use_cache=False).logits
        return [own[: len(text)] for own, text in zip(logits, texts, strict=True)]

    @torch.inference_mode()
    def _check_cache(self, takes_cache: bool, probes: Ints) -> bool:
        """Whether two texts that branch from one cache get the scores that they would without it."""
        tokens = self._tensor(probes[[[0, 1, 2], [0, 1, 3]]].tolist())
        self._set_attention("eager")
        expected = self._network(tokens, use_cache=False).logits
        if expected.isnan().any():
            raise TextgenError(f"{self._name} gives scores that are not numbers. Its weights may be damaged.")
        if not _agree(expected[0, :2], expected[1, :2]):
            raise TextgenError(
                f"{self._name} attends to later tokens too, so it is not a causal language model. "
                "Try hf:distilbert/distilgpt2."
            )
        with suppress(Exception):  # some networks return no cache, or one that cannot branch
            if takes_cache:
                cache = deepcopy(self._network(tokens[:1, :2], use_cache=True).cache)
                cache.reorder_cache(self._tensor([0, 0]))
                branched = self._network(tokens[:, 2:], cache=cache, use_cache=True).logits
                return _agree(branched, expected[:, 2:])
        return False

    def _forward(self, tokens: Tensor, cache: Any) -> tuple[Tensor, Any]:
        self.passes += 1
        # Fused attention is leaner on a long prompt, but only eager attention sums alike in any batch.
        self._set_attention(self._default_attention if cache is None or tokens.shape[1] > 1 else "eager")
        caching = {"cache": cache} if self._has_cache else {}
        output = self._network(tokens, use_cache=self._has_cache, **caching, **self._only_last)
        return output.logits[:, -1], output.get("cache")

    def _set_attention(self, kind: str) -> None:
        if kind != self._attention:
            self._network.set_attn_implementation(kind)
            self._attention = kind

    def _token_ids(self, states: list[int]) -> Tensor:
        return self._tensor(list(map(self.prefixes.path, states)))

    def _tensor(self, numbers: list[Any]) -> Tensor:
        return torch.tensor(numbers, device=self._device)

    def _parents(self, states: list[int]) -> list[int]:
        return list(dict.fromkeys(self.prefixes.parents[state] for state in states))

    def _prefill(self, root: int) -> tuple[_CacheEntry, Tensor]:
        if self._prompt is None or self._prompt[0].states != [root]:
            known, cache = self._longest_start(self.prefixes.path(root)[:-1])
            logits, cache = self._forward(self._token_ids([root])[:, known:], cache)
            self._prompt = _CacheEntry([root], cache), logits
        return self._prompt

    def _longest_start(self, text: list[int]) -> tuple[int, Any]:
        """How much of a text an earlier prompt or reply has read, and a cache of that."""
        entries = [*self._entries, *(self._prompt or ())[:1]]
        paths = {each: self.prefixes.path(each.states[0]) for each in entries if self._can_crop(each)}
        lengths = {each: shared_length(path, text) for each, path in paths.items() if len(each.states) == 1}
        best = max(lengths, key=lengths.__getitem__, default=None)
        if best is None or lengths[best] < _REUSED_TOKENS:
            return 0, None
        cache = deepcopy(best.cache)
        if extra := len(paths[best]) - lengths[best]:
            cache.crop(-extra)
        return lengths[best], cache

    def _can_crop(self, entry: _CacheEntry) -> bool:
        plain = all(type(layer) is DynamicLayer for layer in getattr(entry.cache, "layers", [None]))
        return plain and self._has_cache and not self._rope_threshold

    def _take(self, states: list[int]) -> _CacheEntry | None:
        """An entry that holds these states, which the caller may change."""
        depth = self.prefixes.depths[states[0]]
        if not depth:
            return deepcopy(self._prefill(states[0])[0])
        for entry in reversed(self._entries):
            if set(states) <= set(entry.states):
                self._entries.remove(entry)
                return entry
        for entry in reversed(self._entries):  # or one that has read past it, if its cache can be cut back
            extends = [self.prefixes.ancestor(state, depth) for state in entry.states] == states
            if extends and self._can_crop(entry):
                cache = deepcopy(entry.cache)
                cache.crop(depth - self.prefixes.depths[entry.states[0]])
                return _CacheEntry(states, cache)
        return None


def _agree(logits: Tensor, others: Tensor) -> bool:
    return torch.allclose(logits.softmax(-1), others.softmax(-1), rtol=5e-3)
