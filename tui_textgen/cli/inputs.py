"""From a command's arguments to a corpus or a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tui_textgen.cli.console import notice, progress_bar
from tui_textgen.cli.options import settings
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.output import check_output, user_path
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import MAX_CONTEXT, Reading, Sampling, check_count
from tui_textgen.engine.text.corpus import Corpus, parse_corpus
from tui_textgen.engine.text.document import load_document
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.sources import input_files


def read_corpus(sources: Sequence[str], options: Mapping[str, Any]) -> Corpus:
    reading = settings(Reading, options)
    with progress_bar() as progress:
        document = load_document(sources, reading, progress)
        corpus = parse_corpus(document.text, reading, document.language, progress)
    for message in document.notices:
        notice(message)
    return corpus


def read_model(sources: Sequence[str], options: Mapping[str, Any]) -> NgramModel:
    check_count("--context", options["context"], 0, MAX_CONTEXT)
    corpus = read_corpus(sources, options)
    with progress_bar() as progress:
        return NgramModel(corpus, options["context"], progress)


def read_prompt(corpus: Corpus, text: str, sampling: Sampling) -> Prompt:
    """Names on standard error the words of the prompt and of the bias that the corpus lacks."""
    prompt = corpus.prompt(text)
    for message in filter(None, (prompt.notice, Chain(sampling, corpus.token_of).notice)):
        notice(message)
    return prompt


def checked_output(name: str, sources: Sequence[str]) -> Path:
    path = user_path(name)
    check_output(path, input_files(sources))
    return path
