"""Slack's workspace export: a folder for each channel, with a JSON file for each day."""

import html
import re
from typing import Any
from weakref import WeakKeyDictionary

from tui_textgen.engine.text.readers.chats.chat import (
    BOT,
    DELETED,
    DIRECT,
    SYSTEM,
    Chat,
    both_names,
    folder_of,
)
from tui_textgen.engine.text.readers.chats.records import WHOLE_FILE, each_json_record
from tui_textgen.engine.text.readers.file import File

_KIND = "a Slack export"
_OWN_FILES = (
    r"(?:users|org_users|channels|groups|dms|mpims|integration_logs|canvases|lists|huddle_transcripts"
    r"|file_conversations|content_flags)\.json|__uploads/|[^/]+/(?:[\d-]{10}|canvas_in_the_conversation)\.json"
)
_TYPED = (None, "thread_broadcast", "me_message", "file_share")
_MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
_DIRECT_FOLDER = re.compile(r"(?:D[A-Z\d]{2,}|mpdm-.*)[\\/]")

Names = dict[str, tuple[str, str]]  # by id: the full name, and the name in a mention
_lists: WeakKeyDictionary[File, Names] = WeakKeyDictionary()  # each is needed for every day of every channel


def read(file: File, head: str) -> Chat | None:
    root = folder_of(file.name, 2)
    has_messages = re.search(r'"ts"\s*:\s*"\d{9,10}\.\d+"', head) and re.search(
        r'"type"\s*:\s*"message"', head
    )
    is_day = re.search(r"[\\/][\d-]{10}\.json$", file.name) and f"{root}channels.json" in file.siblings
    if not ((has_messages or is_day) and re.match(r"\s*\[\s*\{", head)):
        return None
    users = _names(file, f"{root}users.json") or _names(file, f"{root}org_users.json")
    channels = _names(file, f"{root}channels.json")
    chat = Chat(_KIND, root, _OWN_FILES if users or channels else None)
    is_direct = _DIRECT_FOLDER.match(file.name, len(root)) and any(
        f"{root}{name}.json" in file.siblings for name in ("dms", "mpims")
    )

    def shown(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups()
        if sign == "!":
            return label or f"@{target}"
        if not sign:
            return label or target.removeprefix("mailto:")
        name = label or (users if sign == "@" else channels).get(target, ("", ""))[1]
        chat.skip("mention", not name)
        return sign + name if name else ""

    def read_message(message: Any) -> None:
        subtype, user = message.get("subtype"), message.get("user", "")
        if is_direct:
            chat.skip(DIRECT)
        elif subtype == "tombstone":
            chat.skip(DELETED)
        elif subtype == "bot_message" or message.get("bot_id") or user == "USLACKBOT":
            chat.skip(BOT)
        elif subtype not in _TYPED or re.match(
            r"<@[^>]+> (?:uploaded|shared) a file", message.get("text", "")
        ):
            chat.skip(SYSTEM)
        else:
            names = users.get(user) or _names_of(message.get("user_profile") or {})
            chat.skip("reaction", len(message.get("reactions", ())))
            chat.add(both_names(*names) or user, html.unescape(_MARKUP.sub(shown, message.get("text", ""))))

    each_json_record(file, _KIND, WHOLE_FILE, read_message)
    return chat


def _names(file: File, path: str) -> Names:
    if (listing := file.siblings.get(path)) is None:
        return {}
    if listing not in _lists:
        names: Names = {}
        each_json_record(listing, _KIND, WHOLE_FILE, lambda each: names.update({each["id"]: _names_of(each)}))
        _lists[listing] = names
    return _lists[listing]


def _names_of(user: Any) -> tuple[str, str]:
    fields = user | (user.get("profile") or {})
    full_name = fields.get("real_name") or ""
    return full_name, fields.get("display_name") or fields.get("name") or full_name
