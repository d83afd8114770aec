"""Translation and captions. Each function imports torch only when it is called."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from tui_textgen.api.keywords import DecodeKeywords, Name, TrainKeywords, accepted, taken, warn
from tui_textgen.engine.output import user_path
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.settings import ReadOptions, Seq2SeqOptions

if TYPE_CHECKING:
    from tui_textgen.engine.neural.seq2seq.captioner import Captioner
    from tui_textgen.engine.neural.seq2seq.dataset import Model
    from tui_textgen.engine.neural.seq2seq.model import Output
    from tui_textgen.engine.neural.seq2seq.trainer import Seq2SeqTrainer
    from tui_textgen.engine.neural.seq2seq.translator import Translator


def train_translator(
    *files: Name,
    output: Name | None = None,
    valid: Sequence[Name] | Name = (),
    **options: Unpack[TrainKeywords],
) -> Translator:
    """From one file of pairs, or a source and a target file. It is saved if `output` names a folder."""
    from tui_textgen.engine.neural.seq2seq.runs import translator_trainer

    held_out = [valid] if isinstance(valid, str | os.PathLike) else valid
    names, validation = [os.fspath(name) for name in files], [os.fspath(name) for name in held_out]
    return _trained(translator_trainer(names, validation, *_settings(options)), output)


def train_captioner(
    images: Name,
    captions: Name,
    *,
    output: Name | None = None,
    valid: Name | None = None,
    image_model: Name | None = None,
    **options: Unpack[TrainKeywords],
) -> Captioner:
    """From a folder of images and a file of their captions."""
    from tui_textgen.engine.neural.seq2seq.runs import captioner_trainer

    validation, network = (None if name is None else os.fspath(name) for name in (valid, image_model))
    folder, file = os.fspath(images), os.fspath(captions)
    return _trained(captioner_trainer(folder, file, validation, network, *_settings(options)), output)


def load_translator(folder: Name) -> Translator:
    from tui_textgen.engine.neural.seq2seq import saved

    return saved.load_translator(folder)


def load_captioner(folder: Name) -> Captioner:
    from tui_textgen.engine.neural.seq2seq import saved

    return saved.load_captioner(folder)


def translate(
    translator: Translator, texts: Sequence[str] | str, **options: Unpack[DecodeKeywords]
) -> list[str]:
    """A translation for each text: by beam search, unless a sampling keyword is given."""
    return translator.translate([texts] if isinstance(texts, str) else texts, _decoding(translator, options))


def caption(
    captioner: Captioner, pictures: Sequence[Name] | Name, **options: Unpack[DecodeKeywords]
) -> list[str]:
    """A caption for each image, found as a translation is."""
    decoding = _decoding(captioner, options)
    names = [pictures] if isinstance(pictures, str | os.PathLike) else pictures
    sources = map(captioner.source, captioner.image_encoder.encode([user_path(name) for name in names]))
    return [output.text for output in captioner.decode(list(sources), decoding)]


def attend(model: Translator | Captioner, source: Name, **options: Unpack[DecodeKeywords]) -> list[Output]:
    """For each sentence, or for an image: `text`, `tokens`, `attention` and `source.labels`."""
    return model.outputs_for(os.fspath(source), _decoding(model, options))


def _settings(options: TrainKeywords) -> tuple[ReadOptions, Seq2SeqOptions]:
    given = accepted(options, TrainKeywords.__annotations__)
    seq2seq = Seq2SeqOptions(**taken(given, vars(Seq2SeqOptions())))
    return ReadOptions(**given), seq2seq


def _decoding(model: Translator | Captioner, options: DecodeKeywords) -> DecodingOptions:
    decoding = DecodingOptions.chosen(options)
    warn([decoding.notice(model.target.token_of)], 3)
    return decoding


def _trained(trainer: Seq2SeqTrainer[Model], output: Name | None) -> Model:
    from tui_textgen.engine.neural.seq2seq.checkpoints import train_into

    warn(trainer.dataset.notices, 3)
    if output is None:
        for _ in trainer.train():
            pass
    else:
        train_into(trainer, user_path(output), lambda _: None, lambda message: warn([message]))
    return trainer.result()
