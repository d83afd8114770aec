"""Choosing a trainer. Each is imported only when chosen, as numba and scipy are slow to load."""

from typing import TYPE_CHECKING

from tui_textgen.engine.settings import Training
from tui_textgen.engine.text.corpus import Corpus

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.trainer import Trainer


def trainer_for(corpus: Corpus, training: Training, spare_cores: int = 0) -> "Trainer":
    if training.algorithm == "glove":
        from tui_textgen.engine.vectors.glove import Glove

        return Glove(corpus, training, spare_cores)
    if training.algorithm in ("svd", "lsa"):
        from tui_textgen.engine.vectors.svd import Svd

        return Svd(corpus, training, spare_cores)
    from tui_textgen.engine.vectors.word2vec import Word2Vec

    return Word2Vec(corpus, training, spare_cores)
