"""Web pages, e-books, office documents and subtitles. A format's module is imported when it is first met."""

import re
from importlib import import_module

from tui_textgen.engine.text.readers.file import Extract, File, Reader

_BINARY = {".docx": "docx", ".epub": "epub", ".pdf": "pdf"}
_TEXT = {
    **dict.fromkeys((".htm", ".html", ".xhtml"), "html"),
    **dict.fromkeys((".markdown", ".md"), "markdown"),
    **dict.fromkeys((".ass", ".srt", ".ssa", ".vtt"), "subtitles"),
    ".rtf": "rtf",
}
SUFFIXES = (*_BINARY, *_TEXT)

_SIGNATURE = (
    r"(?P<html>(?i:(?:<\?xml[^<>]*>\s*)?(?:<!--[^<>]*>\s*)*+<(?:!doctype\s+html|html)[\s>]))"
    r"|(?P<subtitles>WEBVTT(?:[ \t].*)?[\r\n]|\[Script Info\]|\d+\s+\d+:\d\d:\d\d[,.]\d+ --> \d)"
)


def read_document(file: File) -> Extract | None:
    """None for a file of no such format, and for a format that is text when it is to be read verbatim."""
    name = _format_by_bytes(file.part.data) or _BINARY.get(file.suffix)
    if file.reading.verbatim and name not in _BINARY.values():
        return None
    if not (name := name or _TEXT.get(file.suffix)):
        signature = re.match(_SIGNATURE, file.head.lstrip())
        name = signature.lastgroup if signature else None
    if name is None:
        return None
    read: Reader = import_module(f"{__name__}.{name}").read
    return read(file)


def _format_by_bytes(data: bytes) -> str | None:
    if data.startswith(b"PK\x03\x04"):  # a zip does not compress its members' names
        return "epub" if b"META-INF/container.xml" in data else "docx" if b"word/document" in data else None
    if re.match(rb"%PDF-\d\.\d\s*[\r\n%]", data):
        return "pdf"
    return "rtf" if data.startswith(b"{\\rtf1") else None
