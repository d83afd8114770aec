"""A prefix tree that numbers every token sequence generated so far. Its roots are prompts.

It holds the model's own ids, so a path is exactly what the network reads.
"""

import threading
from array import array
from collections.abc import Sequence
from itertools import compress, count
from operator import ne

NO_PARENT = -1


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens two texts begin with alike."""
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


class Prefixes:
    def __init__(self) -> None:
        self.parents, self.tokens, self.depths = array("q"), array("q"), array("q")
        self._nodes: dict[int | tuple[int, ...], int] = {}
        self._prompts: dict[int, tuple[int, ...]] = {}
        self._roots = array("q")
        self._last_path: tuple[int, tuple[int, ...]] = NO_PARENT, ()  # the next is usually its child's
        self._lock = threading.Lock()

    def root(self, prompt: tuple[int, ...]) -> int:
        state = self._node(prompt, NO_PARENT, 0)
        self._prompts.setdefault(state, prompt)
        return state

    def child(self, state: int, token: int) -> int:
        return self._node(state << 24 | token, state, token)

    def ancestor(self, state: int, depth: int) -> int:
        while self.depths[state] > depth:
            state = self.parents[state]
        return state

    def path(self, state: int) -> list[int]:
        """The prompt's tokens, and those after it."""
        later, node, (last, path) = [], state, self._last_path
        while node != last and self.parents[node] != NO_PARENT:
            later.append(self.tokens[node])
            node = self.parents[node]
        path = (path if node == last else self._prompts[node]) + tuple(reversed(later))
        self._last_path = state, path
        return list(path)

    def prompt(self, state: int) -> tuple[int, ...]:
        return self._prompts[self._roots[state]]

    def _node(self, key: int | tuple[int, ...], parent: int, token: int) -> int:
        with self._lock:
            if key not in self._nodes:
                self._nodes[key] = len(self.parents)
                self._roots.append(len(self.parents) if parent == NO_PARENT else self._roots[parent])
                self.parents.append(parent)
                self.tokens.append(token)
                self.depths.append(0 if parent == NO_PARENT else self.depths[parent] + 1)
            return self._nodes[key]
