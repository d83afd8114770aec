"""Damaging files in the ways that find faults in readers. TEXTGEN_FUZZ sets how many tries each gets."""

import io
import json
import os
import random
import re
import tracemalloc
import zipfile

import numpy as np

from tui_textgen import TextgenError

TRIES = int(os.environ.get("TEXTGEN_FUZZ", "150"))
_MOST_MORE_MEMORY = 50_000_000  # than the sound file takes
_NUMBERS = [
    b"0",
    b"-1",
    b"1",
    b"99999999999",
    b"1e308",
    b"-1e308",
    b"nan",
    b"inf",
    b"-inf",
    b"9" * 5000,
    b"",
    b"0x1",
]
_BYTES = [
    b"\0",
    b"\t",
    b"\n",
    b"\r",
    b" ",
    b'"',
    b",",
    b"\\",
    b"\xff",
    b"\x1b",
    b"\xef\xbb\xbf",
    b"*",
    b"#",
    b".",
]
_VALUES = [
    None,
    True,
    0,
    -1,
    2**31,
    10**30,
    1e308,
    float("nan"),
    "",
    "x",
    "\ud800",
    [],
    [[]],
    [None],
    {},
    {"a": 1},
]


def damaged_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, lines = rng.randrange(len(data) + 1), data.splitlines(keepends=True) or [b""]
        number, line = rng.choice(list(re.finditer(rb"-?[\d.]+|$", data))), rng.randrange(len(lines))
        data = rng.choice(
            [
                data[:at],
                data[:at] + data[at + rng.randrange(40) :],
                data[:at] + rng.randbytes(1) + data[at + 1 :],
                data[:at] + rng.choice(_BYTES) + data[at:],
                data[: number.start()] + rng.choice(_NUMBERS) + data[number.end() :],
                b"".join([*lines[:line], *lines[line + 1 :]]),
                b"".join([*lines[:line], rng.choice(lines), *lines[line:]]),
            ]
        )
    return data


def damaged_json(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.12:
        return rng.choice(_VALUES)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.15:
        del value[key]
    else:
        value[key] = damaged_json(value[key], rng)
    return value


def damaged_npz(data, rng):
    """Mostly inside the zip, since its checksums catch any other damage."""
    if rng.random() < 0.1:
        return damaged_bytes(data, rng)
    arrays = dict(np.load(io.BytesIO(data)))
    name, claimed = rng.choice([*arrays, "textgen", "textgen"]), None
    array = arrays[name].copy()
    if name == "textgen":
        array = np.frombuffer(json.dumps(damaged_json(json.loads(array.tobytes()), rng)).encode(), np.uint8)
    elif rng.random() < 0.6 and array.size:
        values = [0, 1, 2, 3, rng.randrange(60), -1, 2**31 - 1] + [np.nan, np.inf, 1e30] * (
            array.dtype.kind == "f"
        )
        array.flat[rng.randrange(array.size)] = np.array(rng.choice(values)).astype(array.dtype)
    else:
        array = rng.choice(
            [array[1:], array[None], array[::-1], array.astype(str), array[:0], array * 0, array.sum()]
        )
        claimed = rng.choice([None, None, (2**33,)])
    arrays[name] = np.asarray(array)
    with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for member, array in arrays.items():
            with archive.open(f"{member}.npy", "w") as file:
                shape = claimed if claimed and member == name else array.shape
                np.lib.format.write_array_header_1_0(
                    file, {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
                )
                file.write(array.tobytes())
    return result.getvalue()


def damaged_zip(data, rng):
    """Mostly inside one member, since the checksums catch any other damage."""
    if rng.random() < 0.3:
        return damaged_bytes(data, rng)
    source = zipfile.ZipFile(io.BytesIO(data))
    chosen = rng.choice(source.namelist())
    with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(
                name, damaged_bytes(source.read(name), rng) if name == chosen else source.read(name)
            )
    return result.getvalue()


def fuzz(path, damage, use):
    """Each damaged file is either used without a fault or refused with a message; and some are refused."""
    sound, refused = path.read_bytes(), 0
    use(path)
    tracemalloc.start()
    try:
        use(path)
        most = tracemalloc.get_traced_memory()[1] + _MOST_MORE_MEMORY
        for seed in range(TRIES):
            path.write_bytes(damage(sound, random.Random(seed)))
            try:
                use(path)
            except TextgenError:
                refused += 1
            assert tracemalloc.get_traced_memory()[1] < most, seed
    finally:
        tracemalloc.stop()
    assert refused
