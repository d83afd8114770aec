"""A chat's messages, and the transcript in which they are typed.

A transcript begins with a heading: `[system]`, `[user]` or `[assistant]`, on a line of its own. Any other
text is one message from the user. A line of a message that looks like a heading has a backslash before it.
"""

import re
from collections.abc import Sequence
from typing import Literal, TypedDict, cast

from tui_textgen.engine.errors import TextgenError

Role = Literal["system", "user", "assistant"]

_HEADING = r"\[(system|user|assistant)\][ \t]*\r?$"
_HEADINGS = re.compile(rf"^[ \t]*{_HEADING}", re.MULTILINE | re.IGNORECASE)
_TO_ESCAPE = re.compile(rf"^(?=\\*[ \t]*{_HEADING})", re.MULTILINE | re.IGNORECASE)
_ESCAPED = re.compile(rf"^\\(?=\\*[ \t]*{_HEADING})", re.MULTILINE | re.IGNORECASE)


class Message(TypedDict):
    role: Role
    content: str


def is_transcript(text: str) -> bool:
    return bool(_HEADINGS.match(text.lstrip()))


def messages_of(text: str, system: str = "") -> list[Message]:
    """An empty system prompt is left out, so that the model's template can supply its own."""
    messages = [Message(role="user", content=text)]
    if is_transcript(text):
        parts = _HEADINGS.split(text.lstrip())
        messages = [
            Message(role=cast(Role, role.lower()), content=_ESCAPED.sub("", content).strip("\r\n"))
            for role, content in zip(parts[1::2], parts[2::2], strict=True)
        ]
        messages = [each for each in messages if each["role"] != "system" or each["content"].strip()]
    if system and any(message["role"] == "system" for message in messages):
        raise TextgenError("The prompt has a [system] part, so leave out --system.")
    return [Message(role="system", content=system), *messages] if system else messages


def transcript_of(messages: Sequence[Message]) -> str:
    escaped = (_TO_ESCAPE.sub(r"\\", message["content"]) for message in messages)
    return "\n".join(f"[{each['role']}]\n{text}" for each, text in zip(messages, escaped, strict=True))
