"""Telling prose from a list, and words from characters, by looking at a sample of the lines."""

from dataclasses import dataclass
from itertools import pairwise

import regex

from tui_textgen.engine.settings import ReadOptions, Split, Tokens
from tui_textgen.engine.text.cleaning import clean_lines
from tui_textgen.engine.text.rope import Rope

UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\u3001-\u303f\uff01-\uff60ー]"
)
_CLOSED = regex.compile(r"""(?r)[\p{Sentence_Terminal}…」』][\s"'’”“»«)\]）_*]*$""")
_STOP = regex.compile(r"""\p{Sentence_Terminal}["'’”»)\]]*(?:\s|$)|[。！？]""")
_SAMPLES, _SAMPLE_CHARS = 16, 4000
_WIDEST_WRAP = 200


@dataclass(frozen=True)
class Layout:
    split: Split
    tokens: Tokens
    wrap: int | None  # the width at which prose was hard-wrapped
    is_verse: bool = False  # short lines in stanzas

    @property
    def keeps_line_ends(self) -> bool:
        return self.split in ("stanzas", "none")

    @property
    def item(self) -> str:
        """What one item is called."""
        return "text" if self.split == "none" else self.split.removesuffix("s")


def is_closed(line: str) -> bool:
    """Whether a line ends as a sentence does."""
    return _CLOSED.match(line[-12:]) is not None


def detect_layout(text: Rope, reading: ReadOptions, are_words: bool = False) -> Layout:
    """`are_words`: short lines are no names to be spelt."""
    lines = _sample(text)
    filled = list(filter(None, lines))
    joined = " ".join(filled)
    unspaced = len(UNSPACED.findall(joined)) > 0.3 * len(joined)
    wrap = _wrap_width(lines, unspaced)
    closed = sum(map(is_closed, filled))
    mostly_one_word = len(filled) > 1 and sum(" " not in line for line in filled) >= 0.7 * len(filled)
    one_word_items = mostly_one_word and not (unspaced or are_words) and closed < 0.5 * len(filled)

    split = reading.split
    if split == "auto":
        # Long lines with stops inside are paragraphs, however they end.
        paragraphs = len(_STOP.findall(joined)) - closed >= len(filled)
        prose = wrap is not None or paragraphs or closed >= 0.6 * len(filled)
        split = "sentences" if prose and not one_word_items else "lines"
    tokens = reading.tokens
    if tokens == "auto":
        no_words = len(joined) > 50 * (joined.count(" ") + 1)
        tokens = "chars" if unspaced or no_words or one_word_items else "words"
    return Layout(split, tokens, wrap)


def _sample(text: Rope) -> list[str]:
    """Lines from all through the text, since a book opens with a list: its contents."""
    if len(text) <= _SAMPLES * _SAMPLE_CHARS:
        return clean_lines(str(text))
    lines: list[str] = []
    for start in range(0, len(text), len(text) // _SAMPLES + 1):
        window = clean_lines(text.excerpt(start, _SAMPLE_CHARS))
        lines += [*(window[1:-1] or window), ""]
    return lines


def _wrap_width(lines: list[str], unspaced: bool) -> int | None:
    """Hard-wrapped prose breaks its lines in mid-sentence; verse, chat and lists begin each line afresh."""
    filled = list(filter(None, lines))
    breaks = [(line, after) for line, after in pairwise(lines) if line and after and not is_closed(line)]
    if not breaks:
        return None
    width = sorted(map(len, filled))[len(filled) * 9 // 10]
    text = " ".join(filled)
    punctuated = len(_STOP.findall(text)) * 500 > len(text)
    paragraph_ends = [line for line, after in pairwise([*lines, ""]) if line and not after]
    finished = sum(map(is_closed, paragraph_ends)) >= 0.5 * len(paragraph_ends)
    if width > _WIDEST_WRAP or not punctuated:
        return None
    runs_on = sum(after[0].isalpha() and not after[0].isupper() for _, after in breaks) / len(breaks)
    # A wrapped line is full: the next word would not have fitted on it.
    with_next_word = (len(line) + (1 if unspaced else len(after.split()[0])) for line, after in breaks)
    full = sum(length >= 0.85 * width for length in with_next_word) / len(breaks)
    starts = [after for line, after in pairwise(["", *lines]) if after and (not line or is_closed(line))]
    capitalised = sum(not start[0].islower() for start in starts) >= 0.8 * len(starts)
    cased = text != text.upper()
    if runs_on >= 0.5 and ((capitalised and cased and not unspaced) or (full >= 0.8 and finished)):
        return width
    # Short samples, German nouns and text in capitals begin many wrapped lines with a capital.
    mid_line_stops = len(_STOP.findall(text)) - sum(map(is_closed, filled))
    if full >= 0.9 and finished and mid_line_stops and (runs_on >= 0.2 or not cased):
        return width
    return None
