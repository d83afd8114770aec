"""`generate`, `next` and `rescale`. Each imports the engine itself, so that `--help` need not."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import bar, finite_or_null, json_line, notice, print_table, progress_bar
from tui_textgen.engine.errors import ExhaustedError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.progress import silent
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import Constraints
from tui_textgen.engine.text.cleaning import printable, printable_line

if TYPE_CHECKING:
    from collections.abc import Iterator

    from tui_textgen.engine.sampling.batch import SampleBatch
    from tui_textgen.engine.text.prompt import Prompt


@click.command(cls=options.Command)
@options.sources
@click.option("-n", "count", type=int, default=10, metavar="N", help="How many texts. Default: 10.")
@options.seed
@options.json
@options.sampling
@options.prompt
@options.generating
@options.pretrained
@options.ngram
@options.reading
def generate(sources: tuple[str, ...], count: int, as_json: bool, **given: Any) -> None:
    """Write sentences, passages or verse."""
    from tui_textgen.cli.inputs import read_model, read_prompt, watching_server
    from tui_textgen.engine.sampling.batch import plain_output
    from tui_textgen.engine.sampling.generate import check_generation, check_model, generate, request_for
    from tui_textgen.engine.sampling.noise import seed_or_fresh

    chain, seed = options.chain(given), seed_or_fresh(given["seed"])
    constraints = options.collect(Constraints, given)
    check_generation(count, given["max_tokens"])
    model = read_model(sources, given)
    prompt = read_prompt(model, given, chain)
    request = request_for(model, chain, seed, prompt, given["max_tokens"], constraints)
    with progress_bar() as progress:
        conditioned = model.conditioned(request, progress)
    check_model(model, chain)
    notice(caveat := model.notice(chain))
    exact = {"exact": not caveat} if model.top_tokens else {}
    has_lines, truncated, gap = request.has_line_ends(model.tokenizer), 0, ""

    def batches() -> "Iterator[SampleBatch]":
        with progress_bar() as shown, watching_server(bool(model.top_tokens), shown) as progress:
            for batch in generate(
                conditioned, count, request, progress=progress if model.is_slow else silent
            ):
                shown.hide()
                yield batch

    try:
        for batch in batches():
            if as_json:
                print("\n".join([json_line(vars(each) | exact) for each in batch.sentences()]))
            else:  # a corpus is cleaned as it is read; any other model can write anything
                print(gap + plain_output(batch.texts(), has_lines, is_clean=model.corpus is not None))
            truncated, gap = truncated + int((~batch.ended).sum()), "\n" * has_lines
    except ExhaustedError as error:
        notice(error.message)
    if truncated and prompt.limit(request.max_tokens) < request.max_tokens:
        room = counted(prompt.limit(request.max_tokens), "token")
        notice(f"The model's context window was full after {room}. Shorten the prompt to get more.")
    elif truncated and not as_json and model.tokenizer.layout.split != "none":
        replies = "1 reply" if truncated == 1 else f"{truncated:,} replies"
        texts = replies if prompt.is_chat else counted(truncated, "sentence")
        notice(f"{texts} truncated at --max-tokens {request.max_tokens}.")


@click.command("next", cls=options.Command)
@options.sources
@options.top
@options.seed
@options.json
@options.sampling
@options.prompt
@options.pretrained
@options.ngram
@options.reading
def next_token(sources: tuple[str, ...], top: int, as_json: bool, **given: Any) -> None:
    """Show the next token's distribution, before and after rescaling."""
    from tui_textgen.cli.inputs import read_model, read_prompt, watching_server
    from tui_textgen.engine.sampling.noise import seed_or_fresh
    from tui_textgen.engine.sampling.prediction import predict

    chain, seed = options.chain(given), seed_or_fresh(given["seed"])
    model = read_model(sources, given)
    prompt = read_prompt(model, given, chain)
    with watching_server(bool(model.top_tokens)):
        prediction = predict(model, prompt, chain, seed, top)
    remainder = prediction.remainder
    if as_json:
        fields = asdict(prediction)
        print(json_line(fields if remainder else {name: fields[name] for name in ("context", "candidates")}))
        return
    print(f"{_place(prediction.context, prompt)} · {_described(chain)}")
    rows = [(_spelt(each.token), each.before, each.after) for each in prediction.candidates]
    if remainder and remainder.before:
        rows.append((f"(unknown: past the top {model.top_tokens})", remainder.before, remainder.after))
    _print_distribution("token", rows, prediction.exact)
    if not prediction.exact:
        notice("≈ marks an estimate: the figure depends on tokens that the server does not give.")


# A negative weight is to be refused as a weight, not as an unknown option.
@click.command(cls=options.Command, context_settings={"ignore_unknown_options": True})
@click.argument("weights", nargs=-1, required=True, type=options.NUMBER, metavar="P...")
@options.seed
@options.json
@options.rescaling
def rescale(weights: tuple[float, ...], as_json: bool, **given: Any) -> None:
    """Normalise some weights and rescale them."""
    from tui_textgen.engine.sampling.noise import seed_or_fresh
    from tui_textgen.engine.sampling.prediction import rescale_weights

    chain = options.chain(given)
    notice(*chain.caveats())
    result = rescale_weights(weights, chain, seed_or_fresh(given["seed"]))
    if as_json:
        finite = {name: finite_or_null(value) for name, value in vars(result.kl).items()}
        print(json_line({**vars(result), "kl": finite}))
        return
    print(_described(chain))
    pairs = zip(result.before, result.after, strict=True)
    _print_distribution("#", [(str(number), *pair) for number, pair in enumerate(pairs, 1)])
    print(f"entropy {result.entropy:.4f} bits")
    print(
        f"D(q‖p) {result.kl.original:.4f} · D(p‖uniform) {result.kl.uniform:.4f} · "
        f"D(one-hot‖p) {result.kl.one_hot:.4f} nats"
    )


def _place(context: list[str], prompt: "Prompt") -> str:
    """Where the next token comes. A chat's template is left out."""
    if prompt.is_chat:
        begun = " ".join(map(_spelt, prompt.tokens))
        return f"in the reply, after {begun}" if begun else "at the start of the reply"
    return f"after {' '.join(map(_spelt, context))}" if context else "with no context"


def _spelt(token: str) -> str:
    return printable_line(token).replace(" ", "␣")


def _described(chain: Chain) -> str:
    return printable(" → ".join(chain.texts))


def _print_distribution(heading: str, rows: list[tuple[str, float, float]], exact: bool = True) -> None:
    def figure(p: float) -> str:
        return f"{p:.6f}" if p >= 1e-6 else f"{p:.2e}" if p else "0"

    mark = "" if exact else "≈"
    cells = [(label, figure(before), mark + figure(after), bar(after)) for label, before, after in rows]
    print_table((heading, "before", "after", ""), cells)
