"""Sentences and their translations: one file of pairs, or two files that agree line by line."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.text.cleaning import one_line
from tui_textgen.engine.text.decoding import NotTextError, decode
from tui_textgen.engine.text.readers.tables import delimited_rows
from tui_textgen.engine.text.sources import Part, SourceReader

# Not `splitlines`: a form feed or U+2028 inside a sentence would shift every line after it.
_LINE_END = re.compile(r"(?<!\r)\r++\n|\r\n?|\n")
# A cell as a spreadsheet quotes it. One with both a tab and a line end would be a quotation over two rows.
_SPREADSHEET_QUOTED = re.compile(r"""(?<![^\t\r\n])"((?:[^"\t]|"")*+|(?:[^"\r\n]|"")*+)" *(?![^\t\r\n])""")
_LABEL = re.compile(r"[\w.:/#-]+", re.ASCII)  # a key or a topic
_TITLE_ROWS = 6
_HEADING = re.compile(
    r"(?i)(source|target|src|tgt|trg|input|output|original|translation|text|sentence|english|french|german"
    r"|spanish|italian|portuguese|dutch|russian|chinese|japanese|korean|arabic|hindi|eng?|fra?|deu?|es|spa"
    r"|anglais|français|allemand|espagnol|englisch|deutsch|französisch|inglés|español|italiano|português|русский)"
    r"([ _-](text|words|sentences?|words/sentences))?"
)


@dataclass(frozen=True, repr=False)
class Pairs:
    sources: list[str]
    targets: list[str]
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.sources)


def lines_of(text: str) -> list[str]:
    return _LINE_END.split(text)[: -1 if text.endswith(("\n", "\r")) or not text else None]


def read_pairs(files: Sequence[str], encoding: str | None = None, progress: Progress = silent) -> Pairs:
    if len(files) not in (1, 2):
        raise TextgenError(f"Give one file of pairs, or a source file and a target file, not {len(files)}.")
    reader = SourceReader(progress)
    notices: list[str] = []
    texts = [list(texts_of(reader, file, encoding, notices.append)) for file in files]
    if len(files) == 2:
        rows = _aligned(files, [[line for _, text in side for line in lines_of(text)] for side in texts])
    else:
        tables = (_table(part, text) for part, text in texts[0])
        rows = [row for table in tables if 2 * sum(map(all, table)) > len(table) for row in table]
    whole = list(filter(all, rows))
    if not whole:
        raise TextgenError(
            f"There are no pairs in {' and '.join(files)}. Each line needs a sentence, a tab and its "
            "translation. Or give two files: the sentences, and their translations line by line."
        )
    if halves := ["".join(row) for row in rows if any(row) and not all(row)]:
        count = counted(len(halves), "line")
        notices.append(f"Skipped {count} with only one side, such as “{halves[0][:60]}”.")
    return Pairs([source for source, _ in whole], [target for _, target in whole], tuple(notices))


def texts_of(
    reader: SourceReader, file: str, encoding: str | None, notify: Callable[[str], None] = warnings.warn
) -> Iterator[tuple[Part, str]]:
    for part in reader.parts(file):
        try:
            decoded = decode(part.name, part.data, encoding)
        except NotTextError:
            if part.named:
                raise
            continue
        for notice in decoded.notices:
            notify(notice)
        yield part, str(decoded.text)


def _aligned(files: Sequence[str], sides: list[list[str]]) -> list[tuple[str, str]]:
    sources, targets = ([one_line(line) for line in lines] for lines in sides)
    if len(sources) != len(targets):
        for lines in (sources, targets):
            while lines and not lines[-1]:
                lines.pop()
    if len(sources) != len(targets):
        raise TextgenError(
            f"{files[0]} has {counted(len(sources), 'line')}, but {files[1]} has {len(targets):,}. "
            "Each line of one must translate the same line of the other."
        )
    return list(zip(sources, targets, strict=True))


def _table(part: Part, text: str) -> list[tuple[str, str]]:
    """The first two columns of sentences. Numbers and keys may stand before them, and credits after."""
    cells = delimited_rows(part.name, ".csv", text)[0] if part.suffix == ".csv" else tabbed_rows(text)
    rows = [row for row in ([one_line(cell) for cell in row] for row in cells) if any(row)]
    sample = rows[1 :: 1 + len(rows) // 200] or rows
    columns = [
        [row[column] for row in sample if column < len(row) and row[column]]
        for column in range(min(20, max(map(len, sample), default=0)))
    ]
    texts = [column for column, own in enumerate(columns) if not all(map(str.isdecimal, own))]
    texts = [column for column in texts if not any(cell.startswith("CC-BY") for cell in columns[column])]
    are_labels = [all(map(_LABEL.fullmatch, own)) for own in columns]
    while len(texts) > 2 and are_labels[texts[0]] and not are_labels[texts[-1]]:
        del texts[0]
    first, second = texts[:2] if len(texts) > 1 else (0, 1)
    pairs = [("".join(row[first : first + 1]), "".join(row[second : second + 1])) for row in rows]
    headers = [index for index, pair in enumerate(pairs[:_TITLE_ROWS]) if all(map(_HEADING.fullmatch, pair))]
    return pairs[headers[0] + 1 :] if headers else pairs


def tabbed_rows(text: str) -> list[list[str]]:
    """Quotation marks are the sentences' own, unless they enclose a whole cell."""
    text = _SPREADSHEET_QUOTED.sub(lambda cell: " ".join(cell[1].replace('""', '"').split()), text)
    return [re.split("\t+", line) for line in lines_of(text)]
