"""Telegram Desktop's export of one chat or a whole account, as JSON or HTML."""

import re
from typing import Any

from tui_textgen.engine.text.readers.chats.chat import BOT, FORWARDED, SYSTEM, Chat, damaged, folder_of
from tui_textgen.engine.text.readers.chats.records import MESSAGES, each_json_record, html_records, html_text
from tui_textgen.engine.text.readers.file import File

_KIND = "a Telegram export"
_OWN_FILES = (
    r"(?:photos|stickers|video_files|voice_messages|round_video_messages|profile_pictures|stories"
    r"|chats/chat_\d+)/|contacts/contact_|css/style\.css|js/script\.js|export_results\.html"
    r"|lists/(?:chats|contacts|frequent|sessions|web_sessions|profile_\w+|stories|other_data)\."
)
_CHAT_TYPE = re.compile(
    r'"type"\s*:\s*"(?:(?:personal|bot)_chat|saved_messages|(?:private|public)_(?:(?:super)?group|channel))"'
)
_ACCOUNT = re.compile(r'\s*\{\s*"about"\s*:\s*"(?:(Here is the data you requested)|[^"]*Telegram)')
_MESSAGE = re.compile(r'"(?:text_entities|date_unixtime)"\s*:|"from_id"\s*:\s*"(?:user|channel)\d')
_NOTIFICATIONS = "user777000"  # Telegram itself, which sends the login codes
_DELETED = "Deleted Account"


def read_json(file: File, head: str) -> Chat | None:
    has_messages = re.search(MESSAGES, head) and (_CHAT_TYPE.search(head) or _MESSAGE.search(head))
    about = _ACCOUNT.match(head)  # an account's contacts may fill the head, and this is in its language
    if not (has_messages or (about and (about[1] or file.name.endswith("result.json")))):
        return None
    chat = Chat(_KIND, folder_of(file.name), _OWN_FILES)

    def read(message: Any) -> None:
        if "file" in message:
            chat.attached.add(message["file"])
        if message.get("type", "message") != "message" or message.get("from_id") == _NOTIFICATIONS:
            chat.skip(SYSTEM)
        elif "forwarded_from" in message:
            chat.skip(FORWARDED)
        elif "via_bot" in message:
            chat.skip(BOT)
        else:
            text = message.get("text", "")
            if isinstance(text, list):  # links and styled words are fragments of their own
                text = "".join([part if isinstance(part, str) else part["text"] for part in text])
            chat.add(message.get("from") or _DELETED, text)

    each_json_record(file, _KIND, MESSAGES, read)
    return chat


def read_html(file: File, head: str) -> Chat | None:
    if 'class="page_body chat_page"' not in head or 'class="history"' not in head:
        return None
    if "</html>" not in file.decoded.text.excerpt(max(0, len(file.decoded.text) - 200), 200):
        raise damaged(file, _KIND)
    in_account = re.search(r"chats[\\/]chat_\d+[\\/][^\\/]+$", file.name)
    chat, sender = Chat(_KIND, folder_of(file.name, 3 if in_account else 1), _OWN_FILES), ""
    for message in html_records(file, '<div class="message ', "div.message"):
        if link := message.css_first("a.media_file"):
            chat.attached.add(link.attributes.get("href") or "")
        # One sender's run of messages names the sender once.
        if name := message.css_first(".message > .body > .from_name"):
            sender = name.text(deep=False).strip()
        if "service" in (message.attributes.get("class") or "") or sender == "Telegram":
            chat.skip(SYSTEM)
        elif message.css_first(".forwarded"):
            chat.skip(FORWARDED)
        elif " via @" in sender:
            chat.skip(BOT)
        else:
            chat.add(sender, html_text(message.css_first(".message > .body > .text")))
    return chat
