"""Running texts through llama.cpp, so that what they share with earlier ones is not read again."""

import ctypes
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import llama_cpp
import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.gguf.context import Context, Input
from tui_textgen.engine.llm.gguf.weights import Weights
from tui_textgen.engine.llm.prefixes import Prefixes, shared_length

Text = tuple[int, ...]

_FIRST_CELLS = 1024
_BATCH, _RECURRENT_BATCH = 32, 4  # a recurrent model has a large state for each sequence, used or not
_BATCH_TOKENS = 8192
_SPARE_SEQUENCES = 6  # for the prompt, its checkpoint, the stream, the pinned stream and earlier branches
_CHECKPOINT_TOKENS = 32
_RECENT_CALLS = 16  # a text that one of these has used is worth a larger cache
_SCORED_TOKENS = 128


@dataclass(eq=False)
class _Slot:
    sequence: int
    last_call: int


class LlamaRunner:
    def __init__(self, weights: Weights, least_cells: int = 0) -> None:
        self.prefixes, self.passes, self.tokens_read = Prefixes(), 0, 0
        self._weights, self._batch = weights, _RECURRENT_BATCH if weights.is_recurrent else _BATCH
        self.context = Context(weights, self._batch + _SPARE_SEQUENCES, max(_FIRST_CELLS, least_cells))
        self._slots: dict[Text, _Slot] = {}  # the texts that the context holds
        self._calls, self._lock = 0, threading.Lock()
        count = ctypes.c_int32()
        tokens = llama_cpp.llama_vocab_get_suppress_tokens(weights.vocabulary, ctypes.byref(count))
        self._suppressed = [token for token in tokens[: count.value] if 0 <= token < weights.size]

    def max_batch(self, tokens: int) -> int:
        return max(1, min(self._batch, _BATCH_TOKENS // tokens))

    def logits(self, states: list[int]) -> Floats:
        texts, parts = [tuple(self.prefixes.path(state)) for state in states], []
        prompt = self.prefixes.prompt(states[0])
        with self._lock:
            self._calls += 1
            for start in self._starts(texts, prompt):
                if start not in self._slots:
                    self._read([start], [0], len(prompt))
                self._slots[start].last_call = self._calls
            for first in range(0, len(texts), self._batch):
                batch = texts[first : first + self._batch]
                parts.append(self._read(batch, [1] * len(batch), len(prompt)))
        logits = _joined(parts)
        if self._suppressed:  # the file can name tokens that are never to be generated
            logits[:, self._suppressed] = -np.inf
        return logits

    def logits_along(self, texts: list[list[int]]) -> Iterator[Floats]:
        for first in range(0, len(texts), self._batch):
            batch = list(map(tuple, texts[first : first + self._batch]))
            if sum(lengths := list(map(len, batch))) <= _SCORED_TOKENS:
                yield self._score(batch, lengths)
                continue
            for text in batch:
                for start in range(0, len(text), _SCORED_TOKENS):
                    part = text[: start + _SCORED_TOKENS]
                    yield self._score([part], [len(part) - start])

    def _score(self, texts: list[Text], wanted: list[int]) -> Floats:
        with self._lock:
            self._calls += _RECENT_CALLS  # what was scored before is of no more use
            return self._read(texts, wanted, 0)

    def _starts(self, texts: list[Text], prompt: Text) -> Iterator[Text]:
        """Beginnings that are worth a sequence of their own, shortest first."""
        if self._weights.is_recurrent and len(prompt) >= 2 * _CHECKPOINT_TOKENS:
            # Such a state cannot be cut back, so an edit near the prompt's end starts from here.
            yield prompt[: (len(prompt) // _CHECKPOINT_TOKENS - 1) * _CHECKPOINT_TOKENS]
        if len(texts[0]) > len(prompt):
            yield prompt
        if len(texts) > 1 and not any(text[:-1] in self._slots for text in texts):
            yield texts[0][: shared_length(min(texts), max(texts))]

    def _read(self, texts: list[Text], wanted: list[int], prompt_length: int) -> Floats:
        """The logits after the last `wanted` tokens of each text."""
        try:
            sequences, inputs = list[int](), list[Input]()
            for text, count in zip(texts, wanted, strict=True):
                if parent := self._slots.get(text[: len(text) - count]):
                    parent.last_call = self._calls
            for text, count in zip(texts, wanted, strict=True):
                first = len(text) - count
                sequence, known = self._branch(text[:first], sequences, prompt_length)
                sequences.append(sequence)
                inputs += (Input(text[at], at, sequence, at >= first) for at in range(known, len(text)))
            self._slots = {text: slot for text, slot in self._slots.items() if slot.sequence not in sequences}
            size = self.context.pass_tokens
            parts = [self._decode(inputs[first : first + size]) for first in range(0, len(inputs), size)]
            for text, sequence in zip(texts, sequences, strict=True):
                if text in self._slots:
                    self._drop(text)
                self._slots[text] = _Slot(sequence, self._calls)
            return _joined(parts) if parts else np.empty(0)
        except BaseException:  # Ctrl+C too: the context now holds something other than the slots say
            self._slots.clear()
            for sequence in range(self.context.sequences):
                self.context.cut(sequence)
            raise

    def _branch(self, text: Text, taken: list[int], prompt_length: int) -> tuple[int, int]:
        """A sequence that holds as much of the text as the context has, and how much that is."""
        source, known = self._longest_start(text)
        slot = self._slots.get(source)
        if slot and known == len(source) > prompt_length and slot.sequence not in taken:
            return slot.sequence, known
        sequence = self._empty_sequence(taken, source)
        if slot:
            self.context.copy(slot.sequence, sequence)
            if known < len(source) and not self.context.cut(sequence, known):
                self.context.cut(sequence)
                return sequence, 0
        return sequence, known

    def _longest_start(self, text: Text) -> tuple[Text, int]:
        if text in self._slots:
            return text, len(text)
        best: tuple[Text, int] = (), 0
        for held, slot in self._slots.items():
            length = shared_length(held, text)
            if length > best[1] and (length == len(held) or self.context.can_cut(slot.sequence, length)):
                best = held, length
        return best

    def _empty_sequence(self, taken: list[int], source: Text) -> int:
        used = {*taken, *(slot.sequence for slot in self._slots.values())}
        if len(used) < self.context.sequences:
            return min(set(range(self.context.sequences)) - used)
        spare = (text for text, slot in self._slots.items() if slot.sequence not in taken and text != source)
        return self._drop(min(spare, key=lambda text: self._slots[text].last_call))

    def _drop(self, text: Text) -> int:
        sequence = self._slots.pop(text).sequence
        self.context.cut(sequence)
        return sequence

    def _decode(self, inputs: list[Input]) -> Floats:
        while (logits := self.context.decode(inputs)) is None:
            old = [
                text for text, slot in self._slots.items() if slot.last_call <= self._calls - _RECENT_CALLS
            ]
            for text in old:
                self._drop(text)
            if not old and not self.context.grow():
                raise TextgenError(f"llama.cpp cannot give {self._weights.name} room for so long a text.")
        self.passes, self.tokens_read = self.passes + 1, self.tokens_read + len(inputs)
        return logits


def _joined(parts: list[Floats]) -> Floats:
    """Nearly always there is one, which need not be copied."""
    return np.concatenate(parts) if len(parts) > 1 else parts[0]
