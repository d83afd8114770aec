"""Multi-modal skip-gram: Wikipedia's words, with and without Flickr8k's training images.

`grounding.py dev` shows only what may be tuned on: every third MEN pair, and the development images.
"""

import statistics
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from common import SCRATCH, data, header, row
from flickr import PHOTOS, captions_of

import tui_textgen as tt
from tui_textgen.engine.neural.grounding import words_shown
from tui_textgen.engine.neural.images import ImageEncoder
from tui_textgen.engine.settings import IMAGE_MODEL
from tui_textgen.engine.text.captions import read_captions

DEVELOPING = sys.argv[1:] == ["dev"]
RUNS = 1 if DEVELOPING else 3
FUNCTION_WORDS = (
    "a an the and or of in on at to with by for from into onto over under through up down out off near "
    "is are has have his her their its it as while"
)
SHOWN = words_shown(read_captions(PHOTOS, captions_of("train")))
COUNTS = Counter(word for words in SHOWN.values() for word in words)


def men_files() -> dict[str, Path]:
    lines = list(enumerate(data("word-benchmarks/men3000.txt").read_text().splitlines()))
    grounded = [(number, line) for number, line in lines if all(word in COUNTS for word in line.split()[:2])]
    parts = {"Grounded pairs": grounded, "All pairs": lines}
    if DEVELOPING:
        parts = {name: [pair for pair in pairs if pair[0] % 3 == 0] for name, pairs in parts.items()}
    else:
        parts["Grounded pairs not tuned on"] = [pair for pair in grounded if pair[0] % 3]
    for name, pairs in parts.items():
        (SCRATCH / name).write_text("\n".join(line for _, line in pairs))
    return {f"{name} ({len(pairs):,})": SCRATCH / name for name, pairs in parts.items()}


def similarity() -> tt.Vectors:
    corpus, files = tt.read(data("wiki/words.txt.xz"), tokens="spaces"), men_files()
    header("Spearman on MEN", *files, "Time")
    for name, options in (
        ("Text alone", {}),
        ("With images", {"images": PHOTOS, "captions": captions_of("train")}),
    ):
        began = time.perf_counter()
        runs = [tt.embed(corpus, **options) for _ in range(RUNS)]
        seconds = (time.perf_counter() - began) / RUNS
        scores = zip(
            *([each.score for each in tt.evaluate(run, *files.values())] for run in runs), strict=True
        )
        row(
            name,
            *(f"{statistics.mean(each):.3f} ± {statistics.pstdev(each):.3f}" for each in scores),
            f"{seconds:.0f} s",
        )
    return runs[0]


def labelling(vectors: tt.Vectors) -> None:
    """A label is right if any of the image's five captions has that word."""
    captions = read_captions(PHOTOS, captions_of("dev" if DEVELOPING else "test")).of
    truths = [set(" ".join(own).lower().split()) for own in captions.values()]
    ranked = [
        [each.word for each in vectors.labels(seen, 40)]
        for seen in ImageEncoder(IMAGE_MODEL).encode(list(captions))
    ]
    commonest = [word for word, _ in COUNTS.most_common(40)]
    header(f"Precision at 5, from {len(vectors):,} words", "Vectors", "The commonest words")

    def precision(labels: list[list[str]], ignored: list[str]) -> str:
        fives = ([word for word in own if word not in ignored][:5] for own in labels)
        right = [len(truth.intersection(five)) for truth, five in zip(truths, fives, strict=True)]
        return f"{np.mean(right) / 5:.3f}"

    for name, ignored in (("Any word", []), ("Without function words", FUNCTION_WORDS.split())):
        row(name, precision(ranked, ignored), precision([commonest] * len(truths), ignored))
    print("\n" + "\n".join(" ".join(own[:8]) for own in ranked[:5]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    labelling(similarity())
