"""Telling prose from a list, and words from characters, by looking at a sample of the lines."""

import re
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

import regex

from tui_textgen.engine.settings import ReadOptions, Split, Tokens
from tui_textgen.engine.text.cleaning import clean_lines
from tui_textgen.engine.text.rope import Rope

UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\u3001-\u303f\uff01-\uff60ー]"
)
_CLOSED = regex.compile(r"""(?r)[\p{Sentence_Terminal}…」』][\s"'’”“»«)\]）_*]*$""")
_STOP = regex.compile(
    r"""\p{Sentence_Terminal}["'’”»)\]]*(?:\s|$|(?<=(?:[a-z]{2}|\d{4})\.)[\[*])|[。！？]|．(?!\d)"""
)
_CODE = re.compile(
    r"[{}]$|\);$|^(?:def \w+\(|import [\w.]+;?$|#include|[\w.\[\]]+ ?[-+:]?= ?[^=\s]|[\w.]+\(.*\)$)"
)
_SAMPLES, _SAMPLE_CHARS = 16, 4000
_WIDEST_WRAP = 200
_LONGEST_VERSE = 60
_NARROWEST_PROSE = 50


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
    return not line[-1:].isalnum() and _CLOSED.match(line[-12:]) is not None


def is_wrapped(lines: list[str], width: int | None = None) -> bool:
    """Whether one paragraph is hard-wrapped prose: its lines are full, and break in mid-sentence."""
    if len(lines) < 2:
        return False
    if lines[0].startswith("[") and lines[-1].endswith("]") and "]" not in lines[0]:  # an editor's note
        return True
    longest = max(map(len, lines))
    full = sum(len(line) + len(after.partition(" ")[0]) >= 0.85 * longest for line, after in pairwise(lines))
    if full < 0.8 * (len(lines) - 1) or longest < (0.8 * width if width else _NARROWEST_PROSE):
        return False
    runs_on = sum(line[0].islower() for line in lines[1:])
    return bool(width) or (
        3 * runs_on >= len(lines) - 1 and not lines[0][0].islower() and not lines[-1][-1].isalpha()
    )


def is_stanza(lines: list[str]) -> bool:
    is_short = 1 < len(lines) <= 40 and sum(map(len, lines)) <= _LONGEST_VERSE * len(lines)
    return is_short and not is_wrapped(lines)


def is_verse(lines: list[str]) -> bool:
    """Whether most of a text is short lines in stanzas."""
    if 2 * sum(len(line) > _LONGEST_VERSE for line in lines) > len(lines) - lines.count(""):
        return False
    stanzas = [own for filled, group in groupby(lines, bool) if filled and is_stanza(own := list(group))]
    text = " ".join([line for stanza in stanzas for line in stanza])
    has_words = text.count(" ") >= 2 * sum(map(len, stanzas)) or UNSPACED.search(text[:200]) is not None
    return len(stanzas) > 1 and has_words and len(text) > 0.6 * sum(map(len, lines))


def has_sentences(lines: list[str]) -> bool:
    """A list has few stops."""
    text = " ".join(filter(None, lines))
    return _has_stops(text, 1 + max(len(text) // 500, (len(lines) - lines.count("")) // 12))


def _has_stops(text: str, least: int) -> bool:
    return len(list(islice(_STOP.finditer(text), least))) == least


def is_code(lines: list[str]) -> bool:
    suspects = [
        line for line in lines if "=" in line or "(" in line or line.endswith(("{", "}")) or "import " in line
    ]
    return sum(_CODE.search(line) is not None for line in suspects) > 0.15 * (len(lines) - lines.count(""))


def detect_layout(text: Rope, reading: ReadOptions, are_words: bool = False) -> Layout:
    """`are_words`: short lines are no names to be spelt."""
    lines = sample_lines(text)
    filled = list(filter(None, lines))
    joined = " ".join(filled)
    may_be_unspaced = len(joined.encode("ascii", "ignore")) < 0.7 * len(joined)
    unspaced = may_be_unspaced and len(UNSPACED.findall(joined)) > 0.3 * len(joined)
    wrap = _wrap_width(lines, unspaced)
    closed = sum(map(is_closed, filled))
    mostly_one_word = len(filled) > 1 and sum(" " not in line for line in filled) >= 0.7 * len(filled)
    one_word_items = mostly_one_word and not (unspaced or are_words) and closed < 0.5 * len(filled)

    split = reading.split
    if split == "auto":
        # Long lines with stops inside are paragraphs, however they end.
        prose = wrap is not None or closed >= 0.6 * len(filled) or _has_stops(joined, closed + len(filled))
        split = "sentences" if prose and not one_word_items else "lines"
    tokens = reading.tokens
    if tokens == "auto":
        no_words = len(joined) > 50 * (joined.count(" ") + 1)
        tokens = "chars" if unspaced or no_words or one_word_items else "words"
    return Layout(split, tokens, wrap, not wrap and not are_words and is_verse(lines) and not is_code(lines))


def sample_lines(text: Rope) -> list[str]:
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
    punctuated = _has_stops(text, len(text) // 500 + 1)
    paragraph_ends = [line for line, after in pairwise([*lines, ""]) if line and not after]
    finished = sum(map(is_closed, paragraph_ends)) >= 0.5 * len(paragraph_ends)
    if width > _WIDEST_WRAP or not punctuated:
        return None
    if unspaced:  # with no words to keep whole, wrapped lines are all of a length
        cut_off = sum(0.85 * width <= len(line) <= 1.15 * width for line, _ in breaks)
        in_mid_phrase = sum(line[-1].isalnum() for line, _ in breaks)
        if width >= 12 and cut_off >= max(2, 0.7 * len(breaks)) and 2 * in_mid_phrase >= len(breaks):
            return width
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
