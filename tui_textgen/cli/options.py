"""Every option, defined once, in the groups that `--help` shows."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import cache, partial
from glob import glob
from itertools import starmap
from typing import Any, TypeVar

import click

from tui_textgen.engine import settings
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import parse_number, parse_numbers
from tui_textgen.engine.registry import NO_DEVICE, check_exists, kind_of
from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.parameters import Parameter
from tui_textgen.engine.settings import ARCHITECTURES, IMAGE_MODEL, NgramOptions, Seq2SeqOptions, option_name

Settings = TypeVar(
    "Settings",
    settings.ReadOptions,
    settings.ChatOptions,
    settings.Constraints,
    settings.EmbeddingOptions,
    Seq2SeqOptions,
)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def collect(kind: type[Settings], options: Mapping[str, Any]) -> Settings:
    """The settings of one kind among a command's options; those not given keep their defaults."""
    given = {field.name: options.get(field.name) for field in fields(kind)}
    return kind(**{name: value for name, value in given.items() if value is not None})


def ngram_options(options: Mapping[str, Any]) -> NgramOptions:
    return NgramOptions.chosen(**{field.name: options[field.name] for field in fields(NgramOptions)})


def chain(options: Mapping[str, Any]) -> Chain:
    return Chain.of(**{name: options[name] for name in parameters() if options.get(name) is not None})


def model_source(sources: Sequence[str], options: Mapping[str, Any]) -> str | None:
    """The source, if it is a model and nothing given is at odds with that."""
    for source in sources:
        if (kind := kind_of(source)) is None:
            continue
        check_exists(source)  # first, so that a password is not repeated
        if len(sources) > 1:
            raise TextgenError(
                f"{source} is a model, so it cannot be joined with other sources. Give it alone."
            )
        fixed = ["tokens", "lower", *vars(NgramOptions())]
        if kind.cuts_own_items:
            fixed += "split", "language"
        if "test" not in options:  # `score` reads its test with these
            fixed += "author", "verbatim"
        for name in fixed:
            if options.get(name) not in (None, ()) and options[name] is not False:
                raise TextgenError(
                    f"A saved model keeps its own {option_name(name)}. Leave it out, or build it again."
                    if kind.cuts_own_items
                    else f"{option_name(name)} is for a corpus, not a pretrained model. Leave it out."
                )
        if options.get("device") is not None and not kind.takes_device:
            raise TextgenError(NO_DEVICE)
        return source
    if options.get("device") is not None:
        raise TextgenError(NO_DEVICE)
    collect(settings.ChatOptions, options).applies(has_template=False)
    return None


class GroupedOption(click.Option):
    def __init__(self, *args: Any, group: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group


class _ChainOptions(click.Option):
    """Stands for all the options of the chain, until the command is run."""

    def __init__(self, *args: Any, sentences: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sentences = sentences


@cache  # click tells options apart by identity
def _chain_option(name: str, parameter: Parameter) -> click.Option:
    details = _value(parameter.metavar, _Parsed(name, parameter.parse_argument))
    if parameter.is_flag or parameter.choices:
        details = _FLAG if parameter.is_flag else _choice(parameter.choices)
    names, multiple = [*parameter.short_option.split(), option_name(name)], parameter.is_repeatable
    return GroupedOption(names, group="Sampling", help=parameter.help, multiple=multiple, **details)


class Command(click.Command):
    """Lists its options under their groups. The samplers' options are read off their declarations."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        found: list[click.Parameter] = []
        for each in super().get_params(ctx):
            if isinstance(each, _ChainOptions):
                found += starmap(_chain_option, parameters(each.sentences).items())
            else:
                found.append(each)
        return found

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            from tui_textgen.engine.export.formats import keyword_for

            keyword = keyword_for(error.option_name)
            if keyword and any(each.name == keyword for each in self.get_params(ctx)):
                raise click.UsageError(
                    f"{error.option_name} is called {option_name(keyword)} here."
                ) from None
            raise

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := isinstance(parameter, click.Option) and parameter.get_help_record(ctx):
                groups[parameter.group if isinstance(parameter, GroupedOption) else "Options"].append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)


class _Parsed(click.ParamType):  # type: ignore[type-arg]
    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        try:
            return self._parse(str(value))
        except TextgenError as error:
            self.fail(error.message, param, ctx)


NUMBER, _WEIGHTS = _Parsed("number", parse_number), _Parsed("weights", parse_numbers)


def _group(title: str, *options: tuple[str, str, dict[str, Any]]) -> Decorator:
    """Each option is its name, its help, and click's other keywords."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for name, text, details in reversed(options):
            function = click.option(name, cls=GroupedOption, group=title, help=text, **details)(function)
        return function

    return decorate


def _value(metavar: str | None, kind: object = str) -> dict[str, Any]:
    return {"type": kind, "metavar": metavar}


def _choice(choices: Sequence[str]) -> dict[str, Any]:
    return {"type": click.Choice(choices, case_sensitive=False)}


def files(name: str, metavar: str) -> Decorator:
    """Any number of names. Windows's shells leave patterns such as *.txt for the program to expand."""

    def expanded(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
        if sys.platform != "win32":
            return names
        patterns = (name.replace("[", "[[]") for name in names)  # there, a bracket is just a bracket
        found = (sorted(glob(os.path.expanduser(pattern))) for pattern in patterns)  # noqa: PTH111, PTH207
        return tuple(path for name, paths in zip(names, found, strict=True) for path in paths or [name])

    return click.argument(name, nargs=-1, required=metavar[0] != "[", metavar=metavar, callback=expanded)


_FLAG, _REPEATABLE, _COUNT = {"is_flag": True}, {"multiple": True}, _value("N", int)

sources = files("sources", "SOURCE...")
corpora = files("sources", "CORPUS...")

_ENCODING = "--encoding", "Such as cp1252. Detected by default.", _value("NAME")
_TOKENIZING = (
    ("--tokens", "What one token is. By default the text decides.", _choice(settings.TOKENS)),
    ("--lower", "Learn everything in lower case.", _FLAG),
    ("--language", "Such as fr, for its abbreviations. Detected by default.", _value("CODE")),
    _ENCODING,
)
encoding, tokenizing = _group("Reading", _ENCODING), _group("Reading", *_TOKENIZING)
reading = _group(
    "Reading",
    ("--split", "What one item is. By default the text decides.", _choice(settings.SPLITS)),
    *_TOKENIZING,
    ("--column", "The text column of a CSV, TSV or JSON file: its name or number.", _value("NAME")),
    ("--author", "Only this speaker of a chat, a table or a play. Repeatable.", _value("NAME") | _REPEATABLE),
    ("--verbatim", "Leave nothing out, not even headings, times or markup.", _FLAG),
)
_DEFAULT_CONTEXT = "1 on a toy corpus, else 2 words or 3 characters"
ngram = _group(
    "N-gram",
    ("--context", f"Tokens remembered, 0 to {settings.MAX_CONTEXT}. Default: {_DEFAULT_CONTEXT}.", _COUNT),
    ("--smoothing", "Default: none, but kneser-ney for score and for .arpa.", _choice(settings.SMOOTHINGS)),
    ("--add-k", "What add-k adds to every count. Default: 1.", _value("K", NUMBER)),
    ("--weights", "Each source's share of the sentences, such as 2,1.", _value("W,W", _WEIGHTS)),
)
sampling = click.option("--chain", cls=_ChainOptions, sentences=True)
rescaling = click.option("--chain", cls=_ChainOptions, sentences=False)
prompt = _group(
    "Generating",
    (
        "--prompt",
        "How each text begins, or the message for a chat model.",
        {"metavar": "TEXT", "default": ""},
    ),
)
_DEVICE = "--device", "Where the model runs, such as cuda or mps. Default: cpu.", _value("NAME")
device = _group("Pretrained", _DEVICE)
pretrained = _group(
    "Pretrained",
    ("--chat/--no-chat", "Answer the prompt, or go on from it. Default: chat, if it can.", {"default": None}),
    ("--system", "A chat's system prompt.", _value("TEXT")),
    _DEVICE,
)
_DEFAULT_MAX_TOKENS = (
    f"{settings.MAX_TOKENS}, {settings.PRETRAINED_TOKENS} if pretrained, {settings.REPLY_TOKENS} in a chat"
)
_MAX_TOKENS = "--max-tokens", f"Cut a text after this many tokens. Default: {_DEFAULT_MAX_TOKENS}.", _COUNT
max_tokens = _group("Generating", _MAX_TOKENS)
generating = _group(
    "Generating",
    _MAX_TOKENS,
    ("--novel", "Only sentences that are not copied from the corpus.", _FLAG),
    ("--max-overlap", "Copy at most this many tokens in a row.", _COUNT),
    ("--contains", "Only sentences with this word or phrase.", _value("WORD")),
    ("--ends-with", "Only sentences that end with this word or phrase.", _value("WORD")),
    ("--min-tokens", "Only whole texts of at least this many tokens.", _COUNT),
    ("--max-chars", "Only whole texts of at most this many characters.", _COUNT),
    ("--sentences", "A passage of this many sentences, each going on from the last.", _COUNT),
    ("--lines", "This many lines: 4 gives quatrains with --split stanzas.", _COUNT),
    ("--unique", "Never give the same text twice.", _FLAG),
)
embedding = _group(
    "Vectors (defaults scale with the corpus)",
    ("--algorithm", "Default: skipgram.", _choice(settings.ALGORITHMS)),
    ("--objective", "For skipgram and cbow. Default: negative.", _choice(settings.OBJECTIVES)),
    ("--next-word", "Predict just the next token, punctuation and markers included.", _FLAG),
    ("--dim", "Numbers in a vector.", _COUNT),
    ("--window", "Words on each side. Default: 5.", _COUNT),
    ("--epochs", "Passes over the corpus.", _COUNT),
    ("--negative", "Noise words for each real one. Default: 5.", _COUNT),
    ("--subsample", "Thin out words more frequent than this; 0 keeps all.", _value("X", NUMBER)),
    ("--min-count", "Leave out rarer words.", _COUNT),
    ("--learning-rate", "At the start. Default: 0.025 for skipgram, else 0.05.", _value("X", NUMBER)),
    ("--threads", "Default: every core, or one with --seed.", _COUNT),
)
_IMAGE_MODEL = (
    "--image-model",
    f"The image encoder: a name or a folder. Default: {IMAGE_MODEL}.",
    _value("NAME"),
)
image_model = _group("Images", _IMAGE_MODEL)
images = _group(
    "Images",
    ("--images", "Ground words in these: a subfolder for each word, or with --captions.", _value("FOLDER")),
    ("--captions", "The images' names and captions.", _value("FILE")),
    _IMAGE_MODEL,
)
seq2seq = _group(
    "Neural",
    ("--architecture", "Each adds one idea to the one before. Default: attention.", _choice(ARCHITECTURES)),
    ("--minutes", f"Train for at most this long. Default: {Seq2SeqOptions.minutes}.", _value("M", NUMBER)),
)

_count = partial(click.option, **_COUNT)
beam = _count("--beam", help=f"Sentences that the search keeps. Default: {settings.BEAM}.")
seed = _count("--seed", help="The same seed gives the same result.")
top = _count("--top", default=10, help="How many to list; 0 lists all. Default: 10.")
limit = _count("--limit", help="Read only the first N words of the vectors, usually the commonest.")
json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
output = click.option("-o", "--output", required=True, metavar="FILE", help="The file to write.")
output_folder = click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
