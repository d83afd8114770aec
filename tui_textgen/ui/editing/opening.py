"""From a source's name to what the editor shows."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import Reading
from tui_textgen.engine.text.cleaning import book_start
from tui_textgen.engine.text.document import Document, load_document
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import PRETRAINED, is_model
from tui_textgen.ui.editing.pages import Pages, paginate

_NO_TEXT = "An ARPA file holds a model's probabilities, but not the text that they came from."
_FIRST_PROMPT = "The best thing about a rainy day is"

Opened = tuple[Document, Pages, LanguageModel | None]


def open_sources(
    sources: tuple[str, ...], reading: Reading, prompt: str, stdin: IO[bytes] | None, progress: Progress
) -> Opened:
    """For a saved model the text is its sentences, written out again; for a pretrained one, the prompt."""
    if not is_model(source := sources[0]):
        if stdin:
            stdin.seek(0)
        document = load_document(sources, reading, progress, stdin)
        return document, pages_of(document, saved=True), None
    from tui_textgen.engine.models import load_model

    model = load_model(source, progress)

    def lines() -> Iterator[str]:
        for index, text in enumerate(model.corpus.texts()):
            if not index % 1000:
                progress("Reading", index / len(model.corpus))
            yield text + "\n"

    if source.startswith(PRETRAINED):
        name = Path(source.removeprefix(PRETRAINED)).absolute().name
        document = Document(name, Rope(prompt or _FIRST_PROMPT), no_origin_because="This is a prompt.")
    else:
        text = Rope(lines() if model.corpus.has_text else _NO_TEXT)
        document = Document(
            Path(source).name, text, "saved model", no_origin_because="This is a saved model's text."
        )
    return document, pages_of(document, saved=True), model


def pages_of(document: Document, saved: bool) -> Pages:
    """Open at the first page that is learnt."""
    start = book_start(document.text)
    header = paginate(Rope(document.text.excerpt(0, start))) if start else []
    return Pages(header + paginate(document.text, start), len(header), saved)
