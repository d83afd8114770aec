"""Every option, defined once, in the groups that `--help` shows."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import cache, reduce
from glob import glob
from itertools import starmap
from typing import Any, TypeVar

import click

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import parse_number, parse_numbers
from tui_textgen.engine.registry import kind_of
from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.parameters import Parameter
from tui_textgen.engine.settings import (
    ALGORITHMS,
    ARCHITECTURES,
    BEAM,
    IMAGE_MODEL,
    MAX_CONTEXT,
    MAX_TOKENS,
    OBJECTIVES,
    PRETRAINED_TOKENS,
    SMOOTHINGS,
    SPLITS,
    TOKENS,
    Constraints,
    EmbeddingOptions,
    NgramOptions,
    ReadOptions,
    Seq2SeqOptions,
    option_name,
)

Function = TypeVar("Function", bound=Callable[..., Any])
Settings = TypeVar("Settings", ReadOptions, Constraints, EmbeddingOptions, Seq2SeqOptions)
Decorator = Callable[[Function], Function]


def settings(kind: type[Settings], options: Mapping[str, Any]) -> Settings:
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
        if len(sources) > 1:
            raise TextgenError(
                f"{source} is a model, so it cannot be joined with other sources. Give it alone."
            )
        for name in ("tokens", "lower", *("split", "language") * kind.cuts_own_items, *vars(NgramOptions())):
            if options.get(name) is not None and options[name] is not False:
                raise TextgenError(
                    f"A saved model keeps its own {option_name(name)}. Leave it out, or build it again."
                    if kind.cuts_own_items
                    else f"{option_name(name)} is for a corpus, not a pretrained model. Leave it out."
                )
        return source
    return None


class GroupedOption(click.Option):
    def __init__(self, *args: Any, group: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group


class _ChainOptions(click.Option):
    """Stands for all the options of the chain, until the command is run."""

    def __init__(self, *args: Any, sentences: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._sentences = sentences

    @property
    def options(self) -> list[click.Parameter]:
        return list(starmap(_chain_option, parameters(self._sentences).items()))


@cache  # click tells options apart by identity
def _chain_option(name: str, parameter: Parameter) -> click.Option:
    details: dict[str, Any] = {"type": _Parsed(name, parameter.parse_argument), "metavar": parameter.metavar}
    if parameter.is_flag or parameter.choices:
        details = FLAG if parameter.is_flag else _choice(tuple(parameter.choices))
    names = [*parameter.short_option.split(), option_name(name)]
    return GroupedOption(
        names, group="Sampling", help=parameter.help, multiple=parameter.is_repeatable, **details
    )


class Command(click.Command):
    """Lists its options under their groups. The samplers' options are read off their declarations."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        found = super().get_params(ctx)
        return [
            option
            for each in found
            for option in (each.options if isinstance(each, _ChainOptions) else [each])
        ]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := isinstance(parameter, click.Option) and parameter.get_help_record(ctx):
                groups[getattr(parameter, "group", "Options")].append(record)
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


NUMBER = _Parsed("number", parse_number)


def _group(title: str, *options: tuple[str, str, dict[str, Any]]) -> Decorator[Any]:
    def decorate(function: Function) -> Function:
        for names, text, details in reversed(options):
            function = click.option(*names.split(), cls=GroupedOption, group=title, help=text, **details)(
                function
            )
        return function

    return decorate


def _chain_options(sentences: bool) -> Decorator[Any]:
    return click.option("--chain", cls=_ChainOptions, sentences=sentences)


def _together(*groups: Decorator[Any]) -> Decorator[Any]:
    return lambda function: reduce(lambda decorated, group: group(decorated), reversed(groups), function)


def _count(metavar: str = "N", **details: Any) -> dict[str, Any]:
    return {"type": int, "metavar": metavar, **details}


def _number(metavar: str = "X", **details: Any) -> dict[str, Any]:
    return {"type": NUMBER, "metavar": metavar, **details}


def _choice(choices: tuple[str, ...]) -> dict[str, Any]:
    return {"type": click.Choice(choices, case_sensitive=False)}


def files(name: str, metavar: str) -> Decorator[Any]:
    """Any number of names. Windows's shells leave patterns such as *.txt for the program to expand."""

    def expanded(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
        if sys.platform != "win32":
            return names
        patterns = (name.replace("[", "[[]") for name in names)  # there, a bracket is just a bracket
        found = (sorted(glob(os.path.expanduser(pattern))) for pattern in patterns)  # noqa: PTH111, PTH207
        return tuple(path for name, paths in zip(names, found, strict=True) for path in paths or [name])

    return click.argument(name, nargs=-1, required=metavar[0] != "[", metavar=metavar, callback=expanded)


FLAG = {"is_flag": True}

sources = files("sources", "SOURCE...")
corpora = files("sources", "CORPUS...")

encoding = _group("Reading", ("--encoding", "Such as cp1252. Detected by default.", {"metavar": "NAME"}))
tokenizing = _together(
    _group(
        "Reading",
        ("--tokens", "What one token is. By default the text decides.", _choice(TOKENS)),
        ("--lower", "Learn everything in lower case.", FLAG),
        ("--language", "Such as fr, for its abbreviations. Detected by default.", {"metavar": "CODE"}),
    ),
    encoding,
)
reading = _together(
    _group("Reading", ("--split", "What one item is. By default the text decides.", _choice(SPLITS))),
    tokenizing,
    _group(
        "Reading",
        ("--column", "The text column of a CSV, TSV or JSON file: its name or number.", {"metavar": "NAME"}),
    ),
)
ngram = _group(
    "N-gram",
    (
        "--context",
        f"Tokens remembered, 0 to {MAX_CONTEXT}. Default: 1 on a toy corpus, else 2 words or 3 characters.",
        _count(),
    ),
    ("--smoothing", "Default: none, but kneser-ney for score and for .arpa.", _choice(SMOOTHINGS)),
    ("--add-k", "What add-k adds to every count. Default: 1.", _number("K")),
    (
        "--weights",
        "Each source's share of the sentences, such as 2,1.",
        {"type": _Parsed("weights", parse_numbers), "metavar": "W,W"},
    ),
)
sampling, rescaling = _chain_options(sentences=True), _chain_options(sentences=False)
prompt = _group("Generating", ("--prompt", "How each sentence begins.", {"metavar": "TEXT", "default": ""}))
generating = _group(
    "Generating",
    (
        "--max-tokens",
        f"Cut a sentence after this many tokens. Default: {MAX_TOKENS}, or {PRETRAINED_TOKENS} for hf:.",
        _count(),
    ),
    ("--novel", "Only sentences that are not copied from the corpus.", FLAG),
    ("--max-overlap", "Copy at most this many tokens in a row.", _count()),
    ("--contains", "Only sentences with this word or phrase.", {"metavar": "WORD"}),
    ("--ends-with", "Only sentences that end with this word or phrase.", {"metavar": "WORD"}),
    ("--min-tokens", "Only whole sentences of at least this many tokens.", _count()),
    ("--max-chars", "Only whole sentences of at most this many characters.", _count()),
)
embedding = _group(
    "Vectors (defaults scale with the corpus)",
    ("--algorithm", "Default: skipgram.", _choice(ALGORITHMS)),
    ("--objective", "For skipgram and cbow. Default: negative.", _choice(OBJECTIVES)),
    ("--next-word", "Predict just the next token, punctuation and markers included.", FLAG),
    ("--dim", "Numbers in a vector.", _count()),
    ("--window", "Words on each side. Default: 5.", _count()),
    ("--epochs", "Passes over the corpus.", _count()),
    ("--negative", "Noise words for each real one. Default: 5.", _count()),
    ("--subsample", "Thin out words more frequent than this; 0 keeps all.", _number()),
    ("--min-count", "Leave out rarer words.", _count()),
    ("--learning-rate", "At the start. Default: 0.025 for skipgram, else 0.05.", _number()),
    ("--threads", "Default: every core, or one with --seed.", _count()),
)
image_model = _group(
    "Images",
    (
        "--image-model",
        f"The network that sees them: a name or a folder. Default: {IMAGE_MODEL}.",
        {"metavar": "NAME"},
    ),
)
images = _together(
    _group(
        "Images",
        (
            "--images",
            "Ground words in these: a subfolder for each word, or with --captions.",
            {"metavar": "FOLDER"},
        ),
        ("--captions", "The images' names and captions.", {"metavar": "FILE"}),
    ),
    image_model,
)
seq2seq = _group(
    "Neural",
    ("--architecture", "Each adds one idea to the one before. Default: attention.", _choice(ARCHITECTURES)),
    ("--minutes", f"Train for at most this long. Default: {Seq2SeqOptions.minutes}.", _number("M")),
)
beam = _group("Options", ("--beam", f"Sentences that the search keeps. Default: {BEAM}.", _count()))
output_folder = _group(
    "Options", ("-o --output", "The folder to write.", {"metavar": "DIR", "required": True})
)
seed = _group("Options", ("--seed", "The same seed gives the same result.", _count()))
json = _group("Options", ("--json as_json", "Print JSON.", FLAG))
top = _group("Options", ("--top", "How many to list; 0 lists all. Default: 10.", _count(default=10)))
limit = _group(
    "Options", ("--limit", "Read only the first N words of the vectors, usually the commonest.", _count())
)
output = _group("Options", ("-o --output", "The file to write.", {"metavar": "FILE", "required": True}))
