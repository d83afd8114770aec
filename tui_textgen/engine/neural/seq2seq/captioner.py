"""An image captioner: the translator's decoder, with an image's regions in place of a sentence's words."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.seq2seq.model import Output, Seq2Seq, Source
from tui_textgen.engine.output import user_path
from tui_textgen.engine.sampling.decoding import DecodingOptions

if TYPE_CHECKING:
    from tui_textgen.engine.neural.images import ImageEncoder


@dataclass(frozen=True, eq=False, repr=False)
class Captioner(Seq2Seq):
    image_model: str  # the name of the network whose features it reads
    max_tokens: int

    def __repr__(self) -> str:
        return f"<Captioner of {len(self.target):,} words, on {self.image_model}>"

    @cached_property
    def image_encoder(self) -> "ImageEncoder":
        # Imported here, so that a translator need not wait for transformers.
        from tui_textgen.engine.neural.images import ImageEncoder

        return ImageEncoder(self.image_model)

    def outputs_for(self, source: str, decoding: DecodingOptions) -> list[Output]:
        return self.decode([self.source(*self.image_encoder.encode([user_path(source)]))], decoding)

    def source(self, features: Floats) -> Source:
        """The source for an image's (regions, features)."""
        if features.shape[1] != self.network.config.sources:
            raise TextgenError(f"{self.image_model} has changed since this captioner was trained.")
        return Source(torch.from_numpy(features), self.max_tokens)
