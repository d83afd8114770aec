"""From the user's files to a trainer that is ready to start."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from tui_textgen.engine.neural.seq2seq.captioner import Captioner
from tui_textgen.engine.neural.seq2seq.trainer import Trainer
from tui_textgen.engine.neural.seq2seq.translation_course import TranslationCourse
from tui_textgen.engine.neural.seq2seq.translator import Translator
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.settings import IMAGE_MODEL, Learning, Reading
from tui_textgen.engine.text.captions import read_captions
from tui_textgen.engine.text.pairs import read_pairs


def translator_trainer(
    files: Sequence[str],
    valid: Sequence[str],
    reading: Reading,
    learning: Learning,
    progress: Progress = silent,
) -> Trainer[Translator]:
    pairs = read_pairs(files, reading.encoding, progress)
    exam = read_pairs(valid, reading.encoding, progress) if valid else None
    with _seeded(learning) as seed:
        course = TranslationCourse(pairs, exam, reading, learning.architecture, progress)
        return Trainer(course, learning.minutes, seed)


def captioner_trainer(
    images: str,
    captions: str,
    valid: str | None,
    image_model: str | None,
    reading: Reading,
    learning: Learning,
    progress: Progress = silent,
) -> Trainer[Captioner]:
    from tui_textgen.engine.neural.pictures import Eye
    from tui_textgen.engine.neural.seq2seq.caption_course import CaptionCourse

    known = read_captions(images, captions, reading.encoding)
    exam = read_captions(images, valid, reading.encoding) if valid else None
    eye = Eye.for_training(image_model or IMAGE_MODEL, progress)
    with _seeded(learning) as seed:
        course = CaptionCourse(known, exam, eye, reading, learning.architecture, progress)
        return Trainer(course, learning.minutes, seed)


@contextmanager
def _seeded(learning: Learning) -> Iterator[int]:
    """The first weights come from torch's own generator, which is then put back as the caller had it."""
    seed = seed_or_fresh(learning.seed)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed % 2**63)
        yield seed
