"""Undoing what a typesetter did to words, which text copied from a PDF still shows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from tui_textgen.engine.text.books.cuts import Cut, Window
from tui_textgen.engine.text.rope import Rope

_LIGATURES = {letter: unicodedata.normalize("NFKC", letter) for letter in "ﬀﬁﬂﬃﬄ"}
_LIGATURE = f"[{''.join(_LIGATURES)}]"
_HYPHENS, _SOFT_HYPHEN = ("-", "‐"), "\xad"
# What follows a hyphen at a line's end. The rest of the word moves up, so the lines keep about their width.
_BREAK = r"(?<=[^\W\d_].)[^\S\n]*\n[^\S\n]*+([^\W\d_]\S{0,60}+)( +(?=\S))?"
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_WORD = re.compile(r"(?<![\w-])[\w-]+\Z")
_CONJUNCTIONS = ("and", "or", "und", "oder", "et", "ou", "и", "или")  # as in "pre- and post-war"
_BEFORE_HYPHEN = r"self|well|half|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_CHARS_PER_BREAK = 10_000  # with fewer breaks than this, lines were wrapped only at true hyphens


def is_typeset(lines: list[str]) -> bool:
    """Whether a sample of a text has ligatures, or words broken at line ends."""
    text = "\n".join(lines)
    return any(map(text.__contains__, _LIGATURES)) or any(
        line.endswith(_HYPHENS) and line[-2:-1].isalpha() for line in lines
    )


def find_ligatures(window: Window) -> Iterator[Cut]:
    for letter, plain in _LIGATURES.items():
        yield from (Cut(*found.span(), "", plain) for found in window.matches_at(letter, letter))


def find_broken_words(window: Window, is_typeset: bool) -> Iterator[Cut]:
    """Each is replaced by the word on one line, still with its hyphen, after a tab that marks the break."""
    text = window.text
    for hyphen in filter(text.__contains__, [_SOFT_HYPHEN, *_HYPHENS * is_typeset]):
        for found in window.matches(hyphen + _BREAK):
            head = _LAST_WORD.search(text, max(0, found.start() - 40), found.start())
            if head and found[1][0].lower() != found[1][0].upper():  # scripts without case are not hyphenated
                word = f"{head[0]}\t{hyphen}{found[1]}" + "\n" * bool(found[2])
                yield Cut(head.start(), found.end(), "", _plain(word))


def mend_words(cuts: list[Cut], text: Rope) -> list[Cut]:
    """A word keeps its hyphen if the text spells it so elsewhere, or uses both halves as words."""
    is_hyphenated = len(cuts) * _CHARS_PER_BREAK > len(text)
    uses: Counter[str] = Counter()
    if is_hyphenated:
        for block in text.line_blocks():
            uses.update(_WORD.findall(_plain(block).lower()))
        uses.subtract(half for cut in cuts for half in _halves(cut))
        # A typesetter breaks ordinary words, which the text then also has whole.
        is_hyphenated = len(cuts) < 8 or 5 * sum(uses["".join(_halves(cut))] > 0 for cut in cuts) >= len(cuts)

    def mended(cut: Cut) -> Cut:
        head, _, rest = cut.replacement.partition("\t")
        hyphen, tail = rest[0], rest[1:]
        first, second = _halves(cut)
        whole, hyphenated = uses[first + second], uses[f"{first}-{second}"]
        if hyphen != _SOFT_HYPHEN and whole <= hyphenated:
            if second in _CONJUNCTIONS:
                return cut._replace(replacement=f"{head}{hyphen} {tail}")
            are_words = all(uses[half] > 0 and len(half) > 2 for half in (first, second))
            is_compound = "-" in first + second or (tail[0].isupper() and not head.isupper())
            is_compound = is_compound or bool(re.fullmatch(_BEFORE_HYPHEN, first))
            if hyphenated or are_words or is_compound or not is_hyphenated:
                return cut._replace(replacement=head + hyphen + tail)
        return cut._replace(kind="line-end hyphen", replacement=head + tail)

    return list(map(mended, cuts))


def _halves(cut: Cut) -> tuple[str, str]:
    head, _, rest = cut.replacement.lower().partition("\t")
    tail = _WORD.match(rest, 1)
    return head, tail[0] if tail else ""


def _plain(text: str) -> str:
    return re.sub(_LIGATURE, lambda found: _LIGATURES[found[0]], text)
