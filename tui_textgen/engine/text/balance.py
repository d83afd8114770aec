"""Making a drawn sentence's quotes and brackets match."""

from dataclasses import dataclass, field

_PAIRS = "“” ‘’ «» () [] {} 「」 『』 （） 《》 〈〉 【】 ［］ 〔〕"
CLOSER_OF = {pair[0]: pair[1] for pair in _PAIRS.split()}
OPENER_OF = {closer: opener for opener, closer in CLOSER_OF.items()}
# Only where tokens are characters does a straight quote keep one name for both of its roles.
STRAIGHT = '"'
QUOTES = set("“”‘’«»「」『』" + STRAIGHT)


@dataclass
class Repairs:
    dropped: list[int] = field(default_factory=list)
    inserted: dict[int, list[str]] = field(default_factory=dict)  # closers to write before a position
    opening: str | None = None  # a quote to write first
    closing: list[str] = field(default_factory=list)  # marks to write last


def repair(marks: list[tuple[int, str]], length: int, fixed: int, apostrophes: set[int]) -> Repairs:
    """Repairs for a sentence of `length` tokens whose quotes and brackets are `marks`: (position, mark).

    The first `fixed` tokens are a prompt, and stay as typed. So does a stray ’ at one of `apostrophes`.
    """
    repairs = Repairs()
    open_marks: list[tuple[int, str]] = []  # (position, the closer that it awaits)
    quoted = False
    for position, mark in marks:
        awaited = [closer for _, closer in open_marks[-8:]]
        if mark in awaited:
            while (inner := open_marks.pop()[1]) != mark:
                repairs.inserted.setdefault(position, []).append(inner)
        elif mark in CLOSER_OF or mark == STRAIGHT:
            closer = CLOSER_OF.get(mark, mark)
            if position >= fixed and mark in QUOTES and closer in awaited:
                repairs.dropped.append(position)
                continue
            open_marks.append((position, closer))
        elif position in apostrophes or position < fixed:
            continue
        elif mark in QUOTES and position and not (quoted or fixed or open_marks):
            repairs.opening = OPENER_OF[mark]  # Nobody came,” he said.
        else:
            repairs.dropped.append(position)
            continue
        quoted = quoted or mark in QUOTES
    while open_marks and open_marks[-1][0] == length - 1 >= fixed:  # it would enclose nothing
        repairs.dropped.append(open_marks.pop()[0])
        length -= 1
    repairs.closing = [closer for _, closer in reversed(open_marks)]
    return repairs
