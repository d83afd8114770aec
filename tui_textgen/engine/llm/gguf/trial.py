"""Trying a file in a process of its own, because llama.cpp aborts the process over some kinds of damage."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.gguf.codec import tokenize
from tui_textgen.engine.llm.gguf.runner import LlamaRunner
from tui_textgen.engine.llm.gguf.weights import POLL_SECONDS, Weights
from tui_textgen.engine.progress import Progress, silent

_CAUSE = re.compile(r"(?:\.(?:c|cpp|h):\d+:|what\(\):) +(.+)")
_ALL_BYTES = "".join(map(chr, [*range(1, 0x800), *range(0x800, 0xD800, 0x800), 0xE000, 0xF000, 0x1F600]))


def check_loads(path: Path, name: str, progress: Progress) -> None:
    """Errors that llama.cpp reports in the usual way are left to the real load."""
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    quiet, variables = subprocess.DEVNULL, os.environ | {"GGML_NO_BACKTRACE": "1"}  # or it starts a debugger
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, env=variables) as trial:
        try:
            while trial.returncode is None:
                progress("Checking the file", 0)
                with suppress(subprocess.TimeoutExpired):
                    log = trial.communicate(timeout=POLL_SECONDS)[1]
        finally:
            trial.kill()
    if trial.returncode not in (0, 1):  # 1 is Python's own failure, which says nothing of the file
        found = _CAUSE.search(log.decode(errors="replace"))
        cause = f" ({found[1].strip()[:200]})" if found else ""
        raise TextgenError(f"{name} makes llama.cpp crash{cause}. It may be damaged: download it again.")


def _try(path: Path) -> None:
    weights = Weights(path, path.name, [], silent, dry=True)
    tokenize(weights, _ALL_BYTES, add_special=True)
    LlamaRunner(weights)  # which builds the network's graph


if __name__ == "__main__":
    with suppress(TextgenError):
        _try(Path(sys.argv[1]))
