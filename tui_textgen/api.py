"""The public library. Keyword options are the command line's, with `_` for `-`."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.sampling import compare
from tui_textgen.engine.sampling import generate as generation
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.compare import Prediction, Rescaled
from tui_textgen.engine.sampling.generate import Sentence
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.settings import MAX_TOKENS, Reading, Sampling, Training
from tui_textgen.engine.text.corpus import Corpus, parse_corpus
from tui_textgen.engine.text.document import load_document
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.vectors.vectors import Vectors, load_vectors

__all__ = [
    "Corpus",
    "NgramModel",
    "Prediction",
    "Rescaled",
    "Sentence",
    "TextgenError",
    "Vectors",
    "embed",
    "generate",
    "load_vectors",
    "next_token",
    "parse",
    "read",
    "rescale",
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
    model: LanguageModel,
    n: int = 1,
    *,
    prompt: str = "",
    seed: int | None = None,
    max_tokens: int = MAX_TOKENS,
    **options: Any,
) -> list[Sentence]:
    """Draw `n` sentences. Options: those of `rescale`, and repeat_penalty."""
    batches = generation.generate(
        model, n, _sampling(model, options), _prompt(model, prompt), seed_or_fresh(seed), max_tokens
    )
    return [sentence for batch in batches for sentence in batch.sentences()]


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

    Options: dim, window, epochs, negative, subsample, min_count, learning_rate, threads, seed.
    """
    from tui_textgen.engine.vectors.word2vec import Word2Vec

    trainer = Word2Vec(corpus, Training(**options))
    for _ in trainer.train():
        pass
    return trainer.vectors()


def _sampling(model: LanguageModel, options: dict[str, Any]) -> Sampling:
    chain = Chain(Sampling(**options), model.corpus.token_of)
    if chain.notice:
        warnings.warn(chain.notice, stacklevel=3)
    return chain.sampling


def _prompt(model: LanguageModel, text: str) -> Prompt:
    prompt = model.corpus.prompt(text)
    if prompt.notice:
        warnings.warn(prompt.notice, stacklevel=3)
    return prompt
