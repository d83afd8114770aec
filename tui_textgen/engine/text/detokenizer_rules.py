"""How a corpus spaces and punctuates, learnt by majority, so that any language comes back as it is typed."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.text.balance import CLOSER_OF, MARKS, OPENER_OF
from tui_textgen.engine.text.encoder import Encoded
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.vocabulary import EOS, Vocabulary

_SPACING_SAMPLE = 2_000_000
_CLOSERS_SKIPPED = 3
NO_MARK = len(MARKS)
_OPENS = np.array([mark in CLOSER_OF for mark in (*MARKS, "")])
_CLOSES = np.array([mark in OPENER_OF for mark in (*MARKS, "")])


@dataclass(frozen=True, eq=False, repr=False)
class DetokenizerRules:
    """Every table has one entry more than the vocabulary, so that the id -1 is an unknown word."""

    quotes: dict[str, str]  # how each quote is typed
    marks: Ints  # each token's place in MARKS, if it is a quote or bracket to balance
    attaches_left: Bools
    attaches_right: Bools
    stop_after: Bools  # a sentence that ends on this token takes a full stop…
    stop_exceptions: Ints  # …except after these pairs of tokens, where the opposite holds

    def takes_stop(self, ids: Ints, starts: Ints, ends: Ints) -> Bools:
        last, pairs = _endings(ids, starts, ends, self.marks)
        stops = self.stop_after[last]
        if len(exceptions := self.stop_exceptions):
            stops ^= exceptions.take(np.searchsorted(exceptions, pairs), mode="clip") == pairs
        return stops


def is_balanced(layout: Layout) -> bool:
    """Molecules, names and running text keep their brackets as sampled, as does `--tokens spaces`."""
    if layout.split == "none":
        return False
    return layout.tokens == "words" or (layout.tokens == "chars" and layout.split != "lines")


def plain_rules(vocabulary: Vocabulary, layout: Layout) -> DetokenizerRules:
    """For when there is no text to learn from."""
    marks = np.full(len(vocabulary) + 1, NO_MARK, np.uint8)
    for token in np.flatnonzero(~vocabulary.is_word).tolist() if is_balanced(layout) else []:
        if vocabulary.words[token] in MARKS:
            marks[token] = MARKS.index(vocabulary.words[token])
    attaches = np.full(len(marks), layout.tokens == "chars")
    if layout.keeps_line_ends and "\n" in vocabulary.words:
        attaches[vocabulary.words.index("\n")] = True
    return DetokenizerRules(
        {}, marks, attaches, attaches.copy(), np.zeros(len(marks), bool), np.zeros(0, np.int64)
    )


def learn_rules(encoded: Encoded, layout: Layout) -> DetokenizerRules:
    plain = plain_rules(encoded.vocabulary, layout)
    if layout.tokens != "words":
        return plain
    left, right = _learn_spacing(encoded, _OPENS[plain.marks], _CLOSES[plain.marks])
    spacing = left | plain.attaches_left, right | plain.attaches_right
    return DetokenizerRules(encoded.quotes, plain.marks, *spacing, *_learn_stops(encoded, plain.marks))


def _learn_spacing(encoded: Encoded, opener: Bools, closer: Bools) -> tuple[Bools, Bools]:
    """Whether each punctuation mark mostly touches the word before it, and the word after it."""
    ids, attached = encoded.ids[:_SPACING_SAMPLE], encoded.attached[:_SPACING_SAMPLE]
    is_word = encoded.vocabulary.is_word[ids]
    marks = np.flatnonzero(~is_word[:-1] & (ids[:-1] > EOS))

    def majority(places: Ints, touching: Bools) -> Ints:
        votes = np.bincount(ids[places], np.where(touching, 1, -1), len(opener))
        return np.sign(votes).astype(np.int8)

    # A comma touches the quote after it, but says nothing by that of words. A closer mostly follows a comma.
    after_word = marks[is_word[marks - 1] | closer[ids[marks]]]
    before_word = marks[is_word[marks + 1]]
    left, right = majority(after_word, attached[after_word]), majority(before_word, attached[before_word + 1])
    inner = marks[ids[marks - 1] > EOS]
    left = np.where(left == 0, majority(inner, attached[inner]), left)
    return np.where(left == 0, closer, left > 0) & ~opener, np.where(right == 0, opener, right > 0) & ~closer


def _learn_stops(encoded: Encoded, marks: Ints) -> tuple[Bools, Ints]:
    ends = np.flatnonzero(encoded.ids == EOS)
    starts = np.concatenate([[0], ends + 1])[:-1] + 1
    last, pairs = _endings(encoded.ids, starts, ends, marks)
    votes = np.where(encoded.stops, 1, -1)
    is_word = np.append(encoded.vocabulary.is_word, True)
    by_token = np.bincount(last, votes, len(marks))
    usual = votes[is_word[last]].sum() > 0
    stop_after = np.where(by_token == 0, is_word & usual, by_token > 0)
    distinct, which = np.unique(pairs, return_inverse=True)
    by_pair = np.bincount(which, votes, len(distinct))
    return stop_after, distinct[(by_pair != 0) & ((by_pair > 0) != stop_after[distinct % len(marks)])]


def _endings(ids: Ints, starts: Ints, ends: Ints, marks: Ints) -> tuple[Ints, Ints]:
    """Each sentence's last token short of its closing quotes, and a key for it with the token before."""
    last = ends - 1
    for _ in range(_CLOSERS_SKIPPED):
        last = last - (_CLOSES[marks[ids[last]]] & (last > starts))
    before = np.where(last > starts, ids[last - 1], 0).astype(np.int64)
    return ids[last], before * len(marks) + ids[last]
