"""Finding headings, tables of contents and rows of stars.

A line is judged by its wording and by what stands around it. In doubt it stays, since it may be a sentence.
"""

import re
from collections.abc import Container, Iterator

from tui_textgen.engine.text.books.cuts import REACH, Cut, Window
from tui_textgen.engine.text.books.titles import (
    CAST,
    CONTENTS,
    DIVISION_START,
    ROMAN,
    is_scene,
    is_section,
    is_title,
    numbered_heading,
    value_of,
)
from tui_textgen.engine.text.layout import is_closed, is_stanza

HEADING, SCENE_HEADING = "heading", "scene heading"

_ROW = r"(?:(?:[-=*~_#＊☆★◆◇※•][^\S\n]*+){3,}+|[⁂❦#~][^\S\n]*+)(?=\n)"
# Most lines are passed over here, with no Python run for them.
_CANDIDATE = rf"""(?x)\n(?=[^a-zа-я“"‘«–])(?>(?P<blanks>\s{{0,99}}\n)|)[^\S\n]*+(?=[^a-zа-я“"‘«–\n])(?=
        (?P<row>{_ROW})
      | (?P<marked>==[^\n]{{1,200}}==[^\S\n]*\n|\#{{1,6}}\ )
      | [A-ZÀ-ÞА-Я\d](?:[^a-zа-я\n]{{3}}|[^a-zа-я\n]*+\n) | [第卷序終楔目]
      | (?:{DIVISION_START})\b
      | (?(blanks)(?:[^\n]{{1,30}}+|[^\n]{{1,70}}+(?<![.!?”"])(?<![.!?”"]\s))\n[^\S\n]*+\n|(?!))
    )"""
_PARAGRAPH = re.compile(r"\s*+((?:[^\n]{0,600}+\n(?![^\S\n]*\n)){0,400}[^\n]{0,600})")
_IS_ROW = _ROW
_UNDERLINE = r"={3,}|-{3,}|~{3,}"
_NUMERAL = re.compile(rf"[-—–(§ ]*(\d{{1,3}}|{ROMAN}|[一二三四五六七八九十]{{1,3}})(?:[-—–.) ]*|\.\s+(\S.*))")
_LONE_NUMERAL = rf"{ROMAN}\.?[^\S\n]*\n[^\S\n]*\n"
_ENTRY = rf"(?:\d+|{ROMAN})[.:)]?\s|.*(?:\s\s|\.\.\s?)(?:\d+|[ivx]+)$"
_ROLE = r"[^,]{2,50}(?=,)"
_QUOTES = tuple("\"'“‘«»„—–-(「『[")
_LEADS_ON = (":", ",", ";", "—", "--", "：", "，")
_LONGEST = 300


class _Place:
    """The lines from a position to the end of their paragraph."""

    def __init__(self, text: str, position: int) -> None:
        found = _PARAGRAPH.match(text, position)
        assert found
        self.text, (self.start, self.end) = text, found.span(1)
        self.lines = list(map(str.strip, found[1].split("\n")))
        self.joined = " ".join(self.lines)

    @property
    def following(self) -> "_Place":
        return _Place(self.text, self.end)

    def end_of(self, lines: int) -> int:
        return self.start + len("\n".join(self.text[self.start : self.end].split("\n")[:lines]))


def find_headings(window: Window, speakers: Container[str]) -> Iterator[Cut]:
    """`speakers`: lines that look like titles, but say who speaks next."""
    text, done, last_heading = window.text, 0, -REACH
    for found in window.matches(_CANDIDATE):
        start = found.end()
        if start < done:
            continue
        line = text[start : text.find("\n", start)].rstrip()
        before = text[max(0, found.start() - _LONGEST) : found.start()].rstrip()
        blanks = (found["blanks"] or "").count("\n")
        cut: Cut | None
        if found["row"]:
            cut = _row(text, start, line, before, blanks)
        elif found["marked"]:
            cut = _marked(text, start, line, blanks)
        elif len(line) > _LONGEST or line in speakers:
            continue
        elif blanks or (is_closed(before) and re.compile(_LONE_NUMERAL).match(text, start)):
            follows_heading = 0 <= found.start() - last_heading < 3
            cut = _opening(_Place(text, start), before, blanks, follows_heading, speakers)
        else:
            cut = _inner(start, line, is_closed(before) or start - done < 9, bool(speakers))
        if cut:
            yield cut
            if not cut.in_doubt:
                done = cut.end
                last_heading = done if cut.kind == HEADING else -REACH


def confirm_headings(cuts: list[Cut]) -> list[Cut]:
    """A lone `I` or `2` may be a word. It is a heading where such lines count up from one."""
    numbers = {cut.number for cut in cuts}
    counts_up = {1, 2} <= numbers or len(numbers) > 20
    return [
        cut
        for cut in cuts
        if not cut.in_doubt or (counts_up and numbers & {cut.number - 1, cut.number + 1} - {0})
    ]


def _heading(start: int, end: int, wording: str = "") -> Cut:
    """A blank line takes its place, so that what it parted stays apart."""
    return Cut(start, end, SCENE_HEADING if is_scene(wording) else HEADING, "\n")


def _row(text: str, start: int, row: str, before: str, blanks: int) -> Cut:
    """With the line above it, if it underlines that."""
    *earlier, above = before.split("\n")
    stands_first = not earlier or not earlier[-1].strip() or re.match(_IS_ROW, earlier[-1] + "\n")
    is_short = 0 < len(above.strip()) <= 80 and not above.endswith((".", "。", "!", *_LEADS_ON))
    fits = not is_closed(above) or abs(len(above) - len(row)) < 3
    if not blanks and re.fullmatch(_UNDERLINE, row) and stands_first and is_short and fits:
        return _heading(text.rfind(above, 0, start), start + len(row))
    return Cut(start, start + len(row), "row of stars" if row[0] in "*＊⁂☆★" else "dividing line", "\n")


def _marked(text: str, start: int, line: str, blanks: int) -> Cut | None:
    """A wiki's or Markdown's heading. One `#` may also begin a comment."""
    end = start + len(line)
    is_comment = not blanks or line.endswith(".") or text[end : end + 9].lstrip(" \r").startswith("\n# ")
    return None if len(line) > 200 or (line.startswith("# ") and is_comment) else _heading(start, end)


def _inner(start: int, line: str, after_stop: bool, is_play: bool) -> Cut | None:
    """A heading with no blank line above it."""
    if not (after_stop or (is_play and is_scene(line))):
        return None
    is_running_title = is_play and line.isupper() and line[-1].isalnum() and line.count(" ") > 1
    if len(line) < 80 and (is_running_title or numbered_heading(line)):
        return _heading(start, start + len(line), line)
    return None


def _opening(
    place: _Place, before: str, blanks: int, follows_heading: bool, speakers: Container[str]
) -> Cut | None:
    """What a paragraph begins with, if that is a heading."""
    line, lines = place.lines[0], place.lines
    if CONTENTS.fullmatch(line) or (speakers and CAST.fullmatch(line)):
        return _list_under(place, speakers)
    if len(lines) > 2 and all(map(_is_numbered, lines)):
        return Cut(place.start, place.end, "table of contents", "\n")
    if len(line) > 50 and 1 < len(lines) < 5 and numbered_heading(place.joined):  # its title is wrapped
        return _heading(place.start, place.end, place.joined)
    if found := numbered_heading(line):
        return _numbered(place, bool(found["title"]), speakers)
    if numeral := _NUMERAL.fullmatch(line):
        if not numeral[2]:
            cut = _heading(place.start, _title_end(place, speakers))
            return cut._replace(in_doubt=not follows_heading, number=value_of(numeral[1]))
        if len(lines) == 1 and is_title(numeral[2]) and _is_body(place.following):
            return _heading(place.start, place.end)._replace(in_doubt=blanks < 2, number=value_of(numeral[1]))
    if speakers and len(place.joined) < _LONGEST and is_scene(place.joined):
        return _heading(place.start, place.end, place.joined)
    is_led_to = before.endswith(_LEADS_ON) and blanks < 3
    if not is_led_to and _is_unnumbered(place, blanks, follows_heading, is_first=not before):
        return _heading(place.start, place.end)
    return None


def _numbered(place: _Place, has_title: bool, speakers: Container[str]) -> Cut | None:
    line = place.lines[0]
    if not has_title:
        if len(place.lines) > 1 and place.lines[1][:1].islower():
            return None
        return _heading(place.start, _title_end(place, speakers), line)
    runs_on = len(line) > 50 and len(place.lines) > 1 and (place.lines[1][0].islower() or not is_title(line))
    return None if runs_on else _heading(place.start, place.end_of(1), line)


def _title_end(place: _Place, speakers: Container[str]) -> int:
    """Where a heading ends whose first line is only a number: after its title, if one follows."""
    end = place.end_of(1)
    title = _Place(place.text, end)
    first, joined = title.lines[0], title.joined
    if len(joined) > _LONGEST or first in speakers or numbered_heading(first) or _NUMERAL.fullmatch(first):
        return end
    if first[:2].isupper() and sum(map(str.isupper, joined)) > 4 * sum(map(str.islower, joined)):
        is_cry = not first[0].isalnum() or joined.endswith(("!", "?"))
        return (
            end
            if (is_cry and not is_stanza(title.following.lines)) or (speakers and title.lines[1:])
            else title.end
        )
    if len(title.lines) > 1 or len(first) > 80 or first.endswith(_LEADS_ON):
        return end
    if not first[:1].isalnum() or first[0].islower():
        return end
    if not is_closed(first):
        return title.end if is_title(first) or (first[-1].isalnum() and _is_body(title.following)) else end
    may_be_closed = not place.lines[0][0].isdecimal() and (len(place.lines) > 1 or " " in first)
    return title.end if may_be_closed and is_title(first) else end


def _is_unnumbered(place: _Place, blanks: int, follows_heading: bool, is_first: bool) -> bool:
    """Capitals are also for shouts, signs and telegrams, but those have no extra space above them."""
    text = place.joined
    if len(place.lines) > 3 or len(text) > 150 or text.startswith(_QUOTES) or text.endswith(_LEADS_ON[1:]):
        return False
    if is_section(text):
        return text.isupper() or not is_closed(text) or blanks > 1
    is_set_off = blanks > 2 or (
        blanks == 2 and blanks > place.text.count("\n", place.end, place.following.start) - 1
    )
    if not text.isupper():
        return blanks > 2 and len(place.lines) == 1 and text[-1].isalnum() and is_title(text)
    if sum(map(str.isalpha, text)) < 3 or not place.following.joined:
        return False
    if not is_closed(text):
        is_book_title = is_first and is_title(place.following.joined.removeprefix("by "))
        return is_set_off or follows_heading or is_book_title or _is_body(place.following)
    is_poem = len(place.lines) == 1 and is_stanza(place.following.lines) and _is_body(place.following)
    return text.endswith(".") and (is_poem or ((is_set_off or follows_heading) and not is_first))


def _is_body(place: _Place) -> bool:
    """Whether a paragraph could be the first under a heading."""
    text = place.joined
    if text[:1].islower() or text.isupper() or _NUMERAL.fullmatch(place.lines[0]):
        return False
    return len(text) > 600 or (len(text) > 20 and is_closed(text)) or len(place.lines) > 1


def _is_numbered(line: str) -> bool:
    numeral = _NUMERAL.fullmatch(line)
    return bool(numbered_heading(line) or (numeral and numeral[1].isalpha() and is_title(numeral[2] or "")))


def _list_under(heading: _Place, speakers: Container[str]) -> Cut | None:
    """A table of contents or a cast. It ends at the first paragraph that is not one of its entries."""
    is_cast = not CONTENTS.fullmatch(heading.lines[0])
    end = heading.end_of(1)
    first = place = _Place(heading.text, end)
    while place.joined and place.end - heading.start < REACH - _LONGEST:
        lines = place.lines
        if is_cast and (lines[0] in speakers or numbered_heading(lines[0]) or is_scene(lines[0])):
            break
        if place is not first and lines[0].casefold().split() == first.lines[0].casefold().split():
            break  # the book begins
        if place is not first and place.text.count("\n", end, place.start) > 4:
            break
        entries = [_is_entry(line, is_cast) for line in lines]
        is_one_entry = (
            entries[0] and len(lines) < 4 and len(place.joined) < _LONGEST and not is_closed(lines[-1])
        )
        if sum(entries) < 0.7 * len(lines) and not is_one_entry:
            break
        if is_closed(lines[-1]) and not entries[-1] and not is_cast:  # the text begins with no blank line
            end = place.end_of(len(lines) - entries[::-1].index(True))
            break
        end = place.end
        place = place.following
    if end == heading.end_of(1):
        return _heading(heading.start, end) if len(heading.lines) == 1 else None
    return Cut(heading.start, end, "cast list" if is_cast else "table of contents", "\n")


def _is_entry(line: str, is_cast: bool) -> bool:
    if len(line) > 150 or (line.startswith(_QUOTES) and is_closed(line)):
        return False
    if is_cast:
        role = re.match(_ROLE, line)
        return len(line) < 30 or is_title(role[0] if role else line)
    is_short_title = len(line) < 60 and line[-1].isalnum() and not line[0].islower()
    return bool(is_title(line) or re.match(_ENTRY, line) or numbered_heading(line) or is_short_title)
