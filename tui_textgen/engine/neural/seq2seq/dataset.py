"""What a network is taught from, whether its sources are sentences or pictures."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from torch import Tensor

from tui_textgen.engine.arrays import Bools, Ints, count_values
from tui_textgen.engine.neural.seq2seq.model import Seq2Seq, Source
from tui_textgen.engine.neural.seq2seq.words import Words
from tui_textgen.engine.text.corpus import Corpus

Model = TypeVar("Model", bound=Seq2Seq)

SMALL = 5000  # with fewer examples than this, the network is small and even a word seen once is learnt
_FEWEST_TO_SPARE = 50
_MOST_HELD_OUT = 1000


@dataclass(frozen=True, eq=False)
class Batch:
    sources: Tensor
    targets: list[Ints]  # each ends in [EoS]
    source_of: Ints  # each target's row of `sources`


@dataclass(frozen=True, eq=False, repr=False)
class ValidationSet:
    """Sources, each with every right answer that is known for it."""

    sources: list[Source]
    references: list[list[list[str]]]
    held_out: bool  # False if there were too few examples to spare any

    @property
    def name(self) -> str:
        return "held-out BLEU" if self.held_out else "training BLEU"


class Dataset(ABC, Generic[Model]):
    model: Model  # untrained
    validation: ValidationSet
    size: int  # how many targets are learnt
    notices: list[str]
    example: str  # the first, so that the user can see how the files were read
    most_epochs: int  # past this many, more training only learns the examples by heart
    rate: float
    weight_decay: float

    @abstractmethod
    def epoch(self, random: np.random.Generator) -> Iterator[Batch]: ...


def set_apart(keys: Sequence[Hashable], given: int) -> tuple[Bools, list[list[int]]]:
    """Which examples to learn, and the exam's examples by source. No key is on both sides.

    The last `given` examples are the user's own exam. Without any, a twentieth of the keys are held out, the
    same ones in every run; with few keys, none are, and the exam is on what was learnt.
    """
    groups: dict[Hashable, list[int]] = {}
    for place in range(len(keys) - given if given else 0, len(keys)):
        groups.setdefault(keys[place], []).append(place)
    if not given:
        if len(groups) < _FEWEST_TO_SPARE:
            return np.ones(len(keys), bool), list(groups.values())
        distinct = list(groups)
        chosen = np.random.default_rng(0).permutation(len(groups))[: min(_MOST_HELD_OUT, len(groups) // 20)]
        groups = {distinct[index]: groups[distinct[index]] for index in chosen}
    return np.array([key not in groups for key in keys]), list(groups.values())


def words_of(corpus: Corpus, learnt: Bools, min_count: int) -> Words:
    counts = count_values(corpus.ids[np.repeat(learnt, np.diff(corpus.offsets))], len(corpus.vocabulary))
    return Words.of(corpus, counts, min_count if learnt.sum() >= SMALL else 1)


def references(corpus: Corpus, groups: list[list[int]]) -> list[list[list[str]]]:
    words, offsets = corpus.vocabulary.word_array, corpus.offsets
    return [
        [words[corpus.ids[offsets[item] + 1 : offsets[item + 1] - 1]].tolist() for item in group]
        for group in groups
    ]
