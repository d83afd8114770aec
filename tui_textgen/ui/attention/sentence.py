"""A field for the source, and the model's words arriving under it."""

from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content

from tui_textgen.engine.formatting import temperature_text
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.settings import BEAM
from tui_textgen.ui.dialogs.basic import Field
from tui_textgen.ui.widgets.canvas import Canvas, HasHelp, HelpText, Line, safe, wrapped
from tui_textgen.ui.widgets.wrapping import Pieces, coloured_pieces, wrap_spans

_LONGEST = 500  # characters


class _SourceField(Field, HasHelp):
    HELP_TEXT = HelpText(
        "Translation",
        """
Type a sentence, or for a captioner the path of an image. Each word of the output has the colour of its
probability. Beam search keeps the few best beginnings at each step, and ends with the best whole sentence:

    best = the highest mean of log q(word | source, words so far)

Change the temperature to sample the words instead, as the Play screen does; g samples again, and b goes back
to the beam. A word that the translator has never seen is copied to the step that attended to it most; among
the bars, it is [copy].
""",
    )
    BINDINGS = [
        Binding("escape,enter", "screen.leave_field", "done", key_display="esc", tooltip="Leave the field")
    ]


class _Words(Canvas):
    pieces: Pieces = ()
    vocabulary_size, under_way, message = 2, False, ""

    def paint(self, width: int, height: int) -> list[Line]:
        if self.message:
            return wrapped(safe(self.message), width, self.palette.muted)
        spans = coloured_pieces(self.pieces, self.vocabulary_size, self.palette)
        if self.under_way:
            spans.append(("▌", self.palette.accent))
        return wrap_spans(spans, width, self.palette)[-height:]


class SentencePane(Vertical):
    def __init__(self) -> None:
        self.field, self._words = _SourceField(compact=True, max_length=_LONGEST), _Words()
        super().__init__(self.field, self._words, classes="pane")

    def label(self, for_images: bool, decoding: DecodingOptions) -> None:
        title = "Caption" if for_images else "Translation"
        method = f"beam search, {decoding.beam or BEAM} wide"
        if decoding.chain:
            method = f"sampled at T = {temperature_text(decoding.chain.temperature)}"
        if (title, method) != (self.border_title, self.border_subtitle):
            self.border_title, self.border_subtitle = Content(title), Content(method)
            self.field.placeholder = "The path of an image" if for_images else "A sentence to translate"

    def show(self, pieces: Pieces, vocabulary_size: int, under_way: bool, message: str = "") -> None:
        """A message takes the place of the words."""
        words = self._words
        words.pieces, words.vocabulary_size = pieces, vocabulary_size
        words.under_way, words.message = under_way, message
        words.repaint()
