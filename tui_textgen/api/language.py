"""Corpora, and sampling and scoring with language models."""

import math
import os
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

from tui_textgen.api import keywords
from tui_textgen.api.keywords import Name, accepted, taken, warn
from tui_textgen.engine.registry import require_corpora
from tui_textgen.engine.sampling import generate as generation
from tui_textgen.engine.sampling import prediction
from tui_textgen.engine.sampling.batch import SampleBatch, Sentence
from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.sampling.prediction import Prediction, Rescaled
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import Constraints, ReadOptions
from tui_textgen.engine.text.corpus import Corpus, parse_corpus
from tui_textgen.engine.text.loading import document_of, load_document
from tui_textgen.engine.text.prompt import Prompt


def read(source: Name, *more: Name, **options: Unpack[keywords.ReadKeywords]) -> Corpus:
    """A corpus from files, folders, archives or bundled names."""
    reading = ReadOptions(**accepted(options, keywords.ReadKeywords.__annotations__))
    require_corpora(sources := [os.fspath(each) for each in (source, *more)])
    document = load_document(sources, reading)
    corpus = parse_corpus(document, reading)
    warn([*document.notices, corpus.notice])
    return corpus


def parse(text: str, **options: Unpack[keywords.ParseKeywords]) -> Corpus:
    """A corpus from a string."""
    reading = ReadOptions(**accepted(options, keywords.ParseKeywords.__annotations__))
    corpus = parse_corpus(document_of(text, reading), reading)
    warn([corpus.notice])
    return corpus


def generate(
    model: LanguageModel,
    n: int = 1,
    *,
    prompt: str = "",
    seed: int | None = None,
    max_tokens: int | None = None,
    **options: Unpack[keywords.GenerateKeywords],
) -> list[Sentence]:
    """Sample `n` sentences."""
    batches = _batches(model, n, prompt, seed, max_tokens, dict(options))
    return [sentence for batch in batches for sentence in batch.sentences()]


def generate_texts(
    model: LanguageModel,
    n: int = 1,
    *,
    prompt: str = "",
    seed: int | None = None,
    max_tokens: int | None = None,
    **options: Unpack[keywords.GenerateKeywords],
) -> list[str]:
    """The `text` of what `generate` gives, several times faster."""
    batches = _batches(model, n, prompt, seed, max_tokens, dict(options))
    return [text for batch in batches for text in batch.texts()]


def score(model: LanguageModel, text: str, **options: Unpack[keywords.ScoreKeywords]) -> Score:
    """Perplexity and unknown words: in total, by sentence and by token.

    `split` and `language` are for a pretrained model. Any other reads the text as it read its corpus.
    """
    names = (
        ["column", "author", "verbatim"] if model.cuts_own_items else keywords.ScoreKeywords.__annotations__
    )
    reading = ReadOptions(**accepted(options, names))
    result = model.score(document_of(text, reading), reading)
    if result.perplexity == math.inf:
        warn(["The model gives some token no chance at all. Build it with --smoothing kneser-ney."])
    return result


def next_token(
    model: LanguageModel,
    prompt: str = "",
    *,
    top: int = 10,
    seed: int | None = None,
    **options: Unpack[keywords.SamplingKeywords],
) -> Prediction:
    """The `top` likeliest tokens (0: all) after a prompt, before and after the chain."""
    chain = Chain.of(**options)
    return prediction.predict(model, _prompt(model, prompt, chain, 3), chain, seed_or_fresh(seed), top)


def rescale(
    weights: Sequence[float], *, seed: int | None = None, **options: Unpack[keywords.RescaleKeywords]
) -> Rescaled:
    """Normalise some weights and rescale them."""
    chain = Chain.of(**accepted(options, parameters(sentences=False)))
    return prediction.rescale_weights(weights, chain, seed_or_fresh(seed))


def _batches(
    model: LanguageModel, n: int, prompt: str, seed: int | None, max_tokens: int | None, given: dict[str, Any]
) -> Iterator[SampleBatch]:
    constraints, chain = Constraints(**taken(given, vars(Constraints()))), Chain.of(**given)
    max_tokens = model.default_max_tokens if max_tokens is None else max_tokens
    request = Request(chain, seed_or_fresh(seed), _prompt(model, prompt, chain, 4), max_tokens, constraints)
    return generation.generate(model.conditioned(request), n, request)


def _prompt(model: LanguageModel, text: str, chain: Chain, stacklevel: int) -> Prompt:
    prompt = model.tokenizer.prompt(text)
    warn([chain.notice(model.tokenizer.token_of), prompt.notice], stacklevel)
    return prompt
