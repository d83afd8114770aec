"""A GGUF model against llama.cpp's own generation: tokens a second, with the whole chain on.

The model is the file that is named as an argument. TEXTGEN_LLAMA_SERVER names llama-server, if it is not on
the PATH, and LLAMA_ARG_THREADS sets the threads of both.
"""

import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from common import header, row

import tui_textgen as tt
from tui_textgen.engine.llm.gguf.library import thread_count

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from llama import llama_server

PROMPT, TOKENS, ROUNDS = "Write a short story about a cat.", 260, 3
# Our keyword, llama-server's field, and the value. Mirostat is left out, as it would replace most of these.
WHOLE_CHAIN = [
    ("repeat_penalty", "repeat_penalty", 1.1),
    ("penalty_window", "repeat_last_n", 64),
    ("presence_penalty", "presence_penalty", 0.2),
    ("frequency_penalty", "frequency_penalty", 0.2),
    ("dry", "dry_multiplier", 0.8),
    ("top_n_sigma", "top_n_sigma", 3),
    ("top_k", "top_k", 40),
    ("typical", "typical_p", 0.95),
    ("top_p", "top_p", 0.95),
    ("min_p", "min_p", 0.05),
    ("xtc", "xtc_probability", 0.5),
    ("temperature", "temperature", 0.8),
    ("dynatemp", "dynatemp_range", 0.3),
]


def ours(path: str, count: int, seed: int) -> tuple[float, float]:
    """Tokens a second, and the share of the time that llama.cpp itself takes.

    The model is opened afresh, so that it remembers nothing of the last round.
    """
    model, options = tt.load_model(path), {keyword: value for keyword, _, value in WHOLE_CHAIN}
    options |= {"runtime": "llama.cpp", "bias": {"[EoS]": -math.inf}}
    tt.next_token(model, "Warm up", chat=False, **options)
    decode, seconds = model.runner.context.decode, []

    def timed(inputs: list) -> object:
        began = time.perf_counter()
        logits = decode(inputs)
        seconds.append(time.perf_counter() - began)
        return logits

    model.runner.context.decode, began = timed, time.perf_counter()
    texts = tt.generate(model, count, prompt=PROMPT, max_tokens=TOKENS, seed=seed, **options)
    total = time.perf_counter() - began
    return sum(len(text.tokens) for text in texts) / total, sum(seconds) / total


def theirs(client: httpx.Client, count: int, seed: int) -> float:
    chat = {"messages": [{"role": "user", "content": PROMPT}]}
    request = {field: value for _, field, value in WHOLE_CHAIN}
    request |= {"prompt": client.post("/apply-template", json=chat).json()["prompt"], "cache_prompt": False}
    request |= {"n_predict": TOKENS, "ignore_eos": True}

    def complete(number: int) -> int:
        answer = client.post("/completion", json=request | {"seed": seed * count + number})
        return answer.raise_for_status().json()["tokens_predicted"]

    began = time.perf_counter()
    with ThreadPoolExecutor(count) as pool:
        return sum(pool.map(complete, range(count))) / (time.perf_counter() - began)


if __name__ == "__main__":
    if not sys.argv[1:]:
        print("Skipped: name a GGUF file, such as SmolLM2-135M-Instruct at Q8_0.")
        sys.exit(0)
    path, threads = sys.argv[1], thread_count()
    # The two are different builds of llama.cpp. The last column does not depend on the server's.
    header(
        f"Replies of {TOKENS} tokens",
        "Threads",
        "textgen-tui",
        "llama-server",
        "Ratio",
        "Our time in llama.cpp",
    )
    for count in (1, 4):
        flags = "-t", str(threads), "-np", str(count), "-c", str(512 * count)
        with (
            llama_server(path, *flags) as address,
            httpx.Client(base_url=address, trust_env=False, timeout=None) as client,
        ):
            rounds = [(ours(path, count, seed), theirs(client, count, seed)) for seed in range(ROUNDS)]
        (own, share), other = map(max, zip(*rounds, strict=True))
        row(
            count,
            threads,
            f"{own:.1f} tokens/s",
            f"{other:.1f} tokens/s",
            f"{own / other:.2f}×",
            f"{share:.0%}",
        )
