"""Scoring a text with an n-gram model."""

from itertools import pairwise

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.backoff import BackoffModel
from tui_textgen.engine.ngram.tree import ROOT
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.score import Score, read_test
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.vocabulary import EOS, SOS, UNKNOWN
from tui_textgen.engine.threads import parallel_map

_BLOCK = 1 << 16


def score_ngrams(
    model: BackoffModel, text: Document, reading: ReadOptions, progress: Progress = silent
) -> Score:
    if model.is_empty:
        raise TextgenError("The corpus is empty.")
    (test, ids), unknown = read_test(model.tokenizer, text, reading, progress), model.tokenizer.unknown
    is_unknown = (ids == UNKNOWN) | (ids == unknown)
    ids[is_unknown] = unknown
    cuts = np.unique(test.offsets[np.searchsorted(test.offsets, [*range(0, len(ids), _BLOCK), len(ids)])])
    parts: list[tuple[Floats, Ints]] = []
    for part in parallel_map(lambda span: _score(model, ids[slice(*span)]), list(pairwise(cuts))):
        progress("Scoring", len(parts) / len(cuts))
        parts.append(part)
    logp, matched = map(np.concatenate, zip(*parts, strict=True))
    return Score(test, logp, matched, is_unknown)


def _score(model: BackoffModel, ids: Ints) -> tuple[Floats, Ints]:
    """Each token's log-probability, from ever longer contexts: each either knows the token or backs off."""
    tree, estimates = model.tree, model.estimates
    known = ids != UNKNOWN
    p = np.where(known, estimates.seen(ROOT, ids + 1), estimates.unknown)
    matched = np.zeros(len(ids), np.int8)
    ends = np.flatnonzero(known)  # of the n-grams that the model has, at this length
    nodes = ids.take(ends) + 1
    for length in range(1, model.context + 1):
        going = ids.take(ends) != EOS
        places, contexts = ends[going] + 1, nodes[going]
        tokens = ids.take(places)
        nodes = tree.find(contexts, np.maximum(tokens, SOS))  # nothing is followed by [SoS]
        seen = nodes != ROOT
        p[places[~seen]] *= estimates.backoffs[contexts[~seen]]
        ends, nodes = places[seen], nodes[seen]
        p[ends], matched[ends] = estimates.seen(contexts[seen], nodes), length
    p[ids == SOS] = 1
    with np.errstate(divide="ignore"):
        return np.log(p), matched
