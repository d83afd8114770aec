"""Where spaces go: each mark as the corpus mostly has it, and the pairs of tokens that differ from that."""

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints
from tui_textgen.engine.text.bigrams import NO_BIGRAMS, bigram_keys, count_votes, is_among
from tui_textgen.engine.text.vocabulary import EOS

_LEFT, _RIGHT, _BEGINS_EXCEPTION, _ENDS_EXCEPTION = 1, 2, 4, 8


class Spacing:
    def __init__(self, left: Bools, right: Bools, exceptions: Ints) -> None:
        # One table of flags, so that a long row of tokens is looked up only once.
        self._exceptions, self._flags = exceptions, (left * _LEFT + right * _RIGHT).astype(np.uint8)
        firsts, seconds = np.divmod(exceptions, len(left))
        self._flags[firsts] |= _BEGINS_EXCEPTION
        self._flags[seconds] |= _ENDS_EXCEPTION

    def attached(self, ids: Ints) -> Bools:
        """For each token: no space comes before it."""
        flags = self._flags.take(ids)
        attached: Bools = flags & _LEFT != 0
        attached[1:] |= flags[:-1] & _RIGHT != 0
        if len(self._exceptions):
            places = np.flatnonzero(
                (flags[:-1] & _BEGINS_EXCEPTION != 0) & (flags[1:] & _ENDS_EXCEPTION != 0)
            )
            keys = bigram_keys(ids[places], ids[places + 1], len(self._flags))
            attached[places[is_among(keys, self._exceptions)] + 1] ^= True
        return attached


def learn_sides(
    ids: Ints, attached: Bools, word_mask: Bools, opener: Bools, closer: Bools
) -> tuple[Bools, Bools]:
    """Whether each punctuation mark mostly touches the word before it, and the word after it."""
    is_word = word_mask[ids]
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


def learn_exceptions(ids: Ints, attached: Bools, left: Bools, right: Bools, is_line_end: Bools) -> Ints:
    """The pairs that are mostly spaced otherwise than their two tokens would have it, as in `file(s)`."""

    def keys_at(places: Ints) -> Ints:
        return bigram_keys(ids[places - 1], ids[places], len(left))

    usual = Spacing(left, right, NO_BIGRAMS).attached(ids)
    odd = np.flatnonzero((usual != attached) & (ids > EOS))
    odd = odd[(ids[odd - 1] > EOS) & ~is_line_end[ids[odd - 1]] & ~is_line_end[ids[odd]]]
    uses = np.flatnonzero(Spacing(left, right, np.sort(keys_at(odd))).attached(ids) != usual)
    keys, votes = count_votes(keys_at(uses), usual[uses] != attached[uses])
    return keys[votes > 0]
