"""From a function's keywords to settings, and from the engine's notices to warnings."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from tui_textgen.engine.errors import TextgenError, with_keywords


class KeywordError(TextgenError, TypeError):
    """A keyword that would have no effect."""


def refuse(options: Mapping[str, Any], names: Iterable[str], why: str) -> None:
    for name in names:
        if name in options:
            raise KeywordError(f"`{name}` {why} Leave it out.")


def warn(notices: Iterable[str | None], stacklevel: int = 2) -> None:
    for notice in filter(None, notices):
        warnings.warn(with_keywords(notice), stacklevel=stacklevel + 1)
