"""The cues of SubRip, WebVTT and SubStation files, without their markup."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_TIME = r"-?\d{1,9}:\d[\d:.,]{0,20}"  # loosely, so that a mistyped one is not learnt as speech
_TIMES = re.compile(rf"({_TIME})[\d ]{{0,9}}-- ?> *({_TIME})")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_RUBY = re.compile(r"<rt\b[^<>]*>[^<]*")
# A tag opens with a letter or is a time, so "1 < 2" and "<3" are speech.
_MARKUP = re.compile(rf"</?[a-zA-Z][^<>]*>|<{_TIME}>|\{{(?:\\|[yY]:)[^{{}}]*\}}")
_ENTITY = re.compile(r"&#?\w{1,32};")


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]  # a line that opens with a tab names its speaker: "\tAnn\tHello"


def cues_of(lines: list[str], left_out: Counter[str]) -> Iterator[Cue]:
    """SubRip and WebVTT. A blank line ends nothing: people leave them out, and YouTube puts them in cues."""
    is_vtt = next(filter(None, lines), "").startswith("WEBVTT")
    timed = [(index, times) for index, line in enumerate(lines) if (times := _TIMES.match(line))]
    ends = [index for index, _ in timed[1:]]
    for (index, times), end in zip(timed, [*ends, len(lines)], strict=False):
        own = lines[index + 1 : end]
        if end < len(lines) and own:  # the next cue's number or name
            is_name = is_vtt and own[-2:-1] == [""] and any(own[:-1])
            if is_name or (own[-1].isdecimal() and (not is_vtt or own[-2:-1] == [""])):
                own.pop()
        text = "\n".join(own)
        if is_vtt:
            text = re.split(r"(?:^|\n)\n(?:NOTE|STYLE|REGION)\b", text, maxsplit=1)[0]
        text, readings = _RUBY.subn("", text)
        left_out["ruby reading"] += readings
        yield Cue(_seconds(times[1]), _seconds(times[2]), _lines(_VOICE.sub("\n\t\\1\t", text)))


def substation_cues(lines: list[str]) -> list[Cue]:
    """In the order of time, and once each, though an effect may draw a line in several layers."""
    cues: dict[tuple[float, str], Cue] = {}
    for line in lines:
        fields = [each.strip() for each in line.split(",", 9)]
        is_dialogue = line.startswith("Dialogue:") and len(fields) == 10
        if is_dialogue and (times := _TIMES.match(f"{fields[1]} --> {fields[2]}")):
            name, text = fields[4], fields[9]
            if not re.search(r"\\p[1-9]", text):  # a drawing
                text = re.sub(r"\\[Nn]", "\n", re.sub(r"\{[^{}]*\}", "", text)).replace(r"\h", " ")
                cue = Cue(
                    _seconds(times[1]), _seconds(times[2]), _lines(f"\t{name}\t{text}" if name else text)
                )
                cues.setdefault((cue.start, text), cue)
    return sorted(cues.values(), key=lambda cue: cue.start)


def _lines(text: str) -> list[str]:
    text = _ENTITY.sub(
        lambda found: html.unescape(found[0]), _MARKUP.sub("", re.sub(r"<br ?/?>", "\n", text))
    )
    lines = (re.sub(r"[^\S\t]+", " ", line).strip(" ") for line in text.split("\n"))
    return list(filter(None, lines))


def _seconds(time: str) -> float:
    parts = re.findall(r"\d+(?:\.\d+)?", time.replace(",", "."))
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts)))
