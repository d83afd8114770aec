"""Word vectors."""

import os
from typing import Unpack

from tui_textgen.api.keywords import EmbedKeywords, accepted, warn
from tui_textgen.engine.embedding import image_features, vector_trainer
from tui_textgen.engine.settings import EmbeddingOptions
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.vectors import evaluation
from tui_textgen.engine.vectors.evaluation import Evaluation
from tui_textgen.engine.vectors.vectors import Neighbour, Vectors


def embed(corpus: Corpus, **options: Unpack[EmbedKeywords]) -> Vectors:
    """Train word vectors."""
    trainer = vector_trainer(corpus, EmbeddingOptions(**accepted(options, EmbedKeywords.__annotations__)))
    warn(trainer.notices)
    for _ in trainer.train():
        pass
    return trainer.result()


def evaluate(vectors: Vectors, *benchmarks: str | os.PathLike[str]) -> list[Evaluation]:
    """The score and the coverage on each file of word pairs or analogies."""
    return [result for source in benchmarks for result in evaluation.evaluate(vectors, os.fspath(source))]


def label(vectors: Vectors, picture: str | os.PathLike[str], top: int = 10) -> list[Neighbour]:
    """The words nearest to an image, by vectors that were trained with `images`."""
    return vectors.labels(image_features(vectors.image_model, os.fspath(picture)), top)
