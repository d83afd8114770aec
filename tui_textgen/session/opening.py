"""From a source's name to what the editor shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.registry import kind_of
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.cleaning import book_start
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.rope import Rope
from tui_textgen.session.pages import Pages, paginate
from tui_textgen.session.state import State

_NO_TEXT = "An ARPA file holds a model's probabilities, but not the text that they came from."
_FIRST_PROMPT = "The best thing about a rainy day is"
_FIRST_MESSAGE = "What is the best thing about a rainy day?"


@dataclass(frozen=True, eq=False, repr=False)
class Opened:
    document: Document
    pages: Pages
    model: LanguageModel | None = None  # if the source was a model, which no edit can change

    @property
    def is_prompt(self) -> bool:
        """A model with neither a corpus nor a table to show gets its prompt in the editor."""
        return self.model is not None and self.model.corpus is None and not self.model.has_table


def open_sources(
    sources: tuple[str, ...], reading: ReadOptions, state: State, stdin: IO[bytes] | None, progress: Progress
) -> Opened:
    from tui_textgen.engine.text.loading import load_document

    if (kind := kind_of(sources[0])) is None:
        if stdin:
            stdin.seek(0)
        document = load_document(sources, reading, progress, stdin)
        return Opened(document, pages_of(document, saved=True))
    model = kind.load(sources[0], progress, state.device if kind.takes_device else None)
    name, prompt = kind.short_name(sources[0]), state.prompt or _FIRST_PROMPT
    if state.chat.applies(model.tokenizer.has_template):
        from tui_textgen.engine.llm.chat import editable

        prompt = editable(state.prompt or _FIRST_MESSAGE, state.chat.system)
    if model.corpus is None and not model.has_table:
        document = Document(name, Rope(prompt), no_origin_because="This is a prompt.")
    else:
        text = Rope(_corpus_lines(model, progress))
        document = Document(name, text, "saved model", no_origin_because="This is a saved model's text.")
    return Opened(document, pages_of(document, saved=True), model)


def _corpus_lines(model: LanguageModel, progress: Progress) -> Iterator[str]:
    if model.corpus is None:
        yield _NO_TEXT
        return
    ending = "\n\n" if model.tokenizer.layout.keeps_line_ends else "\n"
    for index, text in enumerate(model.corpus.texts()):
        if not index % 1000:
            progress("Reading", index / len(model.corpus))
        yield text + ending


def pages_of(document: Document, saved: bool) -> Pages:
    """Open at the first page that is learnt."""
    start = book_start(document.text)
    header = paginate(Rope(document.text.excerpt(0, start))) if start else []
    return Pages(header + paginate(document.text, start), len(header), saved)
