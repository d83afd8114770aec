"""Pairs of sentences, as a translator's training data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.neural.seq2seq.dataset import SMALL_DATASET, Batch, Dataset, Split
from tui_textgen.engine.neural.seq2seq.network import Network, NetworkConfig
from tui_textgen.engine.neural.seq2seq.translator import Translator
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import Architecture, ReadOptions
from tui_textgen.engine.text.corpus import Corpus, corpus_of_lines
from tui_textgen.engine.text.pairs import Pairs
from tui_textgen.engine.text.vocabulary import EOS

_ALIGNMENT_SAMPLE = 3_000_000  # pairs of words
_MASKED_SHARE = 0.1


class TranslationDataset(Dataset[Translator]):
    max_epochs, learning_rate, weight_decay = 25, 5e-3, 0.15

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
        source_lengths, target_lengths = np.diff(sources.offsets) - 2, np.diff(targets.offsets) - 2
        split = Split(_sentence_keys(sources), len(given), np.maximum(source_lengths, target_lengths), "pair")
        self.example = f"“{pairs.sources[0][:60]}” → “{pairs.targets[0][:60]}”"
        self.size, self.notices = split.size, [*pairs.notices, *given.notices, *split.notices]

        source, target = split.words(sources, 2), split.words(targets, 2)
        self._sources = split.training_items(sources, source)
        self._targets = split.training_items(targets, target)
        self._lengths = source_lengths[split.in_training], target_lengths[split.in_training]
        sizes = (64, 128, 0.1) if self.size < SMALL_DATASET else (128, 256, 0.1)
        network = Network(NetworkConfig(architecture, False, len(source), len(target), *sizes))
        length_ratio = float(self._lengths[1].sum() / self._lengths[0].sum())
        self.model = Translator(network, target, source, length_ratio)
        valid_sources = self.model.sources([lines[index] for index in split.validation_examples])
        self.validation = split.validation_set([parts[0] for parts in valid_sources], targets)
        progress("Aligning words", 1)
        self._alignment = _align_words(self._sources, self._targets, len(source), len(target))
        self._alignment[~source.detokenizer.vocabulary.is_word] = -1

    def epoch(self, random: np.random.Generator) -> Iterator[Batch]:
        """Each batch has sources of one length and targets of about one, so that little is padding."""
        source_lengths, target_lengths = self._lengths
        order = np.lexsort((target_lengths + 3 * random.random(self.size), source_lengths))
        size = 24 if self.size < SMALL_DATASET else 96
        batches = [
            batch
            for group in np.split(order, np.flatnonzero(np.diff(source_lengths[order])) + 1)
            for batch in np.split(group, range(size, len(group), size))
        ]
        for index in random.permutation(len(batches)):
            examples = batches[index].tolist()
            sources = np.stack([self._sources[example] for example in examples])
            targets = [self._targets[example] for example in examples]
            for row in np.flatnonzero(random.random(len(examples)) < _MASKED_SHARE):
                targets[row] = self._mask_word(sources[row], targets[row], random)
            yield Batch(torch.from_numpy(sources), targets, np.arange(len(examples)))

    def _mask_word(self, source: Ints, target: Ints, random: np.random.Generator) -> Ints:
        """Make a word and its translation unknown, so that the network learns where unknown words go."""
        words = source[(self._alignment[source][:, None] == target).any(1)]
        if not len(words):
            return target
        word = random.choice(words, 3).max()  # ids run from common to rare, and it is rare words that are new
        source[source == word] = self.model.source.unknown
        return np.where(target == self._alignment[word], self.model.target.unknown, target)


def _sentence_keys(corpus: Corpus) -> list[bytes]:
    """A key for each sentence. Those that differ only in case or punctuation share one."""
    is_word = corpus.vocabulary.is_word[corpus.ids]
    ends = np.cumsum(is_word)[corpus.offsets[1:-1]]
    return [words.tobytes() for words in np.split(corpus.ids[is_word], ends.tolist())]


def _align_words(sources: list[Ints], targets: list[Ints], source_words: int, target_words: int) -> Ints:
    """Each source word's usual translation, or -1: the target word with the best Dice coefficient."""
    from scipy.sparse import csr_array

    stride = 1 + sum(len(a) * len(b) for a, b in zip(sources, targets, strict=True)) // _ALIGNMENT_SAMPLE

    def occurrences(items: list[Ints], words: int) -> csr_array:
        rows = np.repeat(np.arange(len(items)), [len(item) for item in items])
        return (csr_array((np.ones(len(rows)), (rows, np.concatenate(items))), (len(items), words)) > 0) * 1.0

    left, right = occurrences(sources[::stride], source_words), occurrences(targets[::stride], target_words)
    joint = (left.T @ right).tocoo()
    dice = 2 * joint.data / (left.sum(0)[joint.row] + right.sum(0)[joint.col])
    order = np.argsort(dice)
    order = order[(dice[order] > 0.5) & (joint.col[order] > EOS)]
    alignment = np.full(source_words, -1)
    alignment[joint.row[order]] = joint.col[order]  # the best is written last
    return alignment
