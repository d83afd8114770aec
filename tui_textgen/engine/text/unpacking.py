"""The files inside archives and compressed files, as streams, under a limit on their size."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.formatting import some_of
from tui_textgen.engine.progress import Progress

BLOCK = 1 << 20
HEAD = 1 << 16
_MAX_LAYERS = 8  # a .tar.gz is two
_CONTENT = -1  # in place of a depth, for the innermost files wherever they lie
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
# An EPUB or a DOCX is a zip too. In a pipe, only its first member tells.
_ZIPPED_DOCUMENT = re.compile(rb"(?s).{30}(mimetype|META-INF/|\[Content_Types\]\.xml|_rels/|word/|docProps/)")
_TAR = re.compile(rb".{257}ustar(\0|  \0)", re.DOTALL)
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
# zipfile raises RuntimeError for a password or a compression method that it lacks.
_ARCHIVE_ERRORS = zipfile.BadZipFile, RuntimeError, UnicodeError, tarfile.TarError
_STREAM_ERRORS = OSError, EOFError, zlib.error, lzma.LZMAError


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("__macosx", "__pycache__", "desktop.ini", "thumbs.db")


def inner_suffix(name: str) -> str:
    """`.csv` for `a.CSV.gz`."""
    return PurePosixPath(re.sub(r"(\.(gz|bz2|xz))+$", "", name.lower())).suffix


@contextmanager
def read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except _ARCHIVE_ERRORS + _STREAM_ERRORS as error:
        damaged = "" if isinstance(error, OSError) and error.errno else " The archive is damaged or locked."
        raise TextgenError(f"Cannot read {name}: {reason(error).rstrip('.')}.{damaged}") from error


def several_files(name: str, members: list[str]) -> TextgenError:
    return TextgenError(f"{name} holds several files: {some_of(members, 4)}. Give one of them by itself.")


class Stream(io.BufferedIOBase):
    """A file that is read once, in order. Its first bytes can be seen beforehand, even in a pipe."""

    def __init__(self, name: str, file: IO[bytes], depth: int, on_read: Callable[[int], None]) -> None:
        self.name, self.depth, self.on_read, self._file = name, depth, on_read, file
        with read_errors(name):
            self.head = file.read(HEAD)
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            shutil.copyfileobj(self, content := io.BytesIO(), BLOCK)
            return content.getvalue()
        data = self._unread.read(size)
        if len(data) < size:
            with read_errors(self.name):
                data += self._file.read(size - len(data))
        self.on_read(len(data))
        return data

    def read1(self, size: int = -1) -> bytes:
        return self.read(size if size > 0 else HEAD)


class Unpacker:
    """Keeps a count over all the files that it opens. `too_large` is the message, after a file's name.

    `single`: an archive is to hold one file. `whole`: files will be read to the end, so one that is too
    large can be refused unread. `skips`: whether to pass over an archive's member of this name.
    """

    def __init__(
        self,
        limit: int,
        too_large: str,
        progress: Progress,
        single: bool = False,
        whole: bool = True,
        skips: Callable[[str], bool] = lambda name: False,
    ) -> None:
        self._limit, self._too_large, self._progress = limit, too_large, progress
        self._single, self._whole, self._skips = single, whole, skips
        # Each layer counts too, or members that are skipped could be of any size.
        self._used: Counter[int] = Counter()

    def streams(self, name: str, file: IO[bytes]) -> Iterator[Stream]:
        """The innermost files. Each can be read until the next is asked for."""

        def count(stream: Stream, size: int) -> None:
            self._count(stream.name, {stream.depth, _CONTENT}, size)
            self._progress("Reading", min(1, file.tell() / end) if end else 0)

        with read_errors(name):
            size = end = 0
            if file.seekable():
                start, end = file.tell(), file.seek(0, os.SEEK_END)
                size = end - file.seek(start)
            for stream in self._layer(name, file, 0, size):
                stream.on_read = partial(count, stream)
                yield stream

    def count_unpacked(self, name: str, size: int) -> None:
        """For what a document's reader unpacks by itself."""
        self._count(name, {_CONTENT}, size)

    def _layer(self, name: str, file: IO[bytes], depth: int, size: int = 0) -> Iterator[Stream]:
        if depth > _MAX_LAYERS:
            raise TextgenError(f"{name} is packed more than {_MAX_LAYERS} times over. Unpack it first.")
        stream = Stream(name, file, depth, partial(self._count, name, {depth}))
        opener = next((each for magic, each in _DECOMPRESSORS.items() if re.match(magic, stream.head)), None)
        is_zip = stream.head.startswith(_ZIP) and (
            inner_suffix(name) == ".zip" or not (inner_suffix(name) or _ZIPPED_DOCUMENT.match(stream.head))
        )
        if not is_zip:  # of a zip, only the members that are read count
            self._check(name, depth, size)
        with read_errors(name):
            if opener:
                yield from self._layer(name, opener(stream), depth + 1)
            elif _TAR.match(stream.head):
                yield from self._tar(stream)
            elif is_zip:
                # A zip's list of members is at its end.
                seekable = file if not depth and file.seekable() else io.BytesIO(stream.read())
                yield from self._zip(stream, seekable)
            else:
                yield stream

    def _zip(self, stream: Stream, file: IO[bytes]) -> Iterator[Stream]:
        archive = zipfile.ZipFile(file)
        members = [each for each in archive.infolist() if _is_shown(each.filename) and not each.is_dir()]
        if self._single and len(members) > 1:
            raise several_files(stream.name, [member.filename for member in members])
        members = [each for each in members if not self._skips(f"{stream.name}/{each.filename}")]
        self._check(stream.name, stream.depth + 1, sum(member.file_size for member in members))
        for member in members:
            with archive.open(member) as content:
                yield from self._layer(f"{stream.name}/{member.filename}", content, stream.depth + 1)

    def _tar(self, stream: Stream) -> Iterator[Stream]:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=HEAD) as archive:
            for member in archive:
                self._check(stream.name, stream.depth + 1, member.size)
                name = f"{stream.name}/{member.name.removeprefix('./')}"
                is_wanted = member.isfile() and _is_shown(member.name) and not self._skips(name)
                if is_wanted and (content := archive.extractfile(member)):
                    yield from self._layer(name, content, stream.depth + 1)
            # tarfile takes a damaged header for the end. The true end is two blocks of zeros.
            if not archive.fileobj or archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("its list of files breaks off")
        while stream.read(BLOCK):  # a compressed file's checksum comes last
            pass

    def _count(self, name: str, depths: set[int], size: int) -> None:
        for depth in depths:
            self._used[depth] += size
            if self._used[depth] > self._limit:
                raise TextgenError(f"{name} {self._too_large}")

    def _check(self, name: str, depth: int, size: int) -> None:
        if self._whole and self._used[depth] + size > self._limit:
            raise TextgenError(f"{name} {self._too_large}")


def _is_shown(member: str) -> bool:
    return bool(member) and not any(map(is_hidden, PurePosixPath(member.replace("\\", "/")).parts))
