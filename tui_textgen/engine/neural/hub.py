"""Pretrained models by name or folder. Only JSON, text and safetensors are fetched, and no code is run."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from huggingface_hub import errors
from tqdm.auto import tqdm

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_SMALL_FILES = ["config.json", "*_config.json", "*token*.json", "vocab.*", "merges.txt", "*.model"]
SAFELY = {"trust_remote_code": False, "local_files_only": True}


class Checkpoint:
    """A model's settings, which are fetched first, so that one that is of no use costs no long download."""

    def __init__(self, name: str, progress: Progress) -> None:
        transformers.logging.set_verbosity(logging.CRITICAL)
        transformers.logging.disable_progress_bar()
        huggingface_hub.logging.set_verbosity(logging.CRITICAL)
        self.name, self._progress = name, progress
        self.is_local = bool(name) and os.path.isdir(user_path(name))  # noqa: PTH112
        self.folder = user_path(name) if self.is_local else self._fetched(_SMALL_FILES, "config.json")
        if not (self.folder / "config.json").is_file():
            raise TextgenError(f"{name} has no config.json, so it is not a model that transformers can open.")
        with self.explained():
            self.config = transformers.AutoConfig.from_pretrained(self.folder, **SAFELY)

    def load(self, kind: Any) -> Any:
        """The network, as one of transformers' Auto classes builds it."""
        if not self.is_local:
            self.folder = self._fetched([*_SMALL_FILES, "model*.safetensors", _INDEX], _WEIGHTS, _INDEX)
        self._progress("Loading the model", 0)
        with self.explained():
            self._check_weights()
            network, found = kind.from_pretrained(
                self.folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **SAFELY
            )
        if missing := [
            key for key in found["missing_keys"] if "pooler" not in key and "num_batches" not in key
        ]:
            raise TextgenError(f"{self.name} lacks some of its weights, such as {min(missing)}.")
        return network.eval().requires_grad_(False)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (TextgenError, MemoryError):
            raise
        except Exception as error:  # transformers raises every kind for a damaged or unknown model
            if "trust_remote_code" in str(error):
                raise TextgenError(
                    f"{self.name} needs remote code of its own, which is never run. Choose another model."
                ) from error
            raise TextgenError(f"Cannot open {self.name}: {reason(error).splitlines()[0][:300]}") from error

    def _check_weights(self) -> None:
        """`use_safetensors` is not enough: a model's own files can point transformers to a pickle."""
        names = [_WEIGHTS]
        if not (self.folder / _WEIGHTS).is_file():
            index = self.folder / _INDEX
            names = list(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else [""]
        redirected = getattr(self.config, "transformers_weights", None) not in (None, _WEIGHTS, _INDEX)
        if redirected or not all(name.endswith(".safetensors") for name in names):
            raise TextgenError(
                f"{self.name} has no safetensors weights. Pickled ones can run code, and are never loaded."
            )

    def _fetched(self, patterns: list[str], *any_of: str) -> Path:
        """From the cache, without asking the network, if that has it all."""
        name, progress = self.name, self._progress

        class Bar(tqdm):  # type: ignore[type-arg]
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **{**options, "disable": True})
                self.counts_bytes = str(options.get("desc")).startswith("Reconstruct")

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                if self.counts_bytes and self.total:
                    progress(f"Downloading {self.total / 1e6:,.0f} MB", min(1, self.n / self.total))

        def fetch(**options: Any) -> Path:
            download = huggingface_hub.snapshot_download
            return Path(
                download(name, allow_patterns=patterns, ignore_patterns="*/*", tqdm_class=Bar, **options)
            )

        wrong = f"There is no model or folder named {name or repr(name)}, or it is private or gated."
        advice = "Names look like distilbert/distilgpt2; for a gated one, run: hf auth login"
        try:
            with suppress(errors.LocalEntryNotFoundError, errors.IncompleteSnapshotError):
                folder = fetch(local_files_only=True)
                if any((folder / file).is_file() for file in any_of):
                    return folder
            progress("Downloading", 0)
            return fetch()
        except Exception as error:  # the hub's client raises its own, its transport's and the system's
            response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if isinstance(error, errors.HFValidationError) or getattr(response, "status_code", 0) in (
                401,
                403,
                404,
            ):
                raise TextgenError(f"{wrong} {advice}") from error
            cause = f" ({reason(error)})" if getattr(error, "errno", None) else ""
            raise TextgenError(
                f"Cannot download {name}{cause}. Check the network connection, or give its folder."
            ) from error
