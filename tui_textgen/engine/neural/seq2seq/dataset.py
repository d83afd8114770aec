"""Training and validation data, whether the sources are sentences or images."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Generic, TypeVar

import numpy as np
from torch import Tensor

from tui_textgen.engine.arrays import Bools, Ints, count_values
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.neural.seq2seq.model import MAX_TOKENS, Seq2Seq, Source
from tui_textgen.engine.neural.seq2seq.words import Words
from tui_textgen.engine.text.corpus import Corpus

Model = TypeVar("Model", bound=Seq2Seq)

SMALL_DATASET = 5000  # with fewer examples, the network is small and no word is too rare
_MIN_KEYS = 50
_MAX_HELD_OUT = 1000


@dataclass(frozen=True, eq=False)
class Batch:
    sources: Tensor
    targets: list[Ints]  # each ends in [EoS]
    source_of: Ints  # each target's row of `sources`


@dataclass(frozen=True, eq=False, repr=False)
class ValidationSet:
    """Sources, each with all its reference outputs."""

    sources: list[Source]
    references: list[list[list[str]]]
    held_out: bool  # False if there were too few examples to spare any

    @property
    def name(self) -> str:
        return "held-out BLEU" if self.held_out else "training BLEU"


class Dataset(ABC, Generic[Model]):
    model: Model  # untrained
    validation: ValidationSet
    size: int  # how many training examples there are
    notices: list[str]
    example: str  # the first, so that the user can see how the files were read
    max_epochs: int  # past this many, more training only overfits
    learning_rate: float
    weight_decay: float

    @abstractmethod
    def epoch(self, random: np.random.Generator) -> Iterator[Batch]: ...


class Split:
    """Which examples are for training, and which for validation. `noun` names an example in messages."""

    def __init__(self, keys: Sequence[Hashable], given: int, lengths: Ints, noun: str) -> None:
        remaining, self._groups = _hold_out(keys, given)
        self._held_out, self.in_training = not remaining.all(), remaining & (lengths <= MAX_TOKENS)
        self.size, limit = int(self.in_training.sum()), f"more than {MAX_TOKENS} tokens"
        if not self.size:
            raise TextgenError(f"No {noun} is left to train on: each is for validation, or has {limit}.")
        too_long = int(remaining.sum()) - self.size
        self.notices = [f"Skipped {counted(too_long, noun)} of {limit}."] if too_long else []
        self.validation_examples = [group[0] for group in self._groups]  # one for each source

    def words(self, corpus: Corpus, min_count: int) -> Words:
        """The vocabulary of the training examples."""
        ids = corpus.ids[np.repeat(self.in_training, np.diff(corpus.offsets))]
        counts = count_values(ids, len(corpus.vocabulary))
        return Words.of(corpus, counts, min_count if self.size >= SMALL_DATASET else 1)

    def training_items(self, corpus: Corpus, words: Words) -> list[Ints]:
        """The training examples' ids, without [SoS]."""
        return [item[1:] for item in compress(words.items(corpus), self.in_training)]

    def validation_set(self, sources: list[Source], targets: Corpus) -> ValidationSet:
        words, offsets = targets.vocabulary.word_array, targets.offsets
        references = [
            [words[targets.ids[offsets[item] + 1 : offsets[item + 1] - 1]].tolist() for item in group]
            for group in self._groups
        ]
        return ValidationSet(sources, references, self._held_out)


def _hold_out(keys: Sequence[Hashable], given: int) -> tuple[Bools, list[list[int]]]:
    """Which examples remain for training, and the validation examples by key. No key is on both sides.

    The last `given` examples are the user's own validation set. Without any, a twentieth of the keys are held
    out, the same ones in every run; with few keys, none are, and validation uses the training examples.
    """
    groups: dict[Hashable, list[int]] = {}
    for example in range(len(keys) - given if given else 0, len(keys)):
        groups.setdefault(keys[example], []).append(example)
    if not given:
        if len(groups) < _MIN_KEYS:
            return np.ones(len(keys), bool), list(groups.values())
        distinct = list(groups)
        chosen = np.random.default_rng(0).permutation(len(groups))[: min(_MAX_HELD_OUT, len(groups) // 20)]
        groups = {distinct[index]: groups[distinct[index]] for index in chosen}
    return np.array([key not in groups for key in keys]), list(groups.values())
