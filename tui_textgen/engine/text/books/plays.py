"""Plays and transcripts: who speaks, and what is spoken."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from tui_textgen.engine.text.books.titles import ROMAN, is_scene, is_section, is_title, numbered_heading
from tui_textgen.engine.text.layout import is_closed, is_stanza

# Lines that stand where headings were. Neither is white space, and neither is learnt.
NEW_SCENE, NEW_SECTION = "\x0e", "\x0f"


_TITLE = "(?i:mrs?|ms|dr|st|mme|mlle|rev|prof|capt|sra?)"
_NAME_WORD = rf"(?:{_TITLE}\.|[MK1-9]\.(?=\ \w\w)|[\w'’-]{{1,25}}+)"
_ASIDE = r"(?:\[[^\[\]]*+\]?|\([^()]*+\)?)"
_CUE = re.compile(
    rf"""(?P<indent>\s*+)[_*]*+
    (?P<name>(?![a-zа-я\W]){_NAME_WORD}(?:,?\ \ ?(?:&\ ?)?{_NAME_WORD}){{0,4}}?)[_*]*+
    (?:\ ?(?P<aside>{_ASIDE})(?P<aside_mark>[.:])?
      |\ ?(?P<mark>[:：]|\.(?:\ ?(?:—|--))?)(?![.\d])[_*]*+|\s*$)
    (?:\s*$|(?:\s+|(?<=[：—\])-]))(?P<speech>\S.*))""",
    re.VERBOSE,
)
_LOG_LEVEL = "info|debug|warn|warning|error|trace|fatal"
_NO_NAME = rf"{ROMAN}|[\d ]+|{_TITLE}|(?i:yes|no|oh|ok|note|nb|ps|todo|{_LOG_LEVEL})"
# Older editions leave the bracket open. One after an escape character begins a colour code.
_BRACKETS = r"_?\[(?<!\x1b\[)(?:[^\[\]]*+\]|_?[A-Z][^\[\]\n]*+)_?[.:]?"
_BEFORE_STOP = r"(?<=[^\W_]) _?\[[^\[\]]*+\]_?(?=[.,:;!?])"  # the stop is the sentence's own
_PARENTHESES = r"(?m)(?:\A|(?<=[.!?…]))\s*+\([^()]*+\)\.?|^ *+\([^()]*+\)\.?$|\([^()]*+(?<=\.)\)"
_PLAIN_PARENTHESES = r"\A\([^()]*+\)\.?(?=\s*\Z)|\([A-Z ]{5,30}\)|\((?i:laugh|applau|inaud)[^()]{0,20}\)"
_ENTRANCE = r"(?:[A-Z][^.\n]{0,60}\. ){0,2}(?:Enter|Re-enter|Exit|Exeunt|Manet|Manent)\b(?![,!?])"
_EXIT = r"(?m)(?:(?<=\n)|(?<=\s\s))(?:Exit|Exeunt)\b[^\n!?]{0,60}$|(?<=[.!?] )(?:Exit|Exeunt)\.$"
_DIRECTION = "stage direction"
_LONGEST_SETTING = 8000
_OUTBURST = "[!?！？…]"


class Speech(NamedTuple):
    speaker: str  # empty for text that is nobody's, such as a preface
    text: str


@dataclass(frozen=True)
class Style:
    """How a play names its speakers."""

    own_line: bool
    mark: str
    in_capitals: bool
    after_blank: bool
    any_case: bool  # a name may begin in lower case

    @property
    def kind(self) -> str:
        return "a transcript" if self.mark == ":" and not self.own_line else "a play"

    def cue(self, line: str) -> re.Match[str] | None:
        """The match of a line that names a speaker in this style."""
        if self.mark not in line and line.isascii() and "(" not in line and "[" not in line:
            return None  # most lines, and quicker than the pattern
        found = _cue(line, self.any_case)
        if not found or (self.in_capitals and not found["name"].isupper() and found["mark"] != ":"):
            return None
        return found if found["aside"] or _mark(found) == self.mark else None

    def __contains__(self, line: object) -> bool:
        """Whether a line names a speaker."""
        return isinstance(line, str) and self.cue(line) is not None


def detect_style(lines: list[str], is_wanted: bool) -> Style | None:
    """A play's few names keep coming back, and begin much of its text.

    Names that are not in capitals may be a pasted chat's or a form's. They count only beside scenes or stage
    directions, or if `is_wanted`: somebody has asked for an author.
    """
    cues = {at: found for at, line in enumerate(lines) if line and (found := _cue(line, is_wanted))}
    forms = Counter((not found["speech"], _mark(found)) for found in cues.values() if not found["aside"])
    if not forms:
        return None
    own_line, mark = forms.most_common(1)[0][0]
    cues = {
        at: found
        for at, found in cues.items()
        if found["aside"] or (not found["speech"], _mark(found)) == (own_line, mark)
    }
    names = [found["name"] for found in cues.values()]
    counts = Counter(names)
    recurring = sum(count for count in counts.values() if count > 1)
    turns = sum(name != after for name, after in pairwise(names))
    after_blank = sum(not at or not lines[at - 1] for at in cues) >= 0.8 * len(cues)
    starts = sum(bool(line) and not (after_blank and above) for above, line in pairwise(["", *lines]))
    if len(cues) < (0.25 if after_blank else 0.15) * starts or turns < max(1, 0.5 * len(cues)):
        return None
    in_capitals = 2 * sum(map(str.isupper, names)) > len(names)
    is_staged = any(
        is_scene(line) or line.startswith(("[Exit", "[Exeunt", "[Enter", "[Scene")) for line in lines
    )
    if not (is_staged and in_capitals) and recurring < max(2, 0.5 * len(cues)):
        return None
    filled = [(at, line) for at, line in enumerate(lines) if line]
    endings = [line for (_, line), (at, _) in pairwise(filled) if at in cues and not is_scene(line)]
    is_spoken = sum(is_closed(line) or line[-1] in "])-—" for line in endings) >= 0.65 * len(endings)
    is_long = len(cues) >= 100 and mark != ":" and len(counts) * 5 < len(cues)  # its scenes missed the sample
    is_spoken = is_spoken and not counts.keys() & {"Q", "QUESTION"}  # labels, and not people
    if not (is_wanted or (is_spoken and (in_capitals or is_staged or is_long))):
        return None
    any_case = 2 * sum(lines[at][0].islower() for at in cues) > len(cues)
    return Style(own_line, mark, in_capitals, after_blank, any_case)


def read_speeches(lines: list[str], style: Style, left_out: Counter[str]) -> list[Speech]:
    cues = _speakers(lines, style)
    left_out["speaker name"] += len(cues)
    # In some plays parentheses hold stage directions, and in others parts of speeches.
    staged = sum(line.count(".)") for line in lines) + sum(
        "(" in (cue["aside"] or "") for cue in cues.values()
    )
    are_staged = 3 * staged > sum(line.count("(") for line in lines)
    has_stage = style.kind == "a play" or NEW_SCENE in lines  # an interview may speak of exit polls
    brackets = [_BEFORE_STOP, _BRACKETS]
    directions = [*brackets, _PARENTHESES if are_staged else _PLAIN_PARENTHESES, *[_EXIT] * has_stage]

    speeches = []
    for (name, text), (next_name, _) in pairwise([*_passages(lines, cues), Speech(NEW_SECTION, "")]):
        speaker = "" if name in (NEW_SCENE, NEW_SECTION) else name
        has_setting = name == NEW_SCENE and next_name != NEW_SECTION and len(text) < _LONGEST_SETTING
        spoken = []
        for index, paragraph in enumerate(_paragraphs(text)):
            may_enter = has_stage and (index or not speaker) and len(paragraph) < 400
            is_entrance = may_enter and re.match(_ENTRANCE, paragraph.lstrip())
            is_unclosed = index and paragraph.lstrip().startswith("[") and "]" not in paragraph
            if is_entrance or is_unclosed or (has_setting := has_setting and _is_setting(paragraph)):
                left_out[_DIRECTION] += 1
            else:
                spoken.append(_without(directions if speaker else brackets, paragraph, left_out))
        if any(spoken):
            speeches.append(Speech(speaker, "\n\n".join(filter(None, spoken))))
    return speeches


def _mark(cue: re.Match[str]) -> str:
    return (cue["mark"] or "")[:1].replace("：", ":")


def _cue(line: str, any_case: bool) -> re.Match[str] | None:
    found = _CUE.match(line[:1].upper() + line[1:] if any_case else line)
    if not found:
        return None
    name, mark = found["name"], _mark(found)
    if not (mark or name.isupper() or found["aside_mark"]) or (len(name) == 1 and mark == "."):
        return None
    is_role = mark == ":" and name.count(" ") == 1 and not found["speech"]  # such as "Second murderer"
    return found if _is_name(name, is_role) else None


@lru_cache(1024)
def _is_name(name: str, is_role: bool) -> bool:
    is_uncased = name.lower() == name.upper() and len(name) < 8
    if not (is_role or is_uncased or is_title(name)) or re.fullmatch(_NO_NAME, name):
        return False
    return not (numbered_heading(name) or is_section(name) or is_scene(name))


def _speakers(lines: list[str], style: Style) -> dict[int, re.Match[str]]:
    """The lines that begin speeches. A sentence of one word looks like a name too, so most must recur."""
    cues = {at: found for at, line in enumerate(lines) if line and (found := style.cue(line))}
    usual = [found for found in cues.values() if found["aside"] or style.own_line != bool(found["speech"])]
    counts = Counter(found["name"] for found in usual)
    indents = Counter(len(found["indent"]) for found in usual)
    indent = max(indents, key=indents.__getitem__, default=0)

    def is_speaker(at: int, found: re.Match[str]) -> bool:
        name = found["name"]
        begins = not at or lines[at - 1].strip() in ("", NEW_SCENE, NEW_SECTION)
        if (style.after_blank and not begins) or (not style.after_blank and len(found["indent"]) != indent):
            return name.isupper() and counts[name] > 1 and not (style.own_line and found["speech"])
        is_plain = name.isupper() or (found["mark"] == ":" and (begins or not style.in_capitals))
        return counts[name] > 1 or (counts[name] == 1 and is_plain and not found["aside"])

    return {at: found for at, found in cues.items() if is_speaker(at, found)}


def _passages(lines: list[str], cues: dict[int, re.Match[str]]) -> Iterator[Speech]:
    """The text from each name or heading to the next."""
    name, held = NEW_SECTION, list[str]()
    for at, line in enumerate(map(str.rstrip, lines)):
        if found := cues.get(at):
            yield Speech(name, "\n".join(held))
            aside = found["aside"] or ""
            opening = f"[{aside[1:-1]}]" if aside.endswith(")") else aside
            name, held = " ".join(found["name"].split()), [f"{opening} {found['speech'] or ''}".strip()]
        elif line in (NEW_SCENE, NEW_SECTION):
            yield Speech(name, "\n".join(held))
            name, held = line, []
        elif not line and name != NEW_SCENE and held[-2:] == ["", ""] and len(held) > 2 and held[-3]:
            yield Speech(name, "\n".join(held))  # so much space ends a speech
            name, held = NEW_SECTION, []
        else:
            held.append(line)
    yield Speech(name, "\n".join(held))


def _paragraphs(text: str) -> Iterator[str]:
    return ("\n".join(lines) for filled, lines in groupby(text.split("\n"), bool) if filled)


def _is_setting(paragraph: str) -> bool:
    """Before a scene's first name stands its setting, unless that is a prologue or a soliloquy."""
    lines = paragraph.split("\n")
    is_spoken = re.search(_OUTBURST, paragraph) or (len(lines) > 3 and is_stanza(list(map(str.strip, lines))))
    return not is_spoken and (len(lines) == 1 or max(map(len, lines)) < 200)


def _without(directions: list[str], paragraph: str, left_out: Counter[str]) -> str:
    if "[" in paragraph or "(" in paragraph or "Ex" in paragraph:
        for pattern in directions:
            paragraph, count = re.subn(pattern, "", paragraph)
            left_out[_DIRECTION] += count
    return "\n".join(filter(None, [" ".join(line.split()) for line in paragraph.split("\n")]))
