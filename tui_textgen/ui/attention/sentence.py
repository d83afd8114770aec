"""A field for the source, and the model's words arriving under it."""

from collections.abc import Sequence

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content

from tui_textgen.engine.formatting import temperature_text
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.settings import BEAM
from tui_textgen.ui.dialogs.basic import Field
from tui_textgen.ui.widgets.canvas import Canvas, Explained, HelpText, Line, Span, safe, wrapped
from tui_textgen.ui.widgets.scale import ProbabilityScale
from tui_textgen.ui.widgets.wrapping import wrap_spans

_LONGEST = 500  # characters
_FOR_PICTURES, _FOR_SENTENCES = (
    ("Caption", "The path of a picture"),
    ("Translation", "A sentence to translate"),
)


class _SourceField(Field, Explained):
    HELP_TEXT = HelpText(
        "Translation",
        """
Type a sentence, or for a captioner the path of a picture. Each word of the answer has the colour of its
probability. Beam search keeps the few best beginnings at each step, and ends with the best whole sentence:

    best = the highest mean of log q(word | source, words so far)

Turn the temperature to draw the words instead, as the Play screen does; g draws again, and b goes back to the
beam. A word that the translator has never seen is carried over to the step that looked at it most; among the
bars, it is [copy].
""",
    )
    BINDINGS = [
        Binding("escape,enter", "screen.leave_field", "done", key_display="esc", tooltip="Leave the field")
    ]


class _Words(Canvas):
    pieces: Sequence[tuple[str, float | None]] = ()
    vocabulary_size, under_way, message = 2, False, ""

    def paint(self, width: int, height: int) -> list[Line]:
        palette = self.palette
        if self.message:
            return wrapped(safe(self.message), width, palette.muted)
        shades = ProbabilityScale(self.vocabulary_size).shades(
            np.array([logp or 0.0 for _, logp in self.pieces])
        )
        spans: list[Span] = [
            (safe(text), palette.words[shade]) for (text, _), shade in zip(self.pieces, shades, strict=True)
        ]
        return wrap_spans(spans + [("▌", palette.accent)] * self.under_way, width)[-height:]


class SentencePane(Vertical):
    DEFAULT_CLASSES = "pane"

    def __init__(self) -> None:
        super().__init__()
        self.field = _SourceField(compact=True, max_length=_LONGEST)
        self._words = _Words()

    def compose(self) -> ComposeResult:
        yield self.field
        yield self._words

    def label(self, for_pictures: bool, decoding: DecodingOptions) -> None:
        title, placeholder = _FOR_PICTURES if for_pictures else _FOR_SENTENCES
        method = f"beam search, {decoding.beam or BEAM} wide"
        if decoding.chain:
            method = f"sampled at T = {temperature_text(decoding.chain.temperature)}"
        if (title, method) != (self.border_title, self.border_subtitle):
            self.border_title, self.border_subtitle, self.field.placeholder = (
                Content(title),
                Content(method),
                placeholder,
            )

    def show(self, pieces: Sequence[tuple[str, float | None]], vocabulary_size: int, under_way: bool) -> None:
        words = self._words
        words.pieces, words.vocabulary_size, words.under_way, words.message = (
            pieces,
            vocabulary_size,
            under_way,
            "",
        )
        words.repaint()

    def say(self, message: str) -> None:
        self._words.pieces, self._words.under_way, self._words.message = (), False, message
        self._words.repaint()
