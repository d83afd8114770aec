"""Chats and posts, as each service exports them."""

import re
from contextlib import suppress

from tui_textgen.engine.text.decoding import NotTextError
from tui_textgen.engine.text.readers.file import OPENING, Extract, File

# Every export shows one of these near its start, and a file that does not loads none of the readers.
_MAY_BE_CHAT = re.compile(r"\A\s*(?:[\[{<]|window\.|={20})|\d(?:[:.]| ?h ?)\d|(?i:attachments)")
_DATED_LINE = re.compile(r"\n\W{0,2}\d{1,4}[-/.] ?\d\d?[-/.]")  # it may be cut in a long message
_DOCUMENTS = (b"PK\x03\x04", b"%PDF")


def read_chats(files: list[File]) -> tuple[dict[File, Extract], set[File]]:
    """The chats among one source's files, and their exports' other files, such as profiles."""
    if not (candidates := list(filter(_may_be_chat, files))):
        return {}, set()
    from tui_textgen.engine.text.readers.chats.exports import read_exports

    return read_exports(candidates, files)


def is_unknown_chat(file: File) -> bool:
    """Whether a plain text looks like a chat in a layout that no reader knows."""
    if not _may_be_chat(file):
        return False
    from tui_textgen.engine.text.readers.chats.unknown import has_senders

    return has_senders(file.head[:OPENING])


def may_be_export(text: str) -> bool:
    """True of every chat, and also of web pages, RTF and subtitles."""
    return bool(_MAY_BE_CHAT.search(text, 0, 500) or _DATED_LINE.search(text, 0, OPENING))


def _may_be_chat(file: File) -> bool:
    with suppress(NotTextError):
        if not file.part.data.startswith(_DOCUMENTS):
            return may_be_export(file.head)
    return False
