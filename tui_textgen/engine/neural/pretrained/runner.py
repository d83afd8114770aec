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
from tui_textgen.engine.neural.hub import explained
from tui_textgen.engine.neural.pretrained.limits import rope_switch
from tui_textgen.engine.neural.pretrained.prefixes import Prefixes
from tui_textgen.engine.neural.pretrained.subwords import Subwords

_LANES = 4  # the stream, its pinned twin, a sweep, and one to spare


@dataclass(frozen=True, eq=False)
class _Lane:
    """A cache that has read each of these states, which are of one depth."""

    states: list[int]
    cache: Any


class Runner:
    def __init__(self, name: str, network: Any, subwords: Subwords, prefixes: Prefixes) -> None:
        self._name, self._network, self._subwords, self._prefixes = name, network, subwords, prefixes
        accepted = inspect.signature(network.forward).parameters
        self._usual_attention = self._attention = network.config._attn_implementation
        self._only_last = {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}
        self._lanes: list[_Lane] = []
        self._prompt: tuple[_Lane, Tensor] | None = None
        self._lock = threading.Lock()
        self.passes = 0
        self.switch = rope_switch(network.config.get_text_config())
        self._has_cache = self._trial("cache" in accepted)

    @torch.inference_mode()
    def logits(self, states: list[int]) -> Tensor:
        """For distinct states of one depth after one prompt."""
        prefixes = self._prefixes
        with self._lock, explained(self._name, "run"):
            if not prefixes.depths[states[0]]:
                return self._read_prompt(states[0])[1]
            if not self._has_cache:
                return self._forward(torch.tensor([self._text(state) for state in states]), None)[0]
            # Usually a lane holds the parents. If not, go back to where one does, and read forward again.
            levels = [states]
            while not (
                lane := self._take(parents := list(dict.fromkeys(prefixes.parents[s] for s in levels[-1])))
            ):
                levels.append(parents)
            for level in reversed(levels):
                if self.switch and len(self._text(level[0])) == self.switch + 1:  # the cache is of no use now
                    logits, cache = self._forward(torch.tensor([self._text(state) for state in level]), None)
                else:
                    places = [lane.states.index(prefixes.parents[state]) for state in level]
                    if places != list(range(len(lane.states))):
                        lane.cache.reorder_cache(torch.tensor(places))
                    tokens = self._subwords.theirs[[[prefixes.tokens[state]] for state in level]]
                    logits, cache = self._forward(torch.from_numpy(tokens), lane.cache)
                lane = _Lane(level, cache)
            others = [other for other in self._lanes if len(states) == 1 or len(other.states) == 1]
            self._lanes = [*others[1 - _LANES :], lane]  # one batch's cache at most, as those are large
            return logits

    @torch.inference_mode()
    def logits_along(self, tokens: Tensor) -> Tensor:
        """After each of the model's own tokens: (texts, length, vocabulary)."""
        with self._lock, explained(self._name, "run"):
            self._attend(self._usual_attention)
            logits: Tensor = self._network(tokens, use_cache=False).logits
        return logits

    def opening(self, state: int) -> list[int]:
        """What the model reads before this state's prompt, in its own ids."""
        has_prompt = self._prefixes.path(self._prefixes.ancestor(state, 0))
        return self._subwords.opening if has_prompt else self._subwords.start

    @torch.inference_mode()
    def _trial(self, takes_cache: bool) -> bool:
        """Whether two texts that branch from one cache get the scores that they would without it."""
        tokens = torch.from_numpy(self._subwords.theirs[-4:][[[0, 1, 2], [0, 1, 3]]])
        self._attend("eager")
        expected = self._network(tokens, use_cache=False).logits
        if expected.isnan().any():
            raise TextgenError(f"{self._name} gives scores that are not numbers. Its weights may be damaged.")
        if not _alike(expected[0, :2], expected[1, :2]):
            raise TextgenError(
                f"{self._name} looks at later tokens too, so it is not a causal language model. "
                "Try hf:distilbert/distilgpt2."
            )
        with suppress(Exception):  # some networks return no cache, or one that cannot branch
            if takes_cache:
                cache = deepcopy(self._network(tokens[:1, :2], use_cache=True).cache)
                cache.reorder_cache(torch.tensor([0, 0]))
                return _alike(
                    self._network(tokens[:, 2:], cache=cache, use_cache=True).logits, expected[:, 2:]
                )
        return False

    def _forward(self, tokens: Tensor, cache: Any) -> tuple[Tensor, Any]:
        self.passes += 1
        # Fused attention is leaner on a long prompt, but only the plain kind sums alike in any batch.
        self._attend(self._usual_attention if cache is None else "eager")
        caching = {"cache": cache} if self._has_cache else {}
        output = self._network(tokens, use_cache=self._has_cache, **caching, **self._only_last)
        return output.logits[:, -1], output.get("cache")

    def _attend(self, kind: str) -> None:
        if kind != self._attention:
            self._network.set_attn_implementation(kind)
            self._attention = kind

    def _text(self, state: int) -> list[int]:
        """In the model's own ids."""
        return [*self.opening(state), *self._subwords.theirs[self._prefixes.path(state)].tolist()]

    def _read_prompt(self, root: int) -> tuple[_Lane, Tensor]:
        if self._prompt is None or self._prompt[0].states != [root]:
            logits, cache = self._forward(torch.tensor([self._text(root)]), None)
            self._prompt = _Lane([root], cache), logits
        return self._prompt

    def _take(self, states: list[int]) -> _Lane | None:
        """A lane that holds these states, to use up."""
        depth = self._prefixes.depths[states[0]]
        if not depth:
            return deepcopy(self._read_prompt(states[0])[0])
        for lane in reversed(self._lanes):
            if set(states) <= set(lane.states):
                self._lanes.remove(lane)
                return lane
        for lane in reversed(self._lanes):  # or one that has read past it, if its cache can be cut back
            went_on = [self._prefixes.ancestor(state, depth) for state in lane.states] == states
            plain = all(type(layer) is DynamicLayer for layer in getattr(lane.cache, "layers", [None]))
            if went_on and plain and not self.switch:
                cache = deepcopy(lane.cache)
                cache.crop(depth - self._prefixes.depths[lane.states[0]])
                return _Lane(states, cache)
        return None


def _alike(logits: Tensor, others: Tensor) -> bool:
    return torch.allclose(logits.softmax(-1), others.softmax(-1), rtol=5e-3)
