"""`export`. It imports the engine itself, so that `--help` need not."""

from typing import Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import notice, progress_bar
from tui_textgen.engine.text.cleaning import printable


@click.command(cls=options.Command)
@click.argument("source", default="", required=False, metavar="[SOURCE]")
@click.option("-o", "--output", metavar="FILE", help="The file to write. Default: standard output.")
@click.option("--system", default="", metavar="TEXT", help="A chat's system prompt.")
@click.option("--max-tokens", type=int, metavar="N", help="Cut a reply after this many tokens.")
@options.sampling
def export(source: str, output: str | None, system: str, max_tokens: int | None, **given: Any) -> None:
    """Write sampler settings for llama.cpp, Ollama, vLLM or transformers.

    --runtime chooses the form: flags, a Modelfile, a request or a generation_config.json. SOURCE is the
    model, such as model.gguf, ollama:NAME or hf:NAME. It gives a Modelfile's FROM, and the ids of the tokens.

    Paste llama.cpp's flags into a command, or pipe them to `xargs llama-server -m model.gguf`.
    """
    from tui_textgen.engine.export.source import export_as_given
    from tui_textgen.engine.output import atomic_write, check_output, user_path
    from tui_textgen.engine.registry import input_files

    chain = options.chain(given)
    if output:
        check_output(user_path(output), input_files([source] if source else []))
    with progress_bar() as progress:
        exported = export_as_given(chain, source, system, max_tokens, progress=progress)
    if output:
        with atomic_write(user_path(output)) as file:
            file.write(exported.text.encode())
        print(f"Saved to {printable(output)}")
    else:
        print(exported.text, end="")
    notice(*exported.notices)
