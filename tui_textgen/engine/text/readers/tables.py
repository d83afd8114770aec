"""The text column of a CSV, TSV, JSON or JSON Lines file, and who wrote each cell."""

import csv
import io
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, compress, islice
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import one_line
from tui_textgen.engine.text.readers.file import Extract, File, json_values

DELIMITED = (".csv", ".tsv")
JSON = (".json", ".jsonl", ".ndjson")
DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])"?\s*?[\r\n]')  # Excel's first line

Columns = dict[str, list[str]]

# Headings that settle the matter, and those that do so only for want of a wordier column.
_TEXT_HEADINGS = {"text", "message", "content", "contents", "body", "sentence", "full_text", "tweet"}
_ITEM_HEADINGS = {"name", "names", "word", "words", "line", "lines", "title", "quote", "smiles"}
_AUTHOR_HEADING = re.compile(r"(?i)(?:author|sender|speaker|user|character|screen|from)s?(?:[ _.-]?name)?")
# These may head other things too, so they count only for want of the above.
_MAY_BE_AUTHOR = re.compile(r"(?i)name|nick(?:name)?|handle|role|who|autor|auteur|absender|автор")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w{2,32}));")
_WORD = re.compile(r"[\u3040-\u9fff]|(?<![\w:/.@-])[^\W\d_]+(?![\d_])")
_SAMPLE_ROWS = 200
_MAX_CHOICES = 20
_LIMIT_LOCK = threading.Lock()


class NoTextError(TextgenError):
    """In a folder, such a file is skipped."""


class ColumnError(TextgenError):
    """The user has to choose among `choices`: each a heading and an example of its cells."""

    def __init__(self, problem: str, columns: Columns, headings: list[str]) -> None:
        def example(heading: str) -> str:
            cell = one_line(next(filter(str.strip, columns[heading]), ""))
            return cell[:24] + "…" * (len(cell) > 24)

        self.problem = problem
        self.choices = {heading: example(heading) for heading in headings[:_MAX_CHOICES]}
        listed = ", ".join(f"{heading} ({cell})" for heading, cell in self.choices.items())
        more = f", and {len(headings) - _MAX_CHOICES} more" if len(headings) > _MAX_CHOICES else ""
        super().__init__(f"{problem} Choose one with --column: {listed}{more}.")


def read_table(file: File) -> Extract | None:
    """One column. Any file is taken for a table if this is called on it."""
    name, suffix, text, wanted = file.name, file.suffix, file.text.lstrip("\ufeff"), file.reading.column
    if not text.strip():
        return None
    is_json = suffix in JSON or (suffix not in DELIMITED and text.lstrip().startswith(("{", "[")))
    columns, authors = (
        _json_columns(name, text) if is_json else _delimited_columns(name, suffix, text, wanted)
    )
    if not columns:
        raise NoTextError(f"{name} has no column of text.")
    heading = _named_column(name, columns, wanted) if wanted is not None else _default_column(name, columns)
    cells = [
        " ".join((cell if file.reading.verbatim else _unescaped(cell)).split()) for cell in columns[heading]
    ]
    if not any(cells) and file.part.named:
        raise TextgenError(f"The column {heading} of {name} is empty. Choose another with --column.")
    names = [" ".join(author.split()) for author in compress(authors.get(heading, ()), cells)]
    return Extract("a table", "cells", list(filter(None, cells)), names if any(names) else [], column=heading)


def _unescaped(cell: str) -> str:
    """Only whole entities: `html.unescape` alone would find © in `?a=1&copy=2`."""
    if "&" not in cell:
        return cell
    import html.entities

    html5 = html.entities.html5
    return _ENTITY.sub(lambda e: e[0] if e[1] and f"{e[1]};" not in html5 else html.unescape(e[0]), cell)


def _key(heading: str) -> str:
    return one_line(heading).casefold()


def _named_column(name: str, columns: Columns, wanted: str) -> str:
    if wanted in columns:
        return wanted
    key = _key(wanted)
    matches = [heading for heading in columns if _key(heading) == key]
    matches = matches or [heading for heading in columns if _key(heading).endswith(f".{key}")]
    if len(matches) == 1:
        return matches[0]
    if not matches and key.isdecimal() and 1 <= int(key) <= len(columns):
        return list(columns)[int(key) - 1]
    problem = "several columns" if matches else "no column"
    raise ColumnError(f"{name} has {problem} named {wanted}.", columns, matches or list(columns))


def _default_column(name: str, columns: Columns) -> str:
    words = {heading: _words_per_cell(cells) for heading, cells in columns.items()}
    with_words = [heading for heading in columns if words[heading] > 0]
    if not with_words:
        raise NoTextError(f"{name} has no column of text.")
    titled = [heading for heading in columns if _key(heading).rpartition(".")[2] in _TEXT_HEADINGS]
    titled = [heading for heading in titled if heading in with_words] or titled
    most = max(words[heading] for heading in titled or with_words)
    wordy = [heading for heading in titled or with_words if words[heading] > most / 2]
    for candidates in (titled, with_words, wordy if most >= 3 else []):
        if len(candidates) == 1:
            return candidates[0]
    raise ColumnError(f"{name} has several columns that could be its text.", columns, with_words)


def _words_per_cell(cells: list[str]) -> float:
    sample = list(islice(filter(str.strip, cells), _SAMPLE_ROWS))
    return sum(len(_WORD.findall(cell, 0, 2000)) for cell in sample) / max(len(sample), 1)


def delimited_rows(
    name: str, suffix: str, text: str, keep_spaces: bool = False
) -> tuple[list[list[str]], str | None]:
    """The rows that are not blank, and what separates their cells."""
    with cells_up_to(len(text)):
        if declared := DECLARED_SEPARATOR.match(text):
            text, delimiter = text[declared.end() :], declared[1]
        else:
            delimiter = _delimiter(text[:200_000], "\t,;|" if suffix == ".tsv" else ",;\t|")
        return _rows(name, text, delimiter, keep_spaces), delimiter


@contextmanager
def cells_up_to(length: int) -> Iterator[None]:
    """`csv` has one limit for the whole process, so it is put back."""
    with _LIMIT_LOCK:
        limit = csv.field_size_limit(max(length, csv.field_size_limit()))
        try:
            yield
        finally:
            csv.field_size_limit(limit)


def _delimited_columns(name: str, suffix: str, text: str, wanted: str | None) -> tuple[Columns, Columns]:
    """The cells, and their authors, by column."""
    rows, delimiter = delimited_rows(name, suffix, text)
    if not rows:
        raise TextgenError(f"{name} is empty.")
    # Titles and notes above the header fill fewer cells than it does.
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:_SAMPLE_ROWS]]
    usual = max(Counter(filled).items(), key=lambda item: (item[1] * item[0], item[0]))[0]
    top = next(index for index, count in enumerate(filled) if count >= usual)
    first, width = rows[top], max(len(row) for row in rows[top : top + _SAMPLE_ROWS])
    if _is_header(first, rows[top + 1 : top + _SAMPLE_ROWS], wanted):
        body = [row for row in rows[top + 1 :] if row != first]  # joined exports repeat the header
        _check_width(name, body, len(first), delimiter)
        headings = [one_line(cell) for cell in first]
    else:
        body, headings = rows, [""] * width
    columns: Columns = {}
    for index, heading in enumerate(headings):
        unique = heading if heading and heading not in columns else f"{heading} {index + 1}".strip()
        columns[unique] = [row[index] if index < len(row) else "" for row in body]
    named = chain(filter(_AUTHOR_HEADING.fullmatch, columns), filter(_MAY_BE_AUTHOR.fullmatch, columns))
    author = next(named, None)
    return columns, {heading: columns[author] for heading in columns if author and heading != author}


def _rows(name: str, text: str, delimiter: str | None, keep_spaces: bool) -> list[list[str]]:
    separator = delimiter or "\0"
    lines = io.StringIO(_unpadded(text, separator, keep_spaces), newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=not keep_spaces, strict=True)
    try:
        rows = list(reader)
        quotes_are_text = delimiter == "\t" and '"' in text and any(map(_is_several_rows, rows))
    except csv.Error:
        # A table that quotes nothing may still begin a cell with a quotation. Between commas that
        # cannot be told from a broken quote, which would swallow the rows after it.
        if delimiter not in ("\t", None):
            raise TextgenError(
                f"{name} has a double quote out of place by line {reader.line_num}. "
                'Put quotes around the whole cell, and write each quote inside it as "".'
            ) from None
        quotes_are_text = True
    if quotes_are_text:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, quoting=csv.QUOTE_NONE))
    return [row for row in rows if any(map(str.strip, row))]


def _unpadded(text: str, separator: str, keep_spaces: bool) -> str:
    """Without the spaces around quoted cells, which `csv` refuses or takes for the cell's start."""
    edge = re.escape(separator) + r"\r\n"
    if not keep_spaces and not re.search(rf'" +(?![^{edge}])', text):
        return text
    quoted = r'"(?:[^"]++|"")*+"'
    # Kept spaces may be those of a sentence that was cut at its commas, unless the line ends with the cell.
    cell = rf"(?: ++(?={quoted} *+(?![^\r\n])))?( *+{quoted})"
    return re.sub(rf"(?<![^{edge}]){cell} *+(?![^{edge}])", r"\1", text)


def _is_several_rows(row: list[str]) -> bool:
    """Whether a quotation that opens in one row of a TSV file and closes in another was read as a cell."""
    if not any("\t" in cell and ("\n" in cell or "\r" in cell) for cell in row):
        return False
    lines = "\t".join(row).splitlines()
    return lines[0].count("\t") == lines[-1].count("\t")


def _delimiter(sample: str, candidates: str) -> str | None:
    """The separator that gives most rows the same width, or None for a table of one column."""

    def regularity(delimiter: str) -> tuple[float, bool]:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in islice(reader, _SAMPLE_ROWS) if any(map(str.strip, row))]
        split = Counter(width for width in widths if width > 1)
        share = max(split.values(), default=0) / max(len(widths), 1)
        # In sentences a space follows every comma, and such a comma separates nothing.
        prose = delimiter in ",;" and sample.count(delimiter) == sample.count(delimiter + " ")
        return (0 if prose and widths[:1] == [1] else share), not prose

    best = max(candidates, key=regularity)
    return best if regularity(best)[0] >= 0.4 else None


def _is_header(row: list[str], below: list[list[str]], wanted: str | None) -> bool:
    known = _TEXT_HEADINGS | _ITEM_HEADINGS
    if wanted is not None and not wanted.isdecimal():
        known = known | {_key(wanted)}
    names_author = any(_AUTHOR_HEADING.fullmatch(cell) and cell not in chain(*below) for cell in row)
    if any(_key(cell) in known for cell in row) or (names_author and len(row) > 1):
        return True
    if not below or any(re.search(r"[.!?。]\s*$|^[\W\d]*\d[\W\d]*$", cell) for cell in row):
        return False  # a sentence or a number is data
    for index, cell in enumerate(row):
        cells = [other[index] for other in below if index < len(other)]
        words = _words_per_cell(cells)
        over_numbers = words == 0 and any(cells) and _WORD.search(cell)
        if over_numbers or (words >= 3 and _words_per_cell([cell]) <= words / 2):
            return True
    return False


def _check_width(name: str, rows: list[list[str]], width: int, delimiter: str | None) -> None:
    """Surplus cells mean that a text was cut at its own commas, and would be learnt in part."""
    for row in rows:
        if len(row) > width and any(map(str.strip, row[width:])):
            raise TextgenError(
                f"{name} has a row with more cells than its header: {(delimiter or '').join(row)[:60]!r}. "
                f"Put double quotes around each cell that holds a {delimiter!r}."
            )


def _json_columns(name: str, text: str) -> tuple[Columns, Columns]:
    """Each string, and its author, under the keys that lead to it: `messages.text`."""
    columns: Columns = defaultdict(list)
    authors: Columns = defaultdict(list)
    names_author = cache(_AUTHOR_HEADING.fullmatch)

    def collect(value: Any, path: str, author: str) -> None:
        if isinstance(value, str):
            columns[path or "text"].append(value)
            authors[path or "text"].append(author)
        elif isinstance(value, list):
            for inner in value:
                collect(inner, path, author)
        elif isinstance(value, dict):
            who = value.get(next(filter(names_author, value), "role"))
            who = who.get("name") or who.get("username") if isinstance(who, dict) else who
            author = str(who) if isinstance(who, str | int) else author
            for key, inner in value.items():
                # Records filed under their ids belong to one column.
                collect(inner, path if key.isdecimal() else f"{path}.{key}" if path else key, author)

    try:
        for value in json_values(name, text):
            collect(value, "", "")
    except RecursionError:
        raise TextgenError(f"{name} is nested too deeply to read.") from None
    return dict(columns), authors
