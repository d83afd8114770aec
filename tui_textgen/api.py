"""The public library. Keyword options are the command line's, with `_` for `-`."""

import os
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.conditioning import conditioned
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.saved import load_model, save_model
from tui_textgen.engine.ngram.scoring import Score, score_text
from tui_textgen.engine.sampling import compare
from tui_textgen.engine.sampling import generate as generation
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.compare import Prediction, Rescaled
from tui_textgen.engine.sampling.drawn import Drawn, Sentence
from tui_textgen.engine.sampling.generate import Request
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.settings import MAX_TOKENS, Constraints, Reading, Sampling, Training
from tui_textgen.engine.text.corpus import Corpus, parse_corpus
from tui_textgen.engine.text.document import load_document
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.vectors import evaluation
from tui_textgen.engine.vectors.evaluation import Evaluation
from tui_textgen.engine.vectors.methods import trainer_for
from tui_textgen.engine.vectors.vectors import Vectors, load_vectors

__all__ = [
    "Corpus",
    "NgramModel",
    "Prediction",
    "Rescaled",
    "Score",
    "Sentence",
    "TextgenError",
    "Vectors",
    "embed",
    "evaluate",
    "generate",
    "generate_texts",
    "load_model",
    "load_vectors",
    "next_token",
    "parse",
    "read",
    "rescale",
    "save_model",
    "score",
]


def read(source: str | os.PathLike[str], *more: str | os.PathLike[str], **options: Any) -> Corpus:
    """A corpus from files, folders, archives or bundled names.

    Options: split, tokens, lower, encoding, language, column.
    """
    reading = Reading(**options)
    document = load_document([os.fspath(each) for each in (source, *more)], reading)
    for notice in document.notices:
        warnings.warn(notice, stacklevel=2)
    return parse_corpus(document.text, reading, document.language)


def parse(text: str, **options: Any) -> Corpus:
    """A corpus from a string. Options: split, tokens, lower, language."""
    return parse_corpus(Rope(text), Reading(**options))


def generate(
    model: NgramModel,
    n: int = 1,
    *,
    prompt: str = "",
    seed: int | None = None,
    max_tokens: int = MAX_TOKENS,
    **options: Any,
) -> list[Sentence]:
    """Draw `n` sentences.

    Options: those of `next_token`, and novel, max_overlap, contains, ends_with, min_tokens, max_chars.
    """
    return [
        each for batch in _batches(model, n, prompt, seed, max_tokens, options) for each in batch.sentences()
    ]


def generate_texts(
    model: NgramModel,
    n: int = 1,
    *,
    prompt: str = "",
    seed: int | None = None,
    max_tokens: int = MAX_TOKENS,
    **options: Any,
) -> list[str]:
    """The `text` of what `generate` gives, several times faster."""
    return [text for batch in _batches(model, n, prompt, seed, max_tokens, options) for text in batch.texts()]


def _batches(
    model: NgramModel, n: int, prompt: str, seed: int | None, max_tokens: int, options: dict[str, Any]
) -> Iterator[Drawn]:
    constraints = Constraints(**{name: options.pop(name) for name in vars(Constraints()) if name in options})
    request = Request(
        _sampling(model, options), seed_or_fresh(seed), _prompt(model, prompt), max_tokens, constraints
    )
    return generation.generate(conditioned(model, request), n, request)


def score(model: NgramModel, text: str) -> Score:
    """Perplexity and unknown words: in total, by sentence and by token."""
    return score_text(model, Rope(text))


def next_token(
    model: LanguageModel, prompt: str = "", *, top: int = 10, seed: int | None = None, **options: Any
) -> Prediction:
    """The `top` likeliest tokens (0: all) after a prompt, before and after rescaling.

    Options: those of `rescale`, and repeat_penalty.
    """
    return compare.predict(model, _prompt(model, prompt), _sampling(model, options), seed_or_fresh(seed), top)


def rescale(weights: Sequence[float], *, seed: int | None = None, **options: Any) -> Rescaled:
    """Normalise some weights and rescale them.

    Options: temperature, method, bias, top_k, top_p, min_p, typical, temperature_last.
    """
    return compare.rescale_weights(weights, Sampling(**options), seed_or_fresh(seed))


def embed(corpus: Corpus, **options: Any) -> Vectors:
    """Train word vectors.

    Options: algorithm, objective, next_word, dim, window, epochs, negative, subsample, min_count,
    learning_rate, threads, seed.
    """
    trainer = trainer_for(corpus, Training(**options))
    for _ in trainer.train():
        pass
    vectors = trainer.vectors()
    assert vectors is not None
    return vectors


def evaluate(vectors: Vectors, *benchmarks: str | os.PathLike[str]) -> list[Evaluation]:
    """The score and the coverage on each file of word pairs or analogies."""
    return [result for source in benchmarks for result in evaluation.evaluate(vectors, os.fspath(source))]


def _sampling(model: LanguageModel, options: dict[str, Any]) -> Sampling:
    chain = Chain(Sampling(**options), model.corpus.token_of)
    if chain.notice:
        warnings.warn(chain.notice, stacklevel=4)
    return chain.sampling


def _prompt(model: LanguageModel, text: str) -> Prompt:
    prompt = model.corpus.prompt(text)
    if prompt.notice:
        warnings.warn(prompt.notice, stacklevel=4)
    return prompt
