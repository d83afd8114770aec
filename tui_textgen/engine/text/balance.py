"""Making a sampled sentence's quotes and brackets match."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

_PAIRS = ["“”", "‘’", "«»", "()", "[]", "{}", "「」", "『』", "（）", "《》", "〈〉", "【】", "［］", "〔〕"]
# Emphasis, code and spoilers open and close with the same mark, so each role has a name of its own.
EMPHASIS_NAMES = {mark: (f"{mark}…", f"…{mark}") for mark in ("*", "**", "***", "`", "~~", "||", "''")}
CLOSER_OF = {pair[0]: pair[1] for pair in _PAIRS} | dict(EMPHASIS_NAMES.values())
OPENER_OF = {closer: opener for opener, closer in CLOSER_OF.items()}
# Only where tokens are characters does a straight quote keep one name for both of its roles.
STRAIGHT = '"'
QUOTES = set("“”‘’«»「」『』" + STRAIGHT)
EMPHASES = tuple(chain(*EMPHASIS_NAMES.values()))
# Saved models hold places in this list, so it grows only at its end. The empty one stands for no mark.
MARKS = (*(pair[0] for pair in _PAIRS), *(pair[1] for pair in _PAIRS), STRAIGHT, "", *EMPHASES)
NO_MARK = MARKS.index("")

# Flags for where a mark stands. So few flags make few distinct cases, each worked out once.
FIRST, TRAILING, MAY_STAND_ALONE = 1, 2, 4


@dataclass
class Repairs:
    """Marks are named by their place among the sentence's sampled marks."""

    dropped: list[int] = field(default_factory=list)
    inserted: dict[int, list[str]] = field(default_factory=dict)  # closers to write before a mark
    opening: str | None = None  # a quote to write first
    closing: list[str] = field(default_factory=list)  # marks to write last


def repair(typed: Sequence[str] | None, sampled: Sequence[tuple[str, int]]) -> Repairs:
    """`typed` are the marks of the prompt, which stay as they are; None if there is no prompt."""
    repairs = Repairs()
    open_marks: list[tuple[int, str, int]] = []  # place, the closer that it awaits, flags
    quoted = typed is not None
    marks = [*((mark, 0) for mark in typed or ()), *sampled]
    last_place = {mark: place for place, (mark, _) in enumerate(sampled)}
    for place, (mark, flags) in enumerate(marks, len(sampled) - len(marks)):
        awaited = [closer for _, closer, _ in open_marks[-8:]]
        if mark in awaited:
            while (inner := open_marks.pop()[1]) != mark:
                repairs.inserted.setdefault(place, []).append(inner)
        elif mark in CLOSER_OF or mark == STRAIGHT:
            closer = CLOSER_OF.get(mark, mark)
            if flags & MAY_STAND_ALONE and last_place.get(closer, -1) < place:
                continue
            if place >= 0 and (mark in QUOTES or mark in EMPHASES) and closer in awaited:
                repairs.dropped.append(place)
                continue
            open_marks.append((place, closer, flags))
        elif flags & MAY_STAND_ALONE or place < 0:
            continue
        elif mark in QUOTES and not (flags & FIRST or quoted or open_marks):
            repairs.opening = OPENER_OF[mark]  # Nobody came,” he said.
        else:
            repairs.dropped.append(place)
            continue
        quoted = quoted or mark in QUOTES
    while open_marks and open_marks[-1][2] & TRAILING:  # it would enclose no word
        repairs.dropped.append(open_marks.pop()[0])
    repairs.closing = [closer for _, closer, _ in reversed(open_marks)]
    repairs.inserted = {place: closers for place, closers in repairs.inserted.items() if place >= 0}
    return repairs
