"""The items of a benchmark for word vectors: two words and a score, or the four words of an analogy."""

import csv
import re
from statistics import mode

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import one_line
from tui_textgen.engine.text.decoding import decode
from tui_textgen.engine.text.pairs import lines_of
from tui_textgen.engine.text.readers.tables import DECLARED_SEPARATOR, cells_up_to

Rows = dict[int, list[str]]  # by the number of the line

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*+|[.,]\d+)(E[-+]?\d\d?)?")
_WORD_HEADING = re.compile(r"(WORD|TERM|W)[ _]?[12]|(WORD|TERM)[ _]?[AB]")
_SCORE_HEADING = re.compile(r"SCORE|SIM|RELATED|HUMAN|GOLD|MEAN|AVG|AVERAGE")
_LABEL = re.compile(r"(?!(N/?A|NAN|NULL|NONE|INF)$)[^\W\d]")  # as a missing score is not
_SAMPLE_ROWS = 200
_NO_BENCHMARK = "is no benchmark. A line holds two words and a score, or four words."


def benchmark_items(name: str, data: bytes) -> list[list[str]]:
    """In upper case. Titles and a header may come first; any other line that is no item is an error."""
    text = decode(name, data, None).text
    if escaped := text.escaped_bytes():
        raise TextgenError(f"Line {escaped[2]} of {name} has a byte that is not text, 0x{escaped[1]:02X}.")
    rows, separator, has_sections = _rows(str(text))
    width = mode(map(len, reversed(rows.values()))) if rows else 0
    sample = [row for row in rows.values() if len(row) == width][-_SAMPLE_ROWS:]
    # The last row settles a tie, as that is no header.
    numeric = [mode(_is_number(row[column]) for row in reversed(sample)) for column in range(width)]
    word_columns = [column for column in range(width - 1) if not numeric[column] and not numeric[column + 1]]
    if width == 4 and (has_sections or not word_columns or not any(numeric)):
        return _analogies(name, rows)
    if width == 3 and numeric[2]:
        word_columns = [0]  # the words may be numerals
    if not word_columns or not any(numeric):
        raise TextgenError(f"{name} {_NO_BENCHMARK}")
    first = word_columns[0]
    scores = [column for column in range(width) if numeric[column] and column not in (first, first + 1)]
    return _pairs(name, rows, width, first, scores, separator)


def _rows(text: str) -> tuple[Rows, str | None, bool]:
    """The cells of each line but comments, what separates them, and whether there are `: section` lines."""
    lines = dict(enumerate(lines_of(text.upper()), 1))
    if DECLARED_SEPARATOR.match(text):
        del lines[1]
    starts = {number: line.lstrip('\ufeff "')[:2] for number, line in lines.items()}
    kept = {n: line for n, line in lines.items() if line.strip() and not starts[n].startswith(("#", ":"))}
    counts = {mark: sum(line.strip().count(mark) > 1 for line in kept.values()) for mark in "\t;|,"}
    separator = next((mark for mark, count in counts.items() if 2 * count >= len(kept)), None)
    rows = {}
    with cells_up_to(len(text)):
        for number, line in kept.items():
            if separator and (separator in line or not re.fullmatch(r"\s*(\S+\s+){2}[\d.]+\s*", line)):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            else:
                cells = [cell.strip('"') for cell in line.split()]
            if any(cells := [one_line(cell) for cell in cells]):
                rows[number] = cells
    if not rows or mode(sum(map(bool, row)) for row in reversed(rows.values())) == 3:
        rows = {number: list(filter(None, row)) for number, row in rows.items()}  # empty cells only align
    for row in rows.values():
        while not row[-1]:
            row.pop()
    return rows, separator, ": " in starts.values()


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _analogies(name: str, rows: Rows) -> list[list[str]]:
    items: list[list[str]] = []
    for number, row in rows.items():
        if len(row) == 4 and all(row):
            items += [] if _WORD_HEADING.fullmatch(row[0]) else [row]
        elif items:
            raise TextgenError(f"Line {number} of {name} is not four words, as the other lines are.")
    if not items:
        raise TextgenError(f"{name} {_NO_BENCHMARK}")
    return items


def _pairs(
    name: str, rows: Rows, width: int, first: int, scores: list[int], separator: str | None
) -> list[list[str]]:
    """`first` is the column that looks like the first word's, and `scores` are those of numbers."""
    top = next(n for n, row in rows.items() if len(row) > scores[-1] and _is_number(row[scores[-1]]))
    above = {number: row for number, row in rows.items() if number < top}
    headers = [number for number, row in above.items() if any(map(_WORD_HEADING.fullmatch, row))] or [
        number for number, row in above.items() if len(row) == width and _LABEL.match(row[scores[-1]])
    ]
    header = rows[headers[0]] if headers else []
    # A row that lacks only its score is no title.
    start = headers[0] if headers else min(n for n, row in rows.items() if width - 1 <= len(row) <= width)

    headings = header if len(header) == width else []
    words = [column for column, heading in enumerate(headings) if _WORD_HEADING.fullmatch(heading)]
    words = words if len(words) == 2 else [first, first + 1]
    named = [column for column in scores if headings and _SCORE_HEADING.search(headings[column])]
    later = [column for column in scores if column > words[1]]
    # Between commas, a second number may be the rest of a score that has a decimal comma.
    if not named and (not later or (len(later) > 1 and (headings or separator == ","))):
        raise TextgenError(
            f"It is not clear which column of {name} is the score. Give it the heading “score”."
        )
    score = (named or later)[0]

    items = []
    for number, row in rows.items():
        if number < start or row == header:
            continue
        item = ["".join(row[column : column + 1]) for column in (*words, score)]
        has_surplus = separator == "," and len(row) > max(width, len(header))
        if has_surplus or not (all(item) and _is_number(item[2])):
            raise TextgenError(
                f"Line {number} of {name} is not two words and a score, as the other lines are."
            )
        items.append([*item[:2], item[2].replace(",", ".")])
    return items
