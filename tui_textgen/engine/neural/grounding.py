"""Which words each picture shows, and so each word's visual vector."""

from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.images import ImageEncoder
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import IMAGE_MODEL, EmbeddingOptions, ReadOptions
from tui_textgen.engine.text.captions import Captions, folder_names, read_captions
from tui_textgen.engine.text.corpus import corpus_of_lines
from tui_textgen.engine.text.tokens import is_word
from tui_textgen.engine.vectors.visual import Grounding


def words_shown(captions: Captions) -> dict[Path, list[str]]:
    """The words that at least two of a picture's captions share, or all those of its only caption."""
    lines = [line for own in captions.of.values() for line in own]
    items, shown = corpus_of_lines(lines, ReadOptions(tokens="words", lower=True)).items(), {}
    for path, own in captions.of.items():
        counts = Counter(word for item in islice(items, len(own)) for word in dict.fromkeys(item))
        shown[path] = [word for word, count in counts.items() if count >= min(2, len(own)) and is_word(word)]
    return shown


def ground(training: EmbeddingOptions, progress: Progress = silent) -> Grounding:
    assert training.images is not None
    captions = (
        read_captions(training.images, training.captions)
        if training.captions
        else folder_names(training.images)
    )
    shown, image_encoder = (
        words_shown(captions),
        ImageEncoder.for_training(training.image_model or IMAGE_MODEL, progress),
    )
    sums: dict[str | None, Floats] = {}  # None stands for all pictures
    counts: Counter[str | None] = Counter()
    for path, regions in image_encoder.encode_readable(list(shown)):
        features = regions.mean(0, np.float32)
        for word in (None, *shown[path]):
            sums[word] = sums[word] + features if word in sums else features
            counts[word] += 1
    if not sums:
        raise TextgenError(
            f"None of the pictures can be read. {next(iter(image_encoder.unreadable.values()))}"
        )
    centre = sums[None] / counts[None]
    visual: dict[str, Floats] = {word: total / counts[word] - centre for word, total in sums.items() if word}
    return Grounding(
        image_encoder.name,
        centre,
        visual,
        {word: counts[word] for word in visual},
        (*captions.notices, *image_encoder.notices),
    )
