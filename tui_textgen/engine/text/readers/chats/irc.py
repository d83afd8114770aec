"""IRC logs, as irssi, WeeChat, ZNC, HexChat and mIRC write them."""

import re

from tui_textgen.engine.text.cleaning import ESCAPE_SEQUENCE
from tui_textgen.engine.text.readers.chats.chat import LOG_SOURCE, SYSTEM, Chat, damaged
from tui_textgen.engine.text.readers.chats.records import line_blocks
from tui_textgen.engine.text.readers.file import OPENING, File

_KIND = "an IRC log"
_STYLES = re.compile(ESCAPE_SEQUENCE + r"|\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x11\x16\x1d-\x1f]")
_DATE = r"[\d/.-]{5,10}[ T]|[^\W\d]{3,5}\.? +\d\d? "
_TIME = rf"[\[(]?(?:{_DATE})?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm]|Z)?[\])]?"
_NICK = r"[ ~&@%+]?(\d{0,9}(?:[^\W\d]|[][\\`^{|}])[\w\][\\`^{|}-]{0,40})"
_TIMED = re.compile(rf"(?:\d\d)?{_TIME}(?:\s|$)")  # mIRC's colour number outlives its control character
_MESSAGE = re.compile(rf"(?:(?:\d\d)?{_TIME}\s+)?<{_NICK}>(?:\s(.*)|$)")
_WEECHAT_MESSAGE = re.compile(rf"{_TIME}\t{_NICK}\t(.*)")
_BANNER = re.compile(r"--- |\*{3,4} |\* |Session \w+|(?:Start|End) of .* buffer|\W*$")
_OWN_MARK = re.compile(
    r"(?m)^(?:--- Log opened |\*{4} BEGIN LOGGING AT |Session Ident: )|-!- \S+ \[|\* (?:Joins|Parts|Quits): "
    r"|\) has joined #|\* Now talking in #"
)
_WEECHAT_MARK = re.compile(r"(?m)^[\d: -]{19}\t(?:(?:-->|<--)\t\S+ \(|[@+][^\W\d]\S*\t|--\t.*#)")


def read(file: File, head: str) -> Chat | None:
    lines = [line for line in _unstyled(head[:OPENING]).splitlines() if line.strip()]
    if not any(_TIMED.match(line) or _OWN_MARK.search(line) for line in lines[:3]):
        return None
    is_weechat = file.suffix == ".weechatlog" or _WEECHAT_MARK.search(head)
    pattern = _WEECHAT_MESSAGE if is_weechat else _MESSAGE
    nicks = [found[1] for line in lines if (found := pattern.match(line))]
    fitting = sum(bool(_TIMED.match(line) or _BANNER.match(line) or pattern.match(line)) for line in lines)
    are_people = len(nicks) >= len(lines) / 2 and not any(map(LOG_SOURCE.search, nicks))
    if fitting < 0.7 * len(lines) or not (is_weechat or are_people or _OWN_MARK.search(head)):
        return None
    chat, number = Chat(_KIND), 0
    for block in line_blocks(file):
        for line in _unstyled(block).split("\n")[1:]:
            number += 1
            if found := pattern.match(line):
                chat.add(found[1], found[2] or "")
            elif _TIMED.match(line) or _BANNER.match(line) or number == 1:
                chat.skip(SYSTEM, bool(line.strip()))
            else:
                raise damaged(file, _KIND, f"line {number:,} has neither a time nor a sender")
    return chat


def _unstyled(text: str) -> str:
    return _STYLES.sub("", text).replace("\xa0", " ")
