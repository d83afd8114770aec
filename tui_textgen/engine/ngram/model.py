"""The n-gram language model: made by counting or read from a file, with its scoring and its table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from tui_textgen.engine.arrays import Floats, offsets_of
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.ngram.backoff import BackoffModel
from tui_textgen.engine.ngram.counts import count_ngrams
from tui_textgen.engine.ngram.scoring import score_ngrams
from tui_textgen.engine.ngram.smoothing import Estimates, estimate
from tui_textgen.engine.ngram.transitions import NgramTransitions
from tui_textgen.engine.ngram.tree import Tree
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import NgramOptions, ReadOptions, Smoothing
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.prompt import NO_PROMPT
from tui_textgen.engine.text.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.text.tokenizer import Tokenizer

# Below this many tokens, a longer context could only copy the corpus.
_TOY_TOKENS = 1000
_ALPHABET = 300  # more characters than this are syllables or words


def default_context(corpus: Corpus) -> int:
    if corpus.token_count < _TOY_TOKENS:
        return 1
    layout = corpus.tokenizer.layout
    if layout.tokens != "chars":
        return 2
    # It takes five letters to spell words and speakers' names, but only three to invent a name.
    return 5 if layout.keeps_line_ends and len(corpus.vocabulary) < _ALPHABET else 3


class NgramModel(BackoffModel):
    """Predicts each token from the `context` tokens before it."""

    has_table = True

    def __init__(
        self,
        corpus: Corpus,
        context: int | None = None,
        *,
        smoothing: Smoothing | None = None,
        add_k: float | None = None,
        weights: Sequence[float] | None = None,
    ) -> None:
        self._count(corpus, NgramOptions.chosen(context, smoothing, add_k, weights), silent)

    @classmethod
    def counted(cls, corpus: Corpus, options: NgramOptions, progress: Progress = silent) -> Self:
        model = cls.__new__(cls)
        model._count(corpus, options, progress)
        return model

    def _count(self, corpus: Corpus, options: NgramOptions, progress: Progress) -> None:
        context = default_context(corpus) if options.context is None else options.context
        self.corpus, self.tokenizer = corpus, corpus.tokenizer
        self.options = replace(options, context=context)
        weights = _token_weights(corpus, options.weights)
        self.tree, mass = count_ngrams(corpus.ids, len(corpus.vocabulary), context + 1, weights, progress)
        self.estimates = estimate(self.tree, mass, options, corpus.tokenizer.unknown != UNKNOWN, progress)

    def smoothed_by_default(self) -> NgramModel:
        """This model, with Kneser-Ney unless a smoothing was chosen."""
        if self.options.smoothing is not None:
            return self
        options, has_unknown = self.options.smoothed_by_default(), self.tokenizer.unknown != UNKNOWN
        mass = self.estimates.weights.astype(float) if options.weights else None
        estimates = estimate(self.tree, mass, options, has_unknown, silent)
        return self.assembled(self.tokenizer, self.corpus, options, self.tree, estimates)

    @classmethod
    def assembled(
        cls,
        tokenizer: Tokenizer,
        corpus: Corpus | None,
        options: NgramOptions,
        tree: Tree,
        estimates: Estimates,
    ) -> Self:
        model = cls.__new__(cls)
        model.tokenizer, model.corpus, model.tree, model.estimates = tokenizer, corpus, tree, estimates
        model.options = replace(options, smoothing=options.smoothing or "none")
        return model

    def __repr__(self) -> str:
        corpus = "" if self.corpus is None else f" on {self.corpus!r}"
        return f"<NgramModel of context {self.context}{corpus}>"

    def transitions(self) -> NgramTransitions:
        return NgramTransitions(self)

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        return score_ngrams(self, text, reading, progress)

    def conditioned(self, request: Request, progress: Progress = silent) -> LanguageModel:
        from tui_textgen.engine.ngram.conditioning import conditioned
        from tui_textgen.engine.ngram.continuation import PassageModel

        if not (request.passage and request.passage.joins_items):
            return conditioned(self, request, progress)
        if words_go_last := bool(request.constraints.ends_with):
            request = replace(request, prompt=NO_PROMPT)
        return PassageModel(self, conditioned(self, request, progress), words_go_last)


def _token_weights(corpus: Corpus, weights: tuple[float, ...]) -> Floats | None:
    """The weight of each position, so that each corpus starts its weight's share of the items."""
    if not weights:
        return None
    items = np.array(corpus.sections)
    if len(weights) != len(items):
        given, sources = counted(len(weights), "number"), counted(len(items), "source")
        raise TextgenError(f"--weights has {given} for {sources}. Give one for each.")
    if not items.all():
        raise TextgenError(f"Source number {np.argmin(items) + 1} is empty, so it cannot be given a weight.")
    token_weights = np.array(weights) / sum(weights) * len(corpus) / items
    return np.repeat(token_weights, np.diff(corpus.offsets[offsets_of(items)]))
