"""The archive of a Mastodon account, whose posts are ActivityPub activities in `outbox.json`."""

import re
from typing import Any

from tui_textgen.engine.text.readers.chats.chat import DIRECT, Chat, folder_of
from tui_textgen.engine.text.readers.chats.records import each_json_record, html_text
from tui_textgen.engine.text.readers.file import File

_KIND = "a Mastodon archive"
_OWN_FILES = r"(?:actor|likes|bookmarks)\.json|media_attachments/"
_ACTIVITIES = r'"orderedItems"\s*:\s*\['


def read(file: File, head: str) -> Chat | None:
    if "activitystreams" not in head or not re.search(_ACTIVITIES + r"\s*\{", head):
        return None
    from selectolax.lexbor import LexborHTMLParser

    chat = Chat(_KIND, folder_of(file.name), _OWN_FILES, names_senders=False)

    def read_activity(activity: Any) -> None:
        audience = str([activity.get("to"), activity.get("cc")])
        if activity["type"] != "Create":
            chat.skip("boost")
        elif "to" in activity and not re.search(r"(?:[#:]Public|/followers)'", audience):
            chat.skip(DIRECT)
        else:
            post = LexborHTMLParser(activity["object"].get("content") or "").body
            chat.add(activity.get("actor", "").rpartition("/")[2], html_text(post, without=".quote-inline"))

    each_json_record(file, _KIND, _ACTIVITIES, read_activity)
    return chat
