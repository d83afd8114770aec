"""Choices that are kept between runs. Losing them is harmless, so no failure here is reported."""

import json
from contextlib import suppress

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import atomic_write
from tui_textgen.session.folders import state_folder

_FILE = "preferences.json"
_VERSION = 1


def saved_theme() -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads((state_folder() / _FILE).read_bytes())["theme"])
    return None


def save_theme(name: str) -> None:
    with suppress(OSError, TextgenError):
        state_folder().mkdir(parents=True, exist_ok=True)
        with atomic_write(state_folder() / _FILE) as file:
            file.write(json.dumps({"version": _VERSION, "theme": name}).encode())
