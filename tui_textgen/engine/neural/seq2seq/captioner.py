"""The translator's decoder, with a picture in place of the sentence."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.seq2seq.model import Seq2Seq, Source

if TYPE_CHECKING:
    from tui_textgen.engine.neural.pictures import Eye


@dataclass(frozen=True, eq=False, repr=False)
class Captioner(Seq2Seq):
    image_model: str  # the name of the network whose features it reads
    most_tokens: int

    def __repr__(self) -> str:
        return f"<Captioner of {len(self.target):,} words, on {self.image_model}>"

    @cached_property
    def eye(self) -> "Eye":
        from tui_textgen.engine.neural.pictures import Eye  # a translator need not wait for transformers

        return Eye(self.image_model)

    def source(self, features: Floats) -> Source:
        """From (regions, features)."""
        if features.shape[1] != self.network.shape.sources:
            raise TextgenError(
                f"{self.image_model} is no longer the network that this captioner learnt from."
            )
        return Source(torch.from_numpy(features), self.most_tokens)
