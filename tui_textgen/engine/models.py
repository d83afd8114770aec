"""Where the kinds of model meet. Each is imported only when used, as numba and torch are slow to load."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.generate import Request
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import Reading, Training
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import PRETRAINED, is_model, is_network

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.vectors.trainer import Trainer
    from tui_textgen.engine.vectors.vectors import Vectors


def load_model(source: str | os.PathLike[str], progress: Progress = silent) -> LanguageModel:
    """Open an .npz that `save_model` wrote, any ARPA file, or `hf:NAME`."""
    if (name := os.fspath(source)).startswith(PRETRAINED):
        progress("Loading torch", 0)
        from tui_textgen.engine.neural.pretrained.model import load_pretrained

        return load_pretrained(name.removeprefix(PRETRAINED), progress)
    from tui_textgen.engine.ngram.saved import load_ngrams

    return load_ngrams(name, progress)


def require_corpora(sources: Sequence[str]) -> None:
    for source in filter(is_model, sources):
        raise TextgenError(f"{source} is a model, and this needs text.")
    for source in filter(is_network, sources):
        raise TextgenError(f"{source} is a saved network. Use it with translate or caption.")


def guided(model: LanguageModel, request: Request, progress: Progress = silent) -> LanguageModel:
    """A model that heads for the words that the request requires, if there is a way to plan that."""
    from tui_textgen.engine.ngram.conditioning import conditioned

    return conditioned(model, request, progress) if isinstance(model, NgramModel) else model


def score_text(model: LanguageModel, text: Rope, reading: Reading, progress: Progress = silent) -> Score:
    """`reading` cuts the text into items for a pretrained model; an n-gram model reads as its corpus was."""
    if isinstance(model, NgramModel):
        from tui_textgen.engine.ngram.scoring import score_ngrams

        return score_ngrams(model, text, progress)
    from tui_textgen.engine.neural.pretrained import scoring
    from tui_textgen.engine.neural.pretrained.model import PretrainedModel

    assert isinstance(model, PretrainedModel)
    return scoring.score_text(model, text, reading, progress)


def vector_trainer(
    corpus: Corpus, training: Training, spare_cores: int = 0, progress: Progress = silent
) -> Trainer:
    if training.algorithm == "glove":
        from tui_textgen.engine.vectors.glove import Glove

        return Glove(corpus, training, spare_cores)
    if training.algorithm in ("svd", "lsa"):
        from tui_textgen.engine.vectors.svd import Svd

        return Svd(corpus, training, spare_cores)
    from tui_textgen.engine.vectors.word2vec import Word2Vec

    trainer = Word2Vec(corpus, training, spare_cores)
    if training.images is not None:
        from tui_textgen.engine.neural.grounding import ground

        trainer.ground(ground(training, progress))
    return trainer


def picture_features(vectors: Vectors, picture: str, progress: Progress = silent) -> Floats:
    """As the network that these vectors learnt from sees the picture."""
    if vectors.sight is None:
        raise TextgenError(
            "These vectors have seen no pictures. Train them with --images, and save them as .npz."
        )
    from tui_textgen.engine.neural.pictures import Eye

    return Eye(vectors.sight.image_model, progress).look([user_path(picture)])[0]
