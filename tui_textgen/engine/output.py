"""Writing files atomically, so that a failure leaves the old file intact."""

import glob
import os
import secrets
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from tui_textgen.engine.errors import TextgenError, reason


def user_path(name: str | os.PathLike[str]) -> Path:
    """A path as typed. `~` is home; `~nobody` is just a name, which `Path.expanduser` would refuse."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def dropped_path(text: str) -> str:
    """A terminal quotes or escapes the name of a file that is dragged into it."""
    with suppress(ValueError):
        (name,) = shlex.split(text)
        if os.path.lexists(user_path(name)) and not os.path.lexists(user_path(text)):
            return name
    return text


def free_name(path: Path) -> Path:
    """The path itself if nothing is there, or else a numbered one beside it."""
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def check_output(path: Path, inputs: Iterable[Path] = ()) -> bool:
    """Fail now, before the long work, if `path` cannot be written or is an input. Says if it exists."""
    with _write_errors(path):
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise TextgenError(f"{path} is one of the inputs. Choose another name for the output.")
        with _temporary_beside(path):
            return path.exists()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, only once it is whole and on disk."""
    with _write_errors(path), _temporary_beside(path) as (temporary, target):
        with temporary.open("wb") as file:
            if target.exists():
                _copy_permissions(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)


def remove_temporaries(path: Path) -> None:
    """Remove what a process that was killed while writing `path` left beside it."""
    for temporary in path.parent.glob(f"{glob.escape(_temporary_prefix(path))}*.tmp"):
        temporary.unlink(missing_ok=True)


def _temporary_prefix(path: Path) -> str:
    return f".textgen-{path.name[:40]}-"


def _copy_permissions(old: Path, new: Path) -> None:
    owner = old.stat()
    if hasattr(os, "chown"):
        for user, group in ((-1, owner.st_gid), (owner.st_uid, -1)):
            with suppress(PermissionError):  # only root may give a file away
                os.chown(new, user, group)
    shutil.copystat(old, new)  # writing the content then renews the time


@contextmanager
def _temporary_beside(path: Path) -> Iterator[tuple[Path, Path]]:
    if path.exists():
        if not path.is_file():
            raise TextgenError(f"{path} is a folder or a device. Give a file name.")
        if not os.access(path, os.W_OK):
            raise TextgenError(f"{path} is read-only. Choose another name.")
        if path.stat().st_nlink > 1:
            problem = f"{path} has a second name (a hard link), which would keep the old content."
            raise TextgenError(f"{problem} Choose another name.")
    target = Path(os.path.realpath(path))  # write through a symbolic link, not over it
    if not target.parent.is_dir():
        raise TextgenError(f"There is no folder {path.parent}. Create it, or choose another name.")
    temporary = target.with_name(f"{_temporary_prefix(target)}{secrets.token_hex(6)}.tmp")
    try:
        temporary.touch(exist_ok=False)
        yield temporary, target
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TextgenError(f"Cannot write {path}: {reason(error)}. Choose another place.") from error
