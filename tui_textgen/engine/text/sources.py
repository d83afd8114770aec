"""From a source's name to bytes: files, folders, archives, standard input and bundled corpora."""

import json
import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import IO

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.text.bundled import BUNDLED, PHRASEBOOK, bundled_path
from tui_textgen.engine.text.unpacking import (
    HEAD,
    Stream,
    Unpacker,
    inner_suffix,
    is_hidden,
    read_errors,
    several_files,
)

MAX_BYTES = 1_000_000_000  # of a corpus
MAX_MODEL_BYTES = 20_000_000_000  # of an ARPA or vector file
STDIN, STDIN_NAME = "-", "standard input"
_JPEG, _TIFF = (".jpg", ".jpeg", ".jfif"), (".tif", ".tiff")
IMAGE_SUFFIXES = (*_JPEG, ".png", ".webp", ".gif", ".bmp", *_TIFF, ".avif", ".heic")
_VIDEO, _AUDIO = (".mp4", ".mov", ".webm", ".3gp", ".mkv"), (".mp3", ".m4a", ".aac", ".ogg", ".opus", ".wav")
MEDIA_SUFFIXES = IMAGE_SUFFIXES + _VIDEO + _AUDIO
PRETRAINED = "hf:"  # before a name on the Hugging Face hub, or a folder
OLLAMA = "ollama:"  # before the name of a model that Ollama has
GGUF_MAGIC = b"GGUF"
NETWORK_DETAILS = "textgen.json"  # in the folder of a translator or a captioner

_ARPA_START = re.compile(
    r'\A# textgen-tui \{"version"|^[ \t]*\\data\\\s+(ngram\s+\d+\s*=\s*\d+\s+)+\\1-grams:', re.MULTILINE
)
_SNIFFED_BYTES = 1 << 22


@dataclass(frozen=True)
class Part:
    """The content of one file, unpacked."""

    name: str
    data: bytes
    path: Path | None  # set when `data` is exactly what a file of the user's holds
    named: bool  # False for what was only found in a folder or an archive

    @property
    def suffix(self) -> str:
        return inner_suffix(self.name)

    @property
    def is_arpa(self) -> bool:
        return _begins_as_arpa(self.data[:HEAD])


def is_ngram_file(source: str) -> bool:
    """Whether a source is a saved model, and not text."""
    has_suffix = re.search(r"\.(npz|arpa(\.(gz|bz2|xz))?)$", source, re.IGNORECASE)
    return bool(has_suffix) or _holds_arpa(source)


def is_gguf_file(source: str) -> bool:
    """Ollama's have no suffix. The version after the magic has a zero byte, which a text about GGUF lacks."""
    if source.lower().endswith(".gguf"):
        return not os.path.isdir(user_path(source))  # noqa: PTH112
    if source != STDIN and os.path.isfile(path := user_path(source)):  # noqa: PTH113
        with suppress(OSError), path.open("rb") as file:
            return (head := file.read(8)).startswith(GGUF_MAGIC) and 0 in head
    return False


def _holds_arpa(source: str) -> bool:
    path, unpacker = user_path(source), Unpacker(_SNIFFED_BYTES, "", silent, single=True, whole=False)
    if source != STDIN and os.path.isfile(path):  # noqa: PTH113 (a pipe could not be read again)
        with suppress(TextgenError, OSError), path.open("rb") as file:
            for stream in unpacker.streams(source, file):
                return _begins_as_arpa(stream.head)
    return False


def _begins_as_arpa(head: bytes) -> bool:
    text = head.decode(json.detect_encoding(head), "replace").replace("\r", "\n")
    # An article that quotes a model goes on after it.
    return bool(_ARPA_START.search(text)) and not re.search(r"\n[ \t]*\\end\\\s+[^\s#\x1a]", text)


def is_network(source: str) -> bool:
    """Whether a source is a saved translator or captioner."""
    return os.path.isfile(user_path(source) / NETWORK_DETAILS)  # noqa: PTH113


def locate(source: str) -> Path:
    """The file or folder that a name means. A file wins over a bundled name."""
    path = user_path(source)
    if source in (*BUNDLED, PHRASEBOOK) and not os.path.isfile(path):  # noqa: PTH113
        return bundled_path(source)
    if source and os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return path
    near = get_close_matches(source, BUNDLED, 1, 0.7)
    remedy = f"Did you mean {near[0]}?" if near else f"Give a file, a folder or one of: {', '.join(BUNDLED)}."
    if re.fullmatch(r"[\w-]+/[\w-]+", source) and not path.parent.is_dir():
        remedy = f"If it is a model on Hugging Face, write {PRETRAINED}{source}"
    raise TextgenError(f"There is no file or corpus named {source or repr(source)}. {remedy}")


def files_of(source: str) -> list[Path]:
    """The files that a source reads, in a fixed order. Hidden ones in a folder are skipped."""
    path = locate(source)
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise TextgenError(f"Cannot read {error.filename}: {reason(error)}.")

    found: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not is_hidden(name)]
        found += (Path(folder, name) for name in names if not is_hidden(name))
    return sorted(filter(Path.is_file, found))


class SourceReader:
    """Reads sources, keeping their total size after decompression under the limit.

    Media in a folder or an archive are passed over unread: an exported chat can come with gigabytes of them.
    """

    def __init__(self, progress: Progress, stdin: IO[bytes] | None = None) -> None:
        too_large = f"takes the corpus past the limit of {MAX_BYTES / 1e9:g} GB, unpacked. Use less of it."
        self._unpacker, self._stdin = Unpacker(MAX_BYTES, too_large, progress, skips=self._skips), stdin
        self.count_unpacked = self._unpacker.count_unpacked
        self.skipped: list[str] = []

    def _skips(self, name: str) -> bool:
        if is_media := name.lower().endswith(MEDIA_SUFFIXES):
            self.skipped.append(name)
        return is_media

    def parts(self, source: str) -> Iterator[Part]:
        for name, file, path, named in _opened(source, self._stdin):
            if not named and self._skips(name):
                continue
            parts = [
                Part(each.name, each.read(), None if each.depth else path, named and each.name == name)
                for each in self._unpacker.streams(name, file)
            ]
            if len(parts) == 1 and named and parts[0].is_arpa:
                raise TextgenError(
                    f"{name} is an ARPA model, not text. Open it as a model, by its file's name."
                )
            yield from sorted(parts, key=lambda part: part.name)


def check_model_size(path: Path | str, size: int, remedy: str = "Save it as .npz.") -> None:
    """For the size that a header declares, and for a file being written, which could not be read back."""
    if size > MAX_MODEL_BYTES:
        raise TextgenError(f"{path} {_past_model_limit(remedy)}")


def _past_model_limit(remedy: str) -> str:
    return f"is past the limit of {MAX_MODEL_BYTES / 1e9:g} GB, unpacked. {remedy}"


@contextmanager
def open_model_file(source: str, remedy: str, progress: Progress, whole: bool = True) -> Iterator[Stream]:
    """The one file that a source holds, unpacked. `remedy` is for a file that is too large."""
    if source != STDIN and len(files := files_of(source)) > 1:
        raise several_files(source, [path.name for path in files])
    unpacker = Unpacker(MAX_MODEL_BYTES, _past_model_limit(remedy), progress, single=True, whole=whole)
    with closing(_opened(source, None)) as opened:
        streams = (stream for name, file, _, _ in opened for stream in unpacker.streams(name, file))
        if (first := next(streams, None)) is None:
            raise TextgenError(f"There is no file in {source}.")
        yield first
        if whole and (second := next(streams, None)):  # a tar has no list of its files to look at first
            raise several_files(source, [first.name, second.name])


def _opened(source: str, stdin: IO[bytes] | None) -> Generator[tuple[str, IO[bytes], Path | None, bool]]:
    """Each file with its name, its path if it is the user's own, and whether the user named it."""
    if source == STDIN:
        if stdin is None and sys.stdin is None:
            raise TextgenError("Standard input is closed. Pipe something in, or name a file.")
        yield STDIN_NAME, stdin or sys.stdin.buffer, None, True
        return
    root = locate(source)
    bundled = source in (*BUNDLED, PHRASEBOOK) and root == bundled_path(source)
    for path in files_of(source):
        name = source if bundled else str(path)
        with read_errors(name), path.open("rb") as file:
            yield name, file, path if path.is_file() and not bundled else None, path == root
