"""The focused pane's idea and formula, then the keys."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from tui_textgen.ui.dialogs.basic import Dialog
from tui_textgen.ui.keys import keys_of
from tui_textgen.ui.widgets.canvas import HasHelp, HelpText

_GENERAL = HelpText("textgen-tui", "Press Tab to choose a pane, then ? to learn what it shows.")
_ALWAYS = ("tab", "Next pane"), ("F8 F9", "Cooler, hotter, even while typing"), ("^p", "Search every action")


class HelpScreen(Dialog[None]):
    HINT = "↑↓ scroll · esc close"
    BINDINGS = [Binding("question_mark,q,f1,enter", "answer(None)")]

    def __init__(self, focused: Widget | None, screen_keys: list[tuple[str, str]]) -> None:
        self._text = focused.help_text() if isinstance(focused, HasHelp) else _GENERAL
        super().__init__(self._text.title)
        self._own = [(key.display, key.explanation) for key in keys_of(focused)] if focused else []
        self._shared = [*screen_keys, *_ALWAYS]

    def compose_body(self) -> ComposeResult:
        lines: list[Content] = []
        for part in self._text.text.strip("\n").split("\n\n"):
            formula, prose = Content.styled(part, "$text-accent"), Content(part.replace("\n", " "))
            lines += Content(), formula if part.startswith(" ") else prose
        if self._own:
            lines += _key_lines("In this pane", self._own)
        lines += _key_lines("On this screen", self._shared)
        yield VerticalScroll(Static(Content("\n").join([*lines, Content()])))


def _key_lines(heading: str, keys: Iterable[tuple[str, str]]) -> list[Content]:
    rows = (Content.assemble((f"{key:>10}  ", "bold $text-primary"), about) for key, about in keys)
    return [Content(), Content.styled(heading, "bold"), *rows]
