"""Writing through llama-server, against that server's own generation with the same samplers.

Name a GGUF file. TEXTGEN_LLAMA_SERVER names the program, if it is not on the PATH. Other arguments go to it.
"""

import math
import sys
import time
import warnings
from pathlib import Path
from statistics import median
from typing import Any

import httpx
from common import header, row

import tui_textgen as tt

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from llama import llama_server

PROMPT, TOKENS, ROUNDS = "Write a short story about a cat.", 128, 3
USUAL = {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05}
PENALTIES = {"presence_penalty": 0.3, "frequency_penalty": 0.1}
# Ours, and the server's. The repeat penalty needs logits, and top-n-sigma needs every token.
SAMPLERS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "llama.cpp's defaults": (USUAL, USUAL),
    "with penalties, DRY, typical, XTC and dynamic temperature": (
        USUAL | PENALTIES | {"dry": 0.8, "typical": 0.95, "xtc": 0.3, "dynatemp": 0.3},
        USUAL
        | PENALTIES
        | {"dry_multiplier": 0.8, "typical_p": 0.95, "xtc_probability": 0.3, "dynatemp_range": 0.3},
    ),
}


def speed(address: str, client: httpx.Client, name: str, count: int) -> None:
    """The two take turns, so that whatever else the machine is doing slows both."""
    ours, theirs = SAMPLERS[name]
    ours = ours | {"runtime": "llama.cpp", "bias": {"[EoS]": -math.inf}, "max_tokens": TOKENS}
    request = theirs | {"messages": [{"role": "user", "content": PROMPT}], "n": count}
    request |= {"max_tokens": TOKENS, "ignore_eos": True}
    times, cpu = [], []
    for seed in range(ROUNDS):
        model = tt.load_model(address)  # anew, so that it has no answers from the last round
        tt.next_token(model, PROMPT)  # the server has now read the prompt, for both
        began, began_cpu = time.perf_counter(), time.process_time()
        tt.generate_texts(model, count, prompt=PROMPT, seed=seed, **ours)
        between = time.perf_counter()
        cpu.append(time.process_time() - began_cpu)
        client.post(f"{address}/v1/chat/completions", json=request | {"seed": seed}).raise_for_status()
        times.append((between - began, time.perf_counter() - between))
    own, other = (count * TOKENS / median(each) for each in zip(*times, strict=True))
    own_cpu = 1000 * median(cpu) / (count * TOKENS)
    row(count, name, f"{own:.1f}", f"{other:.1f}", f"{own / other:.2f}×", f"{own_cpu:.1f} ms")


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    warnings.filterwarnings("ignore", "Only the top")
    with llama_server(*sys.argv[1:]) as address, httpx.Client(trust_env=False, timeout=None) as client:
        titles = "textgen-tui, tokens/s", "llama-server, tokens/s", "Ratio", "Our CPU time a token"
        header(f"Replies of {TOKENS} tokens", "Samplers", *titles)
        for count in (1, 4):
            for name in SAMPLERS:
                speed(address, client, name, count)
