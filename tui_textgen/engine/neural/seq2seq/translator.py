"""A network that reads a sentence and writes its translation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch

from tui_textgen.engine.neural.seq2seq.model import MAX_TOKENS, Output, Seq2Seq, Source
from tui_textgen.engine.neural.seq2seq.words import Words
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.text.cleaning import one_line
from tui_textgen.engine.text.corpus import corpus_of_lines
from tui_textgen.engine.text.sentences import sentences
from tui_textgen.engine.text.vocabulary import EOS, MARKERS


@dataclass(frozen=True, eq=False, repr=False)
class Translator(Seq2Seq):
    source: Words
    length_ratio: float  # target tokens for each source token, on average

    def __repr__(self) -> str:
        sizes = f"{len(self.source):,} → {len(self.target):,} words"
        return f"<Translator, {self.network.config.architecture}, {sizes}>"

    def sources(self, lines: Sequence[str]) -> list[list[Source]]:
        """Each line as the network takes it: in one part, unless it is too long. No line may be empty."""
        corpus, found = corpus_of_lines(lines, replace(self.source.reading, lower=False)), []
        for line, ids, typed in zip(lines, self.source.items(corpus), corpus.items(), strict=True):
            parts = []
            for start in range(0, len(typed), MAX_TOKENS):
                data = np.append(ids[1:-1][start : start + MAX_TOKENS], EOS)
                labels = [*typed[start : start + MAX_TOKENS], MARKERS[EOS]]
                unknown = tuple(np.flatnonzero(data == self.source.unknown).tolist())
                max_tokens = math.ceil(2 * self.length_ratio * len(data)) + 5
                parts.append(Source(torch.from_numpy(data), max_tokens, labels, unknown, line))
            found.append(parts)
        return found

    def outputs(
        self, texts: Sequence[str], decoding: DecodingOptions, first: int = 0, progress: Progress = silent
    ) -> list[list[Output]]:
        """For each text, the translation of each of its sentences."""
        split = [self._sentences(line) if line else [] for line in map(one_line, texts)]
        parts = iter(self.sources([sentence for line in split for sentence in line]))
        by_text = [[part for sentence in islice(parts, len(line)) for part in sentence] for line in split]
        outputs = iter(self.decode([part for text in by_text for part in text], decoding, first, progress))
        return [list(islice(outputs, len(text))) for text in by_text]

    def _sentences(self, line: str) -> list[str]:
        reading = self.source.reading
        return sentences(line, reading.language or "en") if reading.tokens == "words" else [line]

    def outputs_for(self, source: str, decoding: DecodingOptions) -> list[Output]:
        return self.outputs([source], decoding)[0]

    def translate(
        self, texts: Sequence[str], decoding: DecodingOptions, first: int = 0, progress: Progress = silent
    ) -> list[str]:
        outputs = self.outputs(texts, decoding, first, progress)
        return [" ".join(output.text for output in text) for text in outputs]
