"""How many lines of each text file are written back exactly, when it is read by lines and words.

    python benchmarks/symbols.py FILE...

Each file is a corpus of its own, in UTF-8. Runs of spaces and invisible characters are not compared.
"""

import sys
from operator import eq
from pathlib import Path

from common import header, row

import tui_textgen as tt
from tui_textgen.engine.text.cleaning import one_line

if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    header("Text", "Lines", "Written back exactly", "Vocabulary")
    for path in map(Path, sys.argv[1:]):
        lines = list(filter(None, map(one_line, path.read_text("utf-8").splitlines())))
        corpus = tt.parse("\n".join(lines), split="lines", tokens="words", verbatim=True)
        exact = sum(map(eq, lines, corpus.texts()))
        row(path.name, f"{len(lines):,}", f"{exact / max(1, len(lines)):.1%}", f"{len(corpus.vocabulary):,}")
