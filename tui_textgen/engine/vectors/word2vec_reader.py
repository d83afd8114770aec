"""Reading word2vec's text and binary formats as streams. GloVe's is the text without its first line."""

import re
from collections.abc import Iterator

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.fields import Fields, line_blocks
from tui_textgen.engine.text.sources import check_model_size, open_model_file
from tui_textgen.engine.text.unpacking import BLOCK, Stream, inner_suffix

LARGEST = 1e8  # so that products and sums of squares stay within single precision
LONGEST_WORD = 1 << 20  # in bytes
_HEADER = r"\s*(\d{1,10})[ \t]+(\d{1,6})[ \t]*\r?\n"
_TEXT_ROW = re.compile(rb"\s*\S+[ \t]+[-+.\dnaifeE \t]{3,}(?:[\r\n]|$)", re.IGNORECASE)
_NOT_TEXT = re.compile(r"[\0-\x08\x0e-\x1f\ufffd]")
_FASTTEXT = (793712314).to_bytes(4, "little")
_TOO_LARGE = "Read only its first words, with --limit."

_Block = tuple[list[str], bytes | bytearray]  # words, and their rows in single precision


def read_rows(source: str, limit: int | None, progress: Progress) -> tuple[list[str], Floats]:
    words: list[str] = []
    numbers = bytearray()  # it grows in place, so a header's count need not be trusted
    with open_model_file(source, _TOO_LARGE, progress, whole=limit is None) as stream:
        if stream.head.startswith(_FASTTEXT):
            raise TextgenError(f"{source} is a whole fastText model. Give the .vec file that goes with it.")
        for new, rows in _binary_blocks(stream, limit) if _is_binary(stream) else _text_blocks(stream, limit):
            words += new
            numbers += rows
    if not words:
        raise TextgenError(f"{source} is not a file of word vectors: no row has a word and its numbers.")
    return words, np.frombuffer(numbers, "<f4").reshape(len(words), -1)


def _is_binary(stream: Stream) -> bool:
    header = re.match(_HEADER.encode(), stream.head)
    if not header or _TEXT_ROW.match(stream.head, header.end()):
        return False
    # The first row may be text that is odd or damaged. A few raw numbers can pass for text too.
    rows = stream.head[header.end() :].decode(errors="replace")[:1000]
    return inner_suffix(stream.name) == ".bin" or _NOT_TEXT.search(rows) is not None


def _declared(stream: Stream, header: re.Match[str] | re.Match[bytes], limit: int | None) -> tuple[int, int]:
    """How many words there are to read, and their dimension."""
    count, dim = int(header[1]), int(header[2])
    count = min(count, limit or count)
    check_model_size(stream.name, 4 * count * dim, _TOO_LARGE)
    return count, dim


def _damaged(stream: Stream, problem: str) -> TextgenError:
    return TextgenError(f"{stream.name} is truncated or damaged: {problem}. Copy or save it again.")


def _binary_blocks(stream: Stream, limit: int | None) -> Iterator[_Block]:
    header = re.match(_HEADER.encode(), stream.head)
    assert header
    count, dim = _declared(stream, header, limit)
    stream.read(header.end())
    data, done = b"", 0
    while done < count:
        more = stream.read(BLOCK)
        if not more or len(data) > LONGEST_WORD + 4 * dim:
            raise _damaged(stream, f"it declares {int(header[1]):,} words and has {done:,}")
        data, words, rows, start = data + more, [], bytearray(), 0
        while done < count and 0 <= (space := data.find(b" ", start)) < len(data) - 4 * dim:
            words.append(data[start:space].lstrip(b"\n").decode(errors="backslashreplace"))
            start, done = space + 1 + 4 * dim, done + 1
            rows += data[space + 1 : start]
        data = data[start:]
        yield words, rows
    if count != limit and (data + stream.read(BLOCK)).strip():
        raise _damaged(stream, f"it goes on after the {count:,} words that it declares")


def _text_blocks(stream: Stream, limit: int | None) -> Iterator[_Block]:
    count, dim, done = None, 0, 0
    for line, text in line_blocks(stream):
        if line == 1 and (header := re.match(_HEADER, text, re.ASCII)):
            count, dim = _declared(stream, header, limit)
            line, text = 1 + header[0].count("\n"), text[header.end() :]
        fields = Fields(line, text, limit and limit - done)
        if len(fields.lines):
            dim = dim or max(1, int(fields.widths[0]) - 1)
            yield _text_block(stream, fields, dim, recognised=count is not None or done > 0)
            done += len(fields.lines)
        if count is not None and done > count:
            surplus = fields.lines[count - done]
            raise _damaged(stream, f"it declares {count:,} words, and has more from line {surplus:,}")
        if done == limit:
            return
    if count is not None and done < count:
        raise _damaged(stream, f"it declares {count:,} words and has {done:,}")


def _text_block(stream: Stream, fields: Fields, dim: int, recognised: bool) -> _Block:
    def row_error(row: int, problem: str) -> TextgenError:
        kind = "is truncated or damaged" if recognised or row else "is not a file of word vectors"
        return TextgenError(f"{stream.name} {kind}: line {fields.lines[row]:,} {problem}. Mend or remove it.")

    # The numbers are a row's last fields. Some of GloVe's words hold spaces, and a word may be a space.
    extra = fields.widths - dim
    firsts = fields.firsts + extra
    indents = fields.starts[fields.firsts] - fields.begins
    if (short := (extra < 0) | ((extra == 0) & (indents < 2))).any():
        raise row_error(int(short.argmax()), f"is not a word and {dim:,} numbers")
    matrix = fields.numbers((firsts[:, None] + np.arange(dim)).ravel()).reshape(-1, dim)
    if not np.all(valid := np.abs(matrix) < LARGEST):
        row, column = np.argwhere(~valid)[0]
        excerpt = fields.excerpt(firsts[row] + column)
        raise row_error(row, f"has “{excerpt}”, which is no number, huge or not finite")
    spans = zip(fields.begins.tolist(), fields.starts[firsts].tolist(), strict=True)
    words = [fields.data[begin:end].strip(b" ").decode() or " " for begin, end in spans]
    for row in np.flatnonzero(extra > 1).tolist():
        if re.search(r" -?\d+\.\d+(e[-+]?\d+)?$", words[row]):
            raise row_error(row, f"has more than {dim:,} numbers")
    return words, matrix.astype("<f4").tobytes()
