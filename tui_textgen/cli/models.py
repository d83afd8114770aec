"""`build` and `score`."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import finite_or_null, json_line, notice, progress_bar
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.registry import kind_of, require_corpora
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.cleaning import printable, printable_line

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.score import Score, SentenceScore


@click.command(cls=options.Command)
@options.corpora
@options.output
@options.json
@options.ngram
@options.reading
def build(sources: tuple[str, ...], output: str, as_json: bool, **given: Any) -> None:
    """Save an n-gram model, as .npz or .arpa."""
    from tui_textgen.cli.inputs import checked_output, read_model
    from tui_textgen.engine.ngram.saved import as_ngram_model, check_suffix, save_model
    from tui_textgen.engine.sampling.generate import check_model

    path = checked_output(output, sources)
    check_suffix(path)
    # Before it is opened, which can take minutes.
    require_corpora([each for each in sources if (kind := kind_of(each)) and not kind.cuts_own_items])
    model = as_ngram_model(read_model(sources, given, smooth=path.suffix.lower() == ".arpa"))
    check_model(model)
    with progress_bar() as progress:
        save_model(model, path, progress)
    levels = model.tree.levels.tolist()
    if as_json:
        sizes = [end - start for start, end in pairwise(levels[1:])]
        print(json_line({"context": model.context, "ngrams": sizes}))
    else:
        size = counted(levels[-1] - 1, "n-gram")
        print(f"{size} of context {model.context}, saved to {printable(str(path))}")


@click.command(cls=options.Command)
@options.sources
@click.option("--test", required=True, metavar="FILE", help="The text to score; - for standard input.")
@click.option("--by-sentence", is_flag=True, help="A line for each sentence, in place of the total.")
@options.json
@options.device
@options.ngram
@options.reading
def score(sources: tuple[str, ...], by_sentence: bool, as_json: bool, **given: Any) -> None:
    """Measure a model's perplexity on a text."""
    from tui_textgen.cli.inputs import read_model, watching_server
    from tui_textgen.engine.text.loading import load_document

    reading = options.collect(ReadOptions, given)
    require_corpora([given["test"]])
    with progress_bar() as progress:
        document = load_document([given["test"]], reading, progress)
    notice(*document.notices)
    model = read_model(sources, given, smooth=True)
    with progress_bar() as shown, watching_server(bool(model.top_tokens), shown) as progress:
        total = model.score(document, reading, progress)
    notice(total.test.notice)
    if by_sentence:
        for each in total.sentences():
            line = f"{each.perplexity:.2f}\t{each.tokens}\t{each.unknown}\t{printable_line(each.text)}"
            print(json_line(_json_fields(each) | {"text": each.text}) if as_json else line)
    elif as_json:
        print(json_line(_json_fields(total)))
    else:
        counts = f"{counted(total.tokens, 'token')} · {total.unknown:,} unknown"
        print(f"perplexity {total.perplexity:.2f} · {counts}")
    if finite_or_null(total.perplexity) is None:
        remedy = "Give --smoothing kneser-ney to prevent that."
        if options.model_source(sources, given):
            remedy = "To prevent that, build it again from its text with --smoothing kneser-ney."
        notice(
            f"The model gives some token no chance at all. {remedy if model.cuts_own_items else ''}".strip()
        )


def _json_fields(score: "Score | SentenceScore") -> dict[str, object]:
    return {"perplexity": finite_or_null(score.perplexity), "tokens": score.tokens, "unknown": score.unknown}
