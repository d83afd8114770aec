"""`--sentences` and `--lines`: when a text of several is complete."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.settings import Constraints
from tui_textgen.engine.text.balance import OPENER_OF
from tui_textgen.engine.text.vocabulary import EOS

if TYPE_CHECKING:
    from tui_textgen.engine.text.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False, repr=False)
class Passage:
    """A text goes on until its tokens have ended `count` sentences or lines."""

    count: int
    ends: Ints  # how many each token ends
    separator: str = ""  # between items

    @property
    def joins_items(self) -> bool:
        """Whether it goes on after `[EoS]`. If not, it is the start of one endless item."""
        return bool(self.ends[EOS])


def passage_for(tokenizer: Tokenizer, constraints: Constraints) -> Passage | None:
    """None if one whole item is wanted. A stanza of four lines is found by retrying, so it ends as one."""
    count, split, words = constraints.length, tokenizer.layout.split, tokenizer.vocabulary.words
    if tokenizer.is_endless and constraints.lines:
        return Passage(count, np.array([word.count("\n") for word in words]))
    if tokenizer.is_endless and constraints.sentences:
        from tui_textgen.engine.text.layout import is_closed

        ends = [is_closed(word) and word not in OPENER_OF for word in words]  # 。」 is one end, not two
        return Passage(count, np.array(ends, np.int64))
    if count == 1 or split == "stanzas" or (split == "paragraphs" and constraints.sentences):
        return None
    space = "" if tokenizer.language in ("ja", "zh") else " "
    separator = space if split == "sentences" and constraints.sentences else "\n"
    return Passage(count, (np.arange(len(words)) == EOS).astype(np.int64), separator)
