"""N-gram models against KenLM, markovify and tokengrams."""

import shutil
import sys
import time
from collections.abc import Callable
from functools import partial

import kenlm
import markovify
import tokengrams
from common import PROGRAM, SCRATCH, data, header, row, whole_process

import tui_textgen as tt

BOOK = data("books/war_and_peace.txt")


def rate(work: Callable[[], int]) -> float:
    """The best of three, in whatever `work` counts, a second."""
    rates = []
    for _ in range(3):
        began = time.perf_counter()
        rates.append(work() / (time.perf_counter() - began))
    return max(rates)


def compare(name: str, unit: str, ours: Callable[[], int], peer_name: str, peer: Callable[[], int]) -> None:
    mine, theirs = rate(ours), rate(peer)
    row(
        name,
        f"{mine:,.0f} {unit}/s",
        f"{peer_name}: {theirs:,.{int(theirs < 100)}f}",
        f"{mine / theirs:.1f}×",
    )


def building() -> None:
    words = data("wiki/words.txt.xz")
    command = [*PROGRAM, "build", words, "--context", "4", "--smoothing", "kneser-ney", "-o"]
    ours = {
        name: min(whole_process([*command, SCRATCH / name]) for _ in range(2)) for name in ("m.arpa", "m.npz")
    }
    peer = None
    if lmplz := shutil.which("lmplz"):
        command = [lmplz, "-o", "5", "-S", "2G", "-T", SCRATCH, "--arpa", SCRATCH / "m.arpa"]
        peer = min(whole_process(command, stdin=words) for _ in range(2))
    header(
        "Kneser-Ney, context 4, 17 M words (whole process, best of 2)", "textgen-tui", "lmplz -o 5", "Ratio"
    )
    ratio = f"{peer.seconds / ours['m.arpa'].seconds:.2f}×" if peer else ""
    row("To ARPA", ours["m.arpa"], peer or "skipped: not on PATH", ratio)
    row("To .npz, which lmplz does not write", ours["m.npz"], "", "")


def in_process() -> None:
    header("War and Peace, context 2 (best of 3)", "textgen-tui", "Peer", "Ratio")
    corpus = tt.read(BOOK)
    plain, smoothed = tt.NgramModel(corpus, 2), tt.NgramModel(corpus, 2, smoothing="kneser-ney")
    chain = markovify.Text(BOOK.read_text(encoding="utf-8"), state_size=2)
    saved, compiled = chain.to_json(), chain.compile()

    # Tokens are counted beforehand, from the same seed, so that only the text is timed.
    def tokens_in(model: tt.NgramModel, count: int, temperature: float) -> Callable[[], int]:
        total = sum(len(each.tokens) for each in tt.generate(model, count, temperature=temperature, seed=1))
        return lambda: tt.generate_texts(model, count, temperature=temperature, seed=1) and total

    def markovify_words() -> int:
        return sum(compiled.make_sentence(test_output=False).count(" ") + 1 for _ in range(30_000))

    words = sum(text.count(" ") + 1 for text in tt.generate_texts(plain, 200_000, temperature=0.7, seed=1))
    compare(
        "Bulk sentences, T = 0.7",
        "words",
        lambda: tt.generate_texts(plain, 200_000, temperature=0.7, seed=1) and words,
        "markovify",
        markovify_words,
    )
    index = tokengrams.InMemoryIndex(corpus.ids.tolist(), vocab=len(corpus.vocabulary))
    index.estimate_deltas(3)
    compare(
        "Kneser-Ney sampling, T = 1",
        "tokens",
        tokens_in(smoothed, 5000, 1),
        "tokengrams",
        lambda: sum(len(tokens) - 1 for tokens in index.sample_smoothed([0], n=3, k=20, num_samples=100)),
    )
    tt.save_model(plain, SCRATCH / "book.npz")
    compare(
        "Opening a saved model",
        "opens",
        lambda: bool(tt.load_model(SCRATCH / "book.npz")),
        "markovify",
        lambda: bool(markovify.Text.from_json(saved)),
    )
    for name, smoothing in (("none", plain), ("Kneser-Ney", smoothed)):
        rare = corpus.vocabulary.words[-500]
        seconds = 1 / rate(
            partial(lambda model, word: bool(tt.generate(model, 10, contains=word)), smoothing, rare)
        )
        row(f"Ten sentences with a word used once, smoothing {name}", f"{seconds:.2f} s", "", "")


def scoring() -> None:
    header("Text in, perplexity out (best of 3)", "textgen-tui", "Peer", "Ratio")
    with data("wiki/words.txt.xz").open() as words:
        train, test = words.readlines(24_000_000), words.readlines(6_000_000)
    model = tt.NgramModel(tt.parse("".join(train), split="lines", tokens="spaces"), 4, smoothing="kneser-ney")
    tt.save_model(model, SCRATCH / "wiki.arpa")
    peer, text = kenlm.Model(str(SCRATCH / "wiki.arpa")), "".join(test)
    score = tt.score(model, text)
    assert abs(10 ** -(sum(map(peer.score, test)) / score.tokens) / score.perplexity - 1) < 1e-4
    compare(
        f"Scoring {score.tokens:,} tokens, context 4",
        "tokens",
        lambda: tt.score(model, text).perplexity and score.tokens,
        "kenlm",
        lambda: sum(map(peer.score, test)) and score.tokens,
    )


if __name__ == "__main__":
    for part in (building, in_process, scoring):
        if len(sys.argv) < 2 or part.__name__ in sys.argv:
            part()
