"""Vector files: our own .npz, and word2vec's text and binary formats."""

import codecs
import re
from itertools import islice
from pathlib import Path

import numpy as np

from tui_textgen.engine import archive
from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.progress import silent
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.engine.text.decoding import decode
from tui_textgen.engine.text.sources import SourceReader
from tui_textgen.engine.vectors.visual import Sight

_FORMAT = archive.Format("word vectors", version=1)
_TEXT_ROW = re.compile(rb"\s*\S+[ \t]+[-+.\dnaifeE \t]{3,}(?:[\r\n]|$)", re.IGNORECASE)
_SIGHT = ("centre", "projection", "trust")
_LARGEST = 1e8  # so that products and sums of squares stay within single precision
_SUFFIXES = (".npz", ".txt", ".vec", ".bin")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise TextgenError(f"{path} names no format for vectors. End it in {', '.join(_SUFFIXES)}.")


def write(
    path: Path, words: list[str], matrix: Floats, losses: tuple[float, ...], sight: Sight | None
) -> None:
    check_suffix(path)
    suffix = path.suffix.lower()
    if suffix == ".npz":
        details: dict[str, object] = {"words": words, "losses": losses}
        arrays = {"matrix": matrix}
        if sight:
            details["image_model"] = sight.image_model
            arrays |= {name: getattr(sight, name) for name in _SIGHT}
        archive.write(path, _FORMAT, details, arrays)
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


def read(path: Path) -> tuple[list[str], Floats, tuple[float, ...], Sight | None]:
    """Our .npz, word2vec's text or binary, or GloVe's text, which is word2vec's without the first line."""
    if path.suffix.lower() == ".npz":
        words, matrix, losses, sight = _read_archive(path)
    else:
        words, matrix, losses, sight = *_read_plain(path), (), None
    if not _is_usable(matrix):
        raise TextgenError(f"{path} holds no vectors, or numbers that are huge or not finite.")
    return list(map(printable, words)), matrix, losses, sight


def _is_usable(numbers: Floats) -> bool:
    return bool(numbers.size and numbers.min() > -_LARGEST and numbers.max() < _LARGEST)


def _read_plain(path: Path) -> tuple[list[str], Floats]:
    parts = list(islice(SourceReader(silent).parts(str(path)), 2))
    if len(parts) != 1:
        raise TextgenError(f"{path} holds several files, or none. Give one file of vectors.")
    data = parts[0].data
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = str(decode(str(path), data, None).text).encode()
    header = re.match(rb"\s*(\d{1,10})[ \t]+(\d{1,6})[ \t]*\r?\n", data)
    try:
        if header and not _TEXT_ROW.match(data, header.end()):
            words, matrix = _binary_rows(data, header.end(), int(header[1]), int(header[2]))
        else:
            words, matrix = _text_rows(
                data[header.end() :] if header else data, int(header[2]) if header else None
            )
    except (ValueError, IndexError) as error:
        problem = "is truncated or damaged" if header else "is not a file of word vectors, or is cut short"
        raise TextgenError(f"{path} {problem}. Each row is a word and then its numbers.") from error
    if header and len(words) != int(header[1]):
        raise TextgenError(
            f"{path} is truncated or damaged: it declares {int(header[1]):,} words and has {len(words):,}."
        )
    return [word.decode("utf-8", "backslashreplace") for word in words], matrix


def _text_rows(data: bytes, dim: int | None) -> tuple[list[bytes], Floats]:
    lines = list(filter(bytes.strip, data.splitlines()))
    dim = dim or len(lines[0].split()) - 1
    words = [line.rsplit(None, dim)[0].strip() for line in lines]  # some of GloVe's hold spaces
    numbers = (line.lstrip()[len(word) :].decode() for word, line in zip(words, lines, strict=True))
    if not dim or not lines or any(line.strip() == word for word, line in zip(words, lines, strict=True)):
        raise ValueError
    return words, np.loadtxt(numbers, np.float32, comments=None, ndmin=2).reshape(len(lines), dim)


def _binary_rows(data: bytes, position: int, count: int, dim: int) -> tuple[list[bytes], Floats]:
    if count * (4 * dim + 2) > len(data):
        raise ValueError
    words, matrix = [], np.empty((count, dim), np.float32)
    for row in range(count):
        space = data.index(b" ", position)
        words.append(data[position:space].lstrip(b"\n"))
        matrix[row], position = np.frombuffer(data, "<f4", dim, space + 1), space + 1 + 4 * dim
    return words, matrix


def _read_archive(path: Path) -> tuple[list[str], Floats, tuple[float, ...], Sight | None]:
    with archive.read(path, _FORMAT) as (details, arrays):
        words, matrix = details["words"], arrays["matrix"].astype(np.float32)
        archive.expect(matrix.ndim == 2 and len(matrix) == len(words))
        archive.expect(all(isinstance(word, str) for word in words))
        sight = None
        if "image_model" in details:
            centre, projection, trust = (arrays[name].astype(np.float32) for name in _SIGHT)
            archive.expect(projection.shape == (matrix.shape[1], *centre.shape) and centre.ndim == 1)
            archive.expect(trust.shape == (len(words),) and np.all((trust >= 0) & (trust <= 1)))
            archive.expect(_is_usable(centre) and _is_usable(projection))
            sight = Sight(str(details["image_model"]), centre, projection, trust)
        return words, matrix, tuple(map(float, details["losses"])), sight
