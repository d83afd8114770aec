"""Which kind of model a source names, and how to open it. Each kind is imported only when it is opened."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import some_of
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.text.sources import (
    OLLAMA,
    PRETRAINED,
    STDIN,
    files_of,
    is_gguf_file,
    is_network,
    is_ngram_file,
    locate,
)

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.model import LanguageModel

NO_DEVICE = "--device is for a pretrained model that runs on this machine. Leave it out."
# What to say of a name that is no file, if it looks like a model's. An address is never repeated.
_MISSPELT = {
    r"(?i)https?:.*|(.*@)?(localhost|\[[\da-f:]+\]|[\d.]+(?=:)|[\w.-]+(?=:\d{4}))(:\d+)?(/.*)?": (
        "There is no such file. If it is a server's address, write it like http://localhost:8080."
    ),
    r"(?i)(ollama|hf):.*": "There is no file named {}. Write ollama: or hf: in lower case.",
    r"(?is).*\.gguf": "There is no file named {}. Check its folder and its spelling.",
    r"[\w./-]{2,}:[\w.-]+": "There is no file named {0}. If it is one of Ollama's models, write ollama:{0}",
}
_BESIDE_A_MODEL = re.compile(r"(?is)\..*|readme.*|licen[sc]e.*|modelfile|.*\.(gguf|json)")


@dataclass(frozen=True, eq=False, repr=False)
class ModelKind:
    loader: Callable[..., LanguageModel]  # takes the source without its prefix, a Progress, and any device
    prefix: str = ""  # that marks a source of this kind, which then need not be a file
    recognises: Callable[[str], bool] = lambda _: False  # a file of this kind
    cuts_own_items: bool = True  # as its models declare; options are checked before any is opened
    package: str = ""  # whose import says so if an extra is missing
    takes_device: bool = False
    is_address: bool = False  # its prefix is part of it

    def check_installed(self) -> None:
        if self.package:
            import_module(self.package)

    def load(self, source: str, progress: Progress = silent, device: str | None = None) -> LanguageModel:
        if device is not None and not self.takes_device:
            raise TextgenError(NO_DEVICE)
        name = source if self.is_address else source.removeprefix(self.prefix)
        return self.loader(name, progress, device) if self.takes_device else self.loader(name, progress)

    def short_name(self, source: str) -> str:
        if self.is_address:
            return _server_name(source)
        return Path(source.removeprefix(self.prefix)).absolute().name


def _server_name(address: str) -> str:
    """Raises if it is no address, or holds a secret."""
    from tui_textgen.engine.llm.servers.address import Address

    return Address.parse(address).name


def _load_pretrained(name: str, progress: Progress, device: str | None) -> LanguageModel:
    progress("Loading torch", 0)
    from tui_textgen.engine.neural.pretrained.loading import load_pretrained

    return load_pretrained(name, progress, device)


def _load_gguf(name: str, progress: Progress, device: str | None) -> LanguageModel:
    from tui_textgen.engine.llm.gguf.loading import load_gguf

    return load_gguf(name, progress, device)


def _load_ollama(name: str, progress: Progress, device: str | None) -> LanguageModel:
    from tui_textgen.engine.llm.gguf.ollama import load_ollama

    return load_ollama(name, progress, device)


def _load_server(address: str, progress: Progress) -> LanguageModel:
    from tui_textgen.engine.llm.servers.loading import load_server

    return load_server(address, progress)


def _load_ngrams(name: str, progress: Progress) -> LanguageModel:
    from tui_textgen.engine.ngram.saved import load_ngrams

    return load_ngrams(name, progress)


_NGRAMS = ModelKind(_load_ngrams, recognises=is_ngram_file)
_local = partial(ModelKind, cuts_own_items=False, takes_device=True)
_gguf = partial(_local, package="tui_textgen.engine.llm.gguf")
_server = partial(ModelKind, _load_server, cuts_own_items=False, is_address=True)
KINDS = [
    _local(_load_pretrained, PRETRAINED, package="tui_textgen.engine.neural"),
    _gguf(_load_gguf, recognises=is_gguf_file),
    _gguf(_load_ollama, OLLAMA),
    _server("http://"),
    _server("https://"),
    _NGRAMS,
]


def kind_of(source: str) -> ModelKind | None:
    """None for a source of text."""
    return _prefixed(source) or next((kind for kind in KINDS if kind.recognises(source)), None)


def load_model(
    source: str | os.PathLike[str], progress: Progress = silent, *, device: str | None = None
) -> LanguageModel:
    """Open an .npz that `save_model` wrote, an ARPA or GGUF file, `hf:NAME`, `ollama:NAME` or a server."""
    check_exists(name := os.fspath(source))
    return (kind_of(name) or _NGRAMS).load(name, progress, device)


def check_exists(source: str) -> None:
    """An address is only checked for its form. A model that was named the wrong way gets the right one."""
    if kind := _prefixed(source):
        if kind.is_address:
            _server_name(source)
    elif source != STDIN:
        try:
            locate(source)
        except TextgenError:
            for pattern, message in _MISSPELT.items():
                if re.fullmatch(pattern, source):
                    raise TextgenError(message.format(source)) from None
            raise
        _refuse_model_folder(source)


def _refuse_model_folder(source: str) -> None:
    """Its README or its config would be learnt as a corpus."""
    names = []
    with suppress(OSError):
        names = sorted(path.name for path in user_path(source).iterdir())
    if "config.json" in names and any(name.endswith(".safetensors") for name in names):
        raise TextgenError(f"{source} is the folder of a Hugging Face model. Write {PRETRAINED}{source}")
    models = [name for name in names if name.lower().endswith(".gguf")]
    if models and all(map(_BESIDE_A_MODEL.fullmatch, names)):
        raise TextgenError(f"{source} is a folder of models. Name one of its files: {some_of(models)}.")


def require_corpora(sources: Sequence[str]) -> None:
    for source in sources:
        if is_network(source):
            raise TextgenError(f"{source} is a saved network. Use it with translate or caption.")
        check_exists(source)  # first, so that a password is not repeated
        if kind_of(source):
            raise TextgenError(f"{source} is a model, and this needs text.")


def input_files(sources: Sequence[str]) -> list[Path]:
    """Every file that these sources read, one that the shell put on standard input included."""
    for source in sources:
        check_exists(source)
    names = (source for source in sources if not _prefixed(source))
    return [path for name in names for path in ([Path("/dev/stdin")] if name == STDIN else files_of(name))]


def _prefixed(source: str) -> ModelKind | None:
    return next((kind for kind in KINDS if kind.prefix and source.startswith(kind.prefix)), None)
