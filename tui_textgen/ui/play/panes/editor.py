"""The corpus, a page at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.content import Content
from textual.document._document import EditResult
from textual.document._edit import Edit
from textual.message import Message
from textual.widgets import TextArea
from textual.widgets.text_area import Selection

from tui_textgen.ui.built import Status
from tui_textgen.ui.editing.pages import PAGE, Pages, shown
from tui_textgen.ui.widgets.canvas import Lesson, clipped, safe

if TYPE_CHECKING:
    from tui_textgen.engine.text.corpus import Corpus


class Editor(TextArea):
    DEFAULT_CLASSES = "pane"
    LESSON = Lesson(
        "Corpus",
        """
Everything that the model knows is in this text. Type, and the other panes follow.

The text is cut into items (sentences, lines or paragraphs), and each item into tokens (words and
punctuation, or characters), between two markers:

    I have a pen.   →   [SoS] I have a pen [EoS]

The border shows how this text is being read; r, outside the editor, changes it. A long text is edited a
page at a time, and the model learns from all of it. Unsaved edits are kept in a draft, in case the terminal
closes. With a pretrained model, this pane holds the prompt.
""",
    )
    BINDINGS = [
        Binding("escape", "leave", "done", tooltip="Leave the editor"),
        Binding(
            "f3,ctrl+pageup", "turn(-1)", "page", key_display="F3 F4", tooltip="The previous or next page"
        ),
        Binding("f4,ctrl+pagedown", "turn(1)", show=False),
    ]

    class Edited(Message):
        pass

    class Left(Message):
        pass

    def __init__(self) -> None:
        super().__init__(placeholder="Type or paste some text here.", highlight_cursor_line=False)
        self.cursor_blink = self.match_cursor_bracket = False
        self.pages = Pages([""])
        self._status: Status | None = None
        self._corpus: Corpus | None = None

    def show(self, status: Status | None, corpus: Corpus | None) -> None:
        self._status, self._corpus = status, corpus
        if status and status.pages is not self.pages:
            self.pages, self.read_only = status.pages, status.read_only
            self.load_text(self.pages.current)
            self.refresh_bindings()
        self._retitle()

    def turn_to(self, index: int, offset: int = 0) -> None:
        self.pages.turn_to(index)
        self.load_text(self.pages.current)
        self.move_cursor(self._location(offset), center=True)
        self._retitle()

    def reveal(self, index: int, start: int, end: int) -> None:
        self.turn_to(index, start)
        self.selection = Selection(self._location(start), self._location(end))
        self.call_after_refresh(self.scroll_cursor_visible, center=True)

    def edit(self, edit: Edit) -> EditResult:
        edit.text = shown(edit.text)
        if len(edit.text) > PAGE:  # wrapping a pasted book would freeze the screen
            start, end = sorted(map(self._offset, (edit.from_location, edit.to_location)))
            text = self.text
            self.pages.edit(text[:start] + edit.text + text[end:])
            self.post_message(self.Edited())
            offset = self.pages.split_if_long(start + len(edit.text))
            if offset is not None:
                self.turn_to(self.pages.index, offset)
                self.refresh_bindings()
                return EditResult(self.cursor_location, "")
        result = super().edit(edit)
        self._record()
        return result

    def undo(self) -> None:
        super().undo()
        self._record()

    def redo(self) -> None:
        super().redo()
        self._record()

    def _record(self) -> None:
        # At once, and not on the Changed message: the next key may turn the page or quit.
        if self.pages.edit(self.text):
            self.post_message(self.Edited())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or len(self.pages) > 1

    def action_leave(self) -> None:
        self.post_message(self.Left())

    def action_turn(self, step: int) -> None:
        if 0 <= self.pages.index + step < len(self.pages):
            self.turn_to(self.pages.index + step)

    def action_cursor_page_down(self) -> None:
        if self.cursor_at_end_of_text:
            self.action_turn(1)
        else:
            super().action_cursor_page_down()

    def action_cursor_page_up(self) -> None:
        if self.cursor_at_start_of_text and self.pages.index:
            self.turn_to(self.pages.index - 1, 10 * PAGE)
        else:
            super().action_cursor_page_up()

    def on_resize(self) -> None:
        self._retitle()

    def _offset(self, location: tuple[int, int]) -> int:
        return len(self.get_text_range((0, 0), location))

    def _location(self, offset: int) -> tuple[int, int]:
        lines = self.text[:offset].split("\n")
        return len(lines) - 1, len(lines[-1])

    def _retitle(self) -> None:
        status, room = self._status, self.outer_size.width - 6
        page = f" · page {self.pages.index + 1:,}/{len(self.pages):,}" if len(self.pages) > 1 else ""
        unsaved = " · edited" if status and status.dirty else ""
        name = "Prompt" if status and status.is_prompt else "Corpus"
        title = f"{name}{page}{unsaved}"
        if len(title) > room:
            title = f"{name}{page.replace('page ', '')}{' *' if unsaved else ''}"
        facts = []
        if status and status.activity:
            facts = [status.activity + "…"]
        elif status and status.is_prompt:
            facts = ["e edit"]
        elif status and self._corpus:
            layout, document = self._corpus.layout, status.document
            facts = [layout.split, layout.tokens, *["lower case"] * self._corpus.lower]
            facts += [f"column {document.column}"] * bool(document.column) + [
                document.encoding.removesuffix("-sig")
            ]
        # Where room is short, the first facts go: the text itself shows those, but not its encoding.
        choices = [joint.join(facts[first:]) for first in range(len(facts)) for joint in (" · ", " ")] or [""]
        subtitle = clipped(safe(next((each for each in choices if len(each) <= room), choices[-1])), room)
        if (title, subtitle) != (self.border_title, self.border_subtitle):
            self.border_title, self.border_subtitle = Content(title), Content(subtitle)
