"""Cutting a paragraph into sentences."""

import re

import sentencex


def _after_any(groups: tuple[str, ...]) -> str:
    """A pattern for "just after one of these words and a full stop". A group's words are of one length."""
    return "|".join(rf"(?<=\b(?:{words})\.)" for words in groups)


# sentencex slows down on long input, and one stray bracket there hides many sentences from it.
_WINDOW = 3000
_WINDOW_MARGIN = 200

# sentencex never splits inside a quotation or between two dashes, so it is shown spaces in their place.
_MASKED = ('"', "--", "`", ".)", "!)", "?)")
_MASKED_BEYOND_ASCII = tuple("“”„‘‚«»‹›—「」『』")
_SINGLE_QUOTE = re.compile(r"'(?:(?<!\w')|(?!\w))")
# It also takes these words for abbreviations (Me. is Maine), which they seldom are unless a number follows.
_PLAIN_WORDS = ("me|no|No|ok|OK", "may|ill|art|arc|ore|fed|fig|ken|муж", "miss")
_PLAIN_WORD_STOP = re.compile(rf"\.(?= +[^\d ])(?:{_after_any(_PLAIN_WORDS)})")

# What may stand between a sentence's stop and the next sentence.
_GAP = re.compile(r"""((?:["'’”“»«)\]*_」』）]|\ »(?!\w)|\[\d+\])*)(\s*)""")
_NEXT_LETTER = re.compile(r"[—–-]*\s*(\w)")
_FIRST_LETTER = re.compile(r"[^\W\d_]")
# Titles turn up in any language's text, and each of sentencex's lists knows only its own.
_TITLES = ("M", "Mr|Ms|Dr|St|MM", "Mrs|Mme", "Mlle|Prof", "Messrs")
_AFTER_TITLE = re.compile(_after_any(_TITLES))


def sentences(paragraph: str, language: str) -> list[str]:
    found, start = [], 0
    for stop in _stops(paragraph, language):
        gap = _GAP.match(paragraph, stop)
        assert gap
        if stop > start and _ends_sentence(paragraph, start, stop, gap):
            found.append(paragraph[start : gap.end(1)])
            start = gap.end()
    if start < len(paragraph):
        found.append(paragraph[start:])
    return found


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
    for mark in _MASKED if text.isascii() else _MASKED + _MASKED_BEYOND_ASCII:
        if mark in text:
            text = text.replace(mark, mark[0] + " " if mark[-1] == ")" else " " * len(mark))
    return _PLAIN_WORD_STOP.sub("!", _SINGLE_QUOTE.sub(" ", text))


def _ends_sentence(text: str, start: int, stop: int, gap: re.Match[str]) -> bool:
    mark, (closers, space), after = text[stop - 1], gap.groups(), gap.end()
    if not space:  # inside a word or an address, unless the script has no spaces
        quoted_by = bool(closers) and text[after : after + 1] in ("と", "っ")
        return mark in "。！？．" and not quoted_by
    if mark == ".":
        if _AFTER_TITLE.match(text, stop) or (stop - start < 5 and text[start : stop - 1].isdecimal()):
            return False
        if not closers and text[stop - 2] != ".":
            return True
    following = _NEXT_LETTER.match(text, after)
    if not following or not following[1].islower():
        return True
    # “Who is it?” she asked. But text typed without capitals starts its sentences in lower case.
    first = _FIRST_LETTER.search(text, start, stop)
    return not closers and first is not None and first[0].islower()
