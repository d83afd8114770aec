"""Removing what is in a file but is not its text: terminal codes, invisible marks, licence headers."""

import re
import unicodedata
from collections.abc import Iterator

from tui_textgen.engine.text.rope import Rope

# Colours and cursor moves, titles and links, and the character-set reset that `tput sgr0` sends.
ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B(?=\x1b\[))"

SOURCE_BREAK = "\x1c"  # ASCII's file separator: it stands between the sources of a joined text
FILE_BREAK = "\x1d"  # its group separator: between files of one source whose layouts may differ

_ESCAPES = re.compile(ESCAPE_SEQUENCE)
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
_ODD_SPACE = re.compile("[\t\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_PLAIN_BYTES = bytes(range(32, 127)) + b"\r\n"
_SPACE = re.compile(r"\s")
_MANY_MARKS = re.compile(r"([^\0-\u02ff\w\s]{31,})")  # `re` has no class for accents alone
_MAY_COMPOSE = re.compile("[^\0-\u02ff\u0400-\u0482\u2002-\u206f]")  # not Latin, Cyrillic or punctuation
_BLOCK = 1 << 18
_HEADER_REACH = 50_000  # past the licence of the book before

# Each control character has a one-cell stand-in, so that positions in the text do not move.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_GUTENBERG_START = re.compile(
    r"\*\*\* ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,400}\*\*\*\s*"
    r"(?:(?:Produced by|An Anonymous Volunteer|E-?text prepared by|This e-?(?:book|text) was produced by)"
    r"(?:[^\r\n]+\r?\n){1,8}\s*)?"
    r"|\*END\*? ?THE SMALL PRINT[^\r\n]*\s*|SMALL PRINT! FOR __ COMPLETE SHAKESPEARE[^\r\n]*\s*(?:\[.*\])?",
    re.IGNORECASE,
)
_GUTENBERG_END = re.compile(
    r"[\r\n](?:\*\*\* ?END OF (?:THE|THIS) PROJECT GUTENBERG|End of (?:the |this )?Project Gutenberg)"
)


def printable(text: str) -> str:
    """The text with a visible stand-in for each character that could command a terminal."""
    return UNPRINTABLE.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def printable_json(text: str) -> str:
    """The same JSON, with escapes for the control characters that JSON itself allows."""
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def printable_line(text: str) -> str:
    """The text, fit for one line of a terminal."""
    return printable(text).replace("\n", "↵").replace("\t", " ")


def book_start(text: Rope, after: int = 0) -> int:
    """Where the text begins after a Project Gutenberg header; 0 if it has none."""
    opening = text.excerpt(after, _HEADER_REACH)
    header = _GUTENBERG_START.search(opening) if "Gutenberg" in opening else None
    return after + header.end() if header else 0


def without_licences(text: Rope) -> tuple[Rope, int]:
    """Project Gutenberg books in a row without headers, licences and _italics_ marks, and their number."""
    cuts, position = [], 0
    while start := book_start(text, position):
        cuts.append((position, start, "\n\n" if position else ""))
        position = _book_end(text, start)
    if not cuts:
        return text, 0
    return text.replaced([*cuts, (position, len(text), "\n\n")], without=b"_"), len(cuts)


def _book_end(text: Rope, start: int) -> int:
    for first, last in text.stretches_with((b"Gutenberg", b"GUTENBERG"), start):
        at = max(start - 1, first - 100)
        if end := _GUTENBERG_END.search(text.excerpt(at, last + 100 - at)):
            return max(start, at + end.start())
    return len(text)


def clean(text: str) -> str:
    """Composed accents, plain spaces, and nothing invisible."""
    # Most of a text is plain ASCII, so only the rest is looked at.
    unusual = (
        text.encode("utf-8", "surrogatepass").translate(None, _PLAIN_BYTES).decode("utf-8", "surrogatepass")
    )
    if not unusual.isprintable():
        if "\x1b" in unusual:
            text = _ESCAPES.sub("", text)
        for mark in set(_INVISIBLE.findall(unusual)):
            text = text.replace(mark, "")
        for space in set(_ODD_SPACE.findall(unusual)):
            text = text.replace(space, " ")
    if not _MAY_COMPOSE.search(unusual) or unicodedata.is_normalized("NFC", text):
        return text
    return _composed(text)


def _composed(text: str) -> str:
    """Putting a letter's accents in order takes quadratic time, so more than 30 stay as they are."""
    pieces = _MANY_MARKS.split(text)
    pieces[::2] = [unicodedata.normalize("NFC", piece) for piece in pieces[::2]]
    return "".join(pieces)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def with_line_feeds(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    # CR CR LF is what a Windows file becomes when it is converted twice.
    return (text.replace("\r\r\n", "\n") if "\r" in text else text).splitlines()


def clean_lines(text: str) -> list[str]:
    return list(map(str.strip, split_lines(clean(text))))


def word_blocks(text: str) -> Iterator[str]:
    """The text in small pieces, each of whole words."""
    start = 0
    while start < len(text):
        found = _SPACE.search(text, start + _BLOCK)
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end
