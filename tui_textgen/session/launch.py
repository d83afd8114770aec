"""What a session starts with."""

from dataclasses import dataclass
from typing import IO

from tui_textgen.session.state import State


@dataclass(frozen=True, eq=False, repr=False)
class Launch:
    state: State
    vectors: str | None = None
    limit: int | None = None  # how many words of a vector file to read
    pairs: tuple[str, ...] = ()  # to train a translator on
    network: str | None = None  # a saved translator or captioner
    image: str | None = None
    stdin: IO[bytes] | None = None
