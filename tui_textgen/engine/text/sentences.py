"""Text to items: sentences, lines or paragraphs, with hard wraps undone."""

import re
from collections.abc import Iterable, Iterator

import sentencex

from tui_textgen.engine.text.layout import UNSPACED, Layout, is_closed

# sentencex slows down on long input, and one stray bracket there hides many sentences from it.
_WINDOW = 3000
_WINDOW_MARGIN = 200

# sentencex never splits inside a quotation or between two dashes, so it is shown spaces in their place.
_MASKED = ('"', "--", "`", ".)", "!)", "?)")
_MASKED_BEYOND_ASCII = tuple("“”„‘‚«»‹›—「」『』")
_SINGLE_QUOTE = re.compile(r"'(?:(?<!\w')|(?!\w))")
# It also takes these words for abbreviations (Me. is Maine), which they seldom are unless a number follows.
_PLAIN_WORDS = ("me|no|No|ok|OK", "may|ill|art|arc|ore|fed|fig|ken|муж", "miss")
_PLAIN_WORD_STOP = re.compile(
    r"\.(?= +[^\d ])(?:" + "|".join(rf"(?<=\b(?:{words})\.)" for words in _PLAIN_WORDS) + ")"
)

# What may stand between a sentence's stop and the next sentence.
_GAP = re.compile(r"""(?P<closers>(?:["'’”“»«)\]*_」』）]|\ »(?!\w)|\[\d+\])*)(?P<space>\s*)""")
_NEXT_LETTER = re.compile(r"[—–-]*\s*(\w)")
_FIRST_LETTER = re.compile(r"[^\W\d_]")
# Titles turn up in any language's text, and each of sentencex's lists knows only its own.
_TITLE = re.compile(r"(?:^|\W)(?:Mrs?|Ms|Dr|St|MM?|Mme|Mlle|Prof|Messrs)\.$")
_LIST_NUMBER = re.compile(r"\d{1,3}\.")


def paragraphs(lines: Iterable[str], layout: Layout) -> Iterator[str]:
    """Lines joined again where only wrapping had parted them. With `--split lines`, just the lines."""
    if layout.split == "lines":
        yield from filter(None, lines)
        return
    full = 0.6 * layout.wrap if layout.wrap else float("inf")
    if layout.split == "paragraphs":
        full = 0
    held: list[str] = []
    for line in lines:
        if held:
            last = held[-1]
            if line and (len(last) >= full or (line[0].islower() and (layout.wrap or not is_closed(last)))):
                if not (layout.tokens == "chars" and UNSPACED.match(line) and UNSPACED.match(last[-1])):
                    held.append(" ")
            else:
                yield "".join(held)
                held = []
        if line:
            held.append(line)
    if held:
        yield "".join(held)


def sentences(paragraph: str, language: str) -> Iterator[str]:
    start = 0
    for stop in _stops(paragraph, language):
        gap = _GAP.match(paragraph, stop)
        assert gap
        if stop > start and _ends_sentence(paragraph, start, stop, gap):
            yield paragraph[start : gap.end("closers")]
            start = gap.end()
    if start < len(paragraph):
        yield paragraph[start:]


def _stops(paragraph: str, language: str) -> Iterator[int]:
    """The position after each stop that sentencex takes for the end of a sentence, but the last."""
    start = 0
    while True:
        window = paragraph[start : start + _WINDOW]
        is_last = start + _WINDOW >= len(paragraph)
        position = resume = 0
        for piece in sentencex.segment(language, _masked(window))[:-1]:
            if not is_last and position + len(piece) > _WINDOW - _WINDOW_MARGIN:
                break  # judged without enough of what follows
            yield start + position + len(piece.rstrip())
            position = resume = position + len(piece)
        if is_last:
            return
        start += resume or _WINDOW - 2 * _WINDOW_MARGIN


def _masked(text: str) -> str:
    for mark in _MASKED if text.isascii() else _MASKED + _MASKED_BEYOND_ASCII:
        if mark in text:
            text = text.replace(mark, mark[0] + " " if mark[-1] == ")" else " " * len(mark))
    return _PLAIN_WORD_STOP.sub("!", _SINGLE_QUOTE.sub(" ", text))


def _ends_sentence(text: str, start: int, stop: int, gap: re.Match[str]) -> bool:
    mark, closers, after = text[stop - 1], gap["closers"], gap.end()
    if not gap["space"]:  # inside a word or an address, unless the script has no spaces
        quoted_by = bool(closers) and text[after : after + 1] in ("と", "っ")
        return mark in "。！？．" and not quoted_by
    if mark == ".":
        if _TITLE.search(text[max(start, stop - 8) : stop]) or _LIST_NUMBER.fullmatch(text, start, stop):
            return False
        if not closers and text[stop - 3 : stop] != "...":
            return True
    following = _NEXT_LETTER.match(text, after)
    if not following or not following[1].islower():
        return True
    # “Who is it?” she asked. But text typed without capitals starts its sentences in lower case.
    first = _FIRST_LETTER.search(text, start, stop)
    return not closers and first is not None and first[0].islower()
