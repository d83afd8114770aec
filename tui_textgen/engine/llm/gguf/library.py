"""What llama.cpp has once in a process: its log, its devices and its threads."""

import atexit
import ctypes
import os
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import llama_cpp
import psutil
from llama_cpp._ggml import libggml

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.threads import available_cores

_ERROR_LEVEL = 4
# llama.cpp's names for the devices that torch's names mean.
_FAMILIES = {"cuda": ("CUDA", "ROCm"), "mps": ("MTL",), "metal": ("MTL",), "xpu": ("SYCL",)}
_MAX_DEVICES = 16

_errors: deque[str] = deque(maxlen=16)
_lock = threading.RLock()
_exiting = threading.Event()


def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


_log = llama_cpp.llama_log_callback(_keep_errors)
llama_cpp.llama_log_set(_log, None)
llama_cpp.llama_backend_init()


@contextmanager
def working() -> Iterator[None]:
    """Around a long call. The process does not exit during one, which would crash it."""
    with _lock:
        if _exiting.is_set():
            raise SystemExit  # which ends a thread quietly
        _errors.clear()
        yield


@atexit.register
def _wait_for_work() -> None:
    _exiting.set()
    with _lock:
        pass


def logged_error() -> str:
    """The first since the work began, without the name of the function that gave it."""
    first = next(iter(_errors), "llama.cpp gives no reason")
    return re.sub(r"^(\w+: |error loading model[a-z ]*: )+", "", first).partition("\n")[0][:300].rstrip(".")


def thread_count() -> int:
    """As in llama.cpp: LLAMA_ARG_THREADS, or one for each physical core."""
    asked, cores = os.environ.get("LLAMA_ARG_THREADS", ""), available_cores()
    wanted = int(asked) if asked.isdecimal() else 0
    return min(cores, wanted or psutil.cpu_count(logical=False) or cores)


def find_devices(device: str | None) -> list[int]:
    """The accelerators that a name means: `cuda` is all of that kind, and `cuda:1` or `CUDA1` is one."""
    if device is None or device.lower() == "cpu":
        return []
    by_name = libggml.ggml_backend_dev_by_name  # which ignores case
    by_name.argtypes, by_name.restype = [ctypes.c_char_p], ctypes.c_void_p
    if named := re.fullmatch(r"([a-z]+):?([0-9]*)", device.lower()):
        numbers = [named[2]] if named[2] else range(_MAX_DEVICES)
        names = (f"{family}{number}" for family in _FAMILIES.get(named[1], [named[1]]) for number in numbers)
        if found := [each for name in names if (each := by_name(name.encode()))]:
            return found
    missing = f"llama.cpp has no device named {device or repr(device)}"
    if llama_cpp.llama_supports_gpu_offload():
        raise TextgenError(f"{missing}. Try cpu, cuda, cuda:1, mps or vulkan.")
    raise TextgenError(
        f"{missing}, and finds only the CPU here. Leave out --device, or "
        "reinstall llama-cpp-python for your GPU, such as with CMAKE_ARGS=-DGGML_CUDA=on."
    )
