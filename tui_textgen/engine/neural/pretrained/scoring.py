"""How surprised a pretrained model is by a text."""

from dataclasses import replace

import numpy as np
import torch

from tui_textgen.engine.arrays import batches, offsets_of, spans
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.pretrained.model import PretrainedModel
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import Reading
from tui_textgen.engine.text.corpus import items_of
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.vocabulary import EOS, SOS

_TOKENS_AT_ONCE = 128


def score_text(model: PretrainedModel, text: Rope, reading: Reading, progress: Progress = silent) -> Score:
    """Each item is scored on its own, from the start of a text to its end, as an n-gram model's are."""
    corpus = model.corpus
    items = [[SOS, *corpus.fitting(item, f"“{item[:30]}…”", 1), EOS] for item in items_of(text, reading)]
    if not items:
        raise TextgenError("The text to score is empty.")
    ids, lengths = np.concatenate(items), np.array([len(item) - 1 for item in items])
    starts, order, logp = offsets_of(lengths + 1)[:-1], np.argsort(lengths), np.zeros(len(ids))
    done = 0
    for batch in batches(lengths[order], _TOKENS_AT_ONCE):
        progress("Scoring", done / lengths.sum())
        own = lengths[order[batch]]
        places, real = spans(starts[order[batch]], own), np.arange(own.max()) < own[:, None]
        padded = np.zeros(real.shape, np.int64)  # what follows a token cannot change its score
        padded[real] = corpus.writer.theirs[ids[places]]
        rows = model.log_probabilities(
            model.runner.logits_along(torch.from_numpy(padded))[torch.from_numpy(real)]
        )
        logp[places + 1] = rows[np.arange(len(places)), ids[places + 1]]
        done += len(places)
    vocabulary = replace(corpus.vocabulary, counts=np.bincount(ids, minlength=len(corpus.vocabulary)))
    context = np.maximum(spans(np.full(len(items), -1), lengths + 1), 0)
    return Score(replace(corpus, ids=ids, vocabulary=vocabulary), logp, context, np.zeros(len(ids), bool))
