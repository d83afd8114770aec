"""Tokens back to text, spaced and punctuated the way that the corpus is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.text import balance
from tui_textgen.engine.text.balance import CLOSER_OF, MARKS, NO_MARK, OPENER_OF, QUOTES, STRAIGHT
from tui_textgen.engine.text.detokenizer_rules import OPENS, DetokenizerRules
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.vocabulary import Vocabulary

_END = "\0"
_FLAG_BITS = 3
_APOSTROPHE = MARKS.index("’")
_CLOSERS = np.array([MARKS.index(CLOSER_OF.get(mark, "")) for mark in MARKS])


@dataclass(frozen=True, slots=True)
class _Fix:
    """Repairs, spelt out."""

    dropped: list[int]
    inserted: list[tuple[int, str]]
    opening: str
    endings: tuple[str, str]  # without a full stop, and with one


def _in_doubt(marks: Ints, edges: Ints) -> Ints:
    """The sentences that have marks, other than just one pair. `edges` cuts `marks` into sentences."""
    counts = np.diff(edges)
    twos = np.flatnonzero(counts == 2)
    counts[twos[_CLOSERS[marks[edges[twos]]] == marks[edges[twos] + 1]]] = 0
    return np.flatnonzero(counts)


class Detokenizer:
    def __init__(self, vocabulary: Vocabulary, rules: DetokenizerRules) -> None:
        self.vocabulary, self.rules = vocabulary, rules
        self._fixes: tuple[Prompt, Callable[[str], _Fix | None]] | None = None  # for the latest prompt

    def write(self, ids: Ints, offsets: Ints, ended: Bools, prompt: Prompt = NO_PROMPT) -> list[str]:
        """The text of each sentence, `ids[offsets[i]:offsets[i + 1]]`, which begins with the prompt."""
        # Joining and splitting once is twice as quick as joining each sentence.
        texts = "".join(self.pieces(ids, offsets, ended, prompt)).split(_END)
        texts.pop()
        return list(map(str.strip, texts))

    def pieces(self, ids: Ints, offsets: Ints, ended: Bools, prompt: Prompt) -> list[str]:
        """The text that each token adds. After each sentence come its full stop, closers and `_END`."""
        rules, lengths = self.rules, np.diff(offsets)
        starts = offsets[:-1][lengths > 0]
        attached = rules.spacing.attached(ids)
        attached[starts] = True
        stops = ended & (lengths > len(prompt.ids) * prompt.closed)
        stops[stops] = rules.takes_stop(ids, offsets[:-1][stops], offsets[1:][stops])
        written = self.spellings[np.insert(2 * ids + attached, offsets[1:], stops - 2)]
        marks = rules.marks.take(ids)
        for position in range(len(prompt.ids)):
            written[starts + np.arange(len(starts)) + position] = "" if position else prompt.text
            marks[starts + position] = NO_MARK
        pieces: list[str] = written.tolist()
        if len(where := np.flatnonzero(marks != NO_MARK)) or prompt.marks:
            self._balance(ids, offsets, marks, where, prompt, pieces)
        return pieces

    @cached_property
    def spellings(self) -> NDArray[np.object_]:
        """At 2 · id with a space in front, and at 2 · id + 1 without; last, the two ways to end."""
        bare = [self.rules.quotes.get(word, word) for word in self.vocabulary.words] + [""]
        spellings = np.empty(2 * len(bare), object)
        spellings[::2], spellings[1::2] = [" " + word for word in bare], bare
        spellings[-2:] = _END, f".{_END}"
        return spellings

    def _balance(
        self, ids: Ints, offsets: Ints, marks: Ints, where: Ints, prompt: Prompt, pieces: list[str]
    ) -> None:
        edges = np.searchsorted(where, offsets)
        codes = marks[where].astype(np.uint16) << _FLAG_BITS | self._flags(ids, offsets, marks, where, edges)
        cases = codes.tobytes().decode("utf-16-le")  # a string is quick to slice and to hash
        marked = np.arange(len(offsets) - 1) if prompt.marks else _in_doubt(marks[where], edges)
        words, attaches_left = self.vocabulary.is_word, self.rules.attaches_left
        if (fixes := self._fixes) is None or fixes[0] != prompt:
            fixes = self._fixes = prompt, lru_cache(20_000)(partial(self._fix_for, prompt))
        fix_for = fixes[1]
        columns = marked, offsets[marked], offsets[marked + 1], edges[marked], edges[marked + 1]
        for sentence, start, end, first, last in zip(*(column.tolist() for column in columns), strict=True):
            if (fix := fix_for(cases[first:last])) is None:
                continue
            for mark in fix.dropped:
                token = where.item(first + mark)
                place = token + sentence  # each earlier sentence has one piece more than tokens
                if token + 1 < end and words[after := ids[token + 1]]:
                    parts_words = token > start and words[ids[token - 1]] and not attaches_left[after]
                    if pieces[place][0] == " " or parts_words:
                        pieces[place + 1] = " " + pieces[place + 1].lstrip()
                pieces[place] = ""
            for mark, closers in fix.inserted:
                place = where.item(first + mark) + sentence
                pieces[place] = closers + pieces[place]
            if fix.opening:
                pieces[start + sentence] = fix.opening + pieces[start + sentence]
            pieces[end + sentence] = fix.endings[len(pieces[end + sentence]) - 1]

    def _flags(self, ids: Ints, offsets: Ints, marks: Ints, where: Ints, edges: Ints) -> NDArray[np.uint8]:
        counts = np.diff(edges)
        first = where == np.repeat(offsets[:-1], counts)
        trailing = np.repeat(offsets[1:] - edges[1:], counts) == where - np.arange(len(where))
        firsts = where - ~OPENS[marks[where]]  # a mark goes with the token on its inner side
        alone = self.rules.is_unpaired(ids.take(firsts, mode="clip"), ids.take(firsts + 1, mode="clip"))
        alone &= np.where(firsts < where, ~first, where + 1 < np.repeat(offsets[1:], counts))
        singles = np.flatnonzero((marks[where] == _APOSTROPHE) & ~first)
        afters = np.where(trailing[singles], -1, ids.take(where[singles] + 1, mode="clip"))
        befores = ids[where[singles] - 1]
        alone[singles] |= np.fromiter(map(self._may_be_apostrophe, befores.tolist(), afters.tolist()), bool)
        flags = first * balance.FIRST + trailing * balance.TRAILING + alone * balance.MAY_STAND_ALONE
        return np.asarray(flags, np.uint8)

    def _may_be_apostrophe(self, before: int, after: int) -> bool:
        words, is_word = self.vocabulary.words, self.vocabulary.is_word
        if before < 0 or not is_word[before]:
            return False
        word = words[before].lower()
        if self.rules.attaches_left[before]:  # by character, every apostrophe is a token
            return word == "s" or (after >= 0 and bool(is_word[after]))
        return word.endswith(("s", "in")) or word in ("o", "th")  # the dogs’ bone, goin’, o’, th’

    def _fix_for(self, prompt: Prompt, case: str) -> _Fix | None:
        sampled = [(MARKS[code >> _FLAG_BITS], code % (1 << _FLAG_BITS)) for code in map(ord, case)]
        repairs = balance.repair(prompt.marks if prompt.ids else None, sampled)
        if repairs == balance.Repairs():
            return None
        closing = "".join(map(self._partner, repairs.closing))
        if prompt.text.count(STRAIGHT) % 2:  # close the prompt's quote as it was opened
            closing = closing.replace("”", STRAIGHT)
        return _Fix(
            repairs.dropped,
            [(place, "".join(map(self._partner, closers))) for place, closers in repairs.inserted.items()],
            self._partner(repairs.opening) if repairs.opening else "",
            (closing + _END, (f".{closing}" if QUOTES.issuperset(repairs.closing) else f"{closing}.") + _END),
        )

    def _partner(self, mark: str) -> str:
        """A quote or bracket that was not sampled, spelt and spaced as in the corpus."""
        rules, other = self.rules, CLOSER_OF.get(mark) or OPENER_OF.get(mark, mark)
        other = rules.quotes.get(other, other)
        spelling = rules.quotes.get(mark, other if other in ('"', "'") else mark.strip("…"))
        if (token := self._mark_ids.get(mark)) is None:
            return spelling
        if mark in CLOSER_OF:
            return spelling if rules.attaches_right[token] else spelling + " "
        return spelling if rules.attaches_left[token] else " " + spelling

    @cached_property
    def _mark_ids(self) -> dict[str, int]:
        tokens = np.flatnonzero(self.rules.marks != NO_MARK).tolist()
        return {self.vocabulary.words[token]: token for token in tokens}
