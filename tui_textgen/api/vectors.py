"""Word vectors."""

import os
from typing import Any

from tui_textgen.api.keywords import warn
from tui_textgen.engine.models import picture_features, vector_trainer
from tui_textgen.engine.settings import Training
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.vectors import evaluation
from tui_textgen.engine.vectors.evaluation import Evaluation
from tui_textgen.engine.vectors.vectors import Neighbour, Vectors


def embed(corpus: Corpus, **options: Any) -> Vectors:
    """Train word vectors.

    Options: algorithm, objective, next_word, dim, window, epochs, negative, subsample, min_count,
    learning_rate, threads, seed, images, captions, image_model.
    """
    trainer = vector_trainer(corpus, Training(**options))
    warn(trainer.notices)
    for _ in trainer.train():
        pass
    vectors = trainer.vectors()
    assert vectors is not None
    return vectors


def evaluate(vectors: Vectors, *benchmarks: str | os.PathLike[str]) -> list[Evaluation]:
    """The score and the coverage on each file of word pairs or analogies."""
    return [result for source in benchmarks for result in evaluation.evaluate(vectors, os.fspath(source))]


def label(vectors: Vectors, picture: str | os.PathLike[str], top: int = 10) -> list[Neighbour]:
    """The words nearest to a picture, by vectors that were trained with `images`."""
    return vectors.labels(picture_features(vectors, os.fspath(picture)), top)
