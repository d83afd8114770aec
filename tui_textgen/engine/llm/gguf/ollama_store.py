"""Where Ollama keeps its models: a manifest for each name, which lists files by their hashes."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.output import user_path
from tui_textgen.engine.text.sources import OLLAMA

_HOST, _NAMESPACE, _TAG = "registry.ollama.ai", "library", "latest"  # where a name leaves them out
# Those of Linux's service: from Ollama's own installer, and from distributions' packages and the snap.
_SERVICE_FOLDERS = (
    "/usr/share/ollama/.ollama/models",
    "/var/lib/ollama/.ollama/models",
    "/var/lib/ollama/models",
    "/var/lib/ollama",
    "/var/snap/ollama/common/models",
)
_LAYER = "application/vnd.ollama.image."
_LISTED = 20


@dataclass(frozen=True)
class Modelfile:
    file: Path
    template: str | None
    system: str
    messages: list[Message]  # that every chat begins with
    parameters: dict[str, Any]
    has_renderer: bool  # Ollama writes its chats with code of its own, and no template


def find_model(name: str) -> Modelfile:
    folders, wanted = _folders(), _short_name(name.lower())
    manifests = {found: path for folder in reversed(folders) for found, path in _manifests(folder).items()}
    for found, manifest in manifests.items():
        if found.lower() == wanted:
            try:
                return _read(manifest, OLLAMA + name)
            except TextgenError:
                raise
            except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                cause = reason(error) if isinstance(error, OSError) else "its files are damaged"
                raise TextgenError(
                    f"Cannot read {OLLAMA}{name}: {cause}. Pull or create it again."
                ) from error
    if not manifests:
        raise TextgenError(
            f"There are no models of Ollama's that can be read in {folders[0]}. "
            "If it keeps them elsewhere, set OLLAMA_MODELS to that folder."
        )
    names = sorted(manifests)
    if len(names) > _LISTED:
        names = [*sorted(get_close_matches(wanted, names, _LISTED, 0)), f"and {len(names) - _LISTED} more"]
    missing = (
        f"Ollama has no model named {name}" if name else f"Write {OLLAMA}NAME, for one of Ollama's models"
    )
    raise TextgenError(f"{missing}. It has: {', '.join(names)}.")


def _folders() -> list[Path]:
    if given := os.environ.get("OLLAMA_MODELS", "").strip().strip("\"'"):
        return [user_path(given)]
    return [user_path("~/.ollama/models"), *map(Path, _SERVICE_FOLDERS)]


def _manifests(folder: Path) -> dict[str, Path]:
    """Each is at HOST/NAMESPACE/MODEL/TAG."""
    with suppress(OSError):
        paths = (path for path in folder.glob("manifests/*/*/*/[!.]*") if path.is_file())
        return {_short_name("{}/{}/{}:{}".format(*path.parts[-4:])): path for path in paths}
    return {}


def _short_name(name: str) -> str:
    """Without the parts that are at their defaults."""
    name = name.rpartition("//")[2].removesuffix(f":{_TAG}").removeprefix(f"{_HOST}/")
    return name.removeprefix(f"{_NAMESPACE}/")


def _read(manifest: Path, source: str) -> Modelfile:
    def blob(layer: dict[str, Any]) -> Path:
        if not re.fullmatch("sha256[:-][0-9a-fA-F]{64}", layer["digest"]):
            raise ValueError
        return manifest.parents[4] / "blobs" / str(layer["digest"]).replace(":", "-")

    def text(*kinds: str) -> str | None:
        return next(
            (layers[kind].read_bytes().decode(errors="replace") for kind in kinds if kind in layers), None
        )

    listing = json.loads(manifest.read_bytes())
    layers = {each["mediaType"].removeprefix(_LAYER): blob(each) for each in listing["layers"] or ()}
    config = json.loads(blob(listing["config"]).read_bytes())
    if "model" not in layers:
        kind = "runs in Ollama's cloud" if config.get("remote_host") else "is not in GGUF"
        raise TextgenError(f"{source} {kind}, so there is no file to open. Choose another model.")
    if "adapter" in layers:
        raise TextgenError(
            f"{source} has an ADAPTER, which is not applied here. Merge it into its model with "
            "llama-export-lora, and give the result."
        )
    messages = [
        Message(role=each["role"], content=str(each["content"]))
        for each in json.loads(text("messages") or "[]")
        if each["role"] in ("system", "user", "assistant")
    ]
    parameters = dict(json.loads(text("params") or "{}"))
    template, system = text("template", "prompt"), text("system") or ""
    return Modelfile(layers["model"], template, system, messages, parameters, bool(config.get("renderer")))
