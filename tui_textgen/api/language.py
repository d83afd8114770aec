"""Corpora, and sampling and scoring with language models."""

import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

from tui_textgen.api.keywords import refuse, warn
from tui_textgen.engine.models import guided, require_corpora, score_text
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.sampling import compare
from tui_textgen.engine.sampling import generate as generation
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.compare import Prediction, Rescaled
from tui_textgen.engine.sampling.drawn import Drawn, Sentence
from tui_textgen.engine.sampling.generate import Request
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import Constraints, Reading, Sampling
from tui_textgen.engine.text.corpus import Corpus, parse_corpus
from tui_textgen.engine.text.document import load_document
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.tables import column_text


def read(source: str | os.PathLike[str], *more: str | os.PathLike[str], **options: Any) -> Corpus:
    """A corpus from files, folders, archives or bundled names.

    Options: split, tokens, lower, encoding, language, column.
    """
    reading, sources = Reading(**options), [os.fspath(each) for each in (source, *more)]
    require_corpora(sources)
    document = load_document(sources, reading)
    warn(document.notices)
    return parse_corpus(document.text, reading, document.language)


def parse(text: str, **options: Any) -> Corpus:
    """A corpus from a string. Options: split, tokens, lower, language, column."""
    return parse_corpus(_text(text, options), Reading(**options))


def _text(text: str, options: dict[str, Any]) -> Rope:
    refuse(options, ["encoding"], "is for files, and this is a string.")
    column = Reading(**options).column
    return Rope(text if column is None else column_text("The text", "", text, column)[1])


def generate(
    model: LanguageModel,
    n: int = 1,
    *,
    prompt: str = "",
    seed: int | None = None,
    max_tokens: int | None = None,
    **options: Any,
) -> list[Sentence]:
    """Draw `n` sentences.

    Options: those of `next_token`, and novel, max_overlap, contains, ends_with, min_tokens, max_chars.
    """
    return [
        each for batch in _batches(model, n, prompt, seed, max_tokens, options) for each in batch.sentences()
    ]


def generate_texts(
    model: LanguageModel,
    n: int = 1,
    *,
    prompt: str = "",
    seed: int | None = None,
    max_tokens: int | None = None,
    **options: Any,
) -> list[str]:
    """The `text` of what `generate` gives, several times faster."""
    return [text for batch in _batches(model, n, prompt, seed, max_tokens, options) for text in batch.texts()]


def _batches(
    model: LanguageModel,
    n: int,
    prompt: str,
    seed: int | None,
    max_tokens: int | None,
    options: dict[str, Any],
) -> Iterator[Drawn]:
    constraints = Constraints(**{name: options.pop(name) for name in vars(Constraints()) if name in options})
    max_tokens = model.usual_max_tokens if max_tokens is None else max_tokens
    request = Request(
        _sampling(model, options), seed_or_fresh(seed), _prompt(model, prompt), max_tokens, constraints
    )
    return generation.generate(guided(model, request), n, request)


def score(model: LanguageModel, text: str, **options: Any) -> Score:
    """Perplexity and unknown words: in total, by sentence and by token.

    Options: column and, for a pretrained model, split and language.
    """
    fixed = ["tokens", "lower", *["split", "language"] * isinstance(model, NgramModel)]
    refuse(options, fixed, "belongs to the model, which reads the text as it read its own.")
    result = score_text(model, _text(text, options), Reading(**options))
    if result.perplexity == math.inf:
        warn(["The model gives some token no chance at all. Build it with --smoothing kneser-ney."])
    return result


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
    refuse(options, ["repeat_penalty"], "needs a sentence, and these are only weights.")
    return compare.rescale_weights(weights, Sampling(**options), seed_or_fresh(seed))


def _sampling(model: LanguageModel, options: dict[str, Any]) -> Sampling:
    chain = Chain(Sampling(**options), model.corpus.token_of)
    warn([chain.notice], 4)
    return chain.sampling


def _prompt(model: LanguageModel, text: str) -> Prompt:
    prompt = model.corpus.prompt(text)
    warn([prompt.notice], 4)
    return prompt
