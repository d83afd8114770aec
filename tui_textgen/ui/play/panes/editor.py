"""The corpus, a page at a time."""

from copy import deepcopy
from dataclasses import dataclass

from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditHistory, EditResult, Selection

from tui_textgen.engine.formatting import some_of
from tui_textgen.engine.llm.chat import is_heading, is_transcript
from tui_textgen.engine.text.rope import Rope
from tui_textgen.session.events import ModelChanged, StatusChanged
from tui_textgen.session.pages import PAGE, Pages, paginate, shown
from tui_textgen.session.session import Session
from tui_textgen.ui.widgets.canvas import HasHelp, HelpText, clipped, safe

_PROMPT_HELP = HelpText(
    "Prompt",
    """
The model goes on from this text, exactly as it is typed. Outside the editor, d shows the tokens that
it reads.
""",
)
_CHAT_HELP = HelpText(
    "Chat",
    """
The model answers the last message. Each message stands under a line that says whose it is:

    [system]      how the model should behave; leave it empty for the model's own
    [user]        your message
    [assistant]   an earlier reply or, at the end, how the reply must begin

The model's chat template turns these into one row of tokens. Outside the editor, d shows that row, and a
keeps the newest or the selected reply so that you can answer it.
""",
)


@dataclass(frozen=True)
class _Checkpoint:
    """The editor before another page was loaded, which empties TextArea's own history."""

    pages: Pages
    history: EditHistory
    selection: Selection


class Editor(TextArea, HasHelp):
    DEFAULT_CLASSES = "pane"
    HELP_TEXT = HelpText(
        "Corpus",
        """
Everything that the model knows is in this text. Type, and the other panes follow.

The text is cut into items (sentences, lines or paragraphs), and each item into tokens (words and
punctuation, or characters), between two markers:

    I have a pen.   →   [SoS] I have a pen [EoS]

The border shows how this text is being read; r, outside the editor, changes it. A long text is edited a
page at a time, and the model learns from all of it. Unsaved edits are kept in a draft, in case the terminal
closes.
""",
    )
    BINDINGS = [
        Binding("escape", "screen.leave_field", "done", tooltip="Leave the editor"),
        Binding("f3,ctrl+pageup", "turn(-1)", "page", key_display="F3 F4", tooltip="Previous or next page"),
        Binding("f4,ctrl+pagedown", "turn(1)", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(placeholder="Type or paste some text here.", highlight_cursor_line=False)
        self.cursor_blink = self.match_cursor_bracket = False
        self._session, self.pages = session, session.document.pages
        self._undone: list[_Checkpoint] = []
        self._earlier: list[_Checkpoint] = []

    def on_mount(self) -> None:
        self._session.events.follow(self._show, StatusChanged, ModelChanged)

    def help_text(self) -> HelpText:
        document = self._session.document
        return _CHAT_HELP if document.is_chat else _PROMPT_HELP if document.is_prompt else self.HELP_TEXT

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        if (
            self._session.document.is_chat
            and is_heading(line.plain)
            and is_transcript(self.pages.snapshot()[0])
        ):
            line.stylize(Style(color=self.app.current_theme.secondary, bold=True))
        return line

    def rewrite(self, text: str) -> None:
        """Replace the whole text, in one step that can be undone, and go to its end."""
        self._earlier.append(self._checkpoint())
        self._undone, pages = [], paginate(Rope(text))
        self.pages.restore(Pages(pages, len(pages) - 1))
        self._session.document.edited()
        self._load_page(len(text))

    def _show(self) -> None:
        document = self._session.document
        if document.pages is not self.pages:
            self.pages, self.read_only = document.pages, document.is_read_only
            self._earlier, self._undone = [], []
            self._load_page(10 * PAGE * document.is_chat)  # a chat goes on at its end
        self._retitle()

    def turn_to(self, index: int, offset: int = 0) -> None:
        if self.history.undo_stack:
            self._earlier.append(self._checkpoint())
        self.pages.turn_to(index)
        self._load_page(offset)

    def reveal(self, index: int, start: int, end: int) -> None:
        self.turn_to(index, start)
        self.selection = Selection(self._location(start), self._location(end))
        self.call_after_refresh(self.scroll_cursor_visible, center=True)

    def edit(self, edit: Edit) -> EditResult:
        edit.text, self._undone = shown(edit.text), []
        if len(edit.text) > PAGE:  # wrapping a pasted book would freeze the screen
            start, end = sorted(map(self._offset, (edit.from_location, edit.to_location)))
            before, text = self._checkpoint(), self.text
            self.pages.edit(text[:start] + edit.text + text[end:])
            offset = self.pages.split_if_long(start + len(edit.text))
            self._session.document.edited()
            if offset is not None:
                self._earlier.append(before)
                self._load_page(offset)
                return EditResult(self.cursor_location, "")
        result = super().edit(edit)
        self._record(self.text)
        return result

    def undo(self) -> None:
        while not self.history.undo_stack and self._earlier:
            if self._go_to(self._earlier.pop(), self._undone):
                return
        super().undo()
        self._record(self.text)

    def redo(self) -> None:
        while not self.history.redo_stack and self._undone:
            if self._go_to(self._undone.pop(), self._earlier):
                return
        super().redo()
        self._record(self.text)

    def _checkpoint(self) -> _Checkpoint:
        return _Checkpoint(self.pages.copy(), deepcopy(self.history), self.selection)

    def _go_to(self, checkpoint: _Checkpoint, way_back: list[_Checkpoint]) -> bool:
        """Whether that changed the text, and not just the page."""
        way_back.append(self._checkpoint())
        changed = checkpoint.pages.snapshot() != self.pages.snapshot()
        self.pages.restore(checkpoint.pages)
        self._load_page()
        self.history, self.selection = checkpoint.history, checkpoint.selection
        if changed:
            self._session.document.edited()
        return changed

    def _load_page(self, offset: int = 0) -> None:
        self.load_text(self.pages.current)
        self.move_cursor(self._location(offset), center=True)
        self.refresh_bindings()
        self._retitle()

    def _record(self, text: str) -> None:
        # At once, and not on the Changed message: the next key may turn the page or quit.
        if self.pages.edit(text):
            self._session.document.edited()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or len(self.pages) > 1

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
        session, document, room = self._session, self._session.document, self.outer_size.width - 6
        page = f" · page {self.pages.index + 1:,}/{len(self.pages):,}" if len(self.pages) > 1 else ""
        unsaved = " · edited" if self.pages.dirty else ""
        name = "Chat" if document.is_chat else "Prompt" if document.is_prompt else "Corpus"
        title = f"{name}{page}{unsaved}"
        if len(title) > room:
            title = f"{name}{page.replace('page ', '')}{' *' if unsaved else ''}"
        facts = []
        if session.activity:
            facts = [session.activity + "…"]
        elif document.is_prompt:
            facts = ["d tokens", "e edit"]
        elif session.snapshot:
            tokenizer, details = session.snapshot.model.tokenizer, document.details
            split, authors = tokenizer.layout.split, session.state.reading.author
            facts = [
                "running text" if split == "none" else split,
                tokenizer.layout.tokens,
                *["lower case"] * tokenizer.lower,
            ]
            facts += [f"column {details.column}"] if details.column else []
            facts.append(details.encoding.removesuffix("-sig"))
            facts += [f"by {some_of(authors, 2)}"] if authors else []
        # Where room is short, the first facts go: the text itself shows those, but not its encoding.
        choices = [joint.join(facts[first:]) for first in range(len(facts)) for joint in (" · ", " ")] or [""]
        subtitle = clipped(safe(next((each for each in choices if len(each) <= room), choices[-1])), room)
        if (title, subtitle) != (self.border_title, self.border_subtitle):
            self.border_title, self.border_subtitle = Content(title), Content(subtitle)
