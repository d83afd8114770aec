"""Where a corpus may be saved as plain text."""

import os
from pathlib import Path

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.readers import documents, tables
from tui_textgen.engine.text.readers.chats import read_chats
from tui_textgen.engine.text.readers.file import File
from tui_textgen.engine.text.sources import MEDIA_SUFFIXES, Part, is_ngram_file

_ARCHIVES = (".gz", ".bz2", ".xz", ".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz")
_MODELS = (".npz", ".npy", ".arpa", ".lm", ".vec", ".bin", ".gguf", ".safetensors", ".pt")
_NOT_PLAIN_TEXT = tables.DELIMITED + tables.JSON + documents.SUFFIXES + _ARCHIVES + _MODELS + MEDIA_SUFFIXES


def check_save_path(path: Path) -> None:
    """Refuses another format's suffix, and a file that holds a model, a document or an exported chat."""
    if path.suffix.lower() in _NOT_PLAIN_TEXT:
        raise TextgenError(f"The corpus is saved as plain text, so {path.suffix} would mislead. Use .txt.")
    if os.path.isfile(path) and (is_ngram_file(str(path)) or not _holds_plain_text(path)):  # noqa: PTH113
        raise TextgenError(f"{path.name} is not plain text, and would be lost. Choose another name.")


def _holds_plain_text(path: Path) -> bool:
    try:
        file = File(Part(path.name, path.read_bytes(), path, named=True), ReadOptions())
        return file.decoded.text.is_blank or not (read_chats([file])[0] or documents.read_document(file))
    except OSError as error:
        raise TextgenError(f"Cannot read {path}: {reason(error)}.") from error
    except TextgenError:  # binary, or nearly an export
        return False
