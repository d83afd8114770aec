"""Reading one member of an EPUB or a DOCX."""

import zipfile
from collections.abc import Iterator

from tui_textgen.engine.text.unpacking import HEAD, read_errors


def blocks(name: str, archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Read at once, or packed by another method, it could unpack to far more than the size it declares."""
    with read_errors(name):
        if member not in archive.NameToInfo:
            raise zipfile.BadZipFile(f"it lacks {member}")
        if archive.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{member} is packed by a method that the format forbids")
        try:
            with archive.open(member) as content:
                while block := content.read(HEAD):
                    yield block
        except (ValueError, OverflowError) as error:  # a position outside the file
            raise zipfile.BadZipFile(f"{member} is not where it is listed") from error
