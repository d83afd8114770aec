"""Flickr8k's official splits. TEXTGEN_FLICKR8K names the folder of its photographs."""

import os
import sys
from pathlib import Path

from common import SCRATCH, data

if not Path(PHOTOS := os.environ.get("TEXTGEN_FLICKR8K", "/nowhere")).is_dir():
    print("Skipped: TEXTGEN_FLICKR8K does not name the folder of Flickr8k's photographs.")
    sys.exit(0)


def captions_of(split: str) -> str:
    """A token file with just that split's lines: train, dev or test."""
    names = set(data(f"flickr8k/Flickr_8k.{split}Images.txt").read_text().split())
    lines = data("flickr8k/Flickr8k.token.txt").read_text().splitlines(keepends=True)
    (path := SCRATCH / f"{split}.txt").write_text(
        "".join(line for line in lines if line.partition("#")[0] in names)
    )
    return str(path)
