"""A chat's messages, and the transcript in which they are typed.

A transcript begins with a heading: `[system]`, `[user]` or `[assistant]`, on a line of its own. Any other
text is one message from the user. Blank lines around a message are not part of it. A backslash before a line
keeps it in its message, if it would be taken for a heading or for such a blank line.
"""

import re
from collections.abc import Sequence
from typing import Literal, TypedDict, cast, get_args

from tui_textgen.engine.errors import TextgenError

Role = Literal["system", "user", "assistant"]

_HEADING = r"\[(system|user|assistant)\][ \t]*\r?$"
_HEADINGS = re.compile(rf"^[ \t]*{_HEADING}", re.MULTILINE | re.IGNORECASE)
_SPECIAL_LINE = rf"^{{0}}(?=\\*[ \t]*{_HEADING})|\A{{0}}(?=\\*\r?\n)|(?<=\n){{0}}(?=\\*\Z)"
_TO_ESCAPE, _ESCAPED = (
    re.compile(_SPECIAL_LINE.format(mark), re.MULTILINE | re.IGNORECASE) for mark in ("", r"\\")
)


class Message(TypedDict):
    role: Role
    content: str


def is_heading(line: str) -> bool:
    return bool(_HEADINGS.fullmatch(line))


def is_transcript(text: str) -> bool:
    return bool(_HEADINGS.match(text.lstrip()))


def messages_of(text: str, system: str = "") -> list[Message]:
    """An empty system prompt is left out, so that the model's template can supply its own."""
    messages = [Message(role="user", content=text)]
    if is_transcript(text):
        parts = _HEADINGS.split(text.lstrip())
        messages = [
            Message(role=cast(Role, role.lower()), content=_ESCAPED.sub("", content.strip("\r\n")))
            for role, content in zip(parts[1::2], parts[2::2], strict=True)
        ]
        messages = [each for each in messages if each["role"] != "system" or each["content"].strip()]
    if system and any(message["role"] == "system" for message in messages):
        raise TextgenError("The prompt has a [system] part, so leave out --system.")
    return [Message(role="system", content=system), *messages] if system else messages


def checked_messages(messages: Sequence[Message]) -> Sequence[Message]:
    if not isinstance(messages, Sequence) or not messages:
        raise TextgenError("A prompt must be a string, or a list of one or more messages.")
    for message in messages:
        is_sound = isinstance(message, dict) and message.get("role") in get_args(Role)
        if not (is_sound and isinstance(message.get("content"), str)):
            raise TextgenError(
                f"A message needs a role (system, user or assistant) and a string as its content. "
                f"This one is {message!r:.80}."
            )
    return messages


def transcript_of(messages: Sequence[Message]) -> str:
    escaped = (_TO_ESCAPE.sub(r"\\", message["content"]) for message in messages)
    return "\n".join(f"[{each['role']}]\n{text}" for each, text in zip(messages, escaped, strict=True))


def editable(text: str, system: str = "") -> str:
    """As a transcript that has a place for a system prompt."""
    messages = messages_of(text, system)
    has_system = any(message["role"] == "system" for message in messages)
    return transcript_of(messages if has_system else [Message(role="system", content=""), *messages])


def with_reply(text: str, reply: str) -> str:
    """The transcript with this reply in it, and room for the next message."""
    messages = messages_of(text)
    if messages[-1]["role"] == "assistant":  # the reply went on from that
        messages.pop()
    turns = Message(role="assistant", content=reply), Message(role="user", content="")
    return editable(transcript_of([*messages, *turns]))


def as_options(text: str) -> tuple[str, str]:
    """The `--system` and the `--prompt` that give this chat. Several turns stay a transcript."""
    messages = messages_of(text)
    system = messages.pop(0)["content"] if messages and messages[0]["role"] == "system" else ""
    is_plain = [each["role"] for each in messages] == ["user"] and not is_transcript(messages[0]["content"])
    return system, messages[0]["content"] if is_plain else transcript_of(messages)


def last_message(text: str) -> str:
    """The user's last that is not blank."""
    said = [
        each["content"] for each in messages_of(text) if each["role"] == "user" and each["content"].strip()
    ]
    return said[-1] if said else ""
