"""Scoring a text with a pretrained model: the log-probability of each token."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from tui_textgen.engine.arrays import Floats, batches, offsets_of, spans
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.pretrained.runner import Runner
from tui_textgen.engine.neural.pretrained.subwords import SubwordTokenizer
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.sampling.score import Score, SentenceScore
from tui_textgen.engine.text.body import Body
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.items import items_of
from tui_textgen.engine.text.vocabulary import EOS, SOS

_BATCH_TOKENS = 128


@dataclass(frozen=True, eq=False, repr=False)
class _ItemScores(Score):
    """`test` has only the tokens that were scored, so the texts are kept beside it."""

    texts: list[str]

    def sentences(self) -> list[SentenceScore]:
        return [replace(each, text=text) for each, text in zip(super().sentences(), self.texts, strict=True)]


def score_items(
    tokenizer: SubwordTokenizer,
    runner: Runner,
    log_probabilities: Callable[[torch.Tensor], Floats],
    body: Body,
    progress: Progress,
) -> Score:
    """Each item is read on its own, as a prompt is, and scored up to its end token.

    Unless the tokenizer puts a token before it, nothing predicts an item's first token, and that is left out.
    """
    subwords = tokenizer.detokenizer
    opening = subwords.from_model_ids[subwords.opening].tolist()
    encoded = [
        (item, tokenizer.encode_checked(item, f"“{item[:30]}…”", len(opening))) for item in items_of(body)
    ]
    texts, items = [item for item, ids in encoded if ids], [[*opening, *ids] for _, ids in encoded if ids]
    if not items:
        raise TextgenError("The text to score is empty.")
    given, lengths = max(1, len(opening)), np.array([len(item) for item in items])
    ids = np.concatenate([[SOS, *item[given:], EOS] for item in items])
    targets = np.where(np.isin(ids, subwords.from_model_ids[subwords.ends]), EOS, ids)
    counts = lengths - given + 1
    starts, order, logp = offsets_of(counts + 1)[:-1], np.argsort(lengths), np.zeros(len(ids))
    done = 0
    # What follows a token cannot change its score, unless it takes the text past LongRoPE's threshold.
    for side in np.split(order, [(lengths <= (runner.rope_threshold or 0)).sum()]):
        for batch in batches(lengths[side], _BATCH_TOKENS) if len(side) else ():
            progress("Scoring", done / counts.sum())
            chosen = side[batch]
            mask = np.arange(lengths[chosen].max()) < lengths[chosen, None]
            padded = np.zeros(mask.shape, np.int64)
            padded[mask] = subwords.to_model_ids[np.concatenate([items[index] for index in chosen])]
            mask[:, : given - 1] = False
            rows = log_probabilities(runner.logits_along(torch.from_numpy(padded))[torch.from_numpy(mask)])
            positions = spans(starts[chosen] + 1, counts[chosen])
            logp[positions] = rows[np.arange(len(positions)), targets[positions]]
            done += len(positions)
    vocabulary = replace(tokenizer.vocabulary, counts=np.bincount(ids, minlength=len(tokenizer.vocabulary)))
    context = spans(np.full(len(items), -(len(opening) > 0)), counts + 1).clip(0)
    test = Corpus(ids, replace(tokenizer, vocabulary=vocabulary), (), notice=body.notice)
    return _ItemScores(test, logp, context, np.zeros(len(ids), bool), texts)
