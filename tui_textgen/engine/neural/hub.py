"""Pretrained models by name or folder. Only JSON, text and safetensors are fetched, and no code is run."""

import glob
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.neural.download import download
from tui_textgen.engine.neural.process import restricted_transformers
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_SMALL_FILES = ["config.json", "*_config.json", "*token*.json", "vocab.*", "merges.txt", "*.model", _INDEX]
_CHAT_TEMPLATE = "chat_template.jinja"
# Dropped from a config: the first two can name a kernel on the hub, and the last picks a file unchecked.
_DROPPED = re.compile("attn_implementation|experts_implementation|transformers_weights")
SAFE_OPTIONS = {"trust_remote_code": False, "local_files_only": True}


class Checkpoint:
    """A model's folder and config. The weights are fetched only by `load`, after the config is accepted."""

    def __init__(self, name: str, progress: Progress) -> None:
        self.name, self._progress = name, progress
        local = user_path(name)
        self.is_local = bool(name) and os.path.isdir(local)  # noqa: PTH112
        self.folder = local if self.is_local else download(name, _SMALL_FILES, ["config.json"], progress)
        if (self.folder / "adapter_config.json").exists():  # it would be ignored, or bring pickled weights
            raise TextgenError(f"{name} holds a PEFT adapter. Merge it into its model, and give the result.")
        if not (self.folder / "config.json").is_file():
            raise TextgenError(f"{name} has no config.json, so it is not a model that transformers can open.")
        with wrapped_errors(name), tempfile.TemporaryDirectory() as scratch:
            settings = transformers.PreTrainedConfig.get_config_dict(self.folder, local_files_only=True)[0]
            settings.pop("configuration_files", None)  # followed already
            checked = json.loads(json.dumps(settings), object_hook=self._checked)
            Path(scratch, "config.json").write_text(json.dumps(checked))
            self.config = transformers.AutoConfig.from_pretrained(scratch, **SAFE_OPTIONS)

    def fetch_chat_template(self) -> None:
        """Apart from the other files, so that a model that was cached without it still opens offline."""
        if not self.is_local and self._missing([_CHAT_TEMPLATE]):
            try:
                download(self.name, [_CHAT_TEMPLATE], [], self._progress, self.folder.name)
            except TextgenError:
                if not any(self.folder.glob("*.safetensors")):
                    raise

    def load(self, auto_class: Any) -> Any:
        """The network, as one of transformers' Auto classes builds it."""
        self._find_weights()
        self._progress("Loading the model", 0)
        options = {"use_safetensors": True, "use_kernels": False, "dtype": torch.float32, **SAFE_OPTIONS}
        with wrapped_errors(self.name), torch.random.fork_rng([]):
            network, info = auto_class.from_pretrained(
                self.folder, config=self.config, output_loading_info=True, **options
            )
        missing = [key for key in info["missing_keys"] if "pooler" not in key and "num_batches" not in key]
        if missing:
            raise TextgenError(f"{self.name} lacks some of its weights, such as {min(missing)}.")
        return network.eval().requires_grad_(False)

    def _checked(self, settings: dict[str, Any]) -> dict[str, Any]:
        """One object of the config, at any depth, without the dropped keys. Raises if it is unsupported."""
        if settings.get("quantization_config"):
            raise TextgenError(
                f"{self.name} has quantized weights, which need code beyond transformers' own. "
                "Choose the model that it was made from."
            )
        if settings.get("transformers_weights") not in (None, _WEIGHTS, _INDEX):
            raise self._unsafe_weights()
        if "pretrained_cfg" in settings or str(settings.get("model_type")).startswith("timm"):
            raise TextgenError(f"{self.name} needs the unsupported timm library. Choose another model.")
        if isinstance(settings.get("backbone"), str) and not settings.get("backbone_config"):
            raise TextgenError(f"{self.name} takes its backbone from elsewhere. Choose another model.")
        return {key: value for key, value in settings.items() if not _DROPPED.search(key)}

    def _find_weights(self) -> None:
        """`use_safetensors` is not enough: a model's own files can point transformers to a pickle."""
        choices = [[_WEIGHTS]]
        if not (self.folder / _WEIGHTS).is_file() and (self.folder / _INDEX).is_file():
            with wrapped_errors(self.name):
                shards = json.loads((self.folder / _INDEX).read_bytes())["weight_map"].values()
                choices.insert(0, sorted(set(map(str, shards))))
        if all(name.endswith(".safetensors") for name in choices[0]):
            for names in choices:
                if not self.is_local and self._missing(names):
                    patterns = list(map(glob.escape, names))
                    download(self.name, patterns, names, self._progress, self.folder.name)
                if not self._missing(names):
                    return
            if choices[1:]:
                missing = self._missing(choices[0])[0]
                raise TextgenError(f"{self.name} lacks {missing}, which its index names.")
        raise self._unsafe_weights()

    def _unsafe_weights(self) -> TextgenError:
        return TextgenError(
            f"{self.name} has no safetensors weights. Pickled ones can run code, and are never loaded."
        )

    def _missing(self, names: list[str]) -> list[str]:
        return [name for name in names if not (self.folder / name).is_file()]


@contextmanager
def wrapped_errors(name: str, verb: str = "open") -> Iterator[None]:
    """Turns the many errors that transformers raises for a damaged or unknown model into TextgenError."""
    try:
        with restricted_transformers():
            yield
    except (TextgenError, MemoryError):
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise TextgenError(
                f"{name} needs remote code of its own, which is never run. Choose another model."
            ) from error
        if "can't allocate memory" in str(error):
            raise MemoryError from error
        cause = reason(error).strip().partition("\n")[0][:300]
        raise TextgenError(f"Cannot {verb} {name}: {cause}") from error
