"""`embed`."""

from typing import Any

import click

from tui_textgen.cli import options
from tui_textgen.cli.console import json_line, progress_bar
from tui_textgen.engine.figures import counted
from tui_textgen.engine.settings import Training
from tui_textgen.engine.text.cleaning import printable


@click.command(cls=options.Command)
@options.corpora
@options.output
@options.seed
@options.json
@options.training
@options.reading
def embed(sources: tuple[str, ...], output: str, as_json: bool, **given: Any) -> None:
    """Train word vectors, and save them as .npz or word2vec's .txt, .vec or .bin."""
    from tui_textgen.cli.inputs import checked_output, read_corpus
    from tui_textgen.engine.vectors.formats import check_suffix
    from tui_textgen.engine.vectors.word2vec import Word2Vec

    training = options.settings(Training, given)
    path = checked_output(output, sources)
    check_suffix(path)
    trainer = Word2Vec(read_corpus(sources, given), training)
    with progress_bar() as progress:
        for report in trainer.train(progress):
            speed = f"{report.words_per_second / 1e6:.1f} M words/s"
            progress(
                f"epoch {report.epoch}/{report.epochs} · loss {report.loss or 0:.3f} · {speed}", report.done
            )
    vectors = trainer.vectors()
    vectors.save(path)
    if as_json:
        summary = {
            "words": len(vectors),
            "dim": vectors.dim,
            "losses": vectors.losses,
            "seconds": trainer.seconds,
        }
        print(json_line(summary))
    else:
        print(
            f"{counted(len(vectors), 'word')} × {vectors.dim} in {trainer.seconds:.1f} s, "
            f"loss {vectors.losses[0]:.3f} → {vectors.losses[-1]:.3f}, saved to {printable(str(path))}"
        )
