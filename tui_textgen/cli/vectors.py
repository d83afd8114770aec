"""`embed`, `similar` and `evaluate`."""

from typing import Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import bar, json_line, notice, print_table, progress_bar
from tui_textgen.engine.formatting import counted, duration_text
from tui_textgen.engine.output import free_name
from tui_textgen.engine.settings import EmbeddingOptions
from tui_textgen.engine.text.cleaning import printable


@click.command(cls=options.Command)
@options.corpora
@options.output
@options.seed
@options.json
@options.embedding
@options.images
@options.reading
def embed(sources: tuple[str, ...], output: str, as_json: bool, **given: Any) -> None:
    """Train word vectors, and save them as .npz or word2vec's .txt, .vec or .bin."""
    from tui_textgen.cli.inputs import checked_output, read_corpus
    from tui_textgen.engine.embedding import vector_trainer
    from tui_textgen.engine.vectors.formats import check_suffix, check_words

    embedding = options.collect(EmbeddingOptions, given)
    path = checked_output(output, [*sources, *filter(None, [embedding.captions])])
    check_suffix(path)
    corpus, report = read_corpus(sources, given), None
    with progress_bar() as progress:
        trainer = vector_trainer(corpus, embedding, progress=progress)
    check_words(path, trainer.lexicon.words)
    notice(*trainer.notices)
    try:
        with progress_bar() as progress:
            for report in trainer.train(progress):
                pace = f"{report.words_per_second / 1e6:.1f} M words/s"
                pace += f" · {duration_text(report.seconds_left)} left"
                progress(f"{report.epoch_text} · loss {report.loss or 0:.3f} · {pace}", report.done)
        (vectors := trainer.result()).save(path)
    except KeyboardInterrupt:
        if report and (partial := trainer.snapshot()):
            partial.save(path := free_name(path))
            notice(f"Stopped at {report.done:.0%}. What was learnt so far is in {path}.")
        raise
    if vectors.visual_projection and path.suffix.lower() != ".npz":
        notice("This format holds the words' vectors alone. To label images with them, save as .npz.")
    if as_json:
        shape = {"words": len(vectors), "dim": vectors.dim}
        print(json_line({**shape, "losses": vectors.losses, "seconds": trainer.seconds}))
    else:
        losses = " → ".join(f"{loss:.3f}" for loss in dict.fromkeys([vectors.losses[0], vectors.losses[-1]]))
        size = f"{counted(len(vectors), 'word')} × {vectors.dim}"
        print(f"{size} in {trainer.seconds:.1f} s, loss {losses}, saved to {printable(str(path))}")


# A query may begin with a minus sign.
@click.command(
    cls=options.Command, context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("file", metavar="VECTORS")
@click.argument("query", nargs=-1, required=True)
@options.top
@options.limit
@options.json
def similar(file: str, query: tuple[str, ...], top: int, limit: int | None, as_json: bool) -> None:
    """List the words nearest to a word, an image, or a sum such as "king - man + woman"."""
    from tui_textgen.engine.vectors.vectors import load_vectors

    with progress_bar() as progress:
        vectors, asked = load_vectors(file, limit, progress), " ".join(query)
    if vectors.is_image(asked):
        from tui_textgen.engine.embedding import image_features

        with progress_bar() as progress:
            neighbours = vectors.labels(image_features(vectors.image_model, asked, progress), top)
    else:
        neighbours = vectors.similar(asked, top)
    if as_json:
        print(json_line([vars(neighbour) for neighbour in neighbours]))
    else:
        rows = [(each.word, f"{each.similarity:.3f}", bar(max(0, each.similarity))) for each in neighbours]
        print_table(("word", "similarity" if vectors.is_image(asked) else "cosine", ""), rows)


@click.command(cls=options.Command)
@click.argument("file", metavar="VECTORS")
@click.argument("benchmarks", nargs=-1, required=True, metavar="BENCHMARK...")
@options.limit
@options.json
def evaluate(file: str, benchmarks: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """Score vectors on files of word pairs or analogies."""
    from tui_textgen.engine.vectors.evaluation import evaluate
    from tui_textgen.engine.vectors.vectors import load_vectors

    with progress_bar() as progress:
        vectors = load_vectors(file, limit, progress)
        results = [result for source in benchmarks for result in evaluate(vectors, source, progress)]
    if as_json:
        print(json_line([vars(result) for result in results]))
        return
    rows = []
    for each in results:
        score = "none" if each.score is None else f"{each.score:.4f}"
        covered = f"{each.covered:,} of {each.items:,} ({each.covered / each.items:.0%})"
        rows.append((each.measure, score, covered, each.benchmark))
    print_table(("measure", "score", "covered", "benchmark"), rows)
