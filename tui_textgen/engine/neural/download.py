"""Downloading a model's files from the Hugging Face hub into its cache."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import errors
from tqdm.auto import tqdm

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.neural.process import restricted_transformers
from tui_textgen.engine.progress import Progress


@restricted_transformers()
def download(
    name: str, patterns: list[str], needed: Sequence[str], progress: Progress, commit: str | None = None
) -> Path:
    """The folder of NAME or NAME@REVISION, with those of its files that match.

    The network is not asked if the cache is known to have them all. Without a network, `needed` is enough.
    """
    repository, _, revision = name.partition("@")

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "disable": True})
            self.counts_bytes = str(options.get("desc")).startswith("Reconstruct")

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.counts_bytes and self.total:
                progress(f"Downloading {self.total / 1e6:,.0f} MB", min(1, self.n / self.total))

    def fetch(**options: Any) -> Path:
        nested = None if any("/" in pattern for pattern in patterns) else "*/*"
        options |= {"revision": commit or revision or None, "allow_patterns": patterns, "tqdm_class": Bar}
        return Path(huggingface_hub.snapshot_download(repository, ignore_patterns=nested, **options))

    def has_needed(folder: Path) -> bool:
        return all((folder / file).is_file() for file in needed)

    def is_listed(folder: Path) -> bool:
        """Another program may have cached some of the files. Only the hub's list tells what is missing."""
        with suppress(errors.CachedRepoTreeNotFoundError):
            return bool(huggingface_hub.get_cached_repo_tree(repository, revision=folder.name))
        return False

    cached = None
    try:
        with suppress(errors.LocalEntryNotFoundError, errors.IncompleteSnapshotError):
            if is_listed(cached := fetch(local_files_only=True)):
                return cached
            if any(cached.glob("*.safetensors")):  # a later commit would cost a second download
                commit = cached.name
        progress("Downloading", 0)
        if not has_needed(folder := fetch()) and not is_listed(folder):
            raise ConnectionError  # the client gives what is cached when it cannot reach the hub
        return folder
    except Exception as error:  # the hub's client raises its own, its transport's and the system's
        if cached and has_needed(cached):
            return cached
        raise TextgenError(_error_message(name, error)) from error


def _error_message(name: str, error: Exception) -> str:
    if isinstance(error, errors.RevisionNotFoundError):
        return f"There is no revision {name}. After the @, name a branch, a tag or a commit."
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    if isinstance(error, errors.HFValidationError) or getattr(response, "status_code", 0) in (401, 403, 404):
        return (
            f"There is no model or folder named {name or repr(name)}, or it is private or gated. "
            "Names look like distilbert/distilgpt2; for a gated one, run: hf auth login"
        )
    cause = f" ({reason(error)})" if getattr(error, "errno", None) else ""
    return f"Cannot download {name}{cause}. Check the network connection, or give its folder."
