"""Sentences arriving a token at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from rich.cells import cell_len
from textual.binding import Binding
from textual.message import Message
from textual.reactive import var
from textual.timer import Timer

from tui_textgen.engine.formatting import temperature_text
from tui_textgen.engine.sampling.batch import Sentence
from tui_textgen.engine.settings import option_name
from tui_textgen.session.events import ModelChanged, StateChanged, StreamChanged, TokenSampled
from tui_textgen.session.items import StreamItem
from tui_textgen.session.session import Session
from tui_textgen.ui.play.panes.sentences import beside, column_width, item_lines
from tui_textgen.ui.widgets.canvas import (
    HelpText,
    Line,
    SessionPane,
    clipped,
    first_that_fits,
    safe,
    width_of,
    wrapped,
)

SPEEDS = (1, 2, 4, 8, 16, 30, 60, 120, 240)  # tokens a second
_FRAMES_A_SECOND = 30
_SLOW_MODEL_SPEED = 8  # at which its rows can still be read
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
A new sentence's longest copied run is underlined. The tally starts again whenever a setting
changes: """,
    )
    BINDINGS = [
        Binding("up", "select(-1)", "select", key_display="↑↓", tooltip="Select a sentence"),
        Binding("down", "select(1)", show=False),
        Binding("enter", "open", "inspect", key_display="enter", tooltip="See each token's alternatives"),
        Binding("j", "screen.jump", "source", tooltip="Jump to its longest copied run in the corpus"),
        Binding("c", "screen.copy_sentence", "copy", tooltip="Copy the selected sentence"),
        Binding("asterisk", "screen.favourite", "keep", tooltip="Keep it as a favourite, or no longer"),
        Binding("w", "screen.save_stream", "write", tooltip="Write the stream, or the favourites, to a file"),
        Binding("greater_than_sign", "screen.speed(1)", "speed", key_display="< >", tooltip="Slower, faster"),
        Binding("pageup", "select(-5)", show=False),
        Binding("pagedown", "select(5)", show=False),
        Binding("end", "follow", show=False, tooltip="Back to the newest sentence"),
    ]

    @dataclass
    class Opened(Message):
        item: StreamItem | None

    FOLLOWS = ()
    speed = var(16)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._stream = session.stream
        self.selected: StreamItem | None = None
        self._bottom: StreamItem | None = None  # the last one shown while an earlier one is selected
        self._timer: Timer | None = None
        self._pace = 0  # the timer's tokens a second
        self._lines_of = lru_cache(200)(item_lines)

    def on_mount(self) -> None:
        events = self.session.events
        events.follow(self.repaint_changes, StateChanged, TokenSampled)
        events.follow(self._set_pace, StreamChanged)
        events.subscribe(ModelChanged, self._suit_speed)

    @property
    def chosen(self) -> StreamItem | None:
        """The selected sentence, or the newest."""
        return self.selected or next(reversed(self._stream.items), None)

    def change_speed(self, step: int) -> None:
        self.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, SPEEDS.index(self.speed) + step))]

    def watch_speed(self) -> None:
        self._set_pace()

    def _suit_speed(self, change: ModelChanged) -> None:
        if change.other_text and (snapshot := self.session.snapshot):
            layout = snapshot.model.tokenizer.layout
            if snapshot.model.is_slow:
                self.speed = min(self.speed, _SLOW_MODEL_SPEED)
            elif layout.tokens == "chars" and layout.keeps_line_ends:
                self.speed = max(self.speed, _SPELLING_SPEED)

    def _set_pace(self) -> None:
        pace = self.speed if self._stream.live and not self._stream.paused else 0
        if pace != self._pace:
            if self._timer:
                self._timer.stop()
            self._pace, frames = pace, min(pace, _FRAMES_A_SECOND)
            self._timer = self.set_interval(1 / frames, partial(self._tick, pace // frames)) if pace else None
        self.retitle()
        self.repaint_changes()

    def _tick(self, tokens: int) -> None:
        if self.screen.is_active and not self._stream.paused:
            self._stream.step(tokens)

    def action_select(self, step: int) -> None:
        if items := self._stream.items:
            index = items.index(self.selected) if self.selected and self.selected in items else len(items)
            self._select(items[max(0, index + step)] if index + step < len(items) else None)

    def action_open(self) -> None:
        self.post_message(self.Opened(self.selected))

    def action_follow(self) -> None:
        self._select(None)

    def _select(self, item: StreamItem | None) -> None:
        if self.selected is None:
            self._bottom = self._stream.items[-1] if self._stream.items else None
        self.selected = item
        self.repaint()

    def on_mouse_scroll_up(self) -> None:
        self.action_select(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_select(1)

    def on_blur(self) -> None:
        if self.screen.is_active:  # and not merely under a dialog
            self.action_follow()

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
        kept = [(f"★ {len(stream.favourites):,} · ", palette.accent)] if stream.favourites else []
        return title, [*kept, *[("scrolled back · ", palette.warning)] * bool(self.selected), pace]

    def paint(self, width: int, height: int) -> list[Line]:
        tally, palette = self._tally_lines(width), self.palette
        room = max(1, height - len(tally))
        shown: list[tuple[StreamItem, Line]] = []
        for item in self._newest_first(width, room):
            lines = self._lines_of(
                item, width, palette, item is self.selected, item in self._stream.favourites
            )
            shown[:0] = ((item, line) for line in lines)
            if len(shown) >= room:
                break
        if self.selected and shown and shown[0][0] is self.selected:
            shown = shown[:room]
        shown = shown[max(0, len(shown) - room) :]
        for y, (item, _) in enumerate(shown):
            self.button(0, y, width, partial(self._select, item if item.sentence else None))
        return [*(line for _, line in shown), *([] for _ in range(room - len(shown))), *tally]

    def _newest_first(self, width: int, room: int) -> list[StreamItem]:
        items = list(self._stream.items)
        if self.selected not in items:
            self.selected = None
        if self.selected is None:
            return [*filter(None, [self._stream.under_way]), *reversed(items)]
        # The view stands still while a sentence is selected, and moves only to keep it in sight.
        top = items.index(self.selected)
        bottom = max(top, items.index(self._bottom) if self._bottom in items else top)

        def height(shown: list[StreamItem]) -> int:
            return sum(len(self._lines_of(item, width, self.palette, False, False)) for item in shown)

        while bottom > top and height(items[top : bottom + 1]) > room:
            bottom -= 1
        self._bottom = items[bottom]
        return items[bottom::-1]

    def _tally_lines(self, width: int) -> list[Line]:
        stream, palette, state = self._stream, self.palette, self.session.state
        if stream.live is None:
            return wrapped(safe(stream.problem), width, palette.warning)
        if stream.is_waiting:
            return wrapped(safe(stream.problem) or "Looking for sentences that fit…", width, palette.warning)
        if state.pinned is None:
            setting = f"at T = {temperature_text(state.chain.temperature)}"
            if not stream.tally:
                return [[(f"{setting}: no sentence yet", palette.muted)]]
            short, *longer = self._summaries(stream.tally)
            last = f"last {len(stream.tally)}"
            choices = ([(f"{last} {setting}: ", palette.muted), *summary] for summary in (*longer, short))
            return [first_that_fits(width, *choices, [(f"{last}: ", palette.muted), *short])]
        half = column_width(width)
        columns, shared = [], set(state.pinned.texts) & set(state.chain.texts)
        sides = ("A pinned ", state.pinned, stream.pinned_tally), ("B live ", state.chain, stream.tally)
        for name, chain, tally in sides:
            summary = self._summaries(tally)[0] if tally else []
            differing = safe(" · ".join([text for text in chain.texts if text not in shared] or chain.texts))
            if half:
                settings = clipped(differing, half - len(name))
                columns.append([[(name, palette.key), (settings, palette.text)], summary])
            else:
                settings = clipped(differing, width - 3 - width_of(summary[:1]))
                left = [(name[:2], palette.key), (settings, palette.text)]
                columns.append([self.justified(left, summary[:1], width)])
        return beside(columns[0], columns[1], half, palette) if half else columns[0] + columns[1]

    def _summaries(self, tally: Sequence[Sentence]) -> list[Line]:
        """A short one and a longer one."""
        palette = self.palette
        new = f"{sum(bool(sentence.novel) for sentence in tally) / len(tally):.0%} new", palette.good
        distinct = f" · {len({sentence.text for sentence in tally})} distinct", palette.muted
        mean = sum(len(sentence.tokens) for sentence in tally) / len(tally)
        length = f" · {mean:.1f} tokens long", palette.muted
        if tally[0].novel is None:
            new, distinct = ("", palette.good), (distinct[0][3:], palette.muted)
        return [[new, distinct], [new, distinct, length]]
