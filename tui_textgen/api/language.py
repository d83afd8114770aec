"""Corpora, and sampling and scoring with language models."""

import math
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, Unpack

from tui_textgen.api import keywords
from tui_textgen.api.keywords import Name, accepted, taken, warn
from tui_textgen.engine.errors import ExhaustedError, TextgenError
from tui_textgen.engine.llm.chat import Message, checked_messages, transcript_of
from tui_textgen.engine.registry import require_corpora
from tui_textgen.engine.sampling import generate as generation
from tui_textgen.engine.sampling import prediction
from tui_textgen.engine.sampling.batch import SampleBatch, Sentence
from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.sampling.prediction import Prediction, Rescaled
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import ChatOptions, Constraints, ReadOptions
from tui_textgen.engine.text.corpus import Corpus, parse_corpus
from tui_textgen.engine.text.loading import document_of, load_document
from tui_textgen.engine.text.prompt import Prompt

_Result = TypeVar("_Result")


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
    prompt: str | Sequence[Message] = "",
    chat: bool | None = None,
    system: str = "",
    seed: int | None = None,
    max_tokens: int | None = None,
    **options: Unpack[keywords.GenerateKeywords],
) -> list[Sentence]:
    """Sample `n` texts. With `unique` there may be fewer, and a warning then says so."""
    typed = prompt, ChatOptions(chat, system)
    return _generated(SampleBatch.sentences, model, n, typed, seed, max_tokens, dict(options))


def generate_texts(
    model: LanguageModel,
    n: int = 1,
    *,
    prompt: str | Sequence[Message] = "",
    chat: bool | None = None,
    system: str = "",
    seed: int | None = None,
    max_tokens: int | None = None,
    **options: Unpack[keywords.GenerateKeywords],
) -> list[str]:
    """The `text` of what `generate` gives, several times faster."""
    typed = prompt, ChatOptions(chat, system)
    return _generated(SampleBatch.texts, model, n, typed, seed, max_tokens, dict(options))


def score(model: LanguageModel, text: str, **options: Unpack[keywords.ScoreKeywords]) -> Score:
    """Perplexity and unknown words: in total, by sentence and by token.

    `split` and `language` are for a pretrained model. Any other reads the text as it read its corpus.
    """
    names = (
        ["column", "author", "verbatim"] if model.cuts_own_items else keywords.ScoreKeywords.__annotations__
    )
    reading = ReadOptions(**accepted(options, names))
    result = model.score(document_of(text, reading), reading)
    warn([result.test.notice])
    if result.perplexity == math.inf:
        remedy = " Build it with --smoothing kneser-ney." if model.cuts_own_items else ""
        warn([f"The model gives some token no chance at all.{remedy}"])
    return result


def next_token(
    model: LanguageModel,
    prompt: str | Sequence[Message] = "",
    *,
    chat: bool | None = None,
    system: str = "",
    top: int = 10,
    seed: int | None = None,
    **options: Unpack[keywords.SamplingKeywords],
) -> Prediction:
    """The `top` likeliest tokens (0: all) after a prompt, before and after the chain."""
    chain = Chain.of(**options)
    typed = prompt_for(model, prompt, ChatOptions(chat, system), chain, 3)
    return prediction.predict(model, typed, chain, seed_or_fresh(seed), top)


def rescale(
    weights: Sequence[float], *, seed: int | None = None, **options: Unpack[keywords.RescaleKeywords]
) -> Rescaled:
    """Normalise some weights and rescale them."""
    chain = Chain.of(**accepted(options, parameters(sentences=False)))
    warn(chain.caveats())
    return prediction.rescale_weights(weights, chain, seed_or_fresh(seed))


def _generated(
    results_of: Callable[[SampleBatch], list[_Result]],
    model: LanguageModel,
    n: int,
    prompt: tuple[str | Sequence[Message], ChatOptions],
    seed: int | None,
    max_tokens: int | None,
    given: dict[str, Any],
) -> list[_Result]:
    constraints, chain = Constraints(**taken(given, vars(Constraints()))), Chain.of(**given)
    typed = prompt_for(model, *prompt, chain, 4)
    request = generation.request_for(model, chain, seed_or_fresh(seed), typed, max_tokens, constraints)
    generation.check_model(model, chain)
    warn([model.notice(chain)], 3)
    results: list[_Result] = []
    try:
        for batch in generation.generate(model.conditioned(request), n, request):
            results += results_of(batch)
    except ExhaustedError as error:
        warn([error.message], 3)
    return results


def prompt_for(
    model: LanguageModel, text: str | Sequence[Message], options: ChatOptions, chain: Chain, stacklevel: int
) -> Prompt:
    """Warns of the words of the prompt and of the bias that the model lacks."""
    if not isinstance(text, str):
        if not options.applies(model.tokenizer.has_template):
            raise TextgenError("A list of messages needs a model with a chat template. Give a string.")
        text = transcript_of(checked_messages(text))
    prompt = model.tokenizer.prompt(text, options)
    warn([chain.notice(model.tokenizer.token_of), prompt.notice], stacklevel)
    return prompt
