"""What a translator and a captioner have in common: a network, and its target vocabulary."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.neural.seq2seq.network import Network
from tui_textgen.engine.neural.seq2seq.search import SourceBatch, beam_search, next_logits, rows_of, sample
from tui_textgen.engine.neural.seq2seq.words import Words
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.sampling.noise import seed_keys, seed_or_fresh
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import BEAM
from tui_textgen.engine.text.vocabulary import EOS, SOS

MAX_TOKENS = 200  # in a sentence
_BATCH_ROWS = 320


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """A sentence or an image, as the network takes it."""

    data: Tensor  # (words,) ids, or (regions, features)
    max_tokens: int
    labels: Sequence[str] = ()  # the words as they were typed
    unknown: tuple[int, ...] = ()  # the positions of those outside the vocabulary
    text: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Output:
    """A translation or a caption. It has a step for each token, and one for [EoS] unless it was cut short."""

    source: Source
    ids: Ints
    tokens: list[str]
    pieces: list[str]  # the text that each token adds, then the ending
    attention: Floats | None  # (steps, words or regions); None for an architecture without it

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def __repr__(self) -> str:
        return f"<Output {self.text!r}>"


@dataclass(frozen=True, eq=False, repr=False)
class Seq2Seq(ABC):
    network: Network
    target: Words

    @property
    def reads_images(self) -> bool:
        return self.network.config.pictures

    @abstractmethod
    def outputs_for(self, source: str, decoding: DecodingOptions) -> list[Output]:
        """The output for each sentence of a text, or for the image at a path."""

    @torch.inference_mode()
    def decode(
        self, sources: Sequence[Source], options: DecodingOptions, first: int = 0, progress: Progress = silent
    ) -> list[Output]:
        """An output for each source. Sampling is keyed by the source's number, counted from `first`."""
        width, seed = 1 if options.chain else options.beam or BEAM, seed_or_fresh(options.seed)
        outputs: dict[int, Output] = {}
        for indices in _batches_by_length(sources, _BATCH_ROWS // width):
            progress("Decoding", len(outputs) / len(sources))
            batch = [sources[index] for index in indices]
            unknown_counts = torch.tensor([len(source.unknown) for source in batch])
            data = torch.stack([source.data for source in batch])
            inputs = SourceBatch(data, unknown_counts, batch[0].max_tokens)
            if options.chain:
                keys = seed_keys(seed, first + np.array(indices))
                words = self.target
                found = sample(self.network, inputs, options.chain, words.token_of, keys, words.detokenizer)
            else:
                found = beam_search(self.network, inputs, width)
            weights = self.network(data, decoder_inputs(found), torch.arange(len(batch)))[1]
            for row, (index, ids) in enumerate(zip(indices, found, strict=True)):
                attention = None if weights is None else weights[row, : len(ids)].float().numpy()
                outputs[index] = self._output(sources[index], ids, attention)
        return [outputs[index] for index in range(len(sources))]

    @torch.inference_mode()
    def rows_along(self, output: Output) -> list[Rows]:
        """The network's distribution at each step of an output."""
        data, tokens = output.source.data[None], decoder_inputs([output.ids])
        outputs = self.network(data, tokens, torch.arange(1))[0]
        unknown_counts = torch.tensor([len(output.source.unknown)])
        return [
            rows_of(next_logits(self.network, outputs[:, step], tokens[:, : step + 1], unknown_counts))
            for step in range(len(output.ids))
        ]

    def _output(self, source: Source, ids: Ints, attention: Floats | None) -> Output:
        generated = ids[ids != EOS]
        copied = _copy_unknowns(source, generated == self.target.unknown, attention)
        pieces = self.target.pieces(generated, len(generated) < len(ids), copied)
        tokens = [copied.get(step, self.target.words[token]) for step, token in enumerate(ids.tolist())]
        return Output(source, ids, tokens, pieces, attention)


def decoder_inputs(sentences: Sequence[Ints]) -> Tensor:
    """The decoder's inputs for these targets: [SoS], then each token but the last, padded with [EoS]."""
    tokens = np.full((len(sentences), max(map(len, sentences))), EOS)
    tokens[:, 0] = SOS
    for row, sentence in zip(tokens, sentences, strict=True):
        row[1 : len(sentence)] = sentence[:-1]
    return torch.from_numpy(tokens)


def _batches_by_length(sources: Sequence[Source], size: int) -> list[list[int]]:
    """Batches of indices whose sources are of one length, and so need no padding."""
    groups = defaultdict(list)
    for index, source in enumerate(sources):
        groups[len(source.data)].append(index)
    return [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]


def _copy_unknowns(source: Source, is_unknown: np.ndarray, attention: Floats | None) -> dict[int, str]:
    """The unknown source words, by the step that each is copied to: the one that attended to it most.

    Steps that gave the unknown token are filled first. Any other word replaces the decoder's guess.
    """
    if not source.unknown or not len(is_unknown):
        return {}
    if attention is None:  # go by position
        steps, words = ((np.arange(count) + 0.5) / count for count in (len(is_unknown), len(source.labels)))
        attention = 1 - np.abs(steps[:, None] - words)
    scores = attention[: len(is_unknown), source.unknown] + 2.0 * is_unknown[:, None]
    copied = {}
    for _ in range(min(scores.shape)):
        step, word = np.unravel_index(scores.argmax(), scores.shape)
        copied[int(step)] = source.labels[source.unknown[word]]
        scores[step], scores[:, word] = -1, -1
    return copied
