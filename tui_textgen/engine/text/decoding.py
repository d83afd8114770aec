"""Bytes to text. A byte that is not valid becomes a lone surrogate, which is saved but not learnt."""

import codecs
import io
import re
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.text.cleaning import ESCAPE_SEQUENCE
from tui_textgen.engine.text.rope import Rope

_CODES = b"\x07\x08\x1a\x02\x03\x0f\x16\x1d\x1f"  # a terminal's, and IRC's for bold and colour
# chardet takes control bytes for binary. NUL stays, as it tells UTF-16 and real binaries.
_TERMINAL_CODES = re.compile(ESCAPE_SEQUENCE.encode() + rb"|\x1b(?![$(])|[%s]" % _CODES)
_UTF8 = ("ascii", "utf-8")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]{1,99}")
LANGUAGE_SAMPLE = 100_000
_SHORT = 1000  # bytes, on which a guess at the encoding or the language may well be wrong


class NotTextError(TextgenError):
    """An image, a program, or text in no encoding that could be recognised."""


@dataclass(frozen=True)
class Decoded:
    text: Rope
    encoding: str
    language: str | None
    had_mark: bool  # a byte-order mark that the codec itself does not take off
    notices: tuple[str, ...]


def decode(name: str, data: bytes, encoding: str | None) -> Decoded:
    import chardet

    has_codes = b"\0" not in data and any(code in data for code in b"\x1b" + _CODES)
    plain = _TERMINAL_CODES.sub(b"", data) if has_codes else data
    # Plain ASCII is as typed, even if it could be HZ or UTF-7, or mentions a charset.
    only = _UTF8 if plain.isascii() and b"\0" not in plain and b"\x1b" not in plain else None
    detect = partial(chardet.detect, max_bytes=len(plain) + 1, compat_names=False, no_match_encoding="utf-8")
    guess = detect(plain, include_encodings=only, exclude_encodings=["hz", "utf-7"])
    mojibake = _mojibake_per_bad_byte(plain) if guess["encoding"] and guess["confidence"] < 0.8 else 0
    is_short = len(data) < _SHORT
    if mojibake >= 1:
        guess = detect(plain.decode(errors="ignore").encode(), include_encodings=_UTF8)
    few_accents = is_short and guess["confidence"] < 0.6 and not data.isascii()
    doubtful = encoding is None and (few_accents or mojibake > 0.1)
    encoding = encoding or guess["encoding"]
    if encoding is None:
        if re.search(r"\.(xlsx?|ods|doc|odt|pages|mobi|azw3?)$", name, re.IGNORECASE):
            remedy = "Save it as DOCX, EPUB or plain text or, if it is a table, as CSV."
            raise NotTextError(f"{name} is in a format that cannot be read. {remedy}")
        problem = f"{name} is not text (it looks like {guess['mime_type']})."
        raise NotTextError(f"{problem} If it is text after all, name its encoding with --encoding.")
    if encoding == "ascii":
        encoding = "utf-8"  # the same bytes, and an accent typed later can be saved
    file = io.BytesIO(data)
    pieces = codecs.iterdecode(iter(partial(file.read, 1 << 14), b""), encoding, "surrogateescape")
    try:
        first = next(pieces, "")
        text = Rope(chain([first.removeprefix("\ufeff")], pieces))
    except UnicodeError as error:
        at = file.tell() - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
        problem = f"{name} is not valid {encoding} near byte {max(at, 0):,}."
        raise TextgenError(f"{problem} Name its encoding with --encoding.") from error
    notices = [f"{name} was read as {encoding}. If its accents look wrong, give --encoding."] * doubtful
    if escaped := text.escaped_bytes():
        count, value, line = escaped
        notices = [
            f"Skipped {counted(count, 'byte')} of {name} that {encoding} cannot read, "
            f"first 0x{value:02X} on line {line:,}. If the file has another encoding, give --encoding."
        ]
    # A short text is more likely English, unless it has letters that English lacks.
    has_language = not is_short or (len(data) >= 100 and re.search(r"[^\W\0-\x7f]", str(text)))
    language = guess["language"] if has_language else None
    return Decoded(text, encoding, language, first[:1] == "\ufeff", tuple(notices))


def language_of(text: str) -> str | None:
    """As it would be found in a file of this text."""
    return decode("The text", text[:LANGUAGE_SAMPLE].encode(errors="replace"), "utf-8").language


def _mojibake_per_bad_byte(data: bytes) -> float:
    """chardet rules UTF-8 out for one bad byte. ftfy knows what UTF-8 looks like when it is misread."""
    if data.decode(errors="ignore").isascii() and data[-1:].isascii():
        return 0  # with no UTF-8 to misread, ftfy need not be loaded
    from ftfy.badness import badness

    step = max(len(data) // 16, 1 << 12)
    windows = (_BEYOND_ASCII.finditer(data, start, start + step) for start in range(0, len(data), step))
    runs = (run for window in windows for run in islice(window, 16))
    sample = b"".join(data[max(run.start() - 1, 0) : run.end() + 1] for run in runs)
    bad_bytes = sample.decode(errors="replace").count("\ufffd")
    return badness(sample.decode("sloppy-windows-1252")) / max(bad_bytes, 1)
