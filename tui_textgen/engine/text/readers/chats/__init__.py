"""Chats and posts, as each service exports them."""

import re
from contextlib import suppress
from weakref import WeakKeyDictionary

from tui_textgen.engine.text.decoding import NotTextError
from tui_textgen.engine.text.readers.file import Extract, File

# Every export shows one of these near its start, and a file that does not loads none of the readers.
_MAY_BE_CHAT = re.compile(r"\A\s*(?:[\[{<]|window\.|={20})|\d(?:[:.]| ?h ?)\d|(?i:attachments)")
_DOCUMENTS = (b"PK\x03\x04", b"%PDF")
_unclaimed: WeakKeyDictionary[File, Extract | None] = WeakKeyDictionary()


def read_chat(file: File) -> Extract | None:
    """A source's files are read together, as only a chat can tell which of the others are its export's."""
    if file not in _unclaimed:
        files = list(file.siblings.values())
        files = files if file in files else [file]
        _unclaimed.update(dict.fromkeys(files) | _read_together(files))
    return _unclaimed.pop(file)


def _read_together(files: list[File]) -> dict[File, Extract]:
    if not (candidates := list(filter(_may_be_chat, files))):
        return {}
    from tui_textgen.engine.text.readers.chats.exports import read_exports

    return read_exports(candidates, files)


def _may_be_chat(file: File) -> bool:
    with suppress(NotTextError):
        return not file.part.data.startswith(_DOCUMENTS) and bool(_MAY_BE_CHAT.search(file.head, 0, 500))
    return False
