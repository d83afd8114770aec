"""Our .npz files: plain arrays, and a JSON header that says what they are. Loading one never runs code."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.output import atomic_write

_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError
_CONTENT_ERRORS = LookupError, ValueError, TypeError, ArithmeticError, AttributeError
_MAX_COMPRESSION = 50  # we do not compress, but another program may have packed the file again
_PIECE = 1 << 20


@dataclass(frozen=True)
class Format:
    kind: str
    version: int


def write(path: Path, format_: Format, details: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    header = {"kind": format_.kind, "version": format_.version, **details}
    members: dict[str, Any] = {"textgen": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}
    with atomic_write(path) as file:
        np.savez(file, **members)


def expect(condition: bool | np.bool_) -> None:
    """Inside `read`: report the file as damaged unless this holds."""
    if not condition:
        raise ValueError


def _check_sizes(zipped: zipfile.ZipFile, size: int) -> None:
    """numpy would allocate whatever an array's header claims."""
    expect(sum(member.file_size for member in zipped.infolist()) <= _MAX_COMPRESSION * size)
    for member in zipped.infolist():
        with zipped.open(member) as array:
            expect(np.lib.format.read_magic(array) == (1, 0))
            shape, _, dtype = np.lib.format.read_array_header_1_0(array)
            expect(dtype.kind in "biuf" and math.prod(shape) * dtype.itemsize <= member.file_size)


@contextmanager
def read(path: Path, format_: Format) -> Iterator[tuple[dict[str, Any], NpzFile]]:
    """The header and the arrays. Whatever goes wrong in using them is reported as a damaged file."""
    foreign = TextgenError(f"{path} is not a file that textgen-tui saved, so it holds no {format_.kind}.")
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise foreign
            file.seek(0)
            with np.load(file, allow_pickle=False) as arrays:
                if "textgen" not in arrays:
                    raise foreign
                _check_sizes(arrays.zip, os.fstat(file.fileno()).st_size)
                header = json.loads(arrays["textgen"].tobytes())
                if header["kind"] != format_.kind:
                    raise TextgenError(f"{path} holds no {format_.kind}: it is a file of {header['kind']}.")
                if header["version"] > format_.version:
                    raise TextgenError(f"{path} was saved by a newer textgen-tui. Upgrade to open it.")
                yield header, arrays
    except TextgenError:
        raise
    except _ZIP_ERRORS + _CONTENT_ERRORS as error:
        raise TextgenError(f"{path} is truncated or damaged. Copy or save it again.") from error
    except OSError as error:
        raise TextgenError(f"Cannot read {path}: {reason(error)}.") from error


def first_rows(arrays: NpzFile, name: str, count: int | None) -> np.ndarray:
    """Inside `read`: `arrays[name][:count]`, without reading the other rows."""
    assert arrays.zip
    with arrays.zip.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
        if count is None or count >= shape[0] or by_columns:
            return np.ascontiguousarray(arrays[name][:count])
        rows = np.empty((count, *shape[1:]), dtype)
        for piece in np.array_split(rows.reshape(-1), rows.nbytes // _PIECE + 1):
            piece[:] = np.frombuffer(member.read(piece.nbytes), dtype, len(piece))
        return rows
