"""From a pretrained network's raw scores to rows."""

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.sampling.rows import Logits, Rows
from tui_textgen.engine.text.vocabulary import EOS


def rows_of_logits(logits: Floats, ends: tuple[int, ...]) -> Rows:
    """`logits` is (rows, vocabulary), and is left as it is. Any of `ends` ends a text; the first is [EoS]."""
    own = logits[:, ends].astype(float)
    ending, joined = np.logaddexp.reduce(own, axis=1), logits.astype(float)
    joined[:, ends], joined[:, EOS] = -np.inf, ending
    best = joined.max(axis=1)
    return Rows.dense(joined - best[:, None], logits=Logits(best, (), ends, own - ending[:, None]))
