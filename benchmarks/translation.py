"""Multi30k English → French: each architecture at one budget, through the command line.

Usage: translation.py [MINUTES [ARCHITECTURE...]]
"""

import json
import subprocess
import sys
import time

import sacrebleu
from common import PROGRAM, SCRATCH, data, header, row

from tui_textgen.engine.settings import ARCHITECTURES
from tui_textgen.engine.text.pairs import read_pairs


def files(split: str) -> list[str]:
    return [str(data(f"parallel/multi30k/{split}.{language}.gz")) for language in ("en", "fr")]


def bleu(folder: str, split: str, *options: str) -> tuple[str, float]:
    pairs, began = read_pairs(files(split)), time.perf_counter()
    lines = subprocess.check_output(
        [*PROGRAM, "translate", folder, *options], input="\n".join(pairs.sources), text=True
    )
    score = sacrebleu.corpus_bleu(lines.splitlines(), [pairs.targets], tokenize="none", force=True).score
    return f"{score:.1f}", time.perf_counter() - began


if __name__ == "__main__":
    minutes, *chosen = sys.argv[1:] or ["5"]
    header(
        f"{minutes} minutes", "Trained for", "Validation", "test2016", "test2016, greedy", "Translating it"
    )
    for architecture in chosen or ARCHITECTURES:
        folder = str(SCRATCH / architecture)
        options = [
            "--tokens=spaces",
            f"--architecture={architecture}",
            f"--minutes={minutes}",
            "--seed=1",
            "--json",
        ]
        valid = [f"--valid={file}" for file in files("val")]
        run = json.loads(
            subprocess.check_output(
                [*PROGRAM, "train-translator", *files("train"), *valid, "-o", folder, *options]
            )
        )
        test, seconds = bleu(folder, "test2016")
        greedy = bleu(folder, "test2016", "--beam=1")[0]
        row(architecture, f"{run['seconds']:.0f} s", bleu(folder, "val")[0], test, greedy, f"{seconds:.1f} s")
