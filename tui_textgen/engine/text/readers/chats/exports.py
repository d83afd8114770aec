"""Choosing each file's reader, and telling an export's other files from the user's own."""

from bisect import bisect_left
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
from tui_textgen.engine.text.readers.chats.chat import Chat
from tui_textgen.engine.text.readers.file import Extract, File

_Reader = Callable[[File, str], Chat | None]  # given the file and its head

_BY_FIRST_CHARACTER: dict[str, tuple[_Reader, ...]] = {
    "{": (discord.read_json, messenger.read_json, mastodon.read, telegram.read_json),
    "[": (slack.read, discord.read_json, whatsapp.read, irc.read),
    "<": (telegram.read_html, discord.read_html, messenger.read_html),
}
_OTHERS: tuple[_Reader, ...] = (twitter.read, discord.read_text, discord.read_csv, whatsapp.read, irc.read)


def read_exports(candidates: list[File], files: list[File]) -> tuple[dict[File, Extract], set[File]]:
    chats = {file: chat for file in candidates if (chat := _read(file))}
    others = sorted((file for file in files if file not in chats), key=lambda file: file.name)
    names = [file.name for file in others]
    # Thousands of days or threads may all describe one export.
    exports = {(chat.root, chat.own_files, frozenset(chat.attached)): chat for chat in chats.values()}
    records = {
        file
        for chat in exports.values()
        for file in others[bisect_left(names, chat.root) : bisect_left(names, chat.root + "\U0010ffff")]
        if chat.owns(file.name)
    }
    return {file: chat.extract() for file, chat in chats.items()}, records


def _read(file: File) -> Chat | None:
    head = file.head
    readers = _BY_FIRST_CHARACTER.get(head.lstrip()[:1], _OTHERS)
    return next(filter(None, (read(file, head) for read in readers)), None)
