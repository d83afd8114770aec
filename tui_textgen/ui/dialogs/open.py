"""Choosing a file, a folder or a bundled corpus."""

import os
from collections.abc import Mapping
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import OptionList

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import dropped_path, user_path
from tui_textgen.engine.registry import check_exists
from tui_textgen.engine.text.bundled import BUNDLED
from tui_textgen.engine.text.sources import is_network
from tui_textgen.ui.dialogs.basic import Choice, Dialog, Field
from tui_textgen.ui.widgets.canvas import safe

_MOST_LISTED = 300


class OpenDialog(Dialog[str]):
    """The list holds whatever completes the path being typed."""

    HINT = "↑↓ choose · enter open · esc cancel"
    BINDINGS = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, title: str = "Open", bundled: Mapping[str, str] = BUNDLED) -> None:
        super().__init__(title)
        self._bundled = bundled
        hint = f"Type a path{', hf:NAME, ollama:NAME or a URL' * (bundled is BUNDLED)}, or choose below"
        self._field = Field(placeholder=hint, compact=True, select_on_focus=False)
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._choices: list[Choice] = []
        self._listed: str | None = None

    def compose_body(self) -> ComposeResult:
        yield self._field
        yield self._list

    def on_mount(self) -> None:
        self._relist()

    def on_input_changed(self) -> None:
        self._relist()

    def _relist(self) -> None:
        if self._listed != self._field.value:
            self._listed, self._choices = self._field.value, _completions(self._field.value, self._bundled)
            self._list.set_options(choice.option() for choice in self._choices)
            self._list.highlighted = 0 if self._choices else None

    def action_move(self, step: int) -> None:
        if self._choices:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._choices)

    def on_input_submitted(self) -> None:
        self._relist()
        chosen = self._choices[self._list.highlighted or 0].value if self._choices else None
        self._pick(chosen or dropped_path(self._field.value))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._pick(self._choices[event.option_index].value)

    def _pick(self, source: str) -> None:
        is_folder = source.endswith(os.sep) and not is_network(source)
        if is_folder and source != self._field.value and source == safe(source):
            self._field.value = source
            self._field.cursor_position = len(source)
            return
        try:
            check_exists(source)
        except TextgenError as error:
            self.complain(error.message)
        else:
            self.action_answer(source)


def _completions(typed: str, bundled: Mapping[str, str]) -> list[Choice]:
    folder, start = os.path.split(typed)
    choices = [Choice(name, f"{name:10}", about) for name, about in bundled.items() if name.startswith(typed)]
    if bundled and folder and not start and os.path.isdir(user_path(folder)):  # noqa: PTH112
        choices.append(Choice(typed, "Every text file in this folder"))
    if start in ("", ".", ".."):
        choices.append(Choice(f"{os.path.normpath(Path(folder, '..'))}{os.sep}", f"..{os.sep}"))
    try:
        with os.scandir(user_path(folder or ".")) as entries:
            found = [
                entry.name + os.sep * entry.is_dir()
                for entry in entries
                if entry.name.lower().startswith(start.lower()) and (start or not entry.name.startswith("."))
            ]
    except (OSError, ValueError):
        found = []
    found.sort(key=lambda name: (name.rstrip(os.sep) != start, name.lower()))
    prefix = typed.removesuffix(start)
    return choices + [Choice(prefix + name, name) for name in found[:_MOST_LISTED]]
