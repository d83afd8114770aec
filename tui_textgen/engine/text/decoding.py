"""Bytes to text."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import ESCAPE_SEQUENCE
from tui_textgen.engine.text.rope import Rope

# chardet takes control bytes for binary. NUL stays, as it tells UTF-16 and real binaries.
_TERMINAL_CODES = re.compile(ESCAPE_SEQUENCE.encode() + rb"|\x1b(?![$(])|[\x07\x08\x1a]")
# On less text than this, the guess at the language is little better than chance.
_LANGUAGE_NEEDS = 1000
_PIECE = 1 << 14


class NotTextError(TextgenError):
    """A picture, a program, or text in no encoding that could be recognised."""


@dataclass(frozen=True)
class Decoded:
    text: Rope
    encoding: str
    language: str | None
    had_mark: bool  # a byte-order mark that the codec itself does not take off
    doubtful: bool  # too few accented letters to be sure of the encoding


def decode(name: str, data: bytes, encoding: str | None) -> Decoded:
    import chardet

    has_codes = b"\0" not in data and any(code in data for code in b"\x1b\x07\x08\x1a")
    plain = _TERMINAL_CODES.sub(b"", data) if has_codes else data
    guess = chardet.detect(plain, max_bytes=len(plain) + 1, compat_names=False)
    doubtful = (
        encoding is None and guess["confidence"] < 0.6 and len(data) < _LANGUAGE_NEEDS and not data.isascii()
    )
    encoding = encoding or guess["encoding"]
    if encoding is None and re.search(r"\.(xlsx?|ods|docx?|odt|pdf|epub)$", name, re.IGNORECASE):
        raise NotTextError(f"{name} is not text. Save it as plain text or, if it is a table, as CSV.")
    if encoding is None:
        raise NotTextError(
            f"{name} is not text (it looks like {guess['mime_type']}). "
            "If it is text after all, name its encoding with --encoding."
        )
    if encoding == "ascii":
        encoding = "utf-8"  # the same bytes, and an accent typed later can be saved
    language = guess["language"] if len(data) >= _LANGUAGE_NEEDS else None
    mark = "".join(islice(_pieces(name, data, encoding), 1))[:1] == "\ufeff"
    pieces = (
        piece[mark:] if index == 0 else piece for index, piece in enumerate(_pieces(name, data, encoding))
    )
    return Decoded(Rope(pieces), encoding, language, mark, doubtful)


def _pieces(name: str, data: bytes, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    for start in range(0, len(data), _PIECE):
        try:
            yield decoder.decode(data[start : start + _PIECE], final=start + _PIECE >= len(data))
        except UnicodeError as error:
            raise TextgenError(
                f"{name} is not valid {encoding} near byte {start + getattr(error, 'start', 0):,}. "
                "Name its encoding with --encoding."
            ) from error
