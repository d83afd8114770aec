"""Pairs of sentences, as lessons for a translator."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.neural.seq2seq.dataset import (
    SMALL,
    Batch,
    Dataset,
    ValidationSet,
    references,
    set_apart,
    words_of,
)
from tui_textgen.engine.neural.seq2seq.network import Network, Shape
from tui_textgen.engine.neural.seq2seq.translator import LONGEST, Translator
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import Architecture, ReadOptions
from tui_textgen.engine.text.corpus import Corpus, corpus_of_lines
from tui_textgen.engine.text.pairs import Pairs
from tui_textgen.engine.text.vocabulary import EOS

_PARTNER_SAMPLE = 3_000_000  # pairs of words
_HIDDEN_SHARE = 0.1


class TranslationDataset(Dataset[Translator]):
    most_epochs, rate, weight_decay = 25, 5e-3, 0.15

    def __init__(
        self,
        pairs: Pairs,
        valid: Pairs | None,
        reading: ReadOptions,
        architecture: Architecture,
        progress: Progress = silent,
    ) -> None:
        given = valid or Pairs([], [])
        lines = pairs.sources + given.sources
        # Case says little of a source word's meaning, and people do not type it.
        sources = corpus_of_lines(lines, replace(reading, lower=True), progress)
        targets = corpus_of_lines(pairs.targets + given.targets, replace(reading, language=None), progress)
        learnt, groups = set_apart(_sentence_keys(sources), len(given))
        held_out = not learnt.all()
        source_lengths, target_lengths = np.diff(sources.offsets) - 2, np.diff(targets.offsets) - 2
        too_long = learnt & (np.maximum(source_lengths, target_lengths) > LONGEST)
        learnt &= ~too_long
        self.example = f"“{pairs.sources[0][:60]}” → “{pairs.targets[0][:60]}”"
        self.notices = [*pairs.notices, *given.notices]
        if not learnt.any():
            raise TextgenError(
                f"No pair is left to learn from: each is a validation pair, or longer than {LONGEST} tokens."
            )
        if too_long.any():
            self.notices.append(
                f"Passed over {counted(too_long.sum(), 'pair')} of more than {LONGEST} tokens."
            )

        source, target = words_of(sources, learnt, 2), words_of(targets, learnt, 2)
        self._sources, self._targets = (
            [item[1:] for item, kept in zip(words.items(corpus), learnt, strict=True) if kept]
            for words, corpus in ((source, sources), (target, targets))
        )
        self._lengths = source_lengths[learnt], target_lengths[learnt]
        self.size = len(self._sources)
        sizes = (64, 128, 0.1) if self.size < SMALL else (128, 256, 0.1)
        network = Network(Shape(architecture, False, len(source), len(target), *sizes))
        self.model = Translator(
            network, target, source, float(self._lengths[1].sum() / self._lengths[0].sum())
        )
        asked = self.model.sources([lines[group[0]] for group in groups])
        self.validation = ValidationSet([parts[0] for parts in asked], references(targets, groups), held_out)
        progress("Pairing words", 1)
        self._partners = _partners(self._sources, self._targets, len(source), len(target))
        self._partners[~source.detokenizer.vocabulary.is_word] = -1

    def epoch(self, random: np.random.Generator) -> Iterator[Batch]:
        """Each batch has sources of one length and targets of about one, so that little is padding."""
        source_lengths, target_lengths = self._lengths
        order = np.lexsort((target_lengths + 3 * random.random(self.size), source_lengths))
        size = 24 if self.size < SMALL else 96
        batches = [
            batch
            for group in np.split(order, np.flatnonzero(np.diff(source_lengths[order])) + 1)
            for batch in np.split(group, range(size, len(group), size))
        ]
        for index in random.permutation(len(batches)):
            places = batches[index].tolist()
            sources = np.stack([self._sources[place] for place in places])
            targets = [self._targets[place] for place in places]
            for row in np.flatnonzero(random.random(len(places)) < _HIDDEN_SHARE):
                targets[row] = self._hide_a_word(sources[row], targets[row], random)
            yield Batch(torch.from_numpy(sources), targets, np.arange(len(places)))

    def _hide_a_word(self, source: Ints, target: Ints, random: np.random.Generator) -> Ints:
        """Make a word and its translation unknown, so that the network learns to leave a gap for one."""
        words = source[(self._partners[source][:, None] == target).any(1)]
        if not len(words):
            return target
        word = random.choice(words, 3).max()  # ids run from common to rare, and it is rare words that are new
        source[source == word] = self.model.source.unknown
        return np.where(target == self._partners[word], self.model.target.unknown, target)


def _sentence_keys(corpus: Corpus) -> list[bytes]:
    """Sentences that differ only in case or punctuation are one sentence."""
    lettered = corpus.vocabulary.is_word[corpus.ids]
    ends = np.cumsum(lettered)[corpus.offsets[1:-1]]
    return [words.tobytes() for words in np.split(corpus.ids[lettered], ends.tolist())]


def _partners(sources: list[Ints], targets: list[Ints], source_words: int, target_words: int) -> Ints:
    """Each source word's usual translation, or -1: the target word that is mostly in the same pairs."""
    from scipy.sparse import csr_array

    every = 1 + sum(len(a) * len(b) for a, b in zip(sources, targets, strict=True)) // _PARTNER_SAMPLE

    def occurrences(items: list[Ints], words: int) -> csr_array:
        rows = np.repeat(np.arange(len(items)), [len(item) for item in items])
        return (csr_array((np.ones(len(rows)), (rows, np.concatenate(items))), (len(items), words)) > 0) * 1.0

    left, right = occurrences(sources[::every], source_words), occurrences(targets[::every], target_words)
    together = (left.T @ right).tocoo()
    dice = 2 * together.data / (left.sum(0)[together.row] + right.sum(0)[together.col])
    order = np.argsort(dice)
    order = order[(dice[order] > 0.5) & (together.col[order] > EOS)]
    partners = np.full(source_words, -1)
    partners[together.row[order]] = together.col[order]  # the best is written last
    return partners
