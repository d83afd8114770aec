"""Sentences arriving a token at a time."""

from dataclasses import dataclass
from functools import lru_cache, partial

from rich.cells import cell_len
from textual.binding import Binding
from textual.message import Message
from textual.reactive import var
from textual.timer import Timer

from tui_textgen.engine.settings import option_name
from tui_textgen.session.events import ModelChanged, StateChanged, StreamChanged, TokenSampled
from tui_textgen.session.items import StreamItem
from tui_textgen.session.session import Session
from tui_textgen.ui.play.panes.sentences import LazyLine, item_lines
from tui_textgen.ui.play.panes.tally import tally_lines
from tui_textgen.ui.widgets.canvas import HelpText, Line, SessionPane, clipped

SPEEDS = (1, 2, 4, 8, 16, 30, 60, 120, 240)  # tokens a second
_FRAMES_A_SECOND = 30
_SLOW_MODEL_SPEED = 8  # at which its rows can still be read
_REPLY_SPEED = 30  # a long reply takes a quarter of a minute
_SPELLING_SPEED = 60  # or a scene, a character at a time, would take minutes


class StreamPane(SessionPane):
    HELP_TEXT = HelpText(
        "Stream",
        """
The model writes by sampling one token from the row of its context, moving to the row of the new context, and
going on until it samples [EoS]. A sentence's probability is the product over its tokens:

    p(sentence) = p(first | [SoS]) × p(second | first) × … × p([EoS] | last)

Each token has the colour of its probability, as in the heatmap. A sentence is "copied" if it stands word
for word inside one sentence of the corpus, and otherwise "new".
A new sentence's longest copied run is underlined. Where a text loops, it is shaded and marked ↻.

The tally starts again whenever a setting changes, and leaves out texts that were steered or begun before.
Repetition is the share of a text's token 4-grams that repeat an earlier one. A text has "ended" if it
reached [EoS], and was not cut at its longest. If a pretrained model could only write the same text again, as
at T = 0, the stream rests until a setting changes.
""",
    )
    BINDINGS = [
        Binding("up", "select(-1)", "select", key_display="↑↓", tooltip="Select a text, or read on in it"),
        Binding("down", "select(1)", show=False),
        Binding("enter", "open", "inspect", key_display="enter", tooltip="See each token's alternatives"),
        Binding("j", "screen.jump", "source", tooltip="Jump to its longest copied run in the corpus"),
        Binding("c", "screen.copy_sentence", "copy", tooltip="Copy the selected sentence"),
        Binding("asterisk", "screen.favourite", "keep", tooltip="Keep it as a favourite, or no longer"),
        Binding("w", "screen.save_stream", "write", tooltip="Write the stream, or the favourites, to a file"),
        Binding("greater_than_sign", "screen.speed(1)", "speed", key_display="< >", tooltip="Slower, faster"),
        Binding("pageup", "page(-1)", show=False, key_display="pgup pgdn", tooltip="Read a page back, or on"),
        Binding("pagedown", "page(1)", show=False),
        Binding("end", "follow", show=False, tooltip="Back to the newest sentence"),
    ]

    @dataclass
    class Opened(Message):
        item: StreamItem | None

    FOLLOWS = ()
    speed = var(16)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._stream, self._steering = session.stream, session.steering
        self.selected: StreamItem | None = None
        self._bottom: StreamItem | None = None  # the last one shown while an earlier one is selected
        self._top: int | None = None  # the first line in sight of a tall text; None to follow its end
        self._held: object = None  # the branches of the text under way, while that is scrolled back
        self._reopened: StreamItem | None = None  # the stream's, as last seen
        self._room = 1  # for lines of text
        self._is_chat = False
        self._timer: Timer | None = None
        self._pace = 0  # the timer's tokens a second
        self._lines_of = lru_cache(200)(item_lines)

    def on_mount(self) -> None:
        events = self.session.events
        events.follow(self._follow_step, TokenSampled)
        events.follow(self._set_pace, StateChanged, StreamChanged)
        events.subscribe(ModelChanged, self._suit_speed)

    @property
    def chosen(self) -> StreamItem | None:
        """The selected sentence, or the newest."""
        return self.selected or self._stream.history.newest

    @property
    def _under_way(self) -> StreamItem | None:
        return None if self._stream.is_resting else self._stream.under_way

    def change_speed(self, step: int) -> None:
        self.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, SPEEDS.index(self.speed) + step))]

    def watch_speed(self) -> None:
        self._set_pace()

    def _suit_speed(self, change: ModelChanged) -> None:
        was_chat, model = self._is_chat, self._stream.model
        self._is_chat = self._stream.prompt.is_chat if model else was_chat and not change.other_text
        if (change.other_text or self._is_chat != was_chat) and (snapshot := self.session.snapshot):
            layout = snapshot.model.tokenizer.layout
            if self._is_chat:
                self.speed = max(self.speed, _REPLY_SPEED)
            elif snapshot.model.is_slow:
                self.speed = min(self.speed, _SLOW_MODEL_SPEED)
            elif layout.tokens == "chars" and layout.keeps_line_ends:
                self.speed = max(self.speed, _SPELLING_SPEED)

    def _set_pace(self) -> None:
        pace = self.speed if self._stream.live and self._stream.is_running() else 0
        if pace != self._pace:
            if self._timer:
                self._timer.stop()
            self._pace, frames = pace, min(pace, _FRAMES_A_SECOND)
            self._timer = self.set_interval(1 / frames, partial(self._tick, pace // frames)) if pace else None
        self.retitle()
        self._follow_step()

    def _tick(self, tokens: int) -> None:
        if self.screen.is_active and self._stream.is_running():
            self._stream.step(tokens)

    @property
    def _overflow(self) -> int:
        """How many lines of the selected text, or else of the one under way, do not fit in the pane."""
        item = self.selected or self._under_way
        return max(0, len(self._item_lines(item)) - self._room) if item else 0

    def action_select(self, step: int) -> None:
        """A text that is taller than the pane is entered at its start, and read on a line at a time."""
        if self._top is None and step < 0 and self._overflow:
            self._read_from(0)
        elif not self._read_on(step):
            self._select_next(step)

    def action_page(self, direction: int, lines: int = 0) -> None:
        if not self._read_on(direction * (lines or max(1, self._room - 1))):
            before = self.selected
            self._select_next(direction * (1 if lines or self._overflow or self._is_chat else 5))
            if direction < 0 and self.selected is not before:
                self._read_from(self._overflow)

    def _read_on(self, lines: int) -> bool:
        """False if there is no more of the text that way."""
        last = self._overflow
        top = last if self._top is None else min(self._top, last)
        if moves := top != (new := max(0, min(last, top + lines))):
            self._read_from(new)
        return moves

    def _read_from(self, top: int) -> None:
        under_way = self._stream.under_way
        self._top, self._held = top, under_way.branches if under_way and not self.selected else None
        self.repaint()

    def _follow_step(self) -> None:
        """A reply that is being read while it grows stays in view when it ends."""
        if self._steering.reopened is not self._reopened:
            self._select_reopened()
        under_way = self._stream.under_way if self._held else None
        if self._held and not (under_way and under_way.branches is self._held):
            ended = self._stream.history.newest_of(self._held)
            self.selected, self._top, self._held = ended, self._top if ended else None, None
            self.retitle()
        self.repaint_changes()

    def _select_reopened(self) -> None:
        """The branch that the steer pane shows is the one to copy, keep or answer. Its end is in sight."""
        self._reopened = self._steering.reopened
        self._select(self._reopened)
        self._top, self._bottom = None, self._reopened

    def _select_next(self, step: int) -> None:
        items = self._stream.history.items
        index = items.index(self.selected) if self.selected and self.selected in items else len(items)
        if index or step > 0:
            self._select(items[max(0, index + step)] if index + step < len(items) and items else None)

    def action_open(self) -> None:
        self.post_message(self.Opened(self.selected))

    def action_follow(self) -> None:
        self._select(None)

    def _select(self, item: StreamItem | None) -> None:
        if self.selected is None:
            self._bottom = self._stream.history.newest
        self.selected, self._top, self._held = item, 0 if item else None, None
        self.repaint()

    def on_mouse_scroll_up(self) -> None:
        self.action_page(-1, 1)

    def on_mouse_scroll_down(self) -> None:
        self.action_page(1, 1)

    def on_blur(self) -> None:
        if self.screen.is_active:  # and not merely under a dialog
            self._select_reopened()

    def titles(self, width: int) -> tuple[str, Line]:
        stream, palette = self._stream, self.palette
        title = f"Stream · “{clipped(stream.prompt.text, width - 12)}”" if stream.prompt.text else "Stream"
        rules = [
            option_name(name)[2:] + f" {value}" * (value is not True)
            for name, value in vars(self.session.state.constraints).items()
            if value
        ]
        titles = [
            " · ".join([title, *rules[:shown], *[f"{len(rules) - shown} more"] * (shown < len(rules))])
            for shown in range(len(rules), -1, -1)
        ]
        title = next((each for each in titles if cell_len(each) <= width), clipped(title, width))
        pace = ("paused", palette.warning) if stream.paused else (f"{self.speed} tokens/s", palette.muted)
        if stream.is_resting and not stream.paused:
            same = f"every {stream.noun} would be the same"
            pace = same + " · i inspect" * (len(same) + 12 <= width), palette.muted
        kept = (
            [(f"★ {len(stream.history.favourites):,} · ", palette.accent)]
            if stream.history.favourites
            else []
        )
        is_back = bool(self.selected) or self._top is not None
        return title, [*kept, *[("scrolled back · ", palette.warning)] * is_back, pace]

    def paint(self, width: int, height: int) -> list[Line]:
        tally = tally_lines(self._stream, self.session.state, width, self.palette)
        self._room = room = max(1, height - len(tally))
        shown: list[tuple[StreamItem, LazyLine]] = []
        for item in self._newest_first():
            is_followed = not shown and self._top is None and self.selected is None
            shown[:0] = ((item, line) for line in self._item_lines(item, room if is_followed else None))
            if len(shown) >= room:
                break
        if self._top is not None and self._overflow:
            shown = shown[min(self._top, self._overflow) :][:room]
        shown = shown[max(0, len(shown) - room) :]
        for y, (item, _) in enumerate(shown):
            if item is not self.selected:
                self.button(0, y, width, partial(self._select, item if item.sentence else None))
        return [*(line() for _, line in shown), *([] for _ in range(room - len(shown))), *tally]

    def _item_lines(self, item: StreamItem, room: int | None = None) -> list[LazyLine]:
        is_marked = item is self.selected and (self.has_focus or item is not self._reopened)
        is_favourite = item in self._stream.history.favourites
        return self._lines_of(
            item, self.size.width, self.palette, is_marked, is_favourite, room if item.pinned else None
        )

    def _newest_first(self) -> list[StreamItem]:
        items = list(self._stream.history.items)
        if self.selected and self.selected not in items:
            self.selected = self._top = None
        if self.selected is None:
            return [*filter(None, [self._under_way]), *reversed(items)]
        # The view stands still while a sentence is selected, and moves only to keep it in sight.
        top = items.index(self.selected)
        last = max(top, items.index(self._bottom) if self._bottom in items else top)
        bottom, height = top, len(self._item_lines(self.selected))
        while bottom < last and (height := height + len(self._item_lines(items[bottom + 1]))) <= self._room:
            bottom += 1
        self._bottom = items[bottom]
        return items[bottom::-1]
