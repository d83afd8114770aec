"""What a reader is given, and what it gives back."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.decoding import Decoded, decode
from tui_textgen.engine.text.sources import Part
from tui_textgen.engine.text.unpacking import HEAD, read_errors

OPENING = 4000  # characters, within which a chat's first message begins

# Only "text" is searched for headings and speakers, and each of "messages" is one item.
Content = Literal["text", "cells", "messages"]


@dataclass(frozen=True, eq=False, repr=False)
class File:
    part: Part
    reading: ReadOptions
    siblings: Mapping[str, "File"] = field(default_factory=dict)  # every file of its source, by name
    count_unpacked: Callable[[str, int], None] = lambda name, size: None  # raises past the limit on size
    progress: Progress = silent

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def suffix(self) -> str:
        return self.part.suffix

    @cached_property
    def decoded(self) -> Decoded:
        """Raises `NotTextError` for a binary file."""
        return decode(self.name, self.part.data, self.reading.encoding)

    @property
    def head(self) -> str:
        """The start of the text, which is enough to recognise a format."""
        return self.decoded.text.excerpt(0, HEAD)

    @property
    def text(self) -> str:
        return str(self.decoded.text)

    def unzipped(self) -> zipfile.ZipFile:
        """The file as a zip, whose members count towards the limit on size."""
        with read_errors(self.name):
            archive = zipfile.ZipFile(io.BytesIO(self.part.data))
        self.count_unpacked(self.name, sum(member.file_size for member in archive.infolist()))
        return archive


@dataclass(eq=False, repr=False)
class Extract:
    """What people wrote in a file."""

    kind: str  # as in "was read as a WhatsApp chat"
    content: Content = "text"
    texts: list[str] = field(default_factory=list)  # paragraphs, cells or messages
    authors: list[str] = field(default_factory=list)  # one for each text, or none at all
    left_out: Counter[str] = field(default_factory=Counter)  # by a singular noun, such as "system line"
    column: str | None = None


Reader = Callable[[File], Extract | None]


def json_values(name: str, text: str) -> Iterator[Any]:
    """One document, or one after another as in JSON Lines."""
    decoder, start, position = json.JSONDecoder(strict=False), re.compile(r"[^\s\ufeff\x1a]"), 0
    while found := start.search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            problem = error.msg.lower().removesuffix(" at")
            raise TextgenError(f"{name} is not valid JSON: {problem} on line {error.lineno}.") from None
        except (RecursionError, ValueError):
            raise TextgenError(f"{name} is nested too deeply, or holds too long a number, to read.") from None
        yield value
