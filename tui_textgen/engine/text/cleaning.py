"""Taking out what is in a file but is not its text: terminal codes, invisible marks, licence headers."""

import re
import unicodedata
from collections.abc import Iterator

# Colours and cursor moves, titles and links, and the character-set reset that `tput sgr0` sends.
ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B(?=\x1b\[))"

_ESCAPES = re.compile(ESCAPE_SEQUENCE)
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
_LINE_END = re.compile("[\n\r]")
_SPACE = re.compile(r"\s")
_BLOCK = 1 << 14

# Each control character has a one-cell stand-in, so that positions in the text do not move.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_GUTENBERG_START = re.compile(
    r"\*\*\* ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,400}\*\*\*\s*"
    r"(?:(?:Produced by|An Anonymous Volunteer|E-?text prepared by|This e-?(?:book|text) was produced by)"
    r"(?:[^\r\n]+\r?\n){1,8}\s*)?"
    r"|\*END\*? ?THE SMALL PRINT[^\r\n]*\s*",
    re.IGNORECASE,
)
_GUTENBERG_END = re.compile(
    r"[\r\n](?:\*\*\* ?END OF (?:THE|THIS) PROJECT GUTENBERG|End of (?:the |this )?Project Gutenberg)"
)


def printable(text: str) -> str:
    """The text with a visible stand-in for each character that could command a terminal."""
    return _UNPRINTABLE.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def book_start(text: str) -> int:
    """Where the text begins after a Project Gutenberg header; 0 if it has none."""
    header = _GUTENBERG_START.search(text, 0, 30_000) if "Gutenberg" in text[:30_000] else None
    return header.end() if header else 0


def without_boilerplate(text: str) -> str:
    """Project Gutenberg books, one or several in a row, without headers, licences and _italics_ marks."""
    start = book_start(text)
    if not start:
        return text
    books = []
    while True:
        # Searching block by block lets other threads run.
        searches = (
            _GUTENBERG_END.search(text, at, at + 10 * _BLOCK + 100)
            for at in range(start - 1, len(text), 10 * _BLOCK)
        )
        end = next(filter(None, searches), None)
        books.append(text[start : end.start() if end else None].replace("_", ""))
        header = end and _GUTENBERG_START.search(text, end.end(), end.end() + 60_000)
        if not header:
            return "\n\n".join(books)
        start = header.end()


def clean(text: str) -> str:
    """Composed accents, plain spaces, and nothing invisible."""
    text = _INVISIBLE.sub("", _ESCAPES.sub("", text))
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")


def clean_lines(text: str) -> list[str]:
    # CR CR LF is what a Windows file becomes when it is converted twice.
    return [line.strip() for line in clean(text.replace("\r\r\n", "\n")).splitlines()]


def line_blocks(text: str) -> Iterator[str]:
    """The text in small pieces, each of whole lines."""
    start = 0
    while start < len(text):
        found = _LINE_END.search(text, start + _BLOCK)
        end = found.end() if found else len(text)
        while text[end - 1] == "\r" and text[end : end + 1] in ("\r", "\n"):
            end += 1
        yield text[start:end]
        start = end


def word_blocks(text: str) -> Iterator[str]:
    """The text in small pieces, each of whole words."""
    start = 0
    while start < len(text):
        found = _SPACE.search(text, start + 2 * _BLOCK)
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end
