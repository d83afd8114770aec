"""What a GGUF file says of itself. llama.cpp tells that only of a file that it could load."""

import mmap
import re
import struct
from pathlib import Path
from typing import Any

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.text.sources import GGUF_MAGIC

Metadata = dict[str, Any]

_NUMBERS = {code: struct.Struct(f"<{letter}") for code, letter in enumerate("BbHhIif?  Qqd") if letter != " "}
_UINT32, _STRING, _ARRAY, _UINT64 = 4, 8, 9, 10
_VERSIONS = (2, 3)
_POOLINGS = (1, 2, 3, 4)  # mean, first token, last token and rank
_PART = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf", re.DOTALL)
_NOT_MODELS = {
    "adapter": "a LoRA adapter. Merge it into its model with llama-export-lora, and give the result.",
    "imatrix": "an importance matrix. Give the model that it was made for.",
    **dict.fromkeys(("mmproj", "projector", "clip"), "a projector. Give the model that it comes with."),
    "controlvector": "a control vector. Give the model that it was made for.",
}
_SAME_NAMES = "top_k top_p min_p xtc_probability xtc_threshold mirostat mirostat_tau mirostat_eta"
_REQUEST_FIELDS = {  # llama-server's, for each key under general.sampling
    **{name: name for name in _SAME_NAMES.split()},
    "temp": "temperature",
    "penalty_last_n": "repeat_last_n",
    "penalty_repeat": "repeat_penalty",
}


def first_part(path: Path) -> Path:
    """A split model is opened by its first file, whichever was named."""
    if not (split := _PART.fullmatch(path.name)):
        return path
    stem, count = split.groups()
    parts = [path.with_name(f"{stem}-{number + 1:05}-of-{count}.gguf") for number in range(int(count))]
    for part in parts:
        if not part.is_file():
            raise TextgenError(f"{path.name} is part of a model. Put {part.name} in the same folder.")
    return parts[0] if parts else path


def read_metadata(path: Path, name: str) -> Metadata:
    """Every key but those of arrays."""
    try:
        with path.open("rb") as file:
            if file.read(len(GGUF_MAGIC)) != GGUF_MAGIC:
                raise TextgenError(f"{name} is not a GGUF file. If it is a download, fetch it again.")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return _Reader(data).metadata(name)
    except OSError as error:
        raise TextgenError(f"Cannot read {name}: {reason(error)}.") from error
    except (struct.error, KeyError, OverflowError):
        raise damaged(name) from None


def damaged(name: str) -> TextgenError:
    return TextgenError(f"{name} is cut short or damaged. Download or copy it again.")


def check_generates(metadata: Metadata, name: str) -> None:
    for kind in (metadata.get("general.type"), metadata.get("general.architecture")):
        if kind in _NOT_MODELS:
            raise TextgenError(f"{name} is not a model but {_NOT_MODELS[kind]}")
    pools = of_architecture(metadata, "pooling_type") in _POOLINGS
    if pools or of_architecture(metadata, "attention.causal") is False:
        raise TextgenError(f"{name} is an embedding model, which cannot continue a prompt. Choose another.")


def of_architecture(metadata: Metadata, key: str) -> Any:
    return metadata.get(f"{metadata.get('general.architecture')}.{key}")


def sampling_settings(metadata: Metadata) -> dict[str, Any]:
    given = {field: metadata.get(f"general.sampling.{key}") for key, field in _REQUEST_FIELDS.items()}
    settings: dict[str, Any] = {field: each for field, each in given.items() if type(each) in (int, float)}
    if sequence := metadata.get("general.sampling.sequence"):
        settings["samplers"] = str(sequence).split(";")
    return settings


class _Reader:
    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._at = data, len(GGUF_MAGIC)

    def metadata(self, name: str) -> Metadata:
        if self._number(_UINT32) not in _VERSIONS:
            raise TextgenError(
                f"{name} is in a version of GGUF that llama.cpp cannot read. Get a newer file."
            )
        self._number(_UINT64)  # of tensors
        pairs = ((self._string(), self._value()) for _ in range(self._number(_UINT64)))
        return {key: value for key, value in pairs if value is not None}

    def _value(self) -> Any:
        kind = self._number(_UINT32)
        if kind == _ARRAY:
            self._skip_array()
            return None
        return self._string() if kind == _STRING else self._number(kind)

    def _number(self, kind: int) -> Any:
        (number,) = _NUMBERS[kind].unpack_from(self._data, self._at)
        self._at += _NUMBERS[kind].size
        return number

    def _string(self) -> str:
        length = self._number(_UINT64)
        start, self._at = self._at, self._at + length
        if self._at > len(self._data):
            raise OverflowError
        return self._data[start : self._at].decode(errors="replace")

    def _skip_array(self) -> None:
        kind, count = self._number(_UINT32), self._number(_UINT64)
        if kind != _STRING:
            self._at += count * _NUMBERS[kind].size
            return
        length = _NUMBERS[_UINT64]
        for _ in range(count):
            self._at += length.size + length.unpack_from(self._data, self._at)[0]
