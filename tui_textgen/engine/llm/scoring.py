"""Scoring a text with a pretrained model: the log-probability of each token."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tui_textgen.engine.arrays import Floats, batches, offsets_of, spans
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.subwords import SubwordTokenizer
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.sampling.score import Score, SentenceScore
from tui_textgen.engine.text.body import Body
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.text.items import items_of
from tui_textgen.engine.text.vocabulary import EOS, SOS

CancelCheck = Callable[[], None]  # raises if the work has been cancelled

_BATCH_TOKENS = 128


@dataclass(frozen=True, eq=False, repr=False)
class _ItemScores(Score):
    """`test` has only the tokens that were scored, so the texts are kept beside it."""

    texts: list[str]

    def sentences(self) -> list[SentenceScore]:
        return [replace(each, text=text) for each, text in zip(super().sentences(), self.texts, strict=True)]


def score_items(
    tokenizer: SubwordTokenizer,
    logp_along: Callable[[list[list[int]], int, CancelCheck], list[Floats]],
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
    counts = lengths - given + 1
    starts, order, logp = offsets_of(counts + 1)[:-1], np.argsort(lengths), np.zeros(len(ids))
    done = 0
    for batch in batches(lengths[order], _BATCH_TOKENS):
        report = partial(progress, "Scoring", done / counts.sum())
        report()
        chosen = order[batch].tolist()
        in_model_ids = [subwords.to_model_ids[items[index]].tolist() for index in chosen]
        outputs = logp_along(in_model_ids, given, report)
        for index, own in zip(chosen, outputs, strict=True):
            logp[starts[index] + 1 : starts[index] + 1 + counts[index]] = own
            done += counts[index]
    vocabulary = replace(tokenizer.vocabulary, counts=np.bincount(ids, minlength=len(tokenizer.vocabulary)))
    context = spans(np.full(len(items), -(len(opening) > 0)), counts + 1).clip(0)
    test = Corpus(ids, replace(tokenizer, vocabulary=vocabulary), (), notice=body.notice)
    return _ItemScores(test, logp, context, np.zeros(len(ids), bool), texts)
