"""Choosing a trainer for word vectors. Each is imported only when used, as numba and torch load slowly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import EmbeddingOptions

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.vectors.trainer import VectorTrainer


def vector_trainer(
    corpus: Corpus, options: EmbeddingOptions, spare_cores: int = 0, progress: Progress = silent
) -> VectorTrainer:
    if options.algorithm == "glove":
        from tui_textgen.engine.vectors.glove import Glove

        return Glove(corpus, options, spare_cores)
    if options.algorithm in ("svd", "lsa"):
        from tui_textgen.engine.vectors.svd import Svd

        return Svd(corpus, options, spare_cores)
    from tui_textgen.engine.vectors.word2vec import Word2Vec

    trainer = Word2Vec(corpus, options, spare_cores)
    if options.images is not None:
        from tui_textgen.engine.neural.grounding import ground

        trainer.ground(ground(options, progress))
    return trainer


def image_features(image_model: str, image: str, progress: Progress = silent) -> Floats:
    from tui_textgen.engine.neural.images import ImageEncoder

    return ImageEncoder(image_model, progress).encode([user_path(image)])[0]
