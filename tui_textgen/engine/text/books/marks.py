"""Finding what editors put into a text: footnote marks, labels in brackets, and Aozora Bunko's markup."""

import re
from collections.abc import Iterator

from tui_textgen.engine.text.books.cuts import Cut, Window
from tui_textgen.engine.text.books.headings import HEADING

FOOTNOTE_MARK, SONG_LABEL = "footnote mark", "section label"

_SONG_PART = (
    r"(?:(?:pre|post|final|repeat|last|\d\w\w)[- ]?)?(?:chorus|verse|bridge|intro|outro|hook|refrain"
    r"|interlude|instrumental|couplet|pont|strophe|estribillo|coro|verso|estrofa|puente|припев|куплет"
    r"|副歌|主歌|サビ)"
)
_NOTE = r"(?:[1-9]\d{0,2}|[A-Za-z*†]|(?:note|nb|n)\ \d\d?)"
_REQUEST = r"""[a-z ]{4,24}\ needed | edit | (?:by\ |according\ to\ )?wh[a-z]{1,3}\?
    | réf\.\ nécessaire | cita\ requerida"""
_BRACKET = rf"""(?x)\[(?:
        (?P<picture>(?i:illustration|picture|ilustración|abbildung|frontispiece)
            (?:[:.](?:[^\[\]]|\[[^\[\]]{{0,99}}\]){{0,1500}}+)?)
      | (?P<page>(?:Pg|Page)\ \d+)
      | (?P<request>{_REQUEST})
      | (?P<note>{_NOTE}(?:\]\[{_NOTE}){{0,20}})
      | (?P<label>[^\[\]\n]{{1,80}})(?=\]:?[^\S\n]*\n)
    )\]"""
_BRACKETED_PART = rf"(?i){_SONG_PART}(?![^\W\d])"
_BARE_PART = (
    rf"(?i)\n[^\S\n]*+((?:\({_SONG_PART}(?: ?x?\d\d?x?)?\)|{_SONG_PART}(?: \d\d?:?|:)"
    r"|(?-i:CHORUS|Chorus))[^\S\n]*)(?=\n)"
)
_AFTER_CLAUSE = r"""(?:\w\w|[)"”’»])(?:[.,;:!?…]["”’»')]*|[.!?] )\Z|[。，！？；」]\Z"""
_AFTER_WORD = r"""(?:(?<![\w.])(?:[^\W\d_]{3,}|\d{4})|[^\0-\x7f]|\w["')]|\n)\Z"""
_GOES_ON_AS_CODE = r"[\w(\[]|\.\w| ?[=+*/<>]"

_STAR = r"\*(?<!\*\*)(?: ?\(\d\))?(?![*\d])"
_STARRED_NOTE = r"\n[^\S\n]*\n[^\S\n]*+(\*(?: ?\(\d\))?+ ?)(?=[^\s*])(?![^*\n]*[^\s*]\*)"
_BEFORE_STAR = r"""(?:[^\W\d]{2}|[.,;:!?…”’»")—]( ?))\Z"""
_STAR_ENDS_SENTENCE = r"""(?<=[a-z]{2}[.!?])\*(?=\s+[A-Z“"]|\s*\n\s*\n)"""
_NOTE_REACH = 4000

_RUBY = r"《(?<=[^\sぁ-ん、。「]《)[ぁ-ヿ／″＼ ]{1,40}》"
_RUBY_START = r"｜(?=[^｜《\n]{1,99}《)"
_AOZORA_NOTE = r"［＃(?:[^［］\n]|［[^［］\n]{0,99}］){1,300}+］"
_AOZORA_KEY = (
    r"\n(?:[^\n]{1,60}\n){0,4}\s{1,9}-{20,}\r*\n【テキスト中に現れる記号について】(?s:.{1,3000}?)\n-{20,}"
)
_AOZORA_CREDITS = r"\n底本：(?s:.{1,4000}?)\n青空文庫作成ファイル：\r*\n[^\n]*"
_WORLD_LIBRARY = r"<<THIS ELECTRONIC VERSION[^<>]{1,900}>>"


def find_marks(window: Window, is_play: bool) -> Iterator[Cut]:
    text = window.text
    yield from _brackets(window, is_play)
    yield from _stars(window)
    if "《" in text or "＃" in text:
        yield from _aozora(window)
    if is_play:
        yield from (Cut(*found.span(), "copyright notice") for found in window.matches(_WORLD_LIBRARY))


def find_bare_labels(window: Window) -> Iterator[Cut]:
    """Such as `Chorus:` and `(Verse 2)`, for a text that is verse."""
    return (Cut(*found.span(1), SONG_LABEL) for found in window.matches(_BARE_PART))


def has_song_label(lines: list[str]) -> bool:
    return any(
        line.startswith("[") and line.endswith("]") and re.compile(_BRACKETED_PART).match(line, 1)
        for line in lines
    )


def confirm_marks(cuts: list[Cut]) -> list[Cut]:
    """`word[4]` may be code, and `[Mira]` anything. They go if the text has plainer cases of their kind."""
    plain = [cut.kind for cut in cuts if not cut.in_doubt]
    numbers = [cut.number for cut in cuts if cut.in_doubt and cut.kind == FOOTNOTE_MARK]
    count_up = len(set(numbers)) >= max(5, 0.8 * len(numbers))  # as indexes seldom do
    trusted = {
        FOOTNOTE_MARK: count_up or 3 * plain.count(FOOTNOTE_MARK) >= len(numbers),
        SONG_LABEL: SONG_LABEL in plain,
    }
    return [cut for cut in cuts if not cut.in_doubt or trusted[cut.kind]]


def _brackets(window: Window, is_play: bool) -> Iterator[Cut]:
    text = window.text
    for found in window.matches_at("[", _BRACKET):
        start, end = found.span()
        before, rest = text[max(0, start - 30) : start], text[end : end + 30].partition("\n")[0]
        is_whole_line = before.rstrip(" \t").endswith("\n") and rest.strip() in ("", ":")
        if found["picture"] or found["page"]:
            if is_whole_line or (found[0][1].isupper() and found[0].startswith(("[Illus", "[P"))):
                yield _insert(text, start, end, "illustration" if found["picture"] else "page number")
        elif found["label"]:
            if is_whole_line and not is_play:
                if re.match(_BRACKETED_PART, found["label"]):
                    yield Cut(start, end + len(rest), SONG_LABEL)
                else:
                    yield _insert(text, start, end + len(rest), SONG_LABEL)._replace(in_doubt=True)
        elif found["request"] or (re.search(_AFTER_CLAUSE, before) and not rest[:1].islower()):
            yield Cut(start - before.endswith(" "), end, FOOTNOTE_MARK)
        elif (
            found[0][1].isdecimal()
            and re.search(_AFTER_WORD, before)
            and not re.match(_GOES_ON_AS_CODE, rest)
        ):
            yield Cut(start, end, FOOTNOTE_MARK, in_doubt=True, number=int(found[0][1:].partition("]")[0]))


def _insert(text: str, start: int, end: int, kind: str) -> Cut:
    """It leaves no blank line in a stanza, and no gap in a sentence that it interrupts."""
    before, after = text[max(0, start - 30) : start], text[end : end + 30]
    above, below = before[len(before.rstrip()) :], after[: len(after) - len(after.lstrip())]
    if "\n" not in above or "\n" not in below:
        return Cut(start, end, kind)
    interrupts = after.lstrip()[:1].islower() and before.rstrip()[-1:].isalpha()
    if interrupts or above.count("\n") == below.count("\n") == 1:
        return Cut(start - len(above), end + len(below), kind, "\n")
    return Cut(start, end, kind)


def _stars(window: Window) -> Iterator[Cut]:
    """A star after a word, and the star that begins its note. The note is a sentence, and stays."""
    text = window.text
    for star in window.matches_at("*", _STAR):
        start, end = star.span()
        before = re.compile(_BEFORE_STAR).search(text, max(0, start - 3), start)
        if not before or text[end : end + 1].isalnum():
            continue
        paragraph = re.split(r"\n\s*\n", text[max(0, start - 1000) : start])[-1]
        if re.search(r"(?<![^\s(“\"])\*+\w", paragraph):  # it closes *emphasis*
            continue
        notes = re.compile(_STARRED_NOTE).finditer(text, end, end + _NOTE_REACH)
        own = next((note for note in notes if note[1].replace(" ", "") == star[0].replace(" ", "")), None)
        if own:
            yield Cut(*own.span(1), "")
        if (
            own
            or (star[0] != "*" and not before[0][0].isalpha())
            or re.compile(_STAR_ENDS_SENTENCE).match(text, start)
        ):
            yield Cut(start - len(before[1] or ""), end, FOOTNOTE_MARK)


def _aozora(window: Window) -> Iterator[Cut]:
    text = window.text
    yield from (Cut(*found.span(), "ruby reading") for found in window.matches(_RUBY))
    yield from (Cut(*found.span(), "") for found in window.matches(_RUBY_START))
    for note in window.matches(_AOZORA_NOTE):
        if note[0].endswith("見出し］") and not any(word in note[0] for word in ("同行", "窓", "ここから")):
            start = text.rfind("\n", max(0, note.start() - 200), note.start())
            end = text.find("\n", note.end(), note.end() + 200)
            if min(start, end) >= 0:
                yield Cut(start + 1, end, HEADING)
        yield Cut(*note.span(), "editor's note")
    for word, pattern in (("【テキスト中に", _AOZORA_KEY), ("底本：", _AOZORA_CREDITS)):
        if word in text:
            yield from (Cut(*found.span(), "editor's note", "\n") for found in window.matches(pattern))
