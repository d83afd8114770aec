"""Dialogs that show a text to read, copy or save."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from tui_textgen.engine.formatting import counted
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.ui.dialogs.basic import Dialog
from tui_textgen.ui.widgets.canvas import token_label

_TINTS = "on $primary 22%", "on $secondary 28%"


class TextDialog(Dialog[str]):
    """Its answer is "copy" or "write"."""

    HINT = "c copy · w write to a file · esc close"
    BINDINGS = [Binding("c,enter", "answer('copy')"), Binding("w", "answer('write')")]

    def __init__(self, title: str, message: str, text: str) -> None:
        super().__init__(title, message)
        self._text = text

    def compose_body(self) -> ComposeResult:
        yield VerticalScroll(Static(Content.styled(printable(self._text.rstrip()), "$text-accent")))


class TokensDialog(Dialog[None]):
    HINT = "↑↓ scroll · i ids · esc close"
    BINDINGS = [Binding("d,q,enter", "answer(None)"), Binding("i", "toggle_ids")]

    def __init__(self, tokens: Sequence[tuple[int, str]]) -> None:
        about = "␣ is a space, and ↵ the end of a line."
        super().__init__("Tokens sent", f"The model reads {counted(len(tokens), 'token')} first. {about}")
        self._tokens, self._shows_ids, self._body = tokens, False, Static()

    def compose_body(self) -> ComposeResult:
        yield VerticalScroll(self._body)

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    def action_toggle_ids(self) -> None:
        self._shows_ids = not self._shows_ids
        self._fill()

    def _fill(self) -> None:
        """Lines are broken here, so that no token is cut in two."""
        parts: list[str | tuple[str, str]] = []
        room = width = self._body.size.width - 1  # one is kept for a scrollbar
        for place, (token, spelling) in enumerate(self._tokens):
            label = token_label(spelling.replace(" ", "␣"))
            number = f"{token} " * self._shows_ids
            gap = " " * (self._shows_ids or self.app.no_color)
            if (size := cell_len(number + label + gap)) > room and room < width:
                parts, room = [*parts, "\n"], width
            parts += (number, "$text-muted"), (label, _TINTS[place % 2]), gap
            room = 0 if "\n" in spelling else room - size
        self._body.update(Content.assemble(*parts))
