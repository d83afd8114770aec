"""What a translator and a captioner have in common: a network, and the words that it writes in."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.neural.seq2seq.network import Network
from tui_textgen.engine.neural.seq2seq.search import Task, beam_search, next_logits, rows_of, sample
from tui_textgen.engine.neural.seq2seq.words import Words
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.sampling.noise import seed_keys, seed_or_fresh
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import BEAM
from tui_textgen.engine.text.vocabulary import EOS, SOS

_ROWS_AT_ONCE = 320


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """A sentence or a picture, as the network takes it."""

    data: Tensor  # (words,) ids, or (regions, features)
    most_tokens: int
    labels: Sequence[str] = ()  # the words as they were typed
    unknown: tuple[int, ...] = ()  # the places of those that the network does not know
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
        return self.network.shape.pictures

    @abstractmethod
    def outputs_for(self, source: str, decoding: DecodingOptions) -> list[Output]:
        """For each sentence of a text, or for the image at a path."""

    @torch.inference_mode()
    def decode(
        self,
        sources: Sequence[Source],
        decoding: DecodingOptions,
        first: int = 0,
        progress: Progress = silent,
    ) -> list[Output]:
        """The draws for each source are keyed by its number, counted from `first`."""
        width, seed = 1 if decoding.chain else decoding.beam or BEAM, seed_or_fresh(decoding.seed)
        outputs: dict[int, Output] = {}
        for places in _of_one_length(sources, _ROWS_AT_ONCE // width):
            progress("Writing", len(outputs) / len(sources))
            batch = [sources[place] for place in places]
            task = Task(
                torch.stack([source.data for source in batch]),
                torch.tensor([len(source.unknown) for source in batch]),
                batch[0].most_tokens,
            )
            if decoding.chain:
                keys = seed_keys(seed, first + np.array(places))
                found = sample(self.network, task, decoding.chain, self.target.token_of, keys)
            else:
                found = beam_search(self.network, task, width)
            weights = self.network(task.sources, after_start(found), torch.arange(len(batch)))[1]
            for index, (place, ids) in enumerate(zip(places, found, strict=True)):
                attention = None if weights is None else weights[index, : len(ids)].float().numpy()
                outputs[place] = self._output(sources[place], ids, attention)
        return [outputs[place] for place in range(len(sources))]

    @torch.inference_mode()
    def rows_along(self, output: Output) -> list[Rows]:
        """The network's distribution at each step of an output."""
        data, tokens = output.source.data[None], after_start([output.ids])
        outputs = self.network(data, tokens, torch.arange(1))[0]
        unknowns = torch.tensor([len(output.source.unknown)])
        return [
            rows_of(next_logits(self.network, outputs[:, step], tokens[:, : step + 1], unknowns))
            for step in range(len(output.ids))
        ]

    def _output(self, source: Source, ids: Ints, attention: Floats | None) -> Output:
        written = ids[ids != EOS]
        carried = _carried(source, written == self.target.unknown, attention)
        pieces = self.target.pieces(written, len(written) < len(ids), carried)
        tokens = [carried.get(step, self.target.words[token]) for step, token in enumerate(ids.tolist())]
        return Output(source, ids, tokens, pieces, attention)


def after_start(sentences: Sequence[Ints]) -> Tensor:
    """The decoder's inputs for these targets: [SoS], then each token but the last, padded with [EoS]."""
    tokens = np.full((len(sentences), max(map(len, sentences))), EOS)
    tokens[:, 0] = SOS
    for row, sentence in zip(tokens, sentences, strict=True):
        row[1 : len(sentence)] = sentence[:-1]
    return torch.from_numpy(tokens)


def _of_one_length(sources: Sequence[Source], size: int) -> list[list[int]]:
    """Batches that need no padding."""
    groups = defaultdict(list)
    for place, source in enumerate(sources):
        groups[len(source.data)].append(place)
    return [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]


def _carried(source: Source, is_gap: np.ndarray, attention: Floats | None) -> dict[int, str]:
    """Which step each unknown source word is written at: the one that looked at it most.

    The gaps that the decoder left are filled first. A word with no gap takes the place of its guess.
    """
    if not source.unknown or not len(is_gap):
        return {}
    if attention is None:  # go by position
        steps, words = ((np.arange(count) + 0.5) / count for count in (len(is_gap), len(source.labels)))
        attention = 1 - np.abs(steps[:, None] - words)
    claims = attention[: len(is_gap), source.unknown] + 2.0 * is_gap[:, None]
    carried = {}
    for _ in range(min(claims.shape)):
        step, word = np.unravel_index(claims.argmax(), claims.shape)
        carried[int(step)] = source.labels[source.unknown[word]]
        claims[step], claims[:, word] = -1, -1
    return carried
