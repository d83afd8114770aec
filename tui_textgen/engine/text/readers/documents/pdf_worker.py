"""A program that takes a PDF on standard input, and writes its lines of text as JSON, a page at a time.

A PDF of a few kilobytes can ask for gigabytes or hours, and PDFium can be neither interrupted nor shared by
threads. So it runs in a process of its own, under limits. This file imports nothing of the package.
"""

import ctypes
import json
import math
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

LOCKED, DAMAGED = 3, 4  # exit statuses; any other means that it ran past a limit
_LINE = re.compile(r"[^\s\0][^\r\n\x02\ufffe]*[\x02\ufffe]?")  # the last two are a hyphen at a line's end
_MARK = re.compile(r"(?<=[^\s\d]) ?\d{1,3}(?!\w)")


@dataclass(eq=False)
class Line:
    """Positions are in points, and `baseline` rises up the page."""

    text: str
    left: float
    right: float  # where its last character begins
    baseline: float
    size: float
    is_bold: bool
    marks: int  # how many raised numbers were taken out of it
    page: int


def main() -> None:
    seconds, memory = float(sys.argv[1]), int(sys.argv[2])
    data = sys.stdin.buffer.read()
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # a lower limit is already set, or the system has none
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    threading.Thread(target=_watch, args=(seconds,), daemon=True).start()
    os._exit(_write_pages(data, verbatim=sys.argv[3] == "True"))  # a usual exit would race with the thread


def _watch(seconds: float) -> None:
    """Its empty lines let the reader cancel in the middle of a page."""
    with suppress(OSError):
        while time.process_time() < seconds:
            time.sleep(0.1)
            _write("")
    os._exit(1)


def _write(line: str) -> None:
    sys.stdout.buffer.write(f"{line}\n".encode())
    sys.stdout.buffer.flush()


def _write_pages(data: bytes, verbatim: bool) -> int:
    import pypdfium2 as pdfium

    try:
        document = pdfium.PdfDocument(data)
        for index in range(len(document)):
            page = document[index]
            lines = _whole(_lines(pdfium.raw, page.get_textpage(), index, verbatim), verbatim)
            _write(json.dumps([index / len(document), [list(vars(line).values()) for line in lines]]))
            page.close()
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        return LOCKED if is_locked else DAMAGED
    return 0


def _lines(api: Any, text_page: Any, number: int, verbatim: bool) -> Iterator[Line]:
    page, matrix, x, y = text_page.raw, api.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    font = ctypes.create_string_buffer(200)
    codes = (api.FPDFText_GetUnicode(page, index) for index in range(text_page.count_chars()))
    text = "".join([chr(code) if code <= sys.maxunicode else "\0" for code in codes])

    def place(index: int) -> tuple[float, float, float]:
        """Along the line, up the page, and the size of the type, however the page is turned."""
        api.FPDFText_GetMatrix(page, index, matrix)
        api.FPDFText_GetCharOrigin(page, index, x, y)
        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        size = abs(api.FPDFText_GetFontSize(page, index)) * math.hypot(matrix.c, matrix.d)
        return x.value * cos + y.value * sin, y.value * cos - x.value * sin, size

    def is_bold(index: int) -> bool:
        font.value = b""
        api.FPDFText_GetFontInfo(page, index, font, len(font), None)
        return bool(re.search(rb"(?i)bold|black|medi|bx\d", font.value))

    def measured(line: re.Match[str]) -> Line:
        first, words = line.start(), line[0].rstrip()
        last = first + len(words) - 1
        middle = (first + last) // 2
        samples = [first, middle + text[middle].isspace(), last]
        places = [place(index) for index in samples]
        _, baseline, size = sorted(places, key=lambda each: each[2])[1]
        left, right = sorted([places[0][0], places[2][0]])
        marks = 0
        for mark in () if verbatim else list(_MARK.finditer(words))[::-1]:
            if _is_raised(*place(first + mark.end() - 1)[1:], baseline, size):
                words, marks = words[: mark.start()] + words[mark.end() :], marks + 1
        words = (
            re.sub("[\x02\ufffe]", "-", words).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        )
        return Line(words, left, right, baseline, round(size, 1), all(map(is_bold, samples)), marks, number)

    for line in map(measured, _LINE.finditer(text)):
        if line.text and math.isfinite(line.left + line.right + line.baseline + line.size):
            yield line


def _whole(pieces: Iterator[Line], verbatim: bool) -> list[Line]:
    """PDFium may end a line at a raised or lowered character."""
    lines = list(islice(pieces, 1))
    for piece in pieces:
        line = lines[-1]
        is_level = abs(piece.baseline - line.baseline) < 0.6 * line.size
        if not (is_level and 0 < piece.left - line.right < 3 * line.size):
            lines.append(piece)
            continue
        is_mark = piece.text.isdigit() and _is_raised(piece.baseline, piece.size, line.baseline, line.size)
        if is_mark and not verbatim:
            line.marks += 1
        else:
            line.text += " " * piece.text[0].isalnum() + piece.text
        line.right, line.marks = piece.right, line.marks + piece.marks
    return lines


def _is_raised(own_baseline: float, own_size: float, baseline: float, size: float) -> bool:
    return own_size < 0.85 * size and own_baseline > baseline + 0.15 * size


if __name__ == "__main__":
    main()
