"""Building a trainer from the user's files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from tui_textgen.engine.neural.seq2seq.captioner import Captioner
from tui_textgen.engine.neural.seq2seq.trainer import Seq2SeqTrainer
from tui_textgen.engine.neural.seq2seq.translation_dataset import TranslationDataset
from tui_textgen.engine.neural.seq2seq.translator import Translator
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.settings import IMAGE_MODEL, ReadOptions, Seq2SeqOptions
from tui_textgen.engine.text.captions import read_captions
from tui_textgen.engine.text.pairs import read_pairs


def translator_trainer(
    files: Sequence[str],
    valid: Sequence[str],
    reading: ReadOptions,
    options: Seq2SeqOptions,
    progress: Progress = silent,
    spare_cores: int = 0,
) -> Seq2SeqTrainer[Translator]:
    pairs = read_pairs(files, reading.encoding, progress)
    validation = read_pairs(valid, reading.encoding, progress) if valid else None
    with _seeded(options) as seed:
        dataset = TranslationDataset(pairs, validation, reading, options.architecture, progress)
        return Seq2SeqTrainer(dataset, options.minutes, seed, spare_cores)


def captioner_trainer(
    images: str,
    captions: str,
    valid: str | None,
    image_model: str | None,
    reading: ReadOptions,
    options: Seq2SeqOptions,
    progress: Progress = silent,
) -> Seq2SeqTrainer[Captioner]:
    from tui_textgen.engine.neural.images import ImageEncoder
    from tui_textgen.engine.neural.seq2seq.caption_dataset import CaptionDataset

    examples = read_captions(images, captions, reading.encoding)
    validation = read_captions(images, valid, reading.encoding) if valid else None
    image_encoder = ImageEncoder.for_training(image_model or IMAGE_MODEL, progress)
    with _seeded(options) as seed:
        dataset = CaptionDataset(examples, validation, image_encoder, reading, options.architecture, progress)
        return Seq2SeqTrainer(dataset, options.minutes, seed)


@contextmanager
def _seeded(options: Seq2SeqOptions) -> Iterator[int]:
    """Seeds torch's own generator, which gives the initial weights, and restores it afterwards."""
    seed = seed_or_fresh(options.seed)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed % 2**63)
        yield seed
