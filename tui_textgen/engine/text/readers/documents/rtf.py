"""Rich Text Format. striprtf gives only characters, so headings and tables are first marked in the source."""

import re

from striprtf.striprtf import rtf_to_text

from tui_textgen.engine.text.decoding import NotTextError, decode
from tui_textgen.engine.text.readers.documents.lines import typed_paragraphs
from tui_textgen.engine.text.readers.file import Extract, File

_HEADING, _TABLE, _LINE_END = "\ufdd0", "\ufdd1", "\ufdd2"  # noncharacters, which no text holds
_CONTROL = re.compile(r"\\\\|\\([a-z]{1,32})(-?\d{1,10})? ?|(?:[0-9a-f]{64,}+\s*+)++")
_HEADING_STYLE = re.compile(r"\\s(\d+)\b[^;{}]{0,1000}? (?:heading ?\d?|title|subtitle);", re.IGNORECASE)
_REWRITTEN = {
    "cell": _TABLE,
    "nestcell": _TABLE,
    "line": _LINE_END,
    "field": "",  # or striprtf adds each link's address to its words
    "listtext": r"\*",  # which hides the rest of the group: here a bullet or a number
    "deleted": r"\*",
}


def read(file: File) -> Extract | None:
    # WordPad ends a file with NUL, and a picture may be raw bytes.
    source = str(decode(file.name, _without_binary(file.part.data), file.reading.encoding).text)
    if not source.lstrip().startswith("{\\rtf"):
        return None
    try:
        text = rtf_to_text(_marked(source), errors="ignore")
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise NotTextError(
            f"{file.name} is damaged. Open it in a word processor and save it again."
        ) from error
    # Emoji are written as two halves.
    lines = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\r", "\n").split("\n")
    extract, kept, in_table = Extract("RTF"), [], False
    for line in lines:
        if _TABLE in line:
            extract.left_out["table"] += not in_table
        elif _HEADING in line and line.strip(f"{_HEADING} "):
            extract.left_out["heading"] += 1
        else:
            kept.append(line.replace(_HEADING, "").replace(_LINE_END, "\n").lstrip("\t •"))
        in_table = _TABLE in line
    extract.texts += typed_paragraphs(kept)
    return extract


def _without_binary(data: bytes) -> bytes:
    pieces, start = [], 0
    for found in re.finditer(rb"(?<!\\)\\bin(\d{1,10}) ?", data):
        if found.start() >= start:
            pieces.append(data[start : found.start()])
            start = found.end() + int(found[1])
    return b"".join([*pieces, data[start:].rstrip(b"\0") if data.startswith(b"{\\") else data[start:]])


def _marked(source: str) -> str:
    headings = set(_HEADING_STYLE.findall(source)) - {"0"}
    in_table = False

    def rewritten(found: re.Match[str]) -> str:
        nonlocal in_table
        word, number = found.groups()
        if word is None:  # an escaped backslash, or the digits of a picture
            return r"\'5c" if found[0] == "\\\\" else " "
        if word in ("intbl", "pard", "row"):
            in_table = word == "intbl"
        if word == "par" and in_table:
            return _TABLE + found[0]
        if (word == "s" and number in headings) or (word == "outlinelevel" and number != "9"):
            return _HEADING
        # striprtf's search for fonts is slow unless each is on a line of its own, and ends.
        if word == "f":
            return f"\n{found[0]}"
        if word == "fcharset":
            return f"{found[0]} x;"
        return rf"\relax {_REWRITTEN[word]}" if word in _REWRITTEN and number != "0" else found[0]

    return _CONTROL.sub(rewritten, source)
