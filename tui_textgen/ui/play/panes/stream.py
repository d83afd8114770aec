"""Sentences arriving a token at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.reactive import var
from textual.timer import Timer

from tui_textgen.engine.figures import chain_text, temperature_text
from tui_textgen.engine.sampling.drawn import Sentence
from tui_textgen.engine.sampling.stream import Step
from tui_textgen.engine.settings import Constraints, Sampling, option_name
from tui_textgen.ui.play.feed import Entry, Feed
from tui_textgen.ui.play.panes.sentences import beside, entry_lines, lane_width
from tui_textgen.ui.widgets.canvas import (
    Lesson,
    Line,
    Pane,
    clipped,
    first_that_fits,
    safe,
    width_of,
    wrapped,
)

SPEEDS = (1, 2, 4, 8, 16, 30, 60, 120, 240)  # tokens a second
_FRAMES_A_SECOND = 30


class StreamPane(Pane):
    LESSON = Lesson(
        "Stream",
        """
The model writes by drawing one token from the row of its context, moving to the row of the new context, and
going on until it draws [EoS]. A sentence's probability is the product of its draws:

    p(sentence) = p(first | [SoS]) × p(second | first) × … × p([EoS] | last)

Each token has the colour of its probability, as in the heatmap. A sentence is "copied" if it stands word
for word inside one sentence of the corpus, and otherwise "new".
A new sentence's longest copied run is underlined. The tally starts again whenever a setting
changes: """,
    )
    BINDINGS = [
        Binding(
            "up", "select(-1)", "select", key_display="↑↓", tooltip="Select an earlier or later sentence"
        ),
        Binding("down", "select(1)", show=False),
        Binding(
            "enter",
            "open",
            "inspect",
            key_display="enter",
            tooltip="See its tokens' probabilities and alternatives",
        ),
        Binding(
            "j", "screen.hand_over('jump')", "source", tooltip="Jump to its longest copied run in the corpus"
        ),
        Binding("c", "screen.hand_over('copy')", "copy", tooltip="Copy the selected sentence"),
        Binding("w", "screen.hand_over('save_stream')", "write", tooltip="Write all the sentences to a file"),
        Binding("greater_than_sign", "screen.speed(1)", "speed", key_display="< >", tooltip="Slower, faster"),
        Binding("pageup", "select(-5)", show=False),
        Binding("pagedown", "select(5)", show=False),
        Binding("end", "follow", show=False, tooltip="Back to the newest sentence"),
    ]

    @dataclass
    class Drew(Message):
        step: Step | None

    @dataclass
    class Opened(Message):
        entry: Entry | None

    sampling = var(Sampling())
    constraints = var(Constraints())
    paused = var(False)
    speed = var(16)

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.feed = feed
        self.selected: Entry | None = None
        self._bottom: Entry | None = None  # the last one shown while an earlier one is selected
        self._timer: Timer | None = None
        self._lines_of = lru_cache(200)(entry_lines)

    @property
    def chosen(self) -> Entry | None:
        """The selected sentence, or the newest."""
        return self.selected or next(reversed(self.feed.entries), None)

    def step(self, tokens: int = 1) -> None:
        steps = [self.feed.step(self.sampling, by_hand=self.paused) for _ in range(tokens)]
        self.post_message(self.Drew(steps[-1]))
        self.repaint_changes()

    def change_speed(self, step: int) -> None:
        self.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, SPEEDS.index(self.speed) + step))]

    def watch_sampling(self) -> None:
        self.feed.tally.clear()
        self.repaint_changes()

    def watch_paused(self) -> None:
        self.set_pace()

    def watch_speed(self) -> None:
        self.set_pace()

    def set_pace(self) -> None:
        if self._timer:
            self._timer.stop()
            self._timer = None
        if self.feed.live and not self.paused:
            frames = min(self.speed, _FRAMES_A_SECOND)
            self._timer = self.set_interval(1 / frames, partial(self._tick, self.speed // frames))
        self.repaint()

    def _tick(self, tokens: int) -> None:
        if self.screen.is_active and not self.paused:
            self.step(tokens)

    def action_select(self, step: int) -> None:
        if self.feed.entries:
            known = self.selected in self.feed.entries
            index = (
                self.feed.entries.index(self.selected) if self.selected and known else len(self.feed.entries)
            ) + step
            self._select(self.feed.entries[max(0, index)] if index < len(self.feed.entries) else None)

    def action_open(self) -> None:
        self.post_message(self.Opened(self.selected))

    def action_follow(self) -> None:
        self._select(None)

    def _select(self, entry: Entry | None) -> None:
        if self.selected is None:
            self._bottom = self.feed.entries[-1] if self.feed.entries else None
        self.selected = entry
        self.repaint()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_select(-1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_select(1)

    def on_blur(self) -> None:
        if self.screen.is_active:  # and not merely under a dialog
            self.action_follow()

    def titles(self, width: int) -> tuple[str, Line]:
        title = (
            f"Stream · “{clipped(self.feed.prompt.text, width - 12)}”" if self.feed.prompt.text else "Stream"
        )
        rules = (
            option_name(name)[2:] + f" {value}" * (value is not True)
            for name, value in vars(self.constraints).items()
            if value
        )
        title = clipped(" · ".join([title, *rules]), width)
        pace = ("paused", self.ink.warning) if self.paused else (f"{self.speed} tokens/s", self.ink.muted)
        return title, [("scrolled back · ", self.ink.warning), pace] if self.selected else [pace]

    def paint(self, width: int, height: int) -> list[Line]:
        tally, ink = self._tally_lines(width), self.ink
        room = max(1, height - len(tally))
        shown: list[tuple[Entry, Line]] = []
        for entry in self._newest_first(width, room):
            shown[:0] = ((entry, line) for line in self._lines_of(entry, width, ink, entry is self.selected))
            if len(shown) >= room:
                break
        if self.selected and shown and shown[0][0] is self.selected:
            shown = shown[:room]
        shown = shown[max(0, len(shown) - room) :]
        for y, (entry, _) in enumerate(shown):
            self.button(0, y, width, partial(self._select, entry if entry.sentence else None))
        return [
            *(line for _, line in shown),
            *([] for _ in range(room - len(shown))),
            *tally,
        ]

    def _newest_first(self, width: int, room: int) -> list[Entry]:
        entries = list(self.feed.entries)
        if self.selected not in entries:
            self.selected = None
        if self.selected is None:
            return [*filter(None, [self.feed.under_way]), *reversed(entries)]
        # The view stands still while a sentence is selected, and moves only to keep it in sight.
        top = entries.index(self.selected)
        bottom = max(top, entries.index(self._bottom) if self._bottom in entries else top)
        while (
            bottom > top
            and sum(len(self._lines_of(entry, width, self.ink, False)) for entry in entries[top : bottom + 1])
            > room
        ):
            bottom -= 1
        self._bottom = entries[bottom]
        return entries[bottom::-1]

    def _tally_lines(self, width: int) -> list[Line]:
        feed, ink = self.feed, self.ink
        if feed.live is None:
            return wrapped(feed.problem, width, ink.warning)
        if feed.waiting:
            return wrapped(feed.problem or "Looking for sentences that fit…", width, ink.warning)
        if feed.pinned is None:
            setting = f"at T = {temperature_text(self.sampling.temperature)}"
            if not feed.tally:
                return [[(f"{setting}: no sentence yet", ink.muted)]]
            short, *longer = self._summaries(feed.tally)
            last = f"last {len(feed.tally)}"
            choices = ([(f"{last} {setting}: ", ink.muted), *summary] for summary in (*longer, short))
            return [first_that_fits(width, *choices, [(f"{last}: ", ink.muted), *short])]
        half = lane_width(width)
        lanes, shared = [], set(chain_text(feed.pinned)) & set(chain_text(self.sampling))
        for name, sampling, tally in (
            ("A pinned ", feed.pinned, feed.pinned_tally),
            ("B live ", self.sampling, feed.tally),
        ):
            summary = self._summaries(tally)[0] if tally else []
            own = chain_text(sampling)
            differing = safe(" · ".join([stage for stage in own if stage not in shared] or own))
            if half:
                settings = clipped(differing, half - len(name))
                lanes.append([[(name, ink.key), (settings, ink.text)], summary])
            else:
                settings = clipped(differing, width - 3 - width_of(summary[:1]))
                lanes.append(
                    [self.justified([(name[:2], ink.key), (settings, ink.text)], summary[:1], width)]
                )
        return beside(lanes[0], lanes[1], half, ink) if half else lanes[0] + lanes[1]

    def _summaries(self, tally: Sequence[Sentence]) -> list[Line]:
        """A short one and a longer one."""
        ink = self.ink
        new = f"{sum(bool(sentence.novel) for sentence in tally) / len(tally):.0%} new", ink.good
        distinct = f" · {len({sentence.text for sentence in tally})} distinct", ink.muted
        length = (
            f" · {sum(len(sentence.tokens) for sentence in tally) / len(tally):.1f} tokens long",
            ink.muted,
        )
        if tally[0].novel is None:
            new, distinct = ("", ink.good), (distinct[0][3:], ink.muted)
        return [[new, distinct], [new, distinct, length]]
