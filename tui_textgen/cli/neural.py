"""`train-translator`, `translate`, `train-captioner` and `caption`."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import json_line, notice, progress_bar
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted, duration_text
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.chain import parameters
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.settings import ReadOptions, Seq2SeqOptions
from tui_textgen.engine.text.cleaning import printable_line

if TYPE_CHECKING:
    from tui_textgen.engine.neural.seq2seq.trainer import Seq2SeqTrainer
    from tui_textgen.engine.training import TrainingReport

_LINES_AT_ONCE = 5000


@click.command("train-translator", cls=options.Command)
@options.files("files", "FILE...")
@options.output_folder
@click.option("--valid", multiple=True, metavar="FILE", help="Validation pairs; give it twice for two files.")
@options.seed
@options.json
@options.seq2seq
@options.tokenizing
def train_translator(files: tuple[str, ...], valid: tuple[str, ...], **given: Any) -> None:
    """Train a translator, on tab-separated pairs or on two aligned files.

    For a first try, `phrasebook` names the bundled English-French pairs.
    """
    reading, seq2seq = options.collect(ReadOptions, given), options.collect(Seq2SeqOptions, given)
    from tui_textgen.engine.neural.seq2seq.runs import translator_trainer

    _train(partial(translator_trainer, files, valid, reading, seq2seq), "pair", given)


@click.command("train-captioner", cls=options.Command)
@click.argument("images", metavar="IMAGES")
@click.argument("captions", metavar="CAPTIONS")
@options.output_folder
@click.option("--valid", metavar="FILE", help="The captions of the validation images.")
@options.seed
@options.json
@options.seq2seq
@options.image_model
@options.tokenizing
def train_captioner(images: str, captions: str, valid: str | None, **given: Any) -> None:
    """Train a captioner, on a folder of images and a file of their names and captions."""
    reading, seq2seq = options.collect(ReadOptions, given), options.collect(Seq2SeqOptions, given)
    from tui_textgen.engine.neural.seq2seq.runs import captioner_trainer

    prepare = partial(captioner_trainer, images, captions, valid, given["image_model"], reading, seq2seq)
    _train(prepare, "caption", given)


@click.command(cls=options.Command)
@click.argument("folder", metavar="DIR")
@click.argument("texts", nargs=-1, metavar="[TEXT...]")
@options.beam
@options.seed
@options.sampling
@options.encoding
def translate(folder: str, texts: tuple[str, ...], **given: Any) -> None:
    """Translate each text, or each line of standard input.

    By beam search, unless a temperature or a filter is given.
    """
    decoding = _decoding(given)
    from tui_textgen.engine.neural.seq2seq import saved

    translator, done = saved.load_translator(folder), 0
    notice(decoding.notice(translator.target.token_of))
    if len(texts) == 1 and "." in texts[0][:-1] and os.path.isfile(texts[0]):  # noqa: PTH113
        notice(f"This translates the name itself. To translate the file's lines, write: < {texts[0]}")
    for lines in _inputs(texts, options.collect(ReadOptions, given).encoding):
        with progress_bar() as progress:
            translations = translator.translate(lines, decoding, done, progress)
        print("\n".join(translations), flush=True)
        done += len(lines)


@click.command(cls=options.Command)
@click.argument("folder", metavar="DIR")
@options.files("images", "IMAGE...")
@options.beam
@options.seed
@options.sampling
def caption(folder: str, images: tuple[str, ...], **given: Any) -> None:
    """Caption images, or folders of them: a path, a tab and a caption on each line.

    By beam search, unless a temperature or a filter is given.
    """
    decoding = _decoding(given)
    from tui_textgen.engine.neural.images import ImageEncoder
    from tui_textgen.engine.neural.seq2seq import saved
    from tui_textgen.engine.text.captions import images_named

    captioner, named = saved.load_captioner(folder), images_named(images)
    notice(decoding.notice(captioner.target.token_of))
    with progress_bar() as progress:
        image_encoder = ImageEncoder(captioner.image_model, progress)
        features = dict(image_encoder.encode_readable([path for _, path in named]))
        readable = [(name, path) for name, path in named if path in features]
        sources = [captioner.source(features[path]) for _, path in readable]
        outputs = captioner.decode(sources, decoding, 0, progress)
    for (name, _), output in zip(readable, outputs, strict=True):
        print(f"{printable_line(name)}\t{output.text}")
    notice(*image_encoder.unreadable.values())
    if image_encoder.unreadable:
        raise TextgenError(f"{counted(len(image_encoder.unreadable), 'image')} could not be captioned.")


def _decoding(given: Mapping[str, Any]) -> DecodingOptions:
    return DecodingOptions.chosen({name: given[name] for name in ("beam", "seed", *parameters())})


def _inputs(texts: tuple[str, ...], encoding: str | None) -> Iterator[list[str]]:
    """Someone who is typing gets each answer at once."""
    from tui_textgen.engine.text.pairs import lines_of, texts_of
    from tui_textgen.engine.text.sources import STDIN, SourceReader

    if texts and texts != (STDIN,):
        yield [line for text in texts for line in lines_of(text) or [""]]
    elif sys.stdin and sys.stdin.isatty():
        notice("Type a sentence on each line; end with Ctrl+D.")
        yield from ([line] for line in sys.stdin)
    else:
        piped = texts_of(SourceReader(silent), STDIN, encoding, notice)
        lines = [line for _, text in piped for line in lines_of(text)]
        yield from (lines[start : start + _LINES_AT_ONCE] for start in range(0, len(lines), _LINES_AT_ONCE))


def _train(
    prepare: Callable[[Progress], "Seq2SeqTrainer[Any]"], example: str, given: Mapping[str, Any]
) -> None:
    from tui_textgen.engine.neural.seq2seq.checkpoints import train_into
    from tui_textgen.engine.neural.seq2seq.saved import holds_model

    if holds_model(folder := user_path(given["output"])):
        notice(f"{folder} holds a model, which this run will replace if it finishes.")
    with progress_bar() as progress:
        trainer = prepare(progress)
    dataset = trainer.dataset
    notice(*dataset.notices)
    notice(f"Learning from {counted(dataset.size, example)} such as {dataset.example}")
    logged = 0.0
    with progress_bar() as progress:

        def show(report: "TrainingReport") -> None:
            nonlocal logged
            state = f"epoch {report.epoch} · loss {report.loss or 0:.2f}"
            if validation := report.validation:
                state += f" · {validation.name} {validation.score:.1f}"
            progress(f"{state} · {duration_text(report.seconds_left)} left", report.done)
            if validation and validation.is_new and (trainer.seconds - logged >= 2 or report.done == 1):
                logged = trainer.seconds
                notice(f"{trainer.seconds:4.0f} s · {state}")

        train_into(trainer, folder, show, notice)
    if given["as_json"]:
        held_out = len(dataset.validation.sources) * dataset.validation.held_out
        sizes = {"examples": dataset.size, "held_out": held_out}
        print(json_line({**sizes, "bleu": trainer.best_bleu, "seconds": trainer.seconds}))
    else:
        print(
            f"{counted(dataset.size, example)} in {duration_text(trainer.seconds)}, "
            f"{dataset.validation.name} {trainer.best_bleu:.1f}, saved to {printable_line(str(folder))}"
        )
