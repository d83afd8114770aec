"""The tokens of a corpus, by id."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from tui_textgen.engine.arrays import Bools, Ints

SOS, EOS = 0, 1
MARKERS = ("[SoS]", "[EoS]")
UNKNOWN = -1
UNK = "<unk>"


def word_name(word: str) -> str:
    """`don’t` and `don't` are one word."""
    return word if word.isascii() or len(word) == 1 else word.replace("’", "'").replace("ʼ", "'")


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """The two markers, then every token from the commonest down; ties in order of first use."""

    words: list[str]
    counts: Ints
    is_word: Bools  # as against punctuation and markers

    def __len__(self) -> int:
        return len(self.words)

    def id_of(self, word: str) -> int:
        """The markers are ids and not strings, so the text `[EoS]` is a word like any other."""
        return self._ids.get(word_name(word), UNKNOWN)

    def ids_of(self, words: list[str]) -> list[int]:
        names = [word if word.isascii() else word_name(word) for word in words]
        return list(map(self._ids.get, names, repeat(UNKNOWN)))

    @cached_property
    def word_array(self) -> NDArray[np.object_]:
        """For looking up many ids at once."""
        return np.array(self.words, object)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word_name(word): index for index, word in enumerate(self.words) if index > EOS}
