"""Vector files: our own .npz, and word2vec's text and binary formats."""

from pathlib import Path

import numpy as np

from tui_textgen.engine import archive
from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.cleaning import printable, printable_line
from tui_textgen.engine.text.sources import check_model_size
from tui_textgen.engine.vectors.visual import VisualProjection
from tui_textgen.engine.vectors.word2vec_reader import LARGEST, LONGEST_WORD, read_rows

_FORMAT = archive.Format("word vectors", version=1)
_SUFFIXES = (".npz", ".txt", ".vec", ".bin")

_Contents = tuple[list[str], Floats, tuple[float, ...], VisualProjection | None]  # the fields of `Vectors`


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise TextgenError(f"{path} names no format for vectors. End it in {', '.join(_SUFFIXES)}.")


def check_words(path: Path, words: list[str]) -> None:
    """Fail if the format that `path` names could not give these words back."""
    check_suffix(path)
    for word in words if path.suffix.lower() != ".npz" else ():
        if not word or " " in word or printable_line(word) != word or len(word) > LONGEST_WORD // 4:
            raise TextgenError(
                f"word2vec's format cannot hold {word[:40]!r}, as a word there is short and has no spaces "
                "or control characters. Use .npz."
            )


def write(path: Path, contents: _Contents) -> None:
    words, matrix, losses, visual = contents
    check_words(path, words)
    if not _is_usable(matrix):
        raise TextgenError("Vectors cannot be saved if there are none, or numbers are huge or not finite.")
    suffix = path.suffix.lower()
    if suffix == ".npz":
        details: dict[str, object] = {"words": words, "losses": losses}
        arrays = {"matrix": np.ascontiguousarray(matrix)}  # by rows, so that the first can be read alone
        if visual:
            details["image_model"] = visual.image_model
            arrays |= {"centre": visual.centre, "projection": visual.projection, "trust": visual.confidence}
        archive.write(path, _FORMAT, details, arrays)
        return
    numbers = " %.9g" * matrix.shape[1]  # nine digits give a float32 back exactly
    with atomic_write(path) as file:
        file.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix.astype("<f4", copy=False), strict=True):
            values = b" " + row.tobytes() if suffix == ".bin" else (numbers % tuple(row.tolist())).encode()
            file.write(word.encode() + values + b"\n")
            check_model_size(path, file.tell())


def read(path: Path, limit: int | None, progress: Progress) -> _Contents:
    """Our .npz, word2vec's text or binary, or GloVe's text. `limit` is how many words to read at most."""
    if path.suffix.lower() == ".npz":
        words, matrix, losses, visual = _read_archive(path, limit)
    else:
        words, matrix, losses, visual = *read_rows(str(path), limit, progress), (), None
    if not _is_usable(matrix):
        raise TextgenError(f"{path} holds no vectors, or numbers that are huge or not finite.")
    return list(map(printable, words)), matrix, losses, visual


def _is_usable(numbers: Floats) -> bool:
    return bool(numbers.size and numbers.min() > -LARGEST and numbers.max() < LARGEST)


def _read_archive(path: Path, limit: int | None) -> _Contents:
    with archive.read(path, _FORMAT) as (details, arrays):
        words, matrix = details["words"][:limit], archive.first_rows(arrays, "matrix", limit)
        matrix = matrix.astype(np.float32, copy=False)
        archive.expect(matrix.ndim == 2 and len(matrix) == len(words))
        archive.expect(isinstance(words, list) and all(isinstance(word, str) for word in words))
        visual = None
        if "image_model" in details:
            centre, projection = (arrays[name].astype(np.float32) for name in ("centre", "projection"))
            confidence = arrays["trust"].astype(np.float32)[:limit]
            archive.expect(projection.shape == (matrix.shape[1], *centre.shape) and centre.ndim == 1)
            archive.expect(confidence.shape == (len(words),) and np.all(confidence == confidence.clip(0, 1)))
            archive.expect(_is_usable(centre) and _is_usable(projection))
            visual = VisualProjection(str(details["image_model"]), centre, projection, confidence)
        return words, matrix, tuple(map(float, details["losses"])), visual
