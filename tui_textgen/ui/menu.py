"""A pane of settings, one to a line, that the arrow keys choose and adjust."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding
from textual.reactive import reactive

from tui_textgen.ui.dialog_runner import ask
from tui_textgen.ui.widgets.canvas import Line, SessionPane, clipped, safe, wrapped


class Menu(SessionPane):
    BINDINGS = [
        Binding("down", "select(1)", "choose", key_display="↑↓", tooltip="Choose a setting"),
        Binding("up", "select(-1)", show=False),
        Binding("right", "adjust(1)", "adjust", key_display="←→", tooltip="Lower or raise its value"),
        Binding("left", "adjust(-1)", show=False),
        Binding("enter", "type", "type", key_display="enter", tooltip="Type its value"),
        Binding("0,backspace,delete", "reset", "reset", tooltip="Back to its default"),
    ]
    DEFAULT_VALUES = ("off", "auto")

    chosen = reactive("")
    watch_chosen = SessionPane.repaint

    def rows(self) -> dict[str, tuple[str, str]]:
        """Each setting's label and value, by name."""
        raise NotImplementedError

    def about(self) -> str:
        """A sentence on the chosen one."""
        raise NotImplementedError

    def action_adjust(self, direction: int) -> None:
        raise NotImplementedError

    def ask_value(self, hint: str, use: Callable[[str], object]) -> None:
        label, value = self.rows()[self.chosen]
        value = "" if value in self.DEFAULT_VALUES else value
        ask(self.app, label.capitalize(), f"{hint} Leave it empty for the default.", value, use)

    def _choose(self, name: str) -> None:
        self.chosen = name

    def action_select(self, step: int) -> None:
        names = list(self.rows())
        self.chosen = names[(names.index(self.chosen) + step) % len(names)]

    def on_mouse_scroll_up(self) -> None:
        self.action_adjust(1)

    def on_mouse_scroll_down(self) -> None:
        self.action_adjust(-1)

    def setting_line(self, label: str, value: str, chosen: bool, width: int, warns: bool = False) -> Line:
        palette, on = self.palette, value not in self.DEFAULT_VALUES
        left = self.list_item(
            label, chosen, palette.warning if warns else palette.text if on else palette.muted
        )
        style = palette.selected if chosen else palette.key if on and not warns else palette.muted
        return self.justified(left, [(f" {clipped(safe(value), width - len(label) - 5)} ", style)], width)

    def paint(self, width: int, height: int) -> list[Line]:
        palette, rows = self.palette, self.rows()
        lines: list[Line] = []
        for name in list(rows)[max(0, list(rows).index(self.chosen) - height + 1) :]:
            self.button(0, len(lines), width, partial(self._choose, name))
            lines.append(self.setting_line(*rows[name], name == self.chosen, width))
        about = wrapped(self.about(), width, palette.muted)
        spare = height - len(lines) - len(about)
        return lines if spare < 0 else [*lines, *([[]] if spare else []), *about]
