"""Running a causal network a token at a time, with its key-value cache."""

import inspect
import threading
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import DynamicLayer

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.hub import wrapped_errors
from tui_textgen.engine.neural.pretrained.limits import longrope_threshold
from tui_textgen.engine.neural.pretrained.prefixes import Prefixes
from tui_textgen.engine.neural.pretrained.subwords import Subwords

_MAX_ENTRIES = 4  # for the stream, the pinned stream, a sweep, and one to spare


@dataclass(frozen=True, eq=False)
class _CacheEntry:
    """A key-value cache with a row for each of these states, which are of one depth."""

    states: list[int]
    cache: Any


class Runner:
    def __init__(self, name: str, network: Any, subwords: Subwords, prefixes: Prefixes) -> None:
        self._name, self._network, self._subwords, self._prefixes = name, network, subwords, prefixes
        accepted = inspect.signature(network.forward).parameters
        self._default_attention = self._attention = network.config._attn_implementation
        self._only_last = {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}
        self._entries: list[_CacheEntry] = []
        self._prompt: tuple[_CacheEntry, Tensor] | None = None
        self._lock = threading.Lock()
        self.passes = 0
        self.rope_threshold = longrope_threshold(network.config.get_text_config())
        self._has_cache = self._check_cache("cache" in accepted)

    @torch.inference_mode()
    def logits(self, states: list[int]) -> Tensor:
        """The next token's logits, for distinct states of one depth after one prompt."""
        prefixes = self._prefixes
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
                if self.rope_threshold and self._token_ids(level[:1]).numel() == self.rope_threshold + 1:
                    logits, cache = self._forward(self._token_ids(level), None)
                else:
                    rows = [entry.states.index(prefixes.parents[state]) for state in level]
                    if rows != list(range(len(entry.states))):
                        entry.cache.reorder_cache(torch.tensor(rows))
                    tokens = self._subwords.to_model_ids[[[prefixes.tokens[state]] for state in level]]
                    logits, cache = self._forward(torch.from_numpy(tokens), entry.cache)
                entry = _CacheEntry(level, cache)
            # One batch's cache at most is kept, as those are large.
            others = [other for other in self._entries if len(states) == 1 or len(other.states) == 1]
            self._entries = [*others[1 - _MAX_ENTRIES :], entry]
            return logits

    @torch.inference_mode()
    def logits_along(self, tokens: Tensor) -> Tensor:
        """The logits after each of the model's own tokens: (texts, length, vocabulary)."""
        with self._lock, wrapped_errors(self._name, "run"):
            self._set_attention(self._default_attention)
            logits: Tensor = self._network(tokens, use_cache=False).logits
        return logits

    def opening(self, state: int) -> list[int]:
        """What the model reads before this state's prompt, in its own ids."""
        has_prompt = self._prefixes.path(self._prefixes.ancestor(state, 0))
        return self._subwords.opening if has_prompt else self._subwords.start

    @torch.inference_mode()
    def _check_cache(self, takes_cache: bool) -> bool:
        """Whether two texts that branch from one cache get the scores that they would without it."""
        tokens = torch.from_numpy(self._subwords.to_model_ids[-4:][[[0, 1, 2], [0, 1, 3]]])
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
                cache.reorder_cache(torch.tensor([0, 0]))
                branched = self._network(tokens[:, 2:], cache=cache, use_cache=True).logits
                return _agree(branched, expected[:, 2:])
        return False

    def _forward(self, tokens: Tensor, cache: Any) -> tuple[Tensor, Any]:
        self.passes += 1
        # Fused attention is leaner on a long prompt, but only eager attention sums alike in any batch.
        self._set_attention(self._default_attention if cache is None else "eager")
        caching = {"cache": cache} if self._has_cache else {}
        output = self._network(tokens, use_cache=self._has_cache, **caching, **self._only_last)
        return output.logits[:, -1], output.get("cache")

    def _set_attention(self, kind: str) -> None:
        if kind != self._attention:
            self._network.set_attn_implementation(kind)
            self._attention = kind

    def _token_ids(self, states: list[int]) -> Tensor:
        """Each state's whole text, in the model's own ids."""
        model_ids, path = self._subwords.to_model_ids, self._prefixes.path
        return torch.tensor([[*self.opening(state), *model_ids[path(state)].tolist()] for state in states])

    def _parents(self, states: list[int]) -> list[int]:
        return list(dict.fromkeys(self._prefixes.parents[state] for state in states))

    def _prefill(self, root: int) -> tuple[_CacheEntry, Tensor]:
        if self._prompt is None or self._prompt[0].states != [root]:
            logits, cache = self._forward(self._token_ids([root]), None)
            self._prompt = _CacheEntry([root], cache), logits
        return self._prompt

    def _take(self, states: list[int]) -> _CacheEntry | None:
        """An entry that holds these states, which the caller may change."""
        depth = self._prefixes.depths[states[0]]
        if not depth:
            return deepcopy(self._prefill(states[0])[0])
        for entry in reversed(self._entries):
            if set(states) <= set(entry.states):
                self._entries.remove(entry)
                return entry
        for entry in reversed(self._entries):  # or one that has read past it, if its cache can be cut back
            extends = [self._prefixes.ancestor(state, depth) for state in entry.states] == states
            plain = all(type(layer) is DynamicLayer for layer in getattr(entry.cache, "layers", [None]))
            if extends and plain and not self.rope_threshold:
                cache = deepcopy(entry.cache)
                cache.crop(depth - self._prefixes.depths[entry.states[0]])
                return _CacheEntry(states, cache)
        return None


def _agree(logits: Tensor, others: Tensor) -> bool:
    return torch.allclose(logits.softmax(-1), others.softmax(-1), rtol=5e-3)
