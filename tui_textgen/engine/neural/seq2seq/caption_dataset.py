"""Pictures and their captions, as lessons for a captioner."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from tui_textgen.engine.arrays import Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.neural.images import ImageEncoder
from tui_textgen.engine.neural.seq2seq.captioner import Captioner
from tui_textgen.engine.neural.seq2seq.dataset import (
    SMALL,
    Batch,
    Dataset,
    ValidationSet,
    references,
    set_apart,
    words_of,
)
from tui_textgen.engine.neural.seq2seq.network import Network, Shape
from tui_textgen.engine.neural.seq2seq.translator import LONGEST
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import Architecture, ReadOptions
from tui_textgen.engine.text.captions import Captions
from tui_textgen.engine.text.corpus import corpus_of_lines


class CaptionDataset(Dataset[Captioner]):
    most_epochs, rate, weight_decay = 20, 4e-3, 0.1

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
        own, examined = (
            [(path, line) for path, lines in each.of.items() if path in self._features for line in lines]
            for each in (captions, given)
        )
        self.notices = [*captions.notices, *given.notices, *image_encoder.notices]
        if not own:
            raise TextgenError(
                f"None of the captioned pictures can be read. {next(iter(image_encoder.unreadable.values()))}"
            )
        paths, lines = zip(*own, *examined, strict=True)
        self.example = f"{paths[0].name} → “{lines[0][:60]}”"
        corpus = corpus_of_lines(lines, reading, progress)
        # A copy of a picture under another name is the same picture.
        keys = {path: hashlib.sha1(features.tobytes()).digest() for path, features in self._features.items()}
        learnt, groups = set_apart([keys[path] for path in paths], len(examined))
        held_out, lengths = not learnt.all(), np.diff(corpus.offsets) - 2
        if too_long := int((learnt & (lengths > LONGEST)).sum()):
            self.notices.append(f"Passed over {counted(too_long, 'caption')} of more than {LONGEST} tokens.")
        learnt &= lengths <= LONGEST
        if not learnt.any():
            raise TextgenError(
                f"No caption is left to learn from: each is for validation, or longer than {LONGEST} tokens."
            )

        target, self.size = words_of(corpus, learnt, 3), int(learnt.sum())
        self._targets: dict[Path, list[Ints]] = {}
        for path, item, kept in zip(paths, target.items(corpus), learnt, strict=True):
            if kept:
                self._targets.setdefault(path, []).append(item[1:])
        sizes = (64, 128, 0.1) if self.size < SMALL else (128, 256, 0.25)
        network = Network(Shape(architecture, True, self._features[paths[0]].shape[1], len(target), *sizes))
        self.model = Captioner(
            network, target, image_encoder.name, int(np.percentile(lengths[learnt], 99)) + 10
        )
        asked = [self.model.source(self._features[paths[group[0]]]) for group in groups]
        self.validation = ValidationSet(asked, references(corpus, groups), held_out)

    def epoch(self, random: np.random.Generator) -> Iterator[Batch]:
        """A picture's captions go together, as encoding it costs more than decoding one."""
        paths = list(self._targets)
        longest = np.array([max(map(len, self._targets[path])) for path in paths])
        order = np.argsort(longest + 6 * random.random(len(paths)))
        size = max(4, (24 if self.size < SMALL else 160) * len(paths) // self.size)
        batches = np.split(order, range(size, len(order), size))
        for index in random.permutation(len(batches)):
            chosen = [paths[place] for place in batches[index]]
            counts = [len(self._targets[path]) for path in chosen]
            yield Batch(
                torch.from_numpy(np.stack([self._features[path] for path in chosen])),
                [target for path in chosen for target in self._targets[path]],
                np.repeat(np.arange(len(chosen)), counts),
            )
