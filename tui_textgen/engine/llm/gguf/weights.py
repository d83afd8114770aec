"""A model that llama.cpp has loaded."""

import ctypes
import os
import re
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import llama_cpp

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.gguf.library import logged_error, working
from tui_textgen.engine.llm.gguf.metadata import damaged
from tui_textgen.engine.progress import Progress

POLL_SECONDS = 0.02


class UnsupportedError(TextgenError):
    """A file that may be sound, but is not one that llama.cpp knows."""


class Weights:
    def __init__(self, path: Path, name: str, devices: list[int], progress: Progress, dry: bool = False):
        """With `dry`, the tensors are checked but not read."""
        self.name, self.is_on_cpu = name, not devices
        settings, listed = (
            llama_cpp.llama_model_default_params(),
            (ctypes.c_void_p * (len(devices) + 1))(*devices),
        )
        settings.devices, settings.n_gpu_layers = ctypes.addressof(listed), -1 if devices else 0
        if dry:
            settings.no_alloc, settings.load_mode = True, llama_cpp.LLAMA_LOAD_MODE_NONE
        self._done, self._cancelled = 0.0, threading.Event()
        # In another thread, because a callback from C would swallow Ctrl+C, and whatever `progress` raises.
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(self._load, path, settings)
            try:
                while not wait([loading], POLL_SECONDS).done:
                    progress("Loading the model", self._done)
            finally:
                self._cancelled.set()
        loading.result()
        self.vocabulary: Any = llama_cpp.llama_model_get_vocab(self.model)
        self.size: int = llama_cpp.llama_vocab_n_tokens(self.vocabulary)
        self.is_recurrent = any(
            test(self.model) for test in (llama_cpp.llama_model_is_recurrent, llama_cpp.llama_model_is_hybrid)
        )
        if llama_cpp.llama_model_has_encoder(self.model) or llama_cpp.llama_model_is_diffusion(self.model):
            raise TextgenError(f"{name} is not a causal language model, so it cannot continue a prompt.")

    def _load(self, path: Path, settings: Any) -> None:
        def report(done: float, _: object) -> bool:
            self._done = done
            return not self._cancelled.is_set()

        settings.progress_callback = llama_cpp.llama_progress_callback(report)
        with working():
            self.model: Any = llama_cpp.llama_model_load_from_file(os.fsencode(path), settings)
            if not self.model:
                raise _load_error(self.name, logged_error())
        weakref.finalize(self, llama_cpp.llama_model_free, self.model).atexit = False


def _load_error(name: str, cause: str) -> TextgenError:
    if re.search("file bounds|file size|failed to read", cause):
        return damaged(name)
    remedy = " A newer llama-cpp-python may know it." if "unknown" in cause else ""
    return UnsupportedError(f"llama.cpp cannot open {name}: {cause}.{remedy}")
