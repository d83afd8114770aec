"""Cutting a paragraph into sentences."""

import re
from collections.abc import Callable
from functools import cache

import regex
import sentencex

from tui_textgen.engine.text.tokens import SMILEY


def _after_any(groups: tuple[str, ...]) -> str:
    """A pattern for "just after one of these words and a full stop". A group's words are of one length."""
    return "|".join(rf"(?<=\b(?:{words})\.)" for words in groups)


# sentencex slows down on long input, and one stray bracket there hides many sentences from it.
_WINDOW = 3000
_WINDOW_MARGIN = 200

# sentencex never splits inside a quotation or brackets, even those of two smileys, or between two
# dashes. So it is shown spaces in their place.
_MASKED = '"`<'
_MASKED_BEYOND_ASCII = _MASKED + "“”„‘‚«»‹›—「」『』"
_BRACKETS = re.compile(
    r"\((?<![:;=]\()(?<![:;][-']\()(?!-?[:;])[^()]*+(?<![.!?])\)"  # a pair inside a sentence is shown
    r"|\(|\)(?:(?<=[.!?]\))|(?<=[.!?] \w\)))"  # as in "2) Go.", after which a list would swallow the rest
)
_SINGLE_QUOTE = re.compile(r"'(?:(?<!\w')|(?!\w))")
# It also takes these words for abbreviations (Me. is Maine), which they seldom are unless a number follows.
_PLAIN_WORDS = ("me|no|No|ok|Ok|OK", "may|ill|art|arc|ore|fed|fig|ken|муж", "miss")
_PLAIN_WORD_STOP = re.compile(rf"\.(?= +[^\d ])(?:{_after_any(_PLAIN_WORDS)})")

# Most short paragraphs have no stop before their end, and need not be shown to sentencex.
_ONE_SENTENCE = re.compile(r"""[ a-zA-Z0-9,'"‘’“”—À-ÿА-я-]*+.?["”]?""")
# What may stand between a sentence's stop and the next sentence. The first is the commonest, and decides it.
_PLAIN_GAP = re.compile(r"""["”]? (?=["“]?[A-Z][a-z ])""")
_GAP = re.compile(r"""((?:["'’”“»«)\]*_`~|」』）]|\ »(?!\w)|\[\d+\])*)(\s*)""")
_PLAIN_WORD = re.compile(r"""["“‘'(]?[A-Za-zА-я]{1,2}+(?<![xX]D)[a-zа-я ,]""")  # which begins no smiley
_NEXT_WORD = re.compile(r"[—–-]*\s*(\w+)")
_FIRST_LETTER = re.compile(r"[^\W\d_]")
# Titles turn up in any language's text, and each of sentencex's lists knows only its own.
_TITLES = ("M", "Mr|Ms|Dr|St|MM", "Mrs|Mme", "Mlle|Prof", "Messrs")
_AFTER_TITLE = re.compile(_after_any(_TITLES))


def sentences(paragraph: str, language: str, at_inner_stop: Callable[[str], str] = str) -> list[str]:
    """`at_inner_stop` rewrites the text up to a stop after which the sentence goes on, as with a smiley."""
    if _ONE_SENTENCE.fullmatch(paragraph):
        return [paragraph] if paragraph else []
    found, start = [], 0
    held, rest = "", 0  # the sentence up to its last inner stop, and where the remainder begins
    for stop in _stops(paragraph, language):
        if stop <= rest or _is_no_stop(paragraph, start, stop):
            continue
        if plain := _PLAIN_GAP.match(paragraph, stop):
            found.append(held + paragraph[rest : plain.end() - 1])
            held, start, rest = "", plain.end(), plain.end()
            continue
        gap = _GAP.match(paragraph, stop)
        assert gap
        end, after = gap.end(1), gap.end()
        if smileys := not _PLAIN_WORD.match(paragraph, after) and _smileys().match(paragraph, end):
            if after > end:
                held, rest = held + at_inner_stop(paragraph[rest:end]), end
            end, after = smileys.end(1), smileys.end()
        if _ends_sentence(paragraph, start, stop, bool(gap[1]), end, after):
            found.append(held + paragraph[rest:end])
            held, start, rest = "", after, after
        elif after > end > rest:
            held, rest = held + at_inner_stop(paragraph[rest:end]), end
    if start < len(paragraph):
        found.append(held + paragraph[rest:])
    return found


@cache  # it takes longer to compile than a short text takes to read
def _smileys() -> regex.Pattern[str]:
    emoji = r"(?=\p{Emoji_Presentation}|.\ufe0f)\X"
    return regex.compile(rf"(?x)((?:\ *+(?:{SMILEY}|(?:[xX]D+|[oOT]_[oOT])\b|{emoji}))++[.!?]*+)(\s*)")


def _stops(paragraph: str, language: str) -> list[int]:
    """The position after each stop that sentencex takes for the end of a sentence, but the last."""
    stops, start = [], 0
    while True:
        is_last = start + _WINDOW >= len(paragraph)
        # Near the end of a window, a stop is judged without enough of what follows.
        position, limit = start, start + _WINDOW - (0 if is_last else _WINDOW_MARGIN)
        for piece in sentencex.segment(language, _masked(paragraph[start : start + _WINDOW]))[:-1]:
            if position + len(piece) > limit:
                break
            stops.append(position + len(piece.rstrip()))
            position += len(piece)
        if is_last:
            return stops
        start = position if position > start else limit - _WINDOW_MARGIN


def _masked(text: str) -> str:
    for mark in _MASKED if text.isascii() else _MASKED_BEYOND_ASCII:
        if mark in text:
            text = text.replace(mark, " ")
    # Looking for one character is far quicker than a search.
    if "-" in text:
        text = text.replace("--", "  ")
    if "(" in text or ")" in text:
        text = _BRACKETS.sub(lambda found: found[0] if found[0][1:] else " ", text)
    if "'" in text:
        text = _SINGLE_QUOTE.sub(" ", text)
    return _PLAIN_WORD_STOP.sub("!", text)


def _is_no_stop(text: str, start: int, stop: int) -> bool:
    """Whether the dot belongs to a title, or to the number of an entry in a list."""
    if text[stop - 1] != "." or (stop - start > 7 and text[stop - 7 : stop].islower()):
        return False
    return bool(_AFTER_TITLE.match(text, stop)) or (stop - start < 5 and text[start : stop - 1].isdecimal())


def _ends_sentence(text: str, start: int, stop: int, is_quoted: bool, end: int, after: int) -> bool:
    """The spaces after the sentence, if it is one, would be `text[end:after]`."""
    following = text[after : after + 1]
    if end == after:  # inside a word or an address, unless the script has no spaces
        return text[stop - 1] in "。！？．" and not (is_quoted and following in ("と", "っ"))
    if following == "&":
        return False
    word = _NEXT_WORD.match(text, after)
    if not word or not (word[1][0].islower() and word[1].islower()):
        return True
    # “Who is it?” she asked. But text typed without capitals starts its sentences in lower case.
    first = _FIRST_LETTER.search(text, start, stop)
    return not is_quoted and first is not None and first[0].islower()
