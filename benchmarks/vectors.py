"""Training word vectors against gensim and Stanford's GloVe, on the same threads and settings.

Name some of the parts to run just those: word2vec, sizes, glove, svd, process.
"""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from common import PROGRAM, SCRATCH, data, header, row, whole_process

import tui_textgen as tt
from tui_textgen.engine.threads import available_cores

WORDS = data("wiki/words.txt.xz")
BENCHMARKS = [
    data(f"word-benchmarks/{name}") for name in ("wordsim353.tsv", "men3000.txt", "questions-words.txt")
]
THREADS = available_cores()
VARIANTS = [
    (algorithm, objective) for algorithm in ("skipgram", "cbow") for objective in ("negative", "hierarchical")
]
RUNS = {("cbow", "negative"): 4}  # its scores vary from run to run by as much as the margin being checked
SCORES = "WordSim-353, MEN, analogies"


@cache
def corpus() -> tt.Corpus:
    return tt.read(WORDS, tokens="spaces")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def scores(*runs: tt.Vectors) -> str:
    """Of several runs, the mean and the standard deviation."""
    results = zip(
        *([each.score for each in tt.evaluate(vectors, *BENCHMARKS)] for vectors in runs), strict=True
    )
    return ", ".join(
        f"{statistics.mean(each):.3f}" + (f" ± {statistics.stdev(each):.3f}" if len(each) > 1 else "")
        for each in results
    )


def repeated(times: int, run: Callable[[], tuple[float, tt.Vectors]]) -> tuple[float, str]:
    seconds, vectors = zip(*(run() for _ in range(times)), strict=True)
    return statistics.mean(seconds), scores(*vectors)


def ours(**options: Any) -> tuple[float, tt.Vectors]:
    text, options = corpus(), {"dim": 100, "threads": THREADS, "min_count": 5, "subsample": 1e-3} | options
    tt.embed(tt.read("kingdom"), **options | {"epochs": 1})  # compile
    return timed(lambda: tt.embed(text, **options))


def gensim(algorithm: str, objective: str, epochs: int, dim: int, threads: int) -> tuple[float, tt.Vectors]:
    from gensim.models import Word2Vec

    skipgram, tree = algorithm == "skipgram", objective == "hierarchical"
    settings = {
        "sg": skipgram,
        "hs": tree,
        "negative": 0 if tree else 5,
        "alpha": 0.025 if skipgram else 0.05,
    }
    model = Word2Vec(vector_size=dim, window=5, min_count=5, sample=1e-3, workers=threads, **settings)
    model.build_vocab(corpus_file=str(WORDS))
    seconds, _ = timed(
        lambda: model.train(corpus_file=str(WORDS), total_words=model.corpus_total_words, epochs=epochs)
    )
    return seconds, tt.Vectors(model.wv.index_to_key, model.wv.vectors)


def word2vec() -> None:
    header("5 epochs", "textgen-tui", "gensim", "Ratio", SCORES, "gensim's")
    for algorithm, objective in VARIANTS:
        runs = RUNS.get((algorithm, objective), 1)
        mine, my_scores = repeated(runs, partial(ours, algorithm=algorithm, objective=objective, epochs=5))
        theirs, their_scores = repeated(runs, partial(gensim, algorithm, objective, 5, 100, THREADS))
        row(
            f"{algorithm}, {objective}",
            f"{mine:.1f} s",
            f"{theirs:.0f} s",
            f"{theirs / mine:.1f}×",
            my_scores,
            their_scores,
        )


def sizes() -> None:
    header("Ratio to gensim, 1 epoch", "Dimension 32", "Dimension 300", "One thread")
    for algorithm, objective in VARIANTS:
        ratios = (
            gensim(algorithm, objective, 1, dim, threads)[0]
            / ours(algorithm=algorithm, objective=objective, epochs=1, dim=dim, threads=threads)[0]
            for dim, threads in ((32, THREADS), (300, THREADS), (100, 1))
        )
        row(f"{algorithm}, {objective}", *(f"{ratio:.1f}×" for ratio in ratios))


def glove() -> None:
    header("GloVe, 15 epochs, from the text file", "Time", SCORES)
    reading, _ = timed(lambda: tt.read(WORDS, tokens="spaces"))
    seconds, spread = repeated(5, partial(ours, algorithm="glove", epochs=15))
    row("textgen-tui, mean of 5", f"{reading + seconds:.1f} s", spread)
    if not all(map(shutil.which, ("vocab_count", "cooccur", "shuffle", "glove"))):
        row("Stanford's tools", "skipped: not on PATH", "")
        return
    script = f"""
        vocab_count -min-count 5 < '{WORDS}' > vocab
        cooccur -memory 4 -vocab-file vocab -window-size 5 < '{WORDS}' > counts
        shuffle -memory 4 < counts > shuffled
        glove -input-file shuffled -vocab-file vocab -save-file out -x-max 10 \\
              -threads {THREADS} -iter 15 -vector-size 100
    """
    peer, _ = timed(
        lambda: subprocess.run(["sh", "-ec", script], cwd=SCRATCH, check=True, capture_output=True)
    )
    row(
        "Stanford's tools",
        f"{peer:.0f} s ({peer / (reading + seconds):.1f}× as long)",
        scores(tt.load_vectors(SCRATCH / "out.txt")),
    )


def svd() -> None:
    header("Factorising, counting included", "Time", SCORES)
    for algorithm in ("svd", "lsa"):
        seconds, vectors = ours(algorithm=algorithm)
        row(algorithm, f"{seconds:.1f} s", scores(vectors))


def process() -> None:
    header("Text file to saved vectors, default settings", "Cost")
    for algorithm in ("skipgram", "cbow", "glove"):
        row(
            algorithm,
            whole_process([*PROGRAM, "embed", WORDS, "--algorithm", algorithm, "-o", SCRATCH / "v.npz"]),
        )


if __name__ == "__main__":
    # A child process's peak memory starts from its parent's, so that part goes first.
    for part in (process, word2vec, sizes, glove, svd):
        if len(sys.argv) < 2 or part.__name__ in sys.argv:
            part()
