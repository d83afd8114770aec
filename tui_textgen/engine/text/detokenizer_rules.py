"""How a corpus spaces and punctuates, learnt by majority, so that any language comes back as it is typed."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.text.balance import CLOSER_OF, MARKS, NO_MARK, OPENER_OF
from tui_textgen.engine.text.bigrams import NO_BIGRAMS, bigram_keys, count_votes, is_among
from tui_textgen.engine.text.encoder import Encoded
from tui_textgen.engine.text.layout import Layout
from tui_textgen.engine.text.spacing import Spacing, learn_exceptions, learn_sides
from tui_textgen.engine.text.unpaired import learn_unpaired
from tui_textgen.engine.text.vocabulary import EOS, Vocabulary

_SAMPLE = 2_000_000  # tokens, from which spacing and unpaired marks are learnt
_CLOSERS_SKIPPED = 3
BIGRAM_TABLES = ("spacing_exceptions", "unpaired")  # a saved model may lack these
OPENS = np.array([mark in CLOSER_OF for mark in MARKS])
_CLOSES = np.array([mark in OPENER_OF for mark in MARKS])


@dataclass(frozen=True, eq=False, repr=False)
class DetokenizerRules:
    """Every table has one entry more than the vocabulary, so that the id -1 is an unknown word."""

    quotes: dict[str, str]  # how each quote is typed
    marks: Ints  # each token's place in MARKS, if it is a quote or bracket to balance
    attaches_left: Bools
    attaches_right: Bools
    stop_after: Bools  # a sentence that ends on this token takes a full stop…
    stop_exceptions: Ints  # …except after these pairs of tokens, where the opposite holds
    spacing_exceptions: Ints = field(default_factory=NO_BIGRAMS.copy)  # pairs that are spaced the other way
    unpaired: Ints = field(default_factory=NO_BIGRAMS.copy)  # a mark and its word that need no partner: 15"

    @cached_property
    def spacing(self) -> Spacing:
        return Spacing(self.attaches_left, self.attaches_right, self.spacing_exceptions)

    def takes_stop(self, ids: Ints, starts: Ints, ends: Ints) -> Bools:
        last, pairs = _endings(ids, starts, ends, self.marks)
        stops: Bools = self.stop_after[last] ^ is_among(pairs, self.stop_exceptions)
        return stops

    def is_unpaired(self, firsts: Ints, seconds: Ints) -> Bools:
        return is_among(bigram_keys(firsts, seconds, len(self.marks)), self.unpaired)


def is_balanced(layout: Layout) -> bool:
    """Molecules, names and running text keep their brackets as sampled, as does `--tokens spaces`."""
    if layout.split == "none":
        return False
    return layout.tokens == "words" or (layout.tokens == "chars" and layout.split != "lines")


def plain_rules(vocabulary: Vocabulary, layout: Layout) -> DetokenizerRules:
    """For when there is no text to learn from."""
    marks = _marks(vocabulary) if is_balanced(layout) else np.full(len(vocabulary) + 1, NO_MARK, np.uint8)
    attaches = np.full(len(marks), layout.tokens == "chars")
    if layout.keeps_line_ends and "\n" in vocabulary.words:
        attaches[vocabulary.words.index("\n")] = True
    return DetokenizerRules({}, marks, attaches, attaches.copy(), np.zeros(len(marks), bool), NO_BIGRAMS)


def learn_rules(encoded: Encoded, layout: Layout) -> DetokenizerRules:
    plain = plain_rules(encoded.vocabulary, layout)
    if layout.tokens != "words":
        return plain
    vocabulary, ids, attached = encoded.vocabulary, encoded.ids[:_SAMPLE], encoded.attached[:_SAMPLE]
    marks = plain.marks if is_balanced(layout) else _marks(vocabulary)
    left, right = learn_sides(ids, attached, vocabulary.is_word, OPENS[marks], _CLOSES[marks])
    is_line_end, ends = plain.attaches_left, np.flatnonzero(encoded.ids == EOS)
    sides = left | is_line_end, right | is_line_end
    return DetokenizerRules(
        encoded.quotes,
        plain.marks,
        *sides,
        *_learn_stops(encoded, ends, plain.marks),
        learn_exceptions(ids, attached, *sides, is_line_end),
        learn_unpaired(ids, ends, vocabulary, plain.marks, layout.split == "lines"),
    )


def _marks(vocabulary: Vocabulary) -> Ints:
    marks = np.full(len(vocabulary) + 1, NO_MARK, np.uint8)
    for token in np.flatnonzero(~vocabulary.is_word).tolist():
        if vocabulary.words[token] in MARKS:
            marks[token] = MARKS.index(vocabulary.words[token])
    return marks


def _learn_stops(encoded: Encoded, ends: Ints, marks: Ints) -> tuple[Bools, Ints]:
    starts = np.concatenate([[0], ends + 1])[:-1] + 1
    last, pairs = _endings(encoded.ids, starts, ends, marks)
    votes = np.where(encoded.stops, 1, -1)
    is_word = np.append(encoded.vocabulary.is_word, True)
    by_token = np.bincount(last, votes, len(marks))
    usual = votes[is_word[last]].sum() > 0
    stop_after = np.where(by_token == 0, is_word & usual, by_token > 0)
    distinct, by_pair = count_votes(pairs, encoded.stops)
    return stop_after, distinct[(by_pair != 0) & ((by_pair > 0) != stop_after[distinct % len(marks)])]


def _endings(ids: Ints, starts: Ints, ends: Ints, marks: Ints) -> tuple[Ints, Ints]:
    """Each sentence's last token short of its closing quotes, and a key for it with the token before."""
    last, closing = ends - 1, np.arange(len(ends))
    for _ in range(_CLOSERS_SKIPPED):
        places = last.take(closing)
        closing = closing[_CLOSES.take(marks.take(ids.take(places))) & (places > starts.take(closing))]
        last[closing] -= 1
    tokens = ids.take(last)
    return tokens, bigram_keys(np.where(last > starts, ids.take(last - 1), 0), tokens, len(marks))
