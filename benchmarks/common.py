"""What the benchmarks share: the data folder, whole-process timing, and the table."""

import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = [str(Path(sys.executable).with_name("textgen-tui"))]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program starts from compiled modules
os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # as the program sets it
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


def data(name: str) -> Path:
    """A file under TEXTGEN_DATA; an .xz is unpacked first."""
    path = Path(os.environ.get("TEXTGEN_DATA", "/nowhere"), name)
    if not path.exists():
        print(f"Skipped: TEXTGEN_DATA does not name a folder that holds {name}.")
        sys.exit(0)
    if path.suffix != ".xz":
        return path
    plain = SCRATCH / path.stem
    if not plain.exists():
        with lzma.open(path) as packed, plain.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    return plain


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        time = f"{self.seconds * 1000:.0f} ms" if self.seconds < 0.1 else f"{self.seconds:.2f} s"
        return f"{time}, {self.megabytes:,.0f} MB"


def whole_process(command: list[str | Path], stdin: Path | None = None) -> Cost:
    began = time.perf_counter()
    with (stdin or Path(os.devnull)).open("rb") as given, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdin=given, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            errors.seek(0)
            raise RuntimeError(errors.read().decode())
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|" + "---|" * len(titles))
