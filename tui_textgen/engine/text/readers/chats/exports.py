"""Choosing each file's reader, and telling an export's other files from the user's own."""

from collections import Counter
from collections.abc import Callable

from tui_textgen.engine.text.readers.chats import (
    discord,
    irc,
    mastodon,
    messenger,
    slack,
    telegram,
    twitter,
    whatsapp,
)
from tui_textgen.engine.text.readers.chats.chat import OTHER_FILE, Chat
from tui_textgen.engine.text.readers.file import Extract, File

_Reader = Callable[[File, str], Chat | None]  # given the file and its head

_BY_FIRST_CHARACTER: dict[str, tuple[_Reader, ...]] = {
    "{": (discord.read_json, messenger.read_json, mastodon.read, telegram.read_json),
    "[": (slack.read, discord.read_json, whatsapp.read, irc.read),
    "<": (telegram.read_html, discord.read_html, messenger.read_html),
}
_OTHERS: tuple[_Reader, ...] = (twitter.read, discord.read_text, discord.read_csv, whatsapp.read, irc.read)


def read_exports(candidates: list[File], files: list[File]) -> dict[File, Extract]:
    """The chats among the candidates. An export's other files are covered by a `folder`, or have no text."""
    chats = {file: chat for file in candidates if (chat := _read(file))}
    extracts = {file: chat.extract() for file, chat in chats.items()}
    others = [file for file in files if file not in chats]
    # Thousands of days or threads may all describe one export.
    exports = {(chat.root, chat.own_files, frozenset(chat.attached)): file for file, chat in chats.items()}
    for file in exports.values():
        if (chat := chats[file]).own_files is None:
            continue
        inside = [other for other in others if other.name.startswith(chat.root)]
        own = [other for other in inside if chat.owns(other.name)]
        if len(own) == len(inside):
            extracts[file].folder = chat.root
        else:
            for other in own:
                extracts[other] = Extract(chat.kind, "messages", left_out=Counter({OTHER_FILE: 1}))
    return extracts


def _read(file: File) -> Chat | None:
    head = file.head
    readers = _BY_FIRST_CHARACTER.get(head.lstrip()[:1], _OTHERS)
    return next(filter(None, (read(file, head) for read in readers)), None)
