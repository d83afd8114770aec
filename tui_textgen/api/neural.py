"""Translation and captions. Each function imports torch only when it is called."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tui_textgen.api.keywords import refuse, warn
from tui_textgen.engine.output import user_path
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import Decoding, Learning, Reading

if TYPE_CHECKING:
    from tui_textgen.engine.neural.seq2seq.captioner import Captioner
    from tui_textgen.engine.neural.seq2seq.course import Model
    from tui_textgen.engine.neural.seq2seq.model import Output
    from tui_textgen.engine.neural.seq2seq.trainer import Trainer
    from tui_textgen.engine.neural.seq2seq.translator import Translator

Name = str | os.PathLike[str]


def train_translator(
    *files: Name, output: Name | None = None, valid: Sequence[Name] | Name = (), **options: Any
) -> Translator:
    """From one file of pairs, or a source file and a target file. It is saved if `output` names a folder.

    Options: architecture, minutes, seed, tokens, lower, encoding, language.
    """
    from tui_textgen.engine.neural.seq2seq.runs import translator_trainer

    held_out = [valid] if isinstance(valid, str | os.PathLike) else valid
    names = ([os.fspath(name) for name in each] for each in (files, held_out))
    return _trained(translator_trainer(next(names), next(names), *_settings(options)), output)


def train_captioner(
    images: Name,
    captions: Name,
    *,
    output: Name | None = None,
    valid: Name | None = None,
    image_model: Name | None = None,
    **options: Any,
) -> Captioner:
    """From a folder of pictures and a file of their captions. Options: those of `train_translator`."""
    from tui_textgen.engine.neural.seq2seq.runs import captioner_trainer

    exam, network = (None if name is None else os.fspath(name) for name in (valid, image_model))
    return _trained(
        captioner_trainer(os.fspath(images), os.fspath(captions), exam, network, *_settings(options)), output
    )


def load_translator(folder: Name) -> Translator:
    from tui_textgen.engine.neural.seq2seq import saved

    return saved.load_translator(folder)


def load_captioner(folder: Name) -> Captioner:
    from tui_textgen.engine.neural.seq2seq import saved

    return saved.load_captioner(folder)


def translate(translator: Translator, texts: Sequence[str] | str, **options: Any) -> list[str]:
    """A translation for each text. Options: beam; or, to sample, seed and those of `next_token`."""
    return translator.translate([texts] if isinstance(texts, str) else texts, _decoding(translator, options))


def caption(captioner: Captioner, pictures: Sequence[Name] | Name, **options: Any) -> list[str]:
    """A caption for each picture. Options: those of `translate`."""
    names = [pictures] if isinstance(pictures, str | os.PathLike) else pictures
    return [output.text for output in _captions(captioner, names, options)]


def attend(model: Translator | Captioner, source: Name, **options: Any) -> list[Output]:
    """For each sentence, or for a picture: `text`, `tokens`, `attention` and `source.labels`."""
    from tui_textgen.engine.neural.seq2seq.translator import Translator

    if isinstance(model, Translator):
        return model.outputs([str(source)], _decoding(model, options))[0]
    return _captions(model, [source], options)


def _captions(captioner: Captioner, names: Sequence[Name], options: dict[str, Any]) -> list[Output]:
    decoding, paths = _decoding(captioner, options), [user_path(name) for name in names]
    return captioner.decode([captioner.source(features) for features in captioner.eye.look(paths)], decoding)


def _settings(options: dict[str, Any]) -> tuple[Reading, Learning]:
    refuse(options, ["split", "column"], "is for a corpus; here each line is one example.")
    learning = Learning(**{name: options.pop(name) for name in vars(Learning()) if name in options})
    return Reading(**options), learning


def _decoding(model: Translator | Captioner, options: dict[str, Any]) -> Decoding:
    decoding = Decoding.chosen(options)
    if decoding.sampling:
        warn([Chain(decoding.sampling, model.target.token_of).notice], 3)
    return decoding


def _trained(trainer: Trainer[Model], output: Name | None) -> Model:
    from tui_textgen.engine.neural.seq2seq.keeping import train_into

    warn(trainer.course.notices, 3)
    if output is None:
        for _ in trainer.train():
            pass
    else:
        train_into(trainer, user_path(output), lambda _: None, lambda message: warn([message]))
    assert trainer.best
    return trainer.best
