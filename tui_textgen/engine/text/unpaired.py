"""Finding the quotes and brackets that a corpus means to stand alone, as in `15"`, `walkin'` and `a)`."""

import numpy as np

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.text.balance import CLOSER_OF, EMPHASES, MARKS, NO_MARK, OPENER_OF, QUOTES
from tui_textgen.engine.text.bigrams import bigram_keys, count_votes
from tui_textgen.engine.text.vocabulary import Vocabulary


def learn_unpaired(ids: Ints, item_ends: Ints, vocabulary: Vocabulary, marks: Ints, by_lines: bool) -> Ints:
    """Each such mark with the token on its inner side, if it lacks a partner there at least half the time."""
    where = np.flatnonzero((marks != NO_MARK).take(ids[:-1]))
    codes, items = marks[ids[where]], np.searchsorted(item_ends, where)
    found = []
    for mark in ("‘", "’", "”", ")", *EMPHASES):
        if not (is_own := codes == MARKS.index(mark)).any():
            continue
        opens = mark in CLOSER_OF
        of_kind = is_own | (codes == MARKS.index(CLOSER_OF[mark] if opens else OPENER_OF[mark]))
        is_own, places, item = is_own[of_kind], where[of_kind], items[of_kind]
        # A partner is the nearest mark of its kind, even in another item, or a further one in the same item.
        are_partners = (is_own[:-1] == opens) & (is_own[1:] != opens)
        if by_lines and mark in QUOTES:  # a quotation over several lines closes after punctuation
            are_partners &= (item[:-1] == item[1:]) | ~vocabulary.is_word[ids[places[1:] - 1]]
        is_near = np.append(are_partners, False) if opens else np.append(False, are_partners)
        in_excess = np.bincount(item, np.where(is_own, 1, -1))[item] > 0
        alone, firsts = (in_excess & ~is_near)[is_own], places[is_own] - (not opens)
        keys, votes = count_votes(bigram_keys(ids[firsts], ids[firsts + 1], len(marks)), alone)
        is_habit = by_lines and 2 * int(alone.sum()) > len(alone)
        for key in keys[votes >= 0].tolist():
            first, second = divmod(key, len(marks))
            if _is_meant(mark, vocabulary.words[second if opens else first], is_habit):
                found.append(key)
    return np.sort(np.array(found, np.int64))


def _is_meant(mark: str, word: str, is_habit: bool) -> bool:
    """`is_habit`: the text is a chat or a list, in which this mark mostly has no partner."""
    if mark == "”":  # inches
        return word[-1].isnumeric()
    if mark == "’":  # feet, and ol'
        return word[-1].isalnum()
    if mark == "‘":  # 'round
        return word[0].islower() or is_habit
    if mark == ")":  # an entry in a list, a wink, and the smile of Russian chats
        is_label = len(word) < 3 if word.isdigit() else len(word) == 1 and word.isalpha()
        return is_label or word == ";" or is_habit
    return True  # *args, or a star that marks a note
