"""Asking vectors for neighbours and arithmetic."""

import re
from dataclasses import dataclass

from rich.cells import cell_len
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.suggester import Suggester

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import dropped_path
from tui_textgen.engine.vectors.vectors import Neighbour, Vectors
from tui_textgen.session.events import Computed
from tui_textgen.session.session import Session
from tui_textgen.ui.dialogs.basic import Field
from tui_textgen.ui.widgets.bars import change_bar
from tui_textgen.ui.widgets.canvas import (
    Canvas,
    HasHelp,
    HelpText,
    Line,
    fitted,
    safe,
    token_label,
    wrapped,
)

_RESULTS = 24
_MARKED = 8  # results, here and on the map
_COLUMN = 24
_LAST_WORD = re.compile(r"[^\s+−-]+$")


class _QueryField(Field, HasHelp):
    HELP_TEXT = HelpText(
        "Query",
        """
Type a word for its nearest neighbours, or a sum. Each word's vector is scaled to length 1, they are added and
subtracted, and the other words are ranked by their cosine with the result.

    king - man + woman  ≈  queen

That works when a difference, such as man to woman, is the same direction for many pairs of words. The kingdom
corpus is built so that it is. Vectors that were trained with --images also take the path of an image.
""",
    )
    BINDINGS = [
        Binding("right", "cursor_right", "complete", key_display="right", tooltip="Accept the completion"),
        Binding("escape", "screen.leave_query", "done", tooltip="Leave the field"),
    ]


class _Completer(Suggester):
    vectors: Vectors | None = None

    async def get_suggestion(self, value: str) -> str | None:
        if self.vectors is None or not (begun := _LAST_WORD.search(value)) or begun[0] in self.vectors:
            return None
        word = next((word for word in self.vectors.words[:100_000] if word.startswith(begun[0])), None)
        return word and safe(value[: begun.start()] + word)


class _Results(Canvas):
    neighbours: list[Neighbour] = []
    message = ""

    def paint(self, width: int, height: int) -> list[Line]:
        palette = self.palette
        if not self.neighbours:
            return wrapped(safe(self.message), width, palette.muted)
        columns = max(1, min(width // _COLUMN, -(-len(self.neighbours) // height)))
        size, shown = (width + 2) // columns, self.neighbours[: columns * height]
        margin = min(size // 2, max(cell_len(token_label(each.word)) for each in shown))
        lines: list[Line] = [[] for _ in range(height)]
        for index, each in enumerate(shown):
            share, style = max(0, min(1, each.similarity)), palette.good if index < _MARKED else palette.text
            lines[index % height] += [
                (fitted(token_label(each.word), margin) + " ", style),
                *change_bar(share, share, max(1, size - margin - 8), palette, index),
                (f"{each.similarity:5.2f}  ", palette.muted),
            ]
        return lines


class QueryPane(Vertical):
    @dataclass
    class Answered(Message):
        asked: tuple[str, ...]
        found: tuple[str, ...]

    def __init__(self, session: Session) -> None:
        self._session = session
        self._completer, self._results = _Completer(use_cache=False, case_sensitive=True), _Results()
        self.field = _QueryField(
            placeholder="king - man + woman", compact=True, max_length=1000, suggester=self._completer
        )
        super().__init__(self.field, self._results, classes="pane")
        self.border_title = Content("Query")

    def on_mount(self) -> None:
        self._session.events.subscribe(Computed, self._follow_features)

    def _follow_features(self, computed: Computed) -> None:
        if computed.name == self._session.image_features.name:
            self._answer()

    def use(self, vectors: Vectors | None) -> None:
        if vectors is not self._completer.vectors or not self._results.message:
            self._completer.vectors = vectors
            self._answer()

    def on_input_changed(self) -> None:
        self._answer()

    def _features(self, vectors: Vectors, image: str) -> Floats:
        """Raises what to say until a worker has encoded the image."""
        features = self._session.image_features
        features.request(vectors.image_model, image)
        if not features.is_current or features.result is None:
            raise TextgenError(features.problem if features.is_current else "Encoding the image…")
        return features.result

    def _answer(self) -> None:
        vectors, results, query = self._completer.vectors, self._results, self.field.value
        asked: tuple[str, ...] = ()
        results.neighbours, results.message = [], "Press e, and type a word or a sum."
        try:
            if vectors is not None and vectors.is_image(image := dropped_path(query.strip())):
                results.neighbours = vectors.labels(self._features(vectors, image), _RESULTS)
            elif vectors is not None and query.strip():
                results.neighbours = vectors.similar(query, _RESULTS)
                asked = tuple(word for _, word in vectors.terms(query))
        except TextgenError as error:
            results.message = error.message
        results.repaint()
        self.post_message(self.Answered(asked, tuple(each.word for each in results.neighbours[:_MARKED])))
