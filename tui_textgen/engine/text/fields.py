"""Reading a large file of words and numbers, a block of lines at a time."""

import io
import json
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.unpacking import Stream

LONGEST_LINE = 1 << 24
_BLOCK = 1 << 19  # small enough for its arrays to stay in the processor's cache
_SPACES = bytes.maketrans(b"\t\n\v\f", b"    ")
_MAX_DIGITS = 80
_TENS = np.array([float(10**power) for power in range(309)])
_LOWER = 32  # the bit that makes a capital a small letter


def line_blocks(stream: Stream) -> Iterator[tuple[int, str]]:
    """Whole lines, and the number of the first. A byte that is not UTF-8 is spelt as an escape."""
    file = io.TextIOWrapper(stream, json.detect_encoding(stream.head), "backslashreplace")
    first = 1
    while text := file.read(_BLOCK):
        text += (rest := file.readline(LONGEST_LINE))
        following = first + text.count("\n")
        if len(rest) == LONGEST_LINE:
            raise TextgenError(f"Line {following:,} of {stream.name} is too long. Is this the right file?")
        yield first, text.rstrip("\x1a")  # DOS's end of file
        first = following


class Fields:
    """Where the fields of some lines are. Only ASCII's spaces part them, as a word may hold any other.

    A row is a line that is not blank.
    """

    def __init__(self, first: int, text: str, max_rows: int | None = None) -> None:
        raw = f"\n{text}\n".encode()
        self.data = raw.translate(_SPACES)
        self.bytes = np.frombuffer(self.data, np.uint8)
        is_space = self.bytes == ord(" ")
        # Where each field starts, and then the end of the data.
        self.starts = np.flatnonzero(np.append(is_space[:-1] > is_space[1:], True)) + 1
        begins = np.flatnonzero(np.frombuffer(raw, np.uint8) == ord("\n")) + 1
        firsts = np.searchsorted(self.starts, begins)
        rows = np.flatnonzero(widths := np.diff(firsts))[:max_rows]
        # For each row: its line's number, its place in the data, its first field, and how many fields it has.
        self.lines, self.begins = first + rows, begins[rows]
        self.firsts, self.widths = firsts[rows], widths[rows]

    def excerpt(self, field: int) -> str:
        start = self.starts[field]
        return self.data[start : start + 40].partition(b" ")[0].decode(errors="replace")

    def numbers(self, fields: Ints) -> Floats:
        """The fields' values, and NaN for any that is no number. numpy's own parsers are far slower."""
        data, starts = self.bytes, self.starts.take(fields)
        digits, places, ends = _decimals(data, starts)
        values: Floats = digits / _TENS.take(places)
        if len(scaled := np.flatnonzero(data.take(ends) | _LOWER == ord("e"))):
            powers, fractions, ends[scaled] = _decimals(data, ends[scaled] + 1)
            shifts = np.nan_to_num(powers - places[scaled]).clip(-308, 308).astype(int)
            with np.errstate(over="ignore"):
                values[scaled] = digits[scaled] * _TENS[shifts.clip(0)] / _TENS[(-shifts).clip(0)]
            values[scaled[np.isnan(powers) | (fractions > 0) | (data[ends[scaled] - 1] == ord("."))]] = np.nan
        values[others := np.flatnonzero(data.take(ends) != ord(" "))] = np.nan
        spellings = data.take(starts[others, None] + np.arange(4), mode="clip") | _LOWER
        values[others[(spellings == list(b"-inf")).all(axis=1)]] = -np.inf  # the logarithm of zero
        return values


def _decimals(data: NDArray[np.uint8], starts: Ints) -> tuple[Floats, Ints, Ints]:
    """For `-1.25`: −125, its 2 places, and where it ends. All the numbers take each character together."""
    signs = data.take(starts)
    starts = starts + ((signs == ord("-")) | (signs == ord("+")))
    values, going, past_point = np.zeros(len(starts)), np.ones(len(starts), bool), np.zeros(len(starts), bool)
    lengths, places = np.zeros((2, len(starts)), np.uint8)
    for offset in range(_MAX_DIGITS):
        characters = data[offset:].take(starts, mode="clip")
        digits = characters - np.uint8(ord("0"))
        is_digit, is_point = going & (digits < 10), going & (characters == ord(".")) & ~past_point
        if not (going := is_digit | is_point).any():
            break
        values *= is_digit * np.uint8(9) + np.uint8(1)
        values += digits * is_digit
        lengths += going
        places += is_digit & past_point
        past_point |= is_point
    values[lengths == past_point] = np.nan  # no digit at all
    values *= np.int8(1) - np.int8(2) * (signs == ord("-"))
    return values, places, starts + lengths
