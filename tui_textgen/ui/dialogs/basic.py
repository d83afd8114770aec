"""Two dialogs: type a line, or pick from a list. Escape dismisses either with None."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.ui.widgets.canvas import safe

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    CSS_PATH = "dialogs.tcss"
    SCOPED_CSS = False
    BINDINGS = [Binding("escape", "answer(None)")]
    HINT = "enter confirm · esc cancel"

    def __init__(self, title: str, message: str = "") -> None:
        super().__init__()
        self._heading = title
        self.message = Static(Content(printable(message)), classes="message")
        self.message.display = bool(message)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = Content(safe(self._heading)), Content(self.HINT)
            yield self.message
            yield from self.compose_body()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def action_answer(self, answer: Answer | None) -> None:
        if self.is_active:  # a key held down can answer twice
            self.dismiss(answer)

    def complain(self, problem: str) -> None:
        self.message.update(Content(printable(problem)))
        self.message.add_class("problem")
        self.message.display = True


class Field(Input):
    """Pasted control characters become visible stand-ins."""

    def validate_value(self, value: str) -> str:
        return safe(value)


class Ask(Dialog[Answer]):
    def __init__(self, title: str, message: str, value: str, parse: Callable[[str], Answer]) -> None:
        super().__init__(title, message)
        self._value, self._parse = value, parse

    def compose_body(self) -> ComposeResult:
        yield Field(self._value, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.action_answer(self._parse(event.value))
        except TextgenError as error:
            self.complain(error.message)
            event.input.select_all()


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    detail: str = ""
    key: str = ""

    def option(self) -> Option:
        key = [(f"{self.key}  ", "bold")] if self.key else []
        return Option(Content.assemble(*key, safe(self.label), (f"  {safe(self.detail)}", "dim")))


class Choose(Dialog[str]):
    def __init__(self, title: str, message: str, choices: Sequence[Choice]) -> None:
        super().__init__(title, message)
        self.choices = choices

    def compose_body(self) -> ComposeResult:
        yield OptionList(*(choice.option() for choice in self.choices), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_answer(self.choices[event.option_index].value)

    def on_key(self, event: events.Key) -> None:
        for choice in self.choices:
            if choice.key == event.key:
                event.stop()
                self.action_answer(choice.value)
