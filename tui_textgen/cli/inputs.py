"""From a command's arguments to a corpus or a model."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tui_textgen.cli.console import notice, progress_bar
from tui_textgen.cli.options import collect, model_source, ngram_options
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.output import check_output, user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.registry import input_files, kind_of, load_model, require_corpora
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import ChatOptions, ReadOptions
from tui_textgen.engine.text.corpus import Corpus, parse_corpus
from tui_textgen.engine.text.loading import load_document
from tui_textgen.engine.text.prompt import Prompt

PATIENCE = 10.0  # seconds


def read_corpus(sources: Sequence[str], options: Mapping[str, Any]) -> Corpus:
    reading = collect(ReadOptions, options)
    require_corpora(sources)
    with progress_bar() as progress:
        document = load_document(sources, reading, progress)
        corpus = parse_corpus(document, reading, progress)
    notice(*document.notices, corpus.notice)
    return corpus


def read_model(sources: Sequence[str], options: Mapping[str, Any], smooth: bool = False) -> LanguageModel:
    """With `smooth`, a corpus gets Kneser-Ney unless the options say otherwise."""
    chosen = ngram_options(options).smoothed_by_default() if smooth else ngram_options(options)
    if saved := model_source(sources, options):
        is_remote = (kind := kind_of(saved)) is not None and kind.is_address
        with progress_bar() as shown, watching_server(is_remote, shown) as progress:
            return load_model(saved, progress, device=options.get("device"))
    corpus = read_corpus(sources, options)
    with progress_bar() as progress:
        return NgramModel.counted(corpus, chosen, progress)


def read_prompt(model: LanguageModel, options: Mapping[str, Any], chain: Chain) -> Prompt:
    """Names on standard error the words of the prompt and of the bias that the model lacks."""
    prompt = model.tokenizer.prompt(options["prompt"], collect(ChatOptions, options))
    notice(prompt.notice, chain.notice(model.tokenizer.token_of))
    if prompt.is_chat and not options["prompt"].strip():
        notice("The model is answering an empty message. Give --prompt, or --no-chat to let it write freely.")
    return prompt


@contextmanager
def watching_server(is_remote: bool, progress: Progress = silent) -> Iterator[Progress]:
    """Says once that a server is being waited for, if there has been no progress for a while."""
    moved, is_over = threading.Event(), False

    def report(activity: str, done: float) -> None:
        moved.set()
        progress(activity, done)

    def watch() -> None:
        while moved.wait(PATIENCE):
            moved.clear()
            if is_over:
                return
        notice("Still waiting for the server. Ctrl+C stops.")

    if is_remote:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield report if is_remote else progress
    finally:
        is_over = True
        moved.set()


def checked_output(name: str, sources: Sequence[str]) -> Path:
    path = user_path(name)
    check_output(path, input_files(sources))
    return path
