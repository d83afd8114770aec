"""Messenger and Instagram chats, from Meta's "Download your information" and its encrypted chats' backup."""

import re
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.readers.chats.chat import DELETED, SYSTEM, Chat, folder_of
from tui_textgen.engine.text.readers.chats.records import MESSAGES, each_json_record
from tui_textgen.engine.text.readers.file import File

_KIND = "a Messenger or Instagram chat"
_IN_DOWNLOAD = re.compile(r"(?<![^\\/])(?:your_\w+[\\/])?messages[\\/]\w+[\\/][^\\/]+[\\/]message_\d+\.\w+$")
_DOWNLOAD_FILES = (
    r"your_\w*activity\w*/|messages/\w+(?:/[^/]+/|\.json)|(?:\w+_(?:information|and_\w+)|(?:about|your)_\w+|ads"
    r"|connections|preferences|comments|content|events|friends|groups|likes|location|media|pages|posts"
    r"|search_history|stories)/.*(?:\.json|no-data\.txt)$"
)
_THREAD_FILES = r"(?:photos|videos|audio|gifs|files)/"
_EMOJI = r"[^\w\0-\u2100]{1,8}"
_REACTION = re.compile(
    rf"(?!I )(?:.{{1,50}} )?(?:[Rr]eacted {_EMOJI} to your message|[Ll]iked a message"
    rf"|(?:(?:a )?réagi|reaccionó|reagiu|reagito) (?:\w+ )?{_EMOJI} \w+ \w+ m\w+"
    rf"|mit {_EMOJI} auf deine Nachricht reagiert)\.? ?"
)
# Newer exports do not mark these, and file them under whoever caused them.
_EVENT = re.compile(
    r" (?:sent (?:an attachment|a live location|a location)|(?:left|created|joined) the (?:group|chat)"
    r"|(?:added|removed) .{1,200} (?:to|from) the group|named the group .*|(?:un)?pinned a message"
    r"|changed the (?:group photo|(?:chat )?theme.*)|set the (?:emoji|quick reaction) to .*|shared a story"
    r"|(?:set|cleared) (?:the|your|his own|her own|their own) nickname.*|created a poll: .*"
    r"|(?:started|joined) (?:an?|the) (?:video |audio )?(?:call|chat)|missed (?:a|your) (?:video )?call.*"
    r"|(?:voted for|(?:removed|changed) \w+ vote \w+|added) \".{1,200} the poll.*)\.\Z"
)
_NOTICE = re.compile(
    r"This poll is no longer available|(?:The (?:video )?(?:call|chat)|Audio call|Video chat) ended\.?\Z"
    r"|You (?:are now connected on Messenger|can now (?:call|message).{0,12} each other)"
    r"|\S+ started (?:an audio call|a video chat)\Z"
)
_NOT_NAMES = {
    *("i", "we", "he", "she", "they", "who", "why"),
    *("and", "just", "have", "has", "already", "finally"),
}
_SYSTEM_TYPES = ("Subscribe", "Unsubscribe", "Call")


def read_json(file: File, head: str) -> Chat | None:
    is_backup = '"threadName"' in head and '"senderName"' in head
    has_messages = is_backup or ('"sender_name"' in head and '"timestamp_ms"' in head)
    inside = _IN_DOWNLOAD.search(file.name)
    if not (inside or (has_messages and re.search(MESSAGES, head))):
        return None
    if inside:
        root = file.name[: inside.start()]
        chat = Chat(_KIND, root, _DOWNLOAD_FILES + r"|.*\.json$" * root.lower().endswith(".zip/"))
    elif re.search(r"_\w+[\\/]message_\d+\.json$", file.name):
        chat = Chat(_KIND, folder_of(file.name), _THREAD_FILES)
    else:
        chat = Chat(_KIND, folder_of(file.name), r"media/" if is_backup else None)

    def read(message: Any) -> None:
        text = _repaired(message.get("text" if is_backup else "content") or "")
        chat.skip("reaction", len(message.get("reactions", ())))
        if message.get("is_unsent") or message.get("isUnsent"):
            chat.skip(DELETED)
        elif ("message" in text or not text.isascii()) and _REACTION.fullmatch(text):
            chat.skip("reaction")
        elif message.get("type") in _SYSTEM_TYPES or "call_duration" in message or _is_system(text):
            chat.skip(SYSTEM)
        else:
            sender = message.get("senderName" if is_backup else "sender_name", "")
            chat.add(_repaired(sender), text.removesuffix(" (edited)"))

    each_json_record(file, _KIND, MESSAGES, read)
    return chat


def read_html(file: File, head: str) -> None:
    """Its classes are generated, and change from one year to the next."""
    if not re.search(r"message_\d+\.html$", file.name) or f"{file.name[:-4]}json" in file.siblings:
        return
    if _IN_DOWNLOAD.search(file.name) or re.search("_a6-g|uiBoxWhite", head):
        raise TextgenError(
            f"{file.name} looks like {_KIND} in HTML, which cannot be read. Download it again as JSON."
        )


def _is_system(text: str) -> bool:
    event = _EVENT.search(text, 0, 400) if text.endswith(".") else None
    if event and (subject := text[: event.start()].split()):  # a name, which may be a handle in lower case
        return len(subject) <= 4 and not any(word.lower() in _NOT_NAMES for word in subject)
    return bool(_NOTICE.match(text))


def _repaired(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character of its own."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:  # the backup has no such fault
        return text
