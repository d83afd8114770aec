"""`build` and `score`."""

from itertools import pairwise
from typing import Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import finite_or_null, json_line, notice, progress_bar
from tui_textgen.engine.figures import counted
from tui_textgen.engine.settings import Reading
from tui_textgen.engine.text.cleaning import printable


@click.command(cls=options.Command)
@options.corpora
@options.output
@options.json
@options.ngram
@options.reading
def build(sources: tuple[str, ...], output: str, as_json: bool, **given: Any) -> None:
    """Save an n-gram model, as .npz or .arpa."""
    from tui_textgen.cli.inputs import checked_output, read_model
    from tui_textgen.engine.ngram.model import NgramModel
    from tui_textgen.engine.ngram.saved import check_suffix, save_model
    from tui_textgen.engine.sampling.generate import require_text

    path = checked_output(output, sources)
    check_suffix(path)
    model = read_model(sources, given, smooth=path.suffix.lower() == ".arpa")
    require_text(model)
    with progress_bar() as progress:
        save_model(model, path, progress)
    assert isinstance(model, NgramModel)
    levels = model.tree.levels.tolist()
    if as_json:
        sizes = [end - start for start, end in pairwise(levels[1:])]
        print(json_line({"context": model.context, "ngrams": sizes}))
    else:
        print(
            f"{counted(levels[-1] - 1, 'n-gram')} of context {model.context}, saved to {printable(str(path))}"
        )


@click.command(cls=options.Command)
@options.sources
@click.option("--test", required=True, metavar="FILE", help="The text to score; - for standard input.")
@click.option("--by-sentence", is_flag=True, help="A line for each sentence, in place of the total.")
@options.json
@options.ngram
@options.reading
def score(sources: tuple[str, ...], test: str, by_sentence: bool, as_json: bool, **given: Any) -> None:
    """Measure a model's perplexity on a text."""
    from tui_textgen.cli.inputs import read_model
    from tui_textgen.engine.models import score_text
    from tui_textgen.engine.text.document import load_document

    reading = options.settings(Reading, given)
    with progress_bar() as progress:
        text = load_document([test], reading, progress).text
    model = read_model(sources, given, smooth=True)
    with progress_bar() as progress:
        total = score_text(model, text, reading, progress)
    for each in total.sentences() if by_sentence else [total]:
        facts = {
            "perplexity": finite_or_null(each.perplexity),
            "tokens": each.tokens,
            "unknown": each.unknown,
        }
        sentence = getattr(each, "text", None)
        if as_json:
            print(json_line(facts | ({"text": sentence} if by_sentence else {})))
        elif by_sentence:
            print(f"{each.perplexity:.2f}\t{each.tokens}\t{each.unknown}\t{sentence}")
        else:
            print(
                f"perplexity {each.perplexity:.2f} · {counted(each.tokens, 'token')} · "
                f"{each.unknown:,} unknown"
            )
    if finite_or_null(total.perplexity) is None:
        remedy = "Give --smoothing kneser-ney to prevent that."
        if options.saved_model(sources, given):
            remedy = "To prevent that, build it again from its text with --smoothing kneser-ney."
        notice(f"The model gives some token no chance at all. {remedy}")
