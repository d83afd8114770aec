"""Noticing a chat that was copied from a screen, or exported by a service that has no reader."""

import re

from tui_textgen.engine.text.readers.chats.chat import LOG_SOURCE

_TIME = r"(?:\d\d:\d\d(?::\d\d)?|\d:\d\d(?::\d\d|(?=\s?[AaPp][Mm])))(?:\s?[AaPp][Mm])?"
_NAME = r"([^\W\d][\w '-]{0,30})"
_HEADER = re.compile(
    rf"[\d\W]{{0,14}}{_TIME}[])]?[-, \t]+{_NAME}(?: ?:(?!\S)|\t)"  # [09:10] mira: hello
    rf"|{_NAME}(?:, \[| — |  ).{{0,20}}?{_TIME}\]?\s*$"  # Mira — Today at 9:10 AM
    rf"|<[@+]?{_NAME}> (?!.*</)"
)


def has_senders(text: str) -> bool:
    """Whether many lines name a sender, and some of the senders come again."""
    lines = list(filter(str.strip, text.splitlines()))
    names = [found[1] or found[2] or found[3] for line in lines if (found := _HEADER.match(line))]
    are_people = 1 < len(set(names)) < len(names) and not any(map(LOG_SOURCE.search, names))
    return are_people and len(names) >= len(lines) / 3
