"""The line above the panes and the line below them."""

from collections.abc import Sequence
from functools import partial

from textual.reactive import reactive

from tui_textgen.ui.keys import shown_keys
from tui_textgen.ui.widgets.canvas import Canvas, Line, clipped, first_that_fits, safe, width_of

SCREENS = ("play", "rescale", "vectors", "attention")


class TopBar(Canvas):
    about: reactive[tuple[str, tuple[str, ...]]] = reactive(("", ()))  # a name, and facts in order of worth
    watch_about = Canvas.repaint

    def paint(self, width: int, height: int) -> list[Line]:
        palette, (name, facts) = self.palette, self.about
        left: Line = [(" textgen-tui  ", palette.key)]
        for number, screen in enumerate(SCREENS, 1):
            tab = f" {number} {screen.capitalize()} "
            self.button(width_of(left), 0, len(tab), partial(self.app.switch_mode, screen))
            left.append((tab, palette.selected if screen == self.app.current_mode else palette.muted))
        room = width - width_of(left) - 2
        title = clipped(safe(name), min(room, 32)), palette.strong
        tails = ("".join(f" · {fact}" for fact in facts[:count]) for count in (3, 2, 1, 0))
        choices = ([title, (tail, palette.muted)] for tail in tails)
        return [self.justified(left, first_that_fits(room, *choices), width - 1)]


class KeyBar(Canvas):
    """The keys that work now. Those that do not fit are left to the help, whose own key always stays."""

    def __init__(self, hidden: Sequence[str]) -> None:
        super().__init__()
        self.hidden = hidden  # the labels of keys to leave out

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.repaint())

    def paint(self, width: int, height: int) -> list[Line]:
        keys = shown_keys(self.screen, self.hidden)
        while len(keys) > 2 and sum(len(key.display + key.label) + 3 for key in keys) > width:
            del keys[-3]
        line: Line = []
        for key in keys:
            press = partial(self.app.simulate_key, key.key)
            self.button(width_of(line), 0, len(key.display + key.label) + 2, press)
            line += [(f" {key.display} ", self.palette.key), (f"{key.label} ", self.palette.muted)]
        return [line]
