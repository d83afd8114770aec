"""Chats and posts, as each service exports them."""

import re
from contextlib import suppress

from tui_textgen.engine.text.decoding import NotTextError
from tui_textgen.engine.text.readers.file import Extract, File

# Every export shows one of these near its start, and a file that does not loads none of the readers.
_MAY_BE_CHAT = re.compile(r"\A\s*(?:[\[{<]|window\.|={20})|\d(?:[:.]| ?h ?)\d|(?i:attachments)")
_DOCUMENTS = (b"PK\x03\x04", b"%PDF")


def read_chats(files: list[File]) -> tuple[dict[File, Extract], set[File]]:
    """The chats among one source's files, and their exports' other files, such as profiles."""
    if not (candidates := list(filter(_may_be_chat, files))):
        return {}, set()
    from tui_textgen.engine.text.readers.chats.exports import read_exports

    return read_exports(candidates, files)


def _may_be_chat(file: File) -> bool:
    with suppress(NotTextError):
        return not file.part.data.startswith(_DOCUMENTS) and bool(_MAY_BE_CHAT.search(file.head, 0, 500))
    return False
