"""The line above the panes and the line below them."""

from __future__ import annotations

from functools import partial

from textual.reactive import reactive

from tui_textgen.ui.keys import shown_keys
from tui_textgen.ui.widgets.canvas import Canvas, Line, clipped, first_that_fits, safe, width_of


class TopBar(Canvas):
    about: reactive[tuple[str, tuple[str, ...]]] = reactive(("", ()))  # a name, and facts in order of worth

    def watch_about(self) -> None:
        self.repaint()

    def paint(self, width: int, height: int) -> list[Line]:
        ink, (name, facts) = self.ink, self.about
        left: Line = [(" textgen-tui  ", ink.key)]
        for number, screen in enumerate(self.app.MODES, 1):
            tab = f" {number} {screen.capitalize()} "
            self.button(width_of(left), 0, len(tab), partial(self.app.switch_mode, screen))
            left.append((tab, ink.selected if screen == self.app.current_mode else ink.muted))
        room = width - width_of(left) - 2
        title = clipped(safe(name), min(room, 32)), ink.strong
        choices = ([title, ("".join(f" · {fact}" for fact in facts[:n]), ink.muted)] for n in (3, 2, 1, 0))
        return [self.justified(left, first_that_fits(room, *choices), width - 1)]


class KeyBar(Canvas):
    """The keys that work now. Those that do not fit are left to the help, whose own key always stays."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.repaint())

    def paint(self, width: int, height: int) -> list[Line]:
        keys = shown_keys(self.screen)
        while len(keys) > 2 and sum(len(key.display + key.label) + 3 for key in keys) > width:
            del keys[-3]
        line: Line = []
        for key in keys:
            self.button(
                width_of(line), 0, len(key.display + key.label) + 2, partial(self.app.simulate_key, key.key)
            )
            line += [(f" {key.display} ", self.ink.key), (f"{key.label} ", self.ink.muted)]
        return [line]
