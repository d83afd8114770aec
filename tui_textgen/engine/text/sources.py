"""From a source's name to bytes: files, folders, archives, standard input and bundled corpora."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from operator import truediv
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.bundled import BUNDLED, PHRASEBOOK, bundled_path

MAX_BYTES = 1_000_000_000
STDIN = "-"
PICTURE_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
    ".avif",
    ".heic",
)
PRETRAINED = "hf:"  # before a name on the Hugging Face hub, or a folder
NETWORK_DETAILS = "textgen.json"  # in the folder of a translator or a captioner

_BLOCK = 1 << 20
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
# zipfile raises RuntimeError for a password or a compression method that it lacks.
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


@dataclass(frozen=True)
class Part:
    """The content of one file, unpacked."""

    name: str
    data: bytes
    path: Path | None  # set when `data` is exactly what a file of the user's holds
    named: bool  # False for what was only found in a folder or an archive

    @property
    def suffix(self) -> str:
        return Path(re.sub(r"\.(gz|bz2|xz)$", "", self.name.lower())).suffix


def is_model(source: str) -> bool:
    """Whether a source is a saved or pretrained model and not text."""
    saved = re.search(r"\.(npz|arpa(\.(gz|bz2|xz))?)$", source, re.IGNORECASE)
    return source.startswith(PRETRAINED) or saved is not None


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
    """The files that a source reads, in a fixed order. Hidden ones in a folder are passed over."""
    path = locate(source)
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise TextgenError(f"Cannot read {error.filename}: {reason(error)}.")

    found: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not _hidden(name)]
        found += (Path(folder, name) for name in names if not _hidden(name))
    return sorted(filter(Path.is_file, found))


def input_files(sources: Sequence[str]) -> list[Path]:
    """Every file that these sources read, one that the shell put on standard input included."""
    return [
        path
        for source in sources
        if not source.startswith(PRETRAINED)
        for path in ([Path("/dev/stdin")] if source == STDIN else files_of(source))
    ]


def _hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


class SourceReader:
    """Reads sources, keeping their total size after decompression under the limit."""

    def __init__(self, progress: Progress, stdin: IO[bytes] | None = None) -> None:
        self._progress = progress
        self._stdin = stdin
        self._room = MAX_BYTES

    def parts(self, source: str) -> Iterator[Part]:
        name = "standard input"
        try:
            if source == STDIN:
                yield from self._unpack(name, self._stdin or sys.stdin.buffer, None, named=True)
                return
            root = locate(source)
            bundled = source in (*BUNDLED, PHRASEBOOK) and root == bundled_path(source)
            for path in files_of(source):
                name = source if bundled else str(path)
                with path.open("rb") as file:
                    own = path if path.is_file() and not bundled else None
                    yield from self._unpack(name, file, own, named=path == root)
        except _READ_ERRORS as error:
            damaged = "" if getattr(error, "errno", None) else " The archive is damaged or locked."
            raise TextgenError(f"Cannot read {name}: {reason(error).rstrip('.')}.{damaged}") from error

    def _unpack(self, name: str, file: IO[bytes], path: Path | None, named: bool) -> Iterator[Part]:
        if not file.seekable():  # a pipe: look at its signature only once it is all here
            file = io.BytesIO(self._read(name, file, lambda: 0.0))
            self._room += len(file.getvalue())
        start = file.tell()
        size = file.seek(0, os.SEEK_END) - start
        file.seek(start)
        head = file.read(10)
        file.seek(start)
        # A .docx or .epub is a zip too, but of markup: let it be refused as not text.
        if head.startswith(_ZIP_SIGNATURES) and Path(name).suffix.lower() in (".zip", ""):
            yield from self._members(name, zipfile.ZipFile(file))
            return
        stream = next((open_(file) for magic, open_ in _DECOMPRESSORS.items() if re.match(magic, head)), file)
        self._check_room(name, size)
        data = self._read(name, stream, lambda: file.tell() / max(size, 1))
        yield Part(name, data, path if stream is file else None, named)

    def _members(self, name: str, archive: zipfile.ZipFile) -> Iterator[Part]:
        members = [
            member
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if not member.is_dir() and not any(map(_hidden, PurePosixPath(member.filename).parts))
        ]
        self._check_room(name, sum(member.file_size for member in members))
        for index, member in enumerate(members):
            with archive.open(member) as stream:
                data = self._read(name, stream, partial(truediv, index, len(members)))
            yield Part(f"{name}/{member.filename}", data, None, named=False)

    def _read(self, name: str, stream: IO[bytes], done: Callable[[], float]) -> bytes:
        content = io.BytesIO()
        while block := stream.read(_BLOCK):
            self._check_room(name, len(block))
            self._room -= len(block)
            content.write(block)
            self._progress("Reading", done())
        return content.getvalue()

    def _check_room(self, name: str, size: int) -> None:
        if size > self._room:
            raise TextgenError(
                f"{name} takes the corpus past the limit of {MAX_BYTES / 1e9:g} GB, unpacked. Use less of it."
            )
