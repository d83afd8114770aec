"""Picks the command, and turns every expected failure into a message and an exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from tui_textgen.cli import export, models, neural, play, sentences, sweep, vectors
from tui_textgen.cli.console import notice
from tui_textgen.engine.errors import TextgenError, reason

PROGRAM = "textgen-tui"
COMMANDS = {
    str(command.name): command
    for command in (
        sentences.generate,
        sentences.next_token,
        sweep.sweep,
        export.export,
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
_SIGNALLED, _SIGPIPE = 128, 13  # a shell reports 128 plus the signal's number
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def run(arguments: Sequence[str]) -> int:
    command: click.Command = play.play
    name = PROGRAM
    if arguments and arguments[0] in COMMANDS:
        command, name, arguments = COMMANDS[arguments[0]], f"{PROGRAM} {arguments[0]}", arguments[1:]
    try:
        if sys.stdout is None:
            raise TextgenError("Standard output is closed. To drop the results, send them to /dev/null.")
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
        notice(f"{PROGRAM}: {error.message}")
        return 1
    except MemoryError:
        notice(f"{PROGRAM}: Out of memory. Use less text, or a smaller --context, --dim or --limit.")
        return 1
    except KeyboardInterrupt as stop:
        return _SIGNALLED + int(stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT)
    except OSError as error:  # the engine explains its own files, so this is standard output
        _discard(sys.stdout.fileno())  # or Python would flush it again
        if isinstance(error, BrokenPipeError):
            return _SIGNALLED + _SIGPIPE
        notice(f"{PROGRAM}: Cannot write the output: {reason(error)}.")
        return 1
    return 0


class _Stopped(KeyboardInterrupt):
    """Raised for SIGTERM and SIGHUP, so that they save and tidy up as Ctrl+C does."""


def _stop(number: int, _: object) -> None:
    for other in _STOP_SIGNALS:  # a closing terminal sends more than one
        signal.signal(other, signal.SIG_IGN)
    if number != signal.SIGTERM:  # writing to a terminal that is gone would raise
        _discard(sys.stderr.fileno())
    raise _Stopped(number)


def _discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def main() -> None:
    # Imports make many objects and no garbage; searching them for it would cost a fifth of the start-up.
    gc.set_threshold(200_000, 5, 20)
    # By default a waiting thread of torch's keeps its core, and beside a busy program training all but stops.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    if sys.stderr is None:  # closed; `print` would then put notices among the results
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # the same bytes in every locale
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    sys.exit(run(sys.argv[1:]))
