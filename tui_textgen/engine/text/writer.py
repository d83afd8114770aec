"""Tokens back to text, spaced and punctuated the way that the corpus is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.text.balance import CLOSER_OF, OPENER_OF, QUOTES, STRAIGHT, repair
from tui_textgen.engine.text.encoder import Encoded
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.engine.text.vocabulary import EOS, UNKNOWN, Vocabulary

_SPACING_SAMPLE = 2_000_000
_CLOSERS_SKIPPED = 3
_BEFORE_APOSTROPHE = ("s", "in", "o", "th")  # the dogs’ bone, goin’, o’, th’


@dataclass(frozen=True, eq=False, repr=False)
class Writer:
    """Every table has one entry more than the vocabulary, so that the id -1 is an unknown word."""

    vocabulary: Vocabulary
    quotes: dict[str, str]
    hugs_left: Bools
    hugs_right: Bools
    is_mark: Bools  # a quote or bracket to balance
    is_closer: Bools
    stop_after: Bools  # a sentence that ends on this token takes a full stop…
    stop_exceptions: Ints  # …except after these pairs of tokens, where the opposite holds

    def write(self, ids: Ints, offsets: Ints, ended: Bools, prompt: Prompt = NO_PROMPT) -> list[str]:
        """The text of each sentence, `ids[offsets[i]:offsets[i + 1]]`, which begins with the prompt."""
        pieces, endings = self.pieces(ids, offsets, ended, prompt)
        return [
            ("".join(pieces[start:end]) + ending).strip()
            for (start, end), ending in zip(pairwise(offsets.tolist()), endings, strict=True)
        ]

    def pieces(self, ids: Ints, offsets: Ints, ended: Bools, prompt: Prompt) -> tuple[list[str], list[str]]:
        """The text that each token adds, and each sentence's full stop and missing closers."""
        starts = offsets[:-1][np.diff(offsets) > 0]
        attached = self.hugs_left[ids] | self.hugs_right[np.roll(ids, 1)]
        attached[starts] = True
        written = self.spellings[attached.view(np.int8), ids]
        for position in range(len(prompt.ids)):
            written[starts + position] = "" if position else prompt.text
        pieces: list[str] = written.tolist()

        stops = ended & (np.diff(offsets) > len(prompt.ids) * prompt.closed)
        stops[stops] = self._takes_stop(ids, offsets[:-1][stops], offsets[1:][stops])
        endings = ["." if stop else "" for stop in stops.tolist()]
        places = np.flatnonzero(self.is_mark[ids])
        edges = np.searchsorted(places, offsets)
        for index in range(len(endings)) if prompt.marks else np.flatnonzero(np.diff(edges)).tolist():
            start, end = offsets[index : index + 2].tolist()
            marks = (places[edges[index] : edges[index + 1]] - start).tolist()
            own = pieces[start:end]
            endings[index] = self._balance(ids[start:end], marks, own, endings[index], prompt)
            pieces[start:end] = own
        return pieces, endings

    def _balance(self, ids: Ints, places: list[int], pieces: list[str], stop: str, prompt: Prompt) -> str:
        words, fixed = self.vocabulary.words, len(prompt.ids)

        marks = list(prompt.marks) + [(place, words[ids[place]]) for place in places if place >= fixed]
        apostrophes = {
            place
            for place, mark in marks
            if mark == "’" and place and self._may_be_apostrophe(ids[place - 1], ids[place + 1 : place + 2])
        }
        repairs = repair(marks, len(ids), fixed, apostrophes)
        for place in repairs.dropped:
            spaced = pieces[place].startswith(" ") and place + 1 < len(ids)
            if spaced and self.vocabulary.is_word[ids[place + 1]]:
                pieces[place + 1] = " " + pieces[place + 1].lstrip()
            pieces[place] = ""
        for place, closers in repairs.inserted.items():
            pieces[place] = "".join(map(self._partner, closers)) + pieces[place]
        if repairs.opening:
            pieces[0] = self._partner(repairs.opening) + pieces[0]
        closing = "".join(map(self._partner, repairs.closing))
        if prompt.text.count(STRAIGHT) % 2:  # close the prompt's quote as it was opened
            closing = closing.replace("”", STRAIGHT)
        return stop + closing if QUOTES.issuperset(repairs.closing) else closing + stop

    def _may_be_apostrophe(self, before: int, after: Ints) -> bool:
        words, lettered = self.vocabulary.words, self.vocabulary.is_word
        if before == UNKNOWN or not lettered[before]:
            return False
        if self.hugs_left.all():  # by character, every apostrophe is a token
            return words[before] == "s" or bool(len(after) and lettered[after[0]])
        word = words[before].lower()
        return word.endswith(_BEFORE_APOSTROPHE[:2]) or word in _BEFORE_APOSTROPHE

    def _partner(self, mark: str) -> str:
        """A quote or bracket that was not drawn, spelt and spaced as in the corpus."""
        other = CLOSER_OF.get(mark) or OPENER_OF.get(mark, mark)
        typed_straight = self.quotes.get(other, other) in "\"'"
        spelling = self.quotes.get(mark, self.quotes.get(other, other) if typed_straight else mark)
        token = self._mark_ids.get(mark, UNKNOWN)
        if mark in CLOSER_OF:
            return spelling if token == UNKNOWN or self.hugs_right[token] else spelling + " "
        return spelling if token == UNKNOWN or self.hugs_left[token] else " " + spelling

    def _takes_stop(self, ids: Ints, starts: Ints, ends: Ints) -> Bools:
        last, pairs = _endings(ids, starts, ends, self.is_closer)
        return self.stop_after[last] ^ np.isin(pairs, self.stop_exceptions)

    @cached_property
    def _mark_ids(self) -> dict[str, int]:
        return {self.vocabulary.words[token]: token for token in np.flatnonzero(self.is_mark).tolist()}

    @cached_property
    def spellings(self) -> NDArray[np.object_]:
        """[0] with a space in front, [1] without."""
        bare = [self.quotes.get(word, word) for word in self.vocabulary.words] + [""]
        return np.array([[" " + word for word in bare], bare], dtype=object)


def learn_writer(encoded: Encoded, layout: Layout) -> Writer:
    vocabulary = encoded.vocabulary
    balanced = layout.tokens == "words" or (layout.tokens == "chars" and layout.split != "lines")
    opener, closer, straight = (np.zeros(len(vocabulary) + 1, bool) for _ in range(3))
    for token in np.flatnonzero(~vocabulary.is_word).tolist() if balanced else []:
        word = vocabulary.words[token]
        opener[token], closer[token], straight[token] = word in CLOSER_OF, word in OPENER_OF, word == STRAIGHT
    if layout.tokens == "words":
        left, right = _learn_spacing(encoded, opener, closer)
    else:
        left = right = np.full(len(vocabulary) + 1, layout.tokens == "chars")
    stops = _learn_stops(encoded, closer)
    return Writer(vocabulary, encoded.quotes, left, right, opener | closer | straight, closer, *stops)


def _learn_spacing(encoded: Encoded, opener: Bools, closer: Bools) -> tuple[Bools, Bools]:
    """Whether each punctuation mark mostly touches the word before it, and the word after it."""
    ids, attached = encoded.ids[:_SPACING_SAMPLE], encoded.attached[:_SPACING_SAMPLE]
    lettered = encoded.vocabulary.is_word[ids]
    marks = np.flatnonzero(~lettered[:-1] & (ids[:-1] > EOS))

    def mostly(places: Ints, touching: Bools) -> Ints:
        votes = np.bincount(ids[places], np.where(touching, 1, -1), len(opener))
        return np.sign(votes).astype(np.int8)

    # A comma touches the quote after it, but says nothing by that of words. A closer mostly follows a comma.
    after_word = marks[lettered[marks - 1] | closer[ids[marks]]]
    before_word = marks[lettered[marks + 1]]
    left, right = mostly(after_word, attached[after_word]), mostly(before_word, attached[before_word + 1])
    inner = marks[ids[marks - 1] > EOS]
    left = np.where(left == 0, mostly(inner, attached[inner]), left)
    return np.where(left == 0, closer, left > 0) & ~opener, np.where(right == 0, opener, right > 0) & ~closer


def _learn_stops(encoded: Encoded, closer: Bools) -> tuple[Bools, Ints]:
    ends = np.flatnonzero(encoded.ids == EOS)
    starts = np.concatenate([[0], ends + 1])[:-1] + 1
    last, pairs = _endings(encoded.ids, starts, ends, closer)
    votes = np.where(encoded.stops, 1, -1)
    lettered = np.append(encoded.vocabulary.is_word, True)
    by_token = np.bincount(last, votes, len(closer))
    usual = votes[lettered[last]].sum() > 0
    stop_after = np.where(by_token == 0, lettered & usual, by_token > 0)
    distinct, which = np.unique(pairs, return_inverse=True)
    by_pair = np.bincount(which, votes, len(distinct))
    return stop_after, distinct[(by_pair != 0) & ((by_pair > 0) != stop_after[distinct % len(closer)])]


def _endings(ids: Ints, starts: Ints, ends: Ints, closer: Bools) -> tuple[Ints, Ints]:
    """Each sentence's last token short of its closing quotes, and a key for it with the token before."""
    last = ends - 1
    for _ in range(_CLOSERS_SKIPPED):
        last = last - (closer[ids[last]] & (last > starts))
    before = np.where(last > starts, ids[last - 1], 0).astype(np.int64)
    return ids[last], before * len(closer) + ids[last]
