"""Vector files: our own .npz, and word2vec's text and binary formats."""

from pathlib import Path

import numpy as np

from tui_textgen.engine import archive
from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import atomic_write

_FORMAT = archive.Format("word vectors", version=1)
_SUFFIXES = (".npz", ".txt", ".vec", ".bin")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise TextgenError(f"{path} names no format for vectors. End it in {', '.join(_SUFFIXES)}.")


def write(path: Path, words: list[str], matrix: Floats, losses: tuple[float, ...]) -> None:
    check_suffix(path)
    suffix = path.suffix.lower()
    if suffix == ".npz":
        archive.write(path, _FORMAT, {"words": words, "losses": losses}, {"matrix": matrix})
        return
    for word in words:
        if word.split() != [word]:
            raise TextgenError(
                f"word2vec's format cannot hold {word!r}, as spaces part its fields. Use .npz."
            )
    numbers = " %.9g" * matrix.shape[1]  # nine digits give a float32 back exactly
    with atomic_write(path) as file:
        file.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix.astype("<f4", copy=False), strict=True):
            values = b" " + row.tobytes() if suffix == ".bin" else (numbers % tuple(row.tolist())).encode()
            file.write(word.encode() + values + b"\n")


def read(path: Path) -> tuple[list[str], Floats, tuple[float, ...]]:
    with archive.read(path, _FORMAT) as (details, arrays):
        words, matrix = details["words"], arrays["matrix"].astype(np.float32)
        archive.expect(matrix.ndim == 2 and len(matrix) == len(words) and np.isfinite(matrix).all())
        archive.expect(all(isinstance(word, str) for word in words))
        return words, matrix, tuple(map(float, details["losses"]))
