"""How much of a sentence was copied from the corpus."""

import math

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints, batches, offsets_of, sort_with_order, spans
from tui_textgen.engine.text.vocabulary import EOS, SOS

_CANDIDATE_BATCH = 1 << 20
_WIDEST_KEY = 8
_NOTHING = -2  # stands between sentences, and matches no token


class RunIndex:
    """Every position of the corpus, sorted by the few tokens that start there.

    A run can only stand where its first few tokens do, so just those places are compared with it.
    """

    def __init__(self, ids: Ints, vocabulary_size: int, whole_items: bool) -> None:
        self._ids, self._base, self._whole_items = ids, vocabulary_size, whole_items
        bits = 63 - len(ids).bit_length()
        self._width = max(2, min(_WIDEST_KEY, int(bits / math.log2(vocabulary_size + 1))))
        self._keys, self._places = sort_with_order(self._keys_of(ids))

    def is_novel(self, ids: Ints, offsets: Ints) -> Bools:
        """For each sentence: it is no run of one corpus item's tokens (for names: it is no whole item)."""
        text, starts, lengths = self._laid_out(ids, offsets, enclosed=self._whole_items)
        room = _room(text)
        novel = room[starts] < lengths  # it holds a token that stands in no item
        searched = np.flatnonzero(~novel & (lengths > 0))
        starts, lengths = starts[searched], lengths[searched]
        # Start from the sentence's rarest stretch.
        counts = np.maximum(1, lengths - self._width + 1)
        anchors = spans(starts, counts)
        first, matches = self._ranges(self._keys_of(text)[anchors], np.minimum(room[anchors], self._width))
        ranked = matches * len(anchors) + np.arange(len(anchors))
        rarest = np.minimum.reduceat(ranked, offsets_of(counts)[:-1]) % max(1, len(anchors))
        matched = self._longest_match(text, starts, anchors[rarest] - starts, first[rarest], matches[rarest])
        novel[searched] = matched < lengths
        return novel

    def copies_run(self, ids: Ints, offsets: Ints, length: int) -> Bools:
        """For each sentence: some `length` tokens in a row are copied."""
        text, starts, _ = self._laid_out(ids, offsets, enclosed=False)
        windows = np.flatnonzero(_room(text) >= length)
        width = min(length, self._width)
        first, matches = self._ranges(self._keys_of(text), np.full(len(text), width))
        # The rarest stretch of each window, by doubling the reach of a running minimum.
        rarest, reach = matches * len(text) + np.arange(len(text)), 1
        while len(windows) and (step := min(reach, length - width + 1 - reach)):
            rarest[:-step] = np.minimum(rarest[:-step], rarest[step:])
            reach += step
        anchors = rarest[windows] % len(text)
        copied = matches[anchors] > 0
        if length > width:
            matched = self._longest_match(text, windows, anchors - windows, first[anchors], matches[anchors])
            copied = matched >= length
        return np.bincount(np.searchsorted(starts, windows[copied], "right") - 1, minlength=len(starts)) > 0

    def longest_runs(self, ids: Ints, offsets: Ints) -> tuple[Ints, Ints]:
        """Where in each sentence its longest copied run starts, and its length."""
        text, starts, _ = self._laid_out(ids, offsets, enclosed=False)
        keys, room, copied = self._keys_of(text), _room(text), np.zeros(len(text), np.int64)
        active = np.arange(len(text))
        for length in range(1, self._width + 1):
            active = active[room[active] >= length]
            first, matches = self._ranges(keys[active], np.full(len(active), length))
            active, first, matches = active[matches > 0], first[matches > 0], matches[matches > 0]
            copied[active] = length
        copied[active] = self._longest_match(text, active, np.zeros_like(active), first, matches, self._width)
        best = np.maximum.reduceat(copied * len(text) + np.arange(len(text))[::-1], starts)
        return len(text) - 1 - best % len(text) - starts, best // len(text)

    def _laid_out(self, ids: Ints, offsets: Ints, enclosed: bool) -> tuple[Ints, Ints, Ints]:
        """The sentences in one array with something after each, and each one's start and length."""
        lengths = np.diff(offsets) + 2 * enclosed
        starts = offsets_of(lengths + 1)
        text = np.full(starts[-1], _NOTHING)
        starts = starts[:-1]
        text[spans(starts + enclosed, np.diff(offsets))] = np.where(ids > EOS, ids, _NOTHING)
        if enclosed:
            text[starts], text[starts + lengths - 1] = SOS, EOS
        return text, starts, lengths

    def _keys_of(self, ids: Ints) -> Ints:
        keys = np.zeros(len(ids), np.int64)
        for step in range(self._width):
            keys *= self._base
            keys[: max(0, len(ids) - step)] += np.maximum(ids[step:], 0)
        return keys

    def _ranges(self, keys: Ints, lengths: Ints) -> tuple[Ints, Ints]:
        """The first place in the index that shares each key's first tokens, and how many do."""
        span = self._base ** (self._width - lengths)
        low, order = sort_with_order(keys - keys % span)
        first, matches = np.empty_like(keys), np.empty_like(keys)
        first[order] = np.searchsorted(self._keys, low)
        matches[order] = np.searchsorted(self._keys, low + span[order])
        return first, matches - first

    def _longest_match(
        self, text: Ints, starts: Ints, leads: Ints, first: Ints, matches: Ints, known: int = 0
    ) -> Ints:
        """How far `text` matches from each start, at the best of its places less `leads`."""
        longest = np.zeros(len(starts), np.int64)
        for batch in batches(matches, _CANDIDATE_BATCH):
            run = np.repeat(np.arange(batch.start, batch.stop), matches[batch])
            place = self._places.take(spans(first[batch], matches[batch])) - leads.take(run)
            run, place, step = run[place >= 0], place[place >= 0], known
            while len(run):
                longest[run] = step
                same = self._ids.take(place + step, mode="clip") == text.take(starts.take(run) + step)
                run, place, step = run[same], place[same], step + 1
        return longest


def _room(text: Ints) -> Ints:
    """How many tokens there are from each position to the next that matches nothing."""
    places = np.arange(len(text))
    room: Ints = np.minimum.accumulate(np.where(text == _NOTHING, places, len(text))[::-1])[::-1] - places
    return room
