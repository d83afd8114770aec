"""`sweep`. It imports the engine itself, so that `--help` need not."""

import re
from typing import Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import finite_or_null, json_line, notice, print_table, progress_bar
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import number_text
from tui_textgen.engine.settings import Constraints, option_name

_FORMATS = {"repetition": ".1%", "diversity": ".1f", "likelihood": ".3g", "finished": ".0%"}


@click.command(cls=options.Command)
@options.sources
@click.option("--vary", required=True, metavar="OPTION", help="A sampling option, such as top-p or dry.")
@click.option("--values", metavar="A,B,C", help="The values to try. Default: some across its useful range.")
@click.option(
    "-n", "count", type=int, metavar="N", help="Texts for each value. Default: 200, 8 if pretrained."
)
@options.seed
@options.json
@options.sampling
@options.prompt
@options.max_tokens
@options.pretrained
@options.ngram
@options.reading
def sweep(
    sources: tuple[str, ...], vary: str, values: str | None, count: int | None, as_json: bool, **given: Any
) -> None:
    """Measure what each value of a sampling option does to the texts."""
    from tui_textgen.cli.inputs import read_model, read_prompt, watching_server
    from tui_textgen.engine.sampling.generate import request_for
    from tui_textgen.engine.sampling.noise import seed_or_fresh
    from tui_textgen.engine.sampling.sweep import Sweep, check_sweep, setting_named, settings

    name, chain, seed = setting_named(vary), options.chain(given), seed_or_fresh(given["seed"])
    parse = settings()[name].parse_argument
    wanted = None if values is None else list(map(parse, _listed(values)))
    check_sweep(chain, name, wanted, count, given["max_tokens"])
    model = read_model(sources, given)
    prompt = read_prompt(model, given, chain)
    request = request_for(model, chain, seed, prompt, given["max_tokens"], Constraints())
    swept = Sweep(model, request, name, wanted)
    notice(*swept.notices)
    with progress_bar() as shown, watching_server(bool(model.top_tokens), shown) as progress:
        points = list(map(vars, swept.points(count, progress)))
    if as_json:
        print(
            json_line([{key: finite_or_null(each[key]) for key in ("value", *_FORMATS)} for each in points])
        )
        return
    formats = _FORMATS if model.corpus is None else _FORMATS | {"new": ".0%"}
    rows = [
        [number_text(each["value"]), *(format(each[key], formats[key]) for key in formats)] for each in points
    ]
    print_table([option_name(name)[2:], *formats], rows)


def _listed(values: str) -> list[str]:
    """`0,5 1,5` is refused, because it would be read as four values."""
    if re.search(r"\d,\d", values) and re.search(r";|\d\s+\d", values):
        raise TextgenError("Write --values with decimal points, and commas between them, such as 0.5,1.5.")
    return re.sub("[,;]", " ", values).split()
