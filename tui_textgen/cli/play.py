"""The default command: the playground."""

import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import IO, Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import notice
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.registry import check_exists, kind_of
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import (
    ChatOptions,
    Constraints,
    EmbeddingOptions,
    ReadOptions,
    Seq2SeqOptions,
)
from tui_textgen.engine.text.bundled import BUNDLED, PHRASEBOOK
from tui_textgen.engine.text.sources import IMAGE_SUFFIXES, MAX_BYTES, STDIN, is_network, locate


class _Playground(options.Command):
    """Its help lists the other commands, which it has as the context's object."""

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "[OPTIONS] [SOURCE...]")
        formatter.write_usage(ctx.command_path, "COMMAND --help", prefix="       ")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.get_short_help_str(90)) for name, command in ctx.obj.items()])
        with formatter.section("Bundled corpora"):
            pairs = PHRASEBOOK, "English-French pairs, for a translator (synthetic)"
            formatter.write_dl([*BUNDLED.items(), pairs])
        super().format_options(ctx, formatter)


@click.command(cls=_Playground)
@options.files("sources", "[SOURCE...]")
@options.seed
@click.option("--vectors", metavar="FILE", help="Word vectors to open.")
@options.limit
@click.option(
    "--pairs", multiple=True, metavar="FILE", help="Train a translator on these; twice for two files."
)
@click.version_option(package_name="textgen-tui")
@options.sampling
@options.prompt
@options.generating
@options.pretrained
@options.ngram
@options.reading
@options.embedding
@options.images
@options.seq2seq
@options.beam
@click.pass_obj
def play(commands: dict[str, click.Command], /, sources: tuple[str, ...], **given: Any) -> None:
    """See how a language model turns probabilities into text.

    With no command, opens the playground. A source is a text file, a table, an archive, a folder, a bundled
    corpus, - for standard input, or a saved model. A pretrained one is a .gguf file, ollama:NAME, hf:NAME or
    a server's address. The folder of a translator, or of a captioner followed by an image, opens on the
    Attention screen.
    """
    if sys.stdin is None:
        raise TextgenError("Standard input is closed, and the playground needs it for keys.")
    network, image, pairs = _for_attention(sources, given["pairs"])
    sources = ("pen",) if network or (pairs and sources in ((), pairs)) else sources
    sources = sources or (("pen",) if sys.stdin.isatty() else (STDIN,))
    for source in sources:
        _check_exists(source, list(commands))

    options.model_source(sources, given)
    for kind in filter(None, map(kind_of, sources)):
        kind.check_installed()
    from tui_textgen.engine.sampling.noise import seed_or_fresh
    from tui_textgen.session.launch import Launch
    from tui_textgen.session.state import State
    from tui_textgen.ui.app import run

    state = State(
        seed=seed_or_fresh(given["seed"]),
        sources=sources,
        reading=options.collect(ReadOptions, given),
        ngram=options.ngram_options(given),
        chain=options.chain(given),
        constraints=options.collect(Constraints, given),
        prompt=given["prompt"],
        chat=options.collect(ChatOptions, given),
        device=given["device"],
        max_tokens=given["max_tokens"],
        embedding=options.collect(EmbeddingOptions, given),
        seq2seq=options.collect(Seq2SeqOptions, given),
        beam=given["beam"],
        beam_search=options.chain(given) == Chain(),
    )
    stdin = _take_piped_input(STDIN in sources)
    launch = Launch(state, given["vectors"], given["limit"], pairs, network, image, stdin)
    if message := run(launch):
        notice(message)


def _for_attention(
    sources: tuple[str, ...], pairs: tuple[str, ...]
) -> tuple[str | None, str | None, tuple[str, ...]]:
    """A saved network, an image for it, and pairs to train on."""
    networks = list(filter(is_network, sources))
    others = [source for source in sources if source not in networks[:1]]
    are_images = all(name.lower().endswith(IMAGE_SUFFIXES) for name in others)
    if networks and (pairs or len(others) > 1 or not are_images):
        raise TextgenError(f"{networks[0]} is a saved network. Give it alone, or with one image.")
    for name in (*pairs, *others * bool(networks)):
        locate(name)
    pairs = pairs or (sources if sources == (PHRASEBOOK,) else ())
    if networks or pairs:
        import_module("tui_textgen.engine.neural")  # which says so if the extra is missing
    return next(iter(networks), None), others[0] if networks and others else None, pairs


def _check_exists(source: str, commands: list[str]) -> None:
    try:
        check_exists(source)
    except TextgenError:
        if source in commands:
            raise TextgenError(f"The command comes first: textgen-tui {source} …") from None
        if near := get_close_matches(source, commands, 1, 0.7):
            message = f"There is no file or command named {source}. Did you mean {near[0]}?"
            raise TextgenError(message) from None
        raise


def _take_piped_input(wanted: bool) -> IO[bytes] | None:
    """Read what is piped in, then put the terminal on descriptor 0, where Textual listens for keys."""
    no_terminal = TextgenError("The playground needs a terminal. For plain text, use textgen-tui generate.")
    if not sys.stderr.isatty():  # Textual paints there
        raise no_terminal
    if wanted and sys.stdin.isatty():
        notice("Reading standard input; end it with Ctrl+D.")
    piped = io.BytesIO(sys.stdin.buffer.read(MAX_BYTES + 1)) if wanted else None
    if not sys.stdin.isatty():
        try:
            terminal = os.open("CONIN$" if os.name == "nt" else os.ttyname(sys.stderr.fileno()), os.O_RDWR)
        except OSError:
            raise no_terminal from None
        os.dup2(terminal, 0)
        os.close(terminal)
    return piped
