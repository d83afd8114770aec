"""Discord: DiscordChatExporter's four formats, and the data package that Discord itself sends."""

import os
import re
from typing import Any

from tui_textgen.engine.text.readers.chats.chat import (
    ATTACHMENT,
    BOT,
    FORWARDED,
    SYSTEM,
    Chat,
    both_names,
    damaged,
    folder_of,
)
from tui_textgen.engine.text.readers.chats.records import (
    MESSAGES,
    WHOLE_FILE,
    each_json_record,
    entries,
    html_records,
    html_text,
)
from tui_textgen.engine.text.readers.chats.timestamps import MARKS, STAMP
from tui_textgen.engine.text.readers.file import File
from tui_textgen.engine.text.readers.tables import delimited_rows

_KIND, _PACKAGE = "a Discord chat", "a Discord data package"
_PREAMBLE = re.compile(r"\s*={20,}\s+Guild: [^\r\n]*+\s+Channel: ")
_POSTAMBLE = re.compile(r"\n={20,}\s+Exported .{1,20} message\(s\)\s+={20,}")
_OLD_STAMP = r"\d\d-[^\W\d]{3,5}\.?-\d\d [^\]\n]{5,12}"
_HEADER = re.compile(rf"\n\[[{MARKS}]*+(?:{STAMP}|{_OLD_STAMP})\] ([^\n]+)")
_EXTRAS = re.compile(r"\n\{(Attachments|Embed|Stickers|Reactions|Forwarded Message)\} *(?:\n|\Z)")
# Text and CSV do not mark system lines, but the exporter writes them in English in every locale.
_SYSTEM_LINE = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Left the group|(?:Added|Removed) a recipient"
    r"|Added .{1,40} to the group|Removed .{1,40} from the group|Changed the channel (?:name|icon)"
    r"|Started a call that lasted [\d,]+ minutes)\.|Changed the channel name: .*"
)
# The exporter gives a number for the types that it has no name for; these two are commands to bots.
_TYPED = ("Default", "Reply", "0", "19", "20", "23")
_RAW_MARKUP = re.compile(r"<(?:@[!&]?|#|t:)\d+(?::\w)?>")
_PACKAGE_FILES = (
    r"README\.txt|(?:account|activit\w+|ads|programs|servers|support_tickets)/.*\.(?:json|csv)$"
    r"|[^/]+/(?:(?:index|user)\.json|c?\d+/[\w-]+\.json|(?:analytics|modeling|reporting|tns)/events)"
)


def read_text(file: File, head: str) -> Chat | None:
    if not _PREAMBLE.match(head):
        return None
    chat, is_whole = _exported(file), False
    for author, text in entries(file, _HEADER):
        text, *after = _POSTAMBLE.split(text, 1) if "\n=" in text else [text]
        is_whole = bool(after)
        text, *extras = _EXTRAS.split(text) if "\n{" in text else [text]
        chat.skip("reaction", extras[::2].count("Reactions"))
        if extras[:1] == ["Forwarded Message"] and not text.strip():
            chat.skip(FORWARDED)
        else:
            _add(chat, author.rstrip().removesuffix(" (pinned)"), text.strip())
    if not is_whole and "Exported 0 message(s)" not in head:
        raise damaged(file, _KIND, "it is cut short" if chat.texts else "no message's date can be read")
    return chat


def read_csv(file: File, head: str) -> Chat | None:
    if "attachments" not in head[:300].lower():
        return None
    for line in head[:400].splitlines():
        headings = set(map(_key, re.split(r"[\t,;|]", line))) - {""}
        if headings == {"id", "timestamp", "contents", "attachments"}:
            chat, owner = _package(file)
            break
        if headings >= {"author", "date", "content", "attachments", "reactions"}:
            chat, owner = _exported(file), ""
            break
    else:
        return None
    first: list[str] = []
    header: list[str] = []
    for row in delimited_rows(file.name, file.suffix, file.text)[0]:
        if (not header or row == first) and headings.issubset(map(_key, row)):  # joined exports repeat it
            first, header = row, list(map(_key, row))
        elif header:
            if len(row) < len(headings) - 2 or any(row[len(header) :]):
                raise damaged(file, chat.kind, f"the row {','.join(row)[:60]!r} does not fit its header")
            cells = dict(zip(header, row, strict=False))
            _add(chat, cells.get("author", owner), cells.get("content") or cells.get("contents", ""))
    return chat


def read_json(file: File, head: str) -> Chat | None:
    if re.match(r"\s*\[\s*\{", head) and all(f'"{key}"' in head for key in ("ID", "Timestamp", "Contents")):
        if '"Attachments"' not in head:
            return None
        package, owner = _package(file)
        each_json_record(file, _PACKAGE, WHOLE_FILE, lambda row: _add(package, owner, row["Contents"] or ""))
        return package
    if not all(re.search(rf'"{key}"\s*:\s*\{{', head) for key in ("guild", "channel")):
        return None
    if '"dateRange"' not in head and not re.search(MESSAGES, head):
        return None
    chat = _exported(file)

    def read(message: Any) -> None:
        author = message["author"]
        chat.skip("reaction", len(message.get("reactions", ())))
        if str(message.get("type", "Default")) not in _TYPED:
            chat.skip(SYSTEM)
        elif author.get("isBot"):
            chat.skip(BOT)
        elif "forwardedMessage" in message and not message["content"]:
            chat.skip(FORWARDED)
        else:
            chat.add(both_names(author.get("nickname"), author["name"]), _plain(chat, message["content"]))

    each_json_record(file, _KIND, MESSAGES, read)
    return chat


def read_html(file: File, head: str) -> Chat | None:
    if not re.search(r'<div class="?(?:preamble__entry|chatlog__message-group)\b', head):
        return None
    text = file.decoded.text
    if not re.search("postamble|</html>", text.excerpt(max(0, len(text) - 1000), 1000)):
        raise damaged(file, _KIND)
    chat = _exported(file)
    for group in html_records(file, '<div class="?chatlog__message-group', ".chatlog__message-group"):
        name = group.css_first(".chatlog__author, .chatlog__author-name")
        author = both_names(name.text().strip(), name.attributes.get("title")) if name else ""
        is_bot = group.css_first(".chatlog__author-tag, .chatlog__bot-tag, .chatlog__bot-label")
        for message in group.css(".chatlog__message"):
            if message.css_first(".chatlog__system-notification-content"):
                chat.skip(SYSTEM)
            elif is_bot:
                chat.skip(BOT)
            elif content := message.css_first(".chatlog__content"):
                chat.add(author, html_text(content, without=".chatlog__edited-timestamp"))
            else:
                chat.skip(FORWARDED if message.css_first(".chatlog__forwarded") else ATTACHMENT)
    return chat


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def _exported(file: File) -> Chat:
    return Chat(_KIND, f"{file.name}_Files", "/")


def _package(file: File) -> tuple[Chat, str]:
    """The chat, and its one author. The names of the package's folders follow the account's language."""
    if not re.search(r"(?<![^\\/])c?\d+[\\/]messages\.\w+$", file.name):
        return Chat(_PACKAGE, names_senders=False), ""
    root = folder_of(file.name, 3)
    paths = (
        f"{root}{folder}{slash}user.json" for folder in ("Account", "account") for slash in ("/", os.sep)
    )
    account = next((file.siblings[path].head for path in paths if path in file.siblings), "")
    name = re.search(r'"username"\s*:\s*"([^"]*)', account)
    is_archive = root.lower().endswith(".zip/")
    own_files = _PACKAGE_FILES + r"|.*\.json$" * is_archive
    return Chat(_PACKAGE, root, own_files, names_senders=False), name[1] if name else ""


def _add(chat: Chat, author: str, text: str) -> None:
    if chat.kind == _KIND and _SYSTEM_LINE.fullmatch(text):
        chat.skip(SYSTEM)
    else:
        chat.add(author, _plain(chat, text))


def _plain(chat: Chat, text: str) -> str:
    """Without the mentions that are only an id."""
    if "<" in text:
        text, count = _RAW_MARKUP.subn("", text)
        chat.skip("mention", count)
    return text
