"""A model against transformers itself: the same probabilities, and the time to write 40 tokens.

The model is distilgpt2, unless another is named as an argument.
"""

import math
import sys
import time
from collections.abc import Callable
from itertools import islice

import torch
import transformers
from common import header, row

import tui_textgen as tt

NAME = sys.argv[1] if sys.argv[1:] else "distilbert/distilgpt2"
PROMPT, TOKENS = "The best thing about a rainy day is", 40
ours = tt.load_model(f"hf:{NAME}")
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
theirs = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)


@torch.inference_mode()
def probabilities() -> None:
    """Every token's probability, after the first few words of 100 sentences."""
    token_of = {
        word: int(token)
        for word, token in zip(
            ours.tokenizer.vocabulary.words, ours.tokenizer.detokenizer.to_model_ids, strict=True
        )
    }
    worst = own_worst = 0.0
    for number, sentence in enumerate(islice(tt.read("detective").texts(), 100)):
        prompt = " ".join(sentence.split()[: 1 + number % 9])
        inputs = tokenizer(prompt, return_tensors="pt")
        whole, last = (
            theirs(**inputs, logits_to_keep=keep).logits[0, -1].double().softmax(0) for keep in (0, 1)
        )
        expected = whole.tolist()
        candidates = tt.next_token(ours, prompt, chat=False, top=0).candidates
        worst = max(worst, *(abs(each.before - expected[token_of[each.token]]) for each in candidates))
        own_worst = max(own_worst, float((whole - last).abs().max()))
    header("Largest difference from transformers' forward pass", "")
    row("`next`", f"{worst:.1e}")
    row("transformers, scoring only the last position as its `generate` does", f"{own_worst:.1e}")


def best_of_three(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def speed(count: int, **options: float) -> None:
    def peer() -> list[str]:
        lengths = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS, "num_return_sequences": count}
        settings = {
            "do_sample": True,
            "top_k": 0,
            "pad_token_id": tokenizer.eos_token_id,
            **lengths,
            **options,
        }
        return tokenizer.batch_decode(theirs.generate(**tokenizer(PROMPT, return_tensors="pt"), **settings))

    def mine() -> list[str]:
        tt.next_token(ours, "Another prompt, so that this one has to be read again", chat=False)
        return tt.generate_texts(ours, count, prompt=PROMPT, chat=False, bias={"[EoS]": -math.inf}, **options)

    own, other = best_of_three(mine), best_of_three(peer)
    settings = ", ".join(f"{name} {value}" for name, value in options.items())
    row(count, settings or "plain", f"{own:.2f} s", f"{other:.2f} s", f"{other / own:.1f}×")


if __name__ == "__main__":
    probabilities()
    header("Sequences of 40 tokens", "Sampler", "textgen-tui", "transformers", "Ratio")
    for count in (1, 20):
        for options in ({}, {"top_k": 50}, {"temperature": 0.8, "top_p": 0.9}):
            speed(count, **options)
