"""The default command: the playground."""

import io
import os
import sys
from difflib import get_close_matches
from typing import IO, Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import notice
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.settings import Constraints, Counting, Reading, Sampling, Training
from tui_textgen.engine.text.bundled import BUNDLED
from tui_textgen.engine.text.sources import MAX_BYTES, STDIN, locate


class _Playground(options.Command):
    """Its help lists the other commands, which it has as the context's object."""

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "[OPTIONS] [SOURCE...]")
        formatter.write_usage(ctx.command_path, "COMMAND --help", prefix="       ")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.get_short_help_str(90)) for name, command in ctx.obj.items()])
        with formatter.section("Bundled corpora"):
            formatter.write_dl(list(BUNDLED.items()))
        super().format_options(ctx, formatter)


@click.command(cls=_Playground)
@click.argument("sources", nargs=-1, metavar="[SOURCE...]")
@options.seed
@click.option("--vectors", metavar="FILE", help="Word vectors to open.")
@click.version_option(package_name="textgen-tui")
@options.sampling
@options.penalty
@options.prompt
@options.generating
@options.ngram
@options.reading
@options.training
@click.pass_obj
def play(commands: dict[str, click.Command], /, sources: tuple[str, ...], **given: Any) -> None:
    """See how a language model turns probabilities into text.

    With no command, opens the playground. A source is a text file, a table, an archive, a folder, a bundled
    corpus, or - for standard input.
    """
    sources = sources or (("pen",) if sys.stdin.isatty() else (STDIN,))
    for source in sources:
        _check_exists(source, list(commands))

    options.saved_model(sources, given)

    from tui_textgen.ui.app import run
    from tui_textgen.ui.launch import Launch

    launch = Launch(
        sources=sources,
        reading=options.settings(Reading, given),
        counting=options.settings(Counting, given),
        constraints=options.settings(Constraints, given),
        sampling=options.settings(Sampling, given),
        training=options.settings(Training, given),
        vectors=given["vectors"],
        prompt=given["prompt"],
        seed=given["seed"],
        max_tokens=given["max_tokens"],
        stdin=_take_piped_input(STDIN in sources),
    )
    if message := run(launch):
        notice(message)


def _check_exists(source: str, commands: list[str]) -> None:
    try:
        if source != STDIN:
            locate(source)
    except TextgenError:
        if source in commands:
            raise TextgenError(f"The command comes first: textgen-tui {source} …") from None
        for command in get_close_matches(source, commands, 1, 0.7):
            raise TextgenError(
                f"There is no file or command named {source}. Did you mean {command}?"
            ) from None
        raise


def _take_piped_input(wanted: bool) -> IO[bytes] | None:
    """Read what is piped in, then put the terminal on descriptor 0, where Textual listens for keys."""
    no_terminal = TextgenError("The playground needs a terminal. For plain text, use textgen-tui generate.")
    if not sys.stderr.isatty():  # Textual draws there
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
