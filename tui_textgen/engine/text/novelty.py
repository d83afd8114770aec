"""Whether a sentence was copied from the corpus."""

import numpy as np

from tui_textgen.engine.arrays import Bools, Ints, batches, offsets_of, sort_with_order, spans
from tui_textgen.engine.text.vocabulary import EOS, SOS

_CANDIDATE_BATCH = 1 << 20


class RunIndex:
    """Every position of the corpus, sorted by the pair of tokens that starts there.

    A sentence can only stand where its rarest pair does, so just those places are compared with it.
    """

    def __init__(self, ids: Ints, vocabulary_size: int, whole_items: bool) -> None:
        self._ids, self._size, self._whole_items = ids, vocabulary_size, whole_items
        self._pairs, self._places = sort_with_order(ids[:-1].astype(np.int64) * vocabulary_size + ids[1:])

    def is_novel(self, ids: Ints, offsets: Ints) -> Bools:
        """For each sentence: it is no run of one corpus item's tokens (for names: it is no whole item)."""
        lengths = np.diff(offsets)
        # An unknown word or a drawn [SoS] stands in no item.
        novel: Bools = np.diff(offsets_of((ids <= SOS).astype(np.int8))[offsets]) > 0
        searched = np.flatnonzero(~novel & ((lengths > 1) | self._whole_items))
        ids, lengths = ids[spans(offsets[searched], lengths[searched])], lengths[searched]
        if self._whole_items:
            edges = np.repeat(offsets_of(lengths), 2)[1:-1]
            ids, lengths = np.insert(ids, edges, np.resize([SOS, EOS], len(edges))), lengths + 2
        if len(searched):
            novel[searched] = ~self._occurs(ids, offsets_of(lengths))
        return novel

    def _occurs(self, ids: Ints, offsets: Ints) -> Bools:
        starts, lengths = offsets[:-1], np.diff(offsets)
        pairs = ids.astype(np.int64) * self._size + np.roll(ids, -1)
        first = np.searchsorted(self._pairs, pairs)
        matches = np.searchsorted(self._pairs, pairs, "right") - first
        matches[offsets[1:] - 1] = len(self._ids)  # a sentence's last token starts no pair
        rarest = np.minimum.reduceat(matches * len(ids) + np.arange(len(ids)), starts) % len(ids)

        found = np.zeros(len(starts), bool)
        for batch in batches(matches[rarest], _CANDIDATE_BATCH):
            pivots = rarest[batch]
            sentence = np.repeat(np.arange(batch.start, batch.stop), matches[pivots])
            place = self._places[spans(first[pivots], matches[pivots])] - (rarest - starts)[sentence]
            step = 0
            while len(sentence):
                same = self._ids.take(place + step, mode="clip") == ids[starts[sentence] + step]
                same &= place >= 0
                step += 1
                found[sentence[same & (lengths[sentence] == step)]] = True
                alive = same & ~found[sentence]
                sentence, place = sentence[alive], place[alive]
        return found
