"""Captioning Flickr8k, through the command line. Usage: captions.py [MINUTES]"""

import json
import re
import subprocess
import sys

import sacrebleu
from common import PROGRAM, SCRATCH, header, row
from flickr import PHOTOS, captions_of

from tui_textgen.engine.text.captions import read_captions


def words(caption: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", caption.lower()))


if __name__ == "__main__":
    minutes, folder = next(iter(sys.argv[1:]), "15"), SCRATCH / "captioner"
    options = ["--valid", captions_of("dev"), "--lower", f"--minutes={minutes}", "--seed=1", "--json"]
    run = json.loads(
        subprocess.check_output(
            [*PROGRAM, "train-captioner", PHOTOS, captions_of("train"), "-o", folder, *options]
        )
    )
    header(f"Trained for {run['seconds']:.0f} s", "BLEU-4", "Brevity penalty", "Distinct captions")
    for split in ("dev", "test"):
        known = read_captions(PHOTOS, captions_of(split)).of
        lines = subprocess.check_output([*PROGRAM, "caption", folder, *known], text=True).splitlines()
        written = [words(line.partition("\t")[2]) for line in lines]
        references = list(zip(*(map(words, own) for own in known.values()), strict=True))
        score = sacrebleu.corpus_bleu(written, references, tokenize="none", smooth_method="none")
        row(split, f"{score.score:.1f}", f"{score.bp:.3f}", f"{len(set(written))} of {len(written)}")
