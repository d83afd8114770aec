"""The basic dialogs: type a line, or pick from a list. Escape dismisses each with None."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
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


class ChooseSeveral(Dialog[tuple[str, ...]]):
    """Enter takes the marked choices or, if no mark was changed, just the highlighted one."""

    HINT = "enter choose · space mark several · esc cancel"
    BINDINGS = [Binding("space", "mark")]

    def __init__(self, title: str, message: str, choices: Sequence[Choice], marked: Set[str]) -> None:
        super().__init__(title, message)
        self._choices, self._marked, self._has_changed = choices, set(marked), False

    def compose_body(self) -> ComposeResult:
        yield OptionList(*map(self._option, self._choices), compact=True)

    def action_mark(self) -> None:
        options = self.query_one(OptionList)
        if (index := options.highlighted) is not None:
            self._marked ^= {self._choices[index].value}
            self._has_changed = True
            options.replace_option_prompt_at_index(index, self._option(self._choices[index]).prompt)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        highlighted = {self._choices[event.option_index].value}
        self.action_answer(tuple(sorted(self._marked if self._has_changed else highlighted)))

    def _option(self, choice: Choice) -> Option:
        return replace(choice, key="✓" if choice.value in self._marked else " ").option()
