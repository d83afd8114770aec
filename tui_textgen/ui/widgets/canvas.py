"""A widget that paints lines of styled spans. No text passes through markup, so none can be taken for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.style import Style as TextualStyle
from textual.widget import Widget

from tui_textgen.engine.text.cleaning import printable_line
from tui_textgen.session.events import Event, StateChanged
from tui_textgen.session.session import Session
from tui_textgen.ui.theme import Palette, palette_for

Span = tuple[str, Style]
Line = list[Span]

safe = printable_line  # nothing in its result is a command to the terminal

_EIGHTHS = " ▏▎▍▌▋▊▉"


def token_label(token: str) -> str:
    if not token.strip(" \t"):
        return "␣" * min(len(token), 80)
    label = safe(token[:80])
    return label if cell_len(label) else "◌" + label


def clipped(text: str, width: int, keep_end: bool = False) -> str:
    if cell_len(text) <= width:
        return text
    if width < 1:
        return ""
    if not keep_end:
        return set_cell_size(text, width - 1).rstrip() + "…"
    text = text[-width:]
    while cell_len(text) >= width:
        text = text[1:]
    return "…" + text


def fitted(text: str, width: int, align: str = "<") -> str:
    """Exactly `width` cells; `align` is as in a format string."""
    text = clipped(text, width)
    gap = width - cell_len(text)
    left = {"<": 0, "^": (gap + 1) // 2, ">": gap}[align]
    return " " * left + text + " " * (gap - left)


def width_of(line: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in line)


def merged(cells: list[Span]) -> Line:
    """Neighbours of one style as one span: fewer escape codes for the terminal to read."""
    runs = (list(run) for _, run in groupby(cells, key=lambda cell: id(cell[1])))
    return [("".join(text for text, _ in run), run[0][1]) for run in runs]


def first_that_fits(width: int, *lines: Line) -> Line:
    return next((line for line in lines if width_of(line) <= width), lines[-1])


def wrapped(text: str, width: int, style: Style) -> list[Line]:
    from textwrap import wrap

    lines = (line for paragraph in text.split("\n") for line in wrap(paragraph, max(width, 1)) or [""])
    return [[(line, style)] for line in lines]


def bar(cells: float) -> str:
    whole, part = divmod(round(cells * 8), 8)
    return "█" * whole + _EIGHTHS[part].strip()


def content(line: Line) -> Content:
    """For a border's title."""
    return Content.assemble(*((text, TextualStyle.from_rich_style(style)) for text, style in line))


@dataclass(frozen=True)
class HelpText:
    """What `?` says of a pane. Indented lines are formulas."""

    title: str
    text: str


class HasHelp:
    """A widget that has a help text."""

    HELP_TEXT: ClassVar[HelpText]

    def help_text(self) -> HelpText:
        return self.HELP_TEXT


class Canvas(Widget):
    """Subclasses implement `paint`, which runs at most once a frame."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._lines: Sequence[Line] | None = None
        self._painted_for: object = None
        self._buttons: list[tuple[Region, Callable[[], object]]] = []

    @property
    def palette(self) -> Palette:
        return palette_for(self.app.current_theme, self.app.no_color, self.app.console.color_system == "256")

    def paint(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def repaint(self) -> None:
        self._lines = None
        self.refresh()

    def repaint_changes(self) -> None:
        """For small, frequent changes: paint now, and send the terminal only the lines that differ."""
        old, (width, height) = self._lines, self.size
        if old is None or not self.screen.is_current:
            self.repaint()
            return
        self._lines = None
        new = self._painted()
        changed = [y for y in range(height) if old[y : y + 1] != new[y : y + 1]]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def button(self, x: int, y: int, width: int, press: Callable[[], object]) -> None:
        """While painting: make these cells clickable."""
        self._buttons.append((Region(x, y, width, 1), press))

    def list_item(self, label: str, chosen: bool, style: Style | None = None) -> Line:
        """A label, after the pointer if it is the chosen one."""
        style = self.palette.accent if chosen else style or self.palette.text
        return [("▸ " if chosen else "  ", self.palette.accent), (label, style)]

    def justified(self, left: Line, right: Line, width: int) -> Line:
        return [*left, (" " * max(1, width - width_of(left) - width_of(right)), self.palette.text), *right]

    def centred(self, text: str, width: int, height: int) -> list[Line]:
        lines = wrapped(text, min(width, 44), self.palette.muted)
        above: list[Line] = [[] for _ in range((height - len(lines)) // 2)]
        return above + [[(fitted(text, width, "^"), style)] for ((text, style),) in lines]

    def render_line(self, y: int) -> Strip:
        lines = self._painted()
        segments = [Segment(text, style) for text, style in lines[y] if text] if y < len(lines) else []
        return Strip(segments).adjust_cell_length(self.size.width, self.palette.text)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            for region, press in self._buttons:
                if region.contains_point(offset):
                    press()
                    return

    def _painted(self) -> Sequence[Line]:
        circumstances = self.size, self.palette, self.has_focus
        if self._lines is None or circumstances != self._painted_for:
            self._buttons.clear()
            self._painted_for = circumstances
            self._lines = self.paint(*self.size) if self.size.area else []
        return self._lines


class Pane(Canvas, HasHelp, can_focus=True):
    """A canvas in a titled border. `titles` is asked again whenever the pane is repainted."""

    DEFAULT_CLASSES = "pane"
    _titles: object = None

    def titles(self, width: int) -> tuple[str, Line]:
        """The title, and what goes in the bottom border, for a border with room for `width` cells."""
        raise NotImplementedError

    def repaint(self) -> None:
        super().repaint()
        self.retitle()

    def retitle(self) -> None:
        titles = self.titles(self.outer_size.width - 6) if self.is_mounted else None
        if titles and titles != self._titles:
            self._titles = titles
            self.border_title = Content(safe(titles[0]))
            self.border_subtitle = content(titles[1]) if titles[1] else None

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.repaint())

    def on_resize(self) -> None:
        self.retitle()


class SessionPane(Pane):
    """A pane that paints what a session holds, and repaints after the events that it `FOLLOWS`."""

    FOLLOWS: ClassVar[tuple[type[Event], ...]] = (StateChanged,)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def on_mount(self) -> None:
        self.session.events.follow(self.repaint, *self.FOLLOWS)
