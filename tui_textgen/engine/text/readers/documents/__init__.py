"""Web pages, e-books, office documents and subtitles."""

from tui_textgen.engine.text.cleaning import spoken_lines
from tui_textgen.engine.text.readers.file import Extract, File

SUFFIXES = (".srt", ".vtt")


def read_document(file: File) -> Extract | None:
    if file.suffix in SUFFIXES:
        return Extract("subtitles", "cells", spoken_lines(file.text).splitlines())
    return None
