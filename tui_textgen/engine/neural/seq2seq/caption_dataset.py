"""Images and their captions, as a captioner's training data."""

import hashlib
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.images import ImageEncoder
from tui_textgen.engine.neural.seq2seq.captioner import Captioner
from tui_textgen.engine.neural.seq2seq.dataset import SMALL_DATASET, Batch, Dataset, Split
from tui_textgen.engine.neural.seq2seq.network import Network, NetworkConfig
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import Architecture, ReadOptions
from tui_textgen.engine.text.captions import Captions
from tui_textgen.engine.text.corpus import corpus_of_lines


class CaptionDataset(Dataset[Captioner]):
    max_epochs, learning_rate, weight_decay = 20, 4e-3, 0.1

    def __init__(
        self,
        captions: Captions,
        valid: Captions | None,
        image_encoder: ImageEncoder,
        reading: ReadOptions,
        architecture: Architecture,
        progress: Progress = silent,
    ) -> None:
        given = valid or Captions({})
        self._features = dict(image_encoder.encode_readable(list(captions.of | given.of)))
        examples, valid_examples = (
            [(path, line) for path, lines in each.of.items() if path in self._features for line in lines]
            for each in (captions, given)
        )
        if not examples:
            cause = next(iter(image_encoder.unreadable.values()))
            raise TextgenError(f"None of the captioned images can be read. {cause}")
        paths, lines = zip(*examples, *valid_examples, strict=True)
        self.example = f"{paths[0].name} → “{lines[0][:60]}”"
        corpus = corpus_of_lines(lines, reading, progress)
        # A copy of an image under another name is the same image.
        keys = {path: hashlib.sha1(features.tobytes()).digest() for path, features in self._features.items()}
        lengths = np.diff(corpus.offsets) - 2
        split = Split([keys[path] for path in paths], len(valid_examples), lengths, "caption")
        self.notices = [*captions.notices, *given.notices, *image_encoder.notices, *split.notices]

        target, self.size = split.words(corpus, 3), split.size
        self._targets: dict[Path, list[Ints]] = {}
        training_paths = compress(paths, split.in_training)
        for path, item in zip(training_paths, split.training_items(corpus, target), strict=True):
            self._targets.setdefault(path, []).append(item)
        sizes = (64, 128, 0.1) if self.size < SMALL_DATASET else (128, 256, 0.25)
        network = Network(
            NetworkConfig(architecture, True, self._features[paths[0]].shape[1], len(target), *sizes)
        )
        max_tokens = int(np.percentile(lengths[split.in_training], 99)) + 10
        self.model = Captioner(network, target, image_encoder.name, max_tokens)
        sources = [self.model.source(self._features[paths[index]]) for index in split.validation_examples]
        self.validation = split.validation_set(sources, corpus)

    def epoch(self, random: np.random.Generator) -> Iterator[Batch]:
        """An image's captions go together, as encoding it costs more than decoding one."""
        paths = list(self._targets)
        longest = np.array([max(map(len, self._targets[path])) for path in paths])
        order = np.argsort(longest + 6 * random.random(len(paths)))
        size = max(4, (24 if self.size < SMALL_DATASET else 160) * len(paths) // self.size)
        batches = np.split(order, range(size, len(order), size))
        for index in random.permutation(len(batches)):
            chosen = [paths[row] for row in batches[index]]
            counts = [len(self._targets[path]) for path in chosen]
            yield Batch(
                torch.from_numpy(np.stack([self._features[path] for path in chosen])),
                [target for path in chosen for target in self._targets[path]],
                np.repeat(np.arange(len(chosen)), counts),
            )
