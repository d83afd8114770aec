"""PDF files that hold text."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import closing

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.text.decoding import NotTextError
from tui_textgen.engine.text.readers.documents import pdf_worker
from tui_textgen.engine.text.readers.documents.pdf_paragraphs import paragraphs
from tui_textgen.engine.text.readers.documents.pdf_worker import Line
from tui_textgen.engine.text.readers.file import Extract, File

# What any PDF may cost, and how much more for each of its bytes. Books take a small part of this.
_SECONDS, _SECONDS_A_BYTE = 10, 2e-5
_MEMORY, _MEMORY_A_BYTE = 1_000_000_000, 10
_PROBLEMS = {
    pdf_worker.LOCKED: "is encrypted. Open it with its password, and save or print a copy without one.",
    pdf_worker.DAMAGED: "is damaged, or is not a PDF. Download or export it again.",
}
_TOO_COSTLY = "takes more time or memory to read than a PDF of its size should. Save it as plain text."
_OCR = "Run it through text recognition (OCR) first, for example with OCRmyPDF."


def read(file: File) -> Extract:
    try:
        with closing(_pages(file)) as each:
            pages = list(each)
    except OSError as error:
        raise TextgenError(f"Cannot read {file.name}: {reason(error)}.") from error
    if not any(pages):
        raise NotTextError(f"{file.name} holds no text, and is probably scanned. {_OCR}")
    sample = "".join(line.text for page in pages[:: len(pages) // 20 + 1] for line in page[:50])
    if sum(not (each.isprintable() or each.isspace()) for each in sample) > len(sample) / 5:
        raise NotTextError(f"The fonts of {file.name} do not say which letters they show. {_OCR}")
    extract = Extract("a PDF")
    extract.left_out["blank or scanned page"] = pages.count([])
    extract.left_out["footnote mark"] = sum(line.marks for page in pages for line in page)
    extract.texts += paragraphs(pages, extract.left_out, file.reading.verbatim, file.progress)
    return extract


def _pages(file: File) -> Generator[list[Line]]:
    size, done = len(file.part.data), 0.0
    limits = _SECONDS + _SECONDS_A_BYTE * size, _MEMORY + _MEMORY_A_BYTE * size
    # -P keeps this folder, with its html.py, off the worker's path.
    command = [sys.executable, "-P", pdf_worker.__file__, *map(str, limits), str(file.reading.verbatim)]
    with tempfile.TemporaryFile() as copy:
        copy.write(file.part.data)
        copy.seek(0)
        with subprocess.Popen(
            command, stdin=copy, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as worker:
            try:
                for record in worker.stdout or ():
                    if record.endswith(b"]\n"):
                        file.count_unpacked(file.name, len(record))
                        done, lines = json.loads(record)
                        yield [Line(*line) for line in lines]
                    file.progress("Reading", done)
                status = worker.wait()
            finally:
                worker.kill()
    if status:
        raise NotTextError(f"{file.name} {_PROBLEMS.get(status, _TOO_COSTLY)}")
