"""Which kind of model a source names, and how to open it. Each kind is imported only when it is opened."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.text.sources import PRETRAINED, STDIN, files_of, is_network, is_ngram_file, locate

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.model import LanguageModel

NO_DEVICE = "--device is for a pretrained model that runs on this machine. Leave it out."


@dataclass(frozen=True, eq=False, repr=False)
class ModelKind:
    loader: Callable[..., LanguageModel]  # takes the source without its prefix, a Progress, and any device
    prefix: str = ""  # that marks a source of this kind, which then need not be a file
    recognises: Callable[[str], bool] = lambda _: False  # a file of this kind
    cuts_own_items: bool = True  # as its models declare; options are checked before any is opened
    needs_extra: bool = False  # the neural one
    takes_device: bool = False

    def load(self, source: str, progress: Progress = silent, device: str | None = None) -> LanguageModel:
        if device is not None and not self.takes_device:
            raise TextgenError(NO_DEVICE)
        return self.loader(source.removeprefix(self.prefix), progress, *[device] * self.takes_device)

    def short_name(self, source: str) -> str:
        return Path(source.removeprefix(self.prefix)).absolute().name


def _load_pretrained(name: str, progress: Progress, device: str | None) -> LanguageModel:
    progress("Loading torch", 0)
    from tui_textgen.engine.neural.pretrained.loading import load_pretrained

    return load_pretrained(name, progress, device)


def _load_ngrams(name: str, progress: Progress) -> LanguageModel:
    from tui_textgen.engine.ngram.saved import load_ngrams

    return load_ngrams(name, progress)


_NGRAMS = ModelKind(_load_ngrams, recognises=is_ngram_file)
KINDS = [
    ModelKind(_load_pretrained, PRETRAINED, cuts_own_items=False, needs_extra=True, takes_device=True),
    _NGRAMS,
]


def kind_of(source: str) -> ModelKind | None:
    """None for a source of text."""
    return _prefixed(source) or next((kind for kind in KINDS if kind.recognises(source)), None)


def load_model(
    source: str | os.PathLike[str], progress: Progress = silent, *, device: str | None = None
) -> LanguageModel:
    """Open an .npz that `save_model` wrote, any ARPA file, or `hf:NAME`."""
    return (kind_of(name := os.fspath(source)) or _NGRAMS).load(name, progress, device)


def check_exists(source: str) -> None:
    if source != STDIN and not _prefixed(source):
        locate(source)


def require_corpora(sources: Sequence[str]) -> None:
    for source in filter(kind_of, sources):
        raise TextgenError(f"{source} is a model, and this needs text.")
    for source in filter(is_network, sources):
        raise TextgenError(f"{source} is a saved network. Use it with translate or caption.")


def input_files(sources: Sequence[str]) -> list[Path]:
    """Every file that these sources read, one that the shell put on standard input included."""
    names = (source for source in sources if not _prefixed(source))
    return [path for name in names for path in ([Path("/dev/stdin")] if name == STDIN else files_of(name))]


def _prefixed(source: str) -> ModelKind | None:
    return next((kind for kind in KINDS if kind.prefix and source.startswith(kind.prefix)), None)
