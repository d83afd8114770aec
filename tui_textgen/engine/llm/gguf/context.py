"""llama.cpp's context: numbered sequences of tokens in one key-value cache, which can grow."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import llama_cpp
import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.gguf.library import logged_error, thread_count, working
from tui_textgen.engine.llm.gguf.weights import Weights

_CPU_PASS, _GPU_PASS = 128, 512  # tokens; a pass cannot be interrupted, so the CPU's is short
_MAX_DOUBLED = 4096  # cells; a larger cache grows by less, as a cell can take a megabyte
_CACHE_FULL = 1


class Input(NamedTuple):
    token: int
    position: int
    sequence: int
    wants_logits: bool


class Context:
    def __init__(self, weights: Weights, sequences: int, cells: int) -> None:
        """A cell holds one token, for all the sequences that share it."""
        self._weights, self.sequences = weights, sequences
        self.pass_tokens = _CPU_PASS if weights.is_on_cpu else _GPU_PASS
        self._sliding_window = llama_cpp.llama_model_n_swa(weights.model)
        self._batch = llama_cpp.llama_batch_init(self.pass_tokens, 0, 1)
        weakref.finalize(self, llama_cpp.llama_batch_free, self._batch).atexit = False
        self._open(cells)

    def decode(self, inputs: Sequence[Input]) -> Floats | None:
        """The logits that are wanted, in order. None if the cache has no room, and then nothing changes."""
        batch = self._batch
        batch.n_tokens = len(inputs)
        for index, each in enumerate(inputs):
            batch.token[index], batch.pos[index], batch.seq_id[index][0], batch.logits[index] = each
            batch.n_seq_id[index] = 1
        with working():
            if (status := llama_cpp.llama_decode(self._context, batch)) == _CACHE_FULL:
                return None
            if status:
                raise TextgenError(f"llama.cpp cannot run {self._weights.name}: {logged_error()}.")
            shape = sum(each.wants_logits for each in inputs), self._weights.size
            if not shape[0]:
                return np.empty(shape, np.float32)
            return np.ctypeslib.as_array(llama_cpp.llama_get_logits(self._context), shape).copy()

    def copy(self, source: int, target: int) -> None:
        """The target, which must be empty, shares the source's cells."""
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, -1, -1)

    def can_cut(self, sequence: int, length: int) -> bool:
        """Not if it is a recurrent state, or if tokens that would be in its sliding window again are gone."""
        first = llama_cpp.llama_memory_seq_pos_min(self._memory, sequence)
        return bool(first == 0 or first < length - self._sliding_window)

    def cut(self, sequence: int, length: int = 0) -> bool:
        """Whether it could be done. Emptying a sequence always can."""
        return bool(llama_cpp.llama_memory_seq_rm(self._memory, sequence, length, -1))

    def grow(self) -> bool:
        """Enlarges the cache. Returns whether the sequences came through."""
        with working():
            size = llama_cpp.llama_state_get_size(self._context)
            saved = (ctypes.c_uint8 * size)()
            size = llama_cpp.llama_state_get_data(self._context, saved, size)
            self._open(self.cells + max(min(self.cells, _MAX_DOUBLED), self.cells // 4))
            return bool(llama_cpp.llama_state_set_data(self._context, saved, size))

    def _open(self, cells: int) -> None:
        """The context before it, if any, stays if this fails."""
        settings, name = llama_cpp.llama_context_default_params(), self._weights.name
        settings.n_ctx, settings.n_seq_max, settings.kv_unified = cells, self.sequences, True
        settings.n_batch = settings.n_ubatch = self.pass_tokens
        settings.n_threads = settings.n_threads_batch = thread_count()
        with working():
            if not (context := llama_cpp.llama_init_from_model(self._weights.model, settings)):
                raise TextgenError(f"llama.cpp cannot run {name} on {cells:,} tokens: {logged_error()}.")
        self._context = context
        self._owner = _Owner(context, self._weights)
        self._memory: Any = llama_cpp.llama_get_memory(context)
        self.cells: int = llama_cpp.llama_n_ctx(context)
        if not self._memory or not llama_cpp.llama_get_causal_attn(context):
            raise TextgenError(f"{name} is not a causal language model, so it cannot continue a prompt.")


class _Owner:
    """Frees a context when it is dropped. The weights are kept until then, as they must outlive it."""

    def __init__(self, context: Any, weights: Weights) -> None:
        weakref.finalize(self, lambda _: llama_cpp.llama_free(context), weights).atexit = False
