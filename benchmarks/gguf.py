"""A GGUF model against llama.cpp's own generation: tokens a second, with the whole chain on.

The model is the file that is named as an argument. TEXTGEN_LLAMA_SERVER names llama-server, if it is not on
the PATH, and LLAMA_ARG_THREADS sets the threads of both.
"""

import ctypes
import math
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import llama_cpp as llama
from common import header, row

import tui_textgen as tt
from tui_textgen.engine.llm.gguf.library import thread_count
from tui_textgen.engine.settings import ChatOptions

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from llama import llama_server

PROMPT, TOKENS, ROUNDS = "Write a short story about a cat.", 260, 5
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


def ours(path: str, count: int, seed: int) -> float:
    """The model is opened afresh, so that it remembers nothing of the last round."""
    model, options = tt.load_model(path), {keyword: value for keyword, _, value in WHOLE_CHAIN}
    options |= {"runtime": "llama.cpp", "bias": {"[EoS]": -math.inf}}
    tt.next_token(model, "Warm up", chat=False, **options)
    began = time.perf_counter()
    texts = tt.generate(model, count, prompt=PROMPT, max_tokens=TOKENS, seed=seed, **options)
    return sum(len(text.tokens) for text in texts) / (time.perf_counter() - began)


def library(path: str, seed: int) -> float:
    """One text from the very build of llama.cpp that we use, with its own samplers. Python only loops."""
    tokenizer, given = tt.load_model(path).tokenizer, {keyword: value for keyword, _, value in WHOLE_CHAIN}
    tokens = [token for token, _ in tokenizer.sent(tokenizer.prompt(PROMPT, ChatOptions()))]
    ends = tokenizer.detokenizer.to_model_ids[list(tokenizer.detokenizer.our_ends)].tolist()
    model = llama.llama_model_load_from_file(path.encode(), llama.llama_model_default_params())
    settings, vocabulary = llama.llama_context_default_params(), llama.llama_model_get_vocab(model)
    settings.n_ctx, settings.n_threads, settings.n_threads_batch = 1024, thread_count(), thread_count()
    context = llama.llama_init_from_model(model, settings)
    penalties = (given[f"{name}_penalty"] for name in ("repeat", "frequency", "presence"))
    breakers = (ctypes.c_char_p * 4)(b"\n", b":", b'"', b"*")
    chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    bans = (llama.llama_logit_bias * len(ends))(*((token, -math.inf) for token in ends))
    for sampler in (
        llama.llama_sampler_init_logit_bias(llama.llama_vocab_n_tokens(vocabulary), len(bans), bans),
        llama.llama_sampler_init_penalties(llama.llama_vocab_n_tokens(vocabulary), 64, *penalties),
        llama.llama_sampler_init_dry(vocabulary, given["dry"], 1.75, 2, 1024, breakers, len(breakers)),
        llama.llama_sampler_init_top_n_sigma(given["top_n_sigma"]),
        llama.llama_sampler_init_top_k(given["top_k"]),
        llama.llama_sampler_init_typical(given["typical"], 0),
        llama.llama_sampler_init_top_p(given["top_p"], 0),
        llama.llama_sampler_init_min_p(given["min_p"], 0),
        llama.llama_sampler_init_xtc(given["xtc"], 0.1, 0, seed),
        llama.llama_sampler_init_temp_ext(given["temperature"], given["dynatemp"], 1),
        llama.llama_sampler_init_dist(seed),
    ):
        llama.llama_sampler_chain_add(chain, sampler)

    def read(tokens: list[int]) -> None:
        array = (llama.llama_token * len(tokens))(*tokens)
        assert llama.llama_decode(context, llama.llama_batch_get_one(array, len(tokens))) == 0

    read(tokens[:2])  # to warm up
    llama.llama_memory_clear(llama.llama_get_memory(context), True)
    began = time.perf_counter()
    for token in tokens:
        llama.llama_sampler_accept(chain, token)
    for _ in range(TOKENS):
        read(tokens)
        tokens = [llama.llama_sampler_sample(chain, context, -1)]
    rate = TOKENS / (time.perf_counter() - began)
    llama.llama_sampler_free(chain)
    llama.llama_free(context)
    llama.llama_model_free(model)
    return rate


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
    header(f"Replies of {TOKENS} tokens, {threads} threads", "Peer", "textgen-tui", "The peer", "Ratio")

    def report(count: int, name: str, peer: Callable[[int], float]) -> None:
        rounds = [(ours(path, count, seed), peer(seed)) for seed in range(ROUNDS)]
        own, other = map(median, zip(*rounds, strict=True))
        row(count, name, f"{own:.1f} tokens/s", f"{other:.1f} tokens/s", f"{own / other:.2f}×")

    report(1, "llama.cpp, the same build", partial(library, path))
    for count in (1, 4):
        flags = "-t", str(threads), "-np", str(count), "-c", str(512 * count)
        with (
            llama_server(path, *flags) as address,
            httpx.Client(base_url=address, trust_env=False, timeout=None) as client,
        ):
            report(count, "llama-server", partial(theirs, client, count))
