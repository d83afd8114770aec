"""An export's records one at a time, so that other threads can run and progress is shown."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import with_line_feeds
from tui_textgen.engine.text.readers.chats.chat import damaged
from tui_textgen.engine.text.readers.file import File, json_values

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

MESSAGES = r'"messages"\s*:\s*\['
WHOLE_FILE = r"\A[^\[]*\["

_ACTIVITY = "Reading messages"
_PIECE = 1 << 16
_AFTER_RECORD = re.compile(r"\s*(?:,\s*|(?=\]))")
_SPACES = re.compile(r"\s*")


def line_blocks(file: File) -> Iterator[str]:
    """Blocks of whole lines, each of which has a line feed before it and none after."""
    text, done = file.decoded.text, 0
    for block in filter(None, text.line_blocks()):
        file.progress(_ACTIVITY, done / len(text))
        done += len(block)
        yield "\n" + with_line_feeds(block).removesuffix("\n")


def entries(file: File, header: re.Pattern[str]) -> Iterator[tuple[str, ...]]:
    """Each header's groups, and the text up to the next. What stands before the first is passed over."""
    width = header.groups + 1
    groups: list[str] = []
    held: list[str] = []  # the last entry may go on in the next block
    for block in line_blocks(file):
        before, *parts = header.split(block)
        held.append(before)
        if parts:
            if groups:
                yield *groups, "".join(held)
            yield from zip(*[iter(parts[:-width])] * width, strict=True)
            groups, held = parts[-width:-1], parts[-1:]
    if groups:
        yield *groups, "".join(held)


def line_number(file: File, line: str) -> int:
    text = "\n" + with_line_feeds(file.text)
    ends = (text + "\n").find(f"\n{line}\n")
    return text.count("\n", 0, ends + 1)


def each_json_record(file: File, kind: str, opening: str, read: Callable[[Any], None]) -> None:
    """Call `read` on each element of the arrays that `opening` finds. The whole file must be sound JSON."""
    text, decode, arrays = file.text, json.JSONDecoder(strict=False).raw_decode, re.compile(opening)
    outside, position, due = [], 0, 0
    try:
        while array := arrays.search(text, position):
            outside.append(text[position : array.end()] if array.start() else "[")
            position = _SPACES.match(text, array.end()).end()  # type: ignore[union-attr]
            while not text.startswith("]", position):
                if position >= due:
                    file.progress(_ACTIVITY, position / len(text))
                    due = position + _PIECE
                record, end = decode(text, position)
                read(record)
                if not (after := _AFTER_RECORD.match(text, end)):
                    raise json.JSONDecodeError("", text, end)
                position = after.end()
    except json.JSONDecodeError as error:
        raise damaged(file, kind, f"its JSON is cut short or broken on line {error.lineno:,}") from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        line = text.count("\n", 0, position) + 1
        raise damaged(file, kind, f"the record on line {line:,} has another layout") from None
    with suppress(TextgenError):
        if list(json_values(file.name, "".join(outside) + text[position:].rstrip().removesuffix(";"))):
            return
    raise damaged(file, kind, "its JSON is cut short or broken")


def html_records(file: File, opening: str, selector: str) -> Iterator["LexborNode"]:
    """The elements that `selector` finds. The page is parsed in pieces, cut before an `opening` tag."""
    from selectolax.lexbor import LexborHTMLParser

    text, cuts, start = file.text, re.compile(opening), 0
    while start < len(text):
        file.progress(_ACTIVITY, start / len(text))
        end = cut.start() if (cut := cuts.search(text, start + _PIECE)) else len(text)
        yield from LexborHTMLParser(text[start:end]).css(selector)
        start = end


def html_text(node: "LexborNode | None", without: str = "script") -> str:
    """An element's words, with each image as its emoji, less the elements that `without` selects."""
    if node is None:
        return ""
    for unwanted in reversed(node.css(without)):
        unwanted.decompose()
    for inner in node.css("br, p, div, li, pre, blockquote, h1, h2, h3, img"):
        if inner.tag == "img":
            name = inner.attributes.get("alt") or ""
            inner.insert_before(f":{name}:" if re.fullmatch(r"\w+", name, re.ASCII) else name)
        elif inner.mem_id != node.mem_id:
            inner.insert_before(" ")
            inner.insert_after(" ")
    return node.text().strip()
