"""Picks the command, and turns every expected failure into a message and an exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import click

from tui_textgen.cli import models, neural, play, sentences, vectors
from tui_textgen.cli.console import notice
from tui_textgen.engine.errors import TextgenError, reason

PROGRAM = "textgen-tui"
COMMANDS = {
    str(command.name): command
    for command in (
        sentences.generate,
        sentences.next_token,
        sentences.rescale,
        models.build,
        models.score,
        vectors.embed,
        vectors.similar,
        vectors.evaluate,
        neural.train_translator,
        neural.translate,
        neural.train_captioner,
        neural.caption,
    )
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


def run(arguments: Sequence[str]) -> int:
    command: click.Command = play.play
    name = PROGRAM
    if arguments and arguments[0] in COMMANDS:
        command, name, arguments = COMMANDS[arguments[0]], f"{PROGRAM} {arguments[0]}", arguments[1:]
    try:
        with command.make_context(
            name, list(arguments), obj=COMMANDS, help_option_names=["-h", "--help"], max_content_width=110
        ) as context:
            command.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        notice(f"{name}: {error.format_message()} See {name} --help.")
        return 2
    except TextgenError as error:
        notice(f"{PROGRAM}: {error}")
        return 1
    except MemoryError:
        notice(f"{PROGRAM}: Out of memory. Use less text, or a smaller --context or --dim.")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:  # the engine explains its own files, so this is standard output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush it again
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        notice(f"{PROGRAM}: Cannot write the output: {reason(error)}.")
        return 1
    return 0


def main() -> None:
    # Imports make many objects and no garbage; searching them for it would cost a fifth of the start-up.
    gc.set_threshold(200_000, 5, 20)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the same bytes in every locale
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    sys.exit(run(sys.argv[1:]))
