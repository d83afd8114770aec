"""Grounding words in images: which words each image shows, and from that each word's visual vector."""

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
    """The words that at least two of an image's captions share, or all those of its only caption."""
    lines = [line for texts in captions.of.values() for line in texts]
    items, shown = corpus_of_lines(lines, ReadOptions(tokens="words", lower=True)).items(), {}
    for path, texts in captions.of.items():
        counts = Counter(word for item in islice(items, len(texts)) for word in dict.fromkeys(item))
        shown[path] = [word for word, n in counts.items() if n >= min(2, len(texts)) and is_word(word)]
    return shown


def ground(options: EmbeddingOptions, progress: Progress = silent) -> Grounding:
    folder = options.images
    assert folder is not None
    captions = read_captions(folder, options.captions) if options.captions else folder_names(folder)
    shown = words_shown(captions)
    encoder = ImageEncoder.for_training(options.image_model or IMAGE_MODEL, progress)
    sums: dict[str | None, Floats] = {}  # None stands for all images
    counts: Counter[str | None] = Counter()
    for path, regions in encoder.encode_readable(list(shown)):
        features = regions.mean(0, np.float32)
        for word in (None, *shown[path]):
            sums[word] = sums[word] + features if word in sums else features
            counts[word] += 1
    if not sums:
        raise TextgenError(f"None of the images can be read. {next(iter(encoder.unreadable.values()))}")
    centre = sums[None] / counts[None]
    visual: dict[str, Floats] = {word: total / counts[word] - centre for word, total in sums.items() if word}
    image_counts = {word: counts[word] for word in visual}
    return Grounding(encoder.name, centre, visual, image_counts, (*captions.notices, *encoder.notices))
