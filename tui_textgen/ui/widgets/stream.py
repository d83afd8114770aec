"""Sentences arriving a token at a time."""

from collections import deque
from dataclasses import dataclass
from functools import partial

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.reactive import var
from textual.timer import Timer

from tui_textgen.engine.figures import temperature_text
from tui_textgen.engine.sampling.generate import Sentence
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.stream import Step, Unfolding
from tui_textgen.engine.settings import Sampling
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt
from tui_textgen.ui.widgets.canvas import Lesson, Line, Pane, clipped, first_that_fits
from tui_textgen.ui.widgets.sentences import Entry

SPEEDS = (1, 2, 4, 8, 16, 30, 60, 120, 240)  # tokens a second
HISTORY = 500
_TALLIED = 100
_FRAMES_A_SECOND = 30


class StreamPane(Pane):
    LESSON = Lesson(
        "Stream",
        """
The model writes by drawing one token from the row of its context, moving to the row of the new context, and
going on until it draws [EoS]. A sentence's probability is the product of its draws:

    p(sentence) = p(first | [SoS]) × p(second | first) × … × p([EoS] | last)

Each token has the colour of its probability, as in the heatmap. A sentence is "copied" if it stands word
for word inside one sentence of the corpus, and otherwise "new". The tally starts again whenever a setting
changes: cool the model and watch it repeat itself.
""",
    )
    BINDINGS = [
        Binding(
            "up", "select(-1)", "select", key_display="↑↓", tooltip="Select an earlier or later sentence"
        ),
        Binding("down", "select(1)", show=False),
        Binding("c", "screen.copy", "copy", tooltip="Copy the selected sentence"),
        Binding("w", "screen.save_stream", "write", tooltip="Write all the sentences to a file"),
        Binding("greater_than_sign", "screen.speed(1)", "speed", key_display="< >", tooltip="Slower, faster"),
        Binding("pageup", "select(-5)", show=False),
        Binding("pagedown", "select(5)", show=False),
        Binding("end", "follow", show=False, tooltip="Back to the newest sentence"),
    ]

    @dataclass
    class Drew(Message):
        model: LanguageModel
        step: Step

    sampling = var(Sampling())
    paused = var(False)
    speed = var(16)

    def __init__(self, seed: int, max_tokens: int) -> None:
        super().__init__()
        self.seed, self._max_tokens = seed, max_tokens
        self.entries: deque[Entry] = deque(maxlen=HISTORY)
        self.selected: Entry | None = None
        self.unfolding: Unfolding | None = None
        self.prompt = NO_PROMPT
        self._number = 0
        self._tally: deque[Sentence] = deque(maxlen=_TALLIED)
        self._bottom: Entry | None = None  # the last one shown while an earlier one is selected
        self._timer: Timer | None = None

    @property
    def sentences(self) -> list[Sentence]:
        return [entry.sentence for entry in self.entries if entry.sentence]

    @property
    def chosen(self) -> Sentence | None:
        """The selected sentence, or the newest."""
        return self.selected.sentence if self.selected else next(reversed(self.sentences), None)

    def restart(self, model: LanguageModel | None, prompt: Prompt = NO_PROMPT, clear: bool = False) -> None:
        """Drop the sentence under way, and go on with another model or prompt."""
        if clear:
            self.entries.clear()
            self.selected, self._number = None, 0
        self.prompt = prompt
        self.unfolding = (
            Unfolding(model, prompt, self.seed, self._number, self._max_tokens) if model else None
        )
        self._tally.clear()
        self._set_pace()

    def step(self, tokens: int = 1) -> None:
        if self.unfolding is None:
            return
        for _ in range(tokens):
            drawn = self.unfolding = self.unfolding.step(self.sampling)
            if drawn.finished:
                entry = Entry.of(drawn)
                assert entry.sentence
                self.entries.append(entry)
                self._tally.append(entry.sentence)
                self._number += 1
                self.unfolding = Unfolding(
                    drawn.model, self.prompt, self.seed, self._number, self._max_tokens
                )
        self.post_message(self.Drew(drawn.model, drawn.steps[-1]))
        self.repaint_changes()

    def change_speed(self, step: int) -> None:
        self.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, SPEEDS.index(self.speed) + step))]

    def watch_sampling(self) -> None:
        self._tally.clear()
        self.repaint_changes()

    def watch_paused(self) -> None:
        self._set_pace()

    def watch_speed(self) -> None:
        self._set_pace()

    def _set_pace(self) -> None:
        if self._timer:
            self._timer.stop()
            self._timer = None
        if self.unfolding and not self.paused:
            frames = min(self.speed, _FRAMES_A_SECOND)
            self._timer = self.set_interval(1 / frames, partial(self._tick, self.speed // frames))
        self.repaint()

    def _tick(self, tokens: int) -> None:
        if self.screen.is_active and not self.paused:
            self.step(tokens)

    def action_select(self, step: int) -> None:
        if self.entries:
            known = self.selected in self.entries
            index = (
                self.entries.index(self.selected) if self.selected and known else len(self.entries)
            ) + step
            self._select(self.entries[max(0, index)] if index < len(self.entries) else None)

    def action_follow(self) -> None:
        self._select(None)

    def _select(self, entry: Entry | None) -> None:
        if self.selected is None:
            self._bottom = self.entries[-1] if self.entries else None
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
        title = f"Stream · “{clipped(self.prompt.text, width - 12)}”" if self.prompt.text else "Stream"
        pace = ("paused", self.ink.warning) if self.paused else (f"{self.speed} tokens/s", self.ink.muted)
        return title, [("scrolled back · ", self.ink.warning), pace] if self.selected else [pace]

    def paint(self, width: int, height: int) -> list[Line]:
        room, ink = height - 1, self.ink
        shown: list[tuple[Entry, Line]] = []
        for entry in self._newest_first(width, room):
            shown[:0] = ((entry, line) for line in entry.lines(width, ink, entry is self.selected))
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
            self._tally_line(width),
        ]

    def _newest_first(self, width: int, room: int) -> list[Entry]:
        entries = list(self.entries)
        if self.selected not in entries:
            self.selected = None
        if self.selected is None:
            return [*([Entry.of(self.unfolding)] if self.unfolding else []), *reversed(entries)]
        # The view stands still while a sentence is selected, and moves only to keep it in sight.
        top = entries.index(self.selected)
        bottom = max(top, entries.index(self._bottom) if self._bottom in entries else top)
        while (
            bottom > top
            and sum(len(entry.lines(width, self.ink)) for entry in entries[top : bottom + 1]) > room
        ):
            bottom -= 1
        self._bottom = entries[bottom]
        return entries[bottom::-1]

    def _tally_line(self, width: int) -> Line:
        ink, tally = self.ink, self._tally
        setting = f"at T = {temperature_text(self.sampling.temperature)}"
        if not tally:
            return [(f"{setting}: no sentence yet", ink.muted)] if self.unfolding else []
        new = f"{sum(sentence.novel for sentence in tally) / len(tally):.0%} new", ink.good
        distinct = f" · {len({sentence.text for sentence in tally})} distinct", ink.muted
        length = (
            f" · {sum(len(sentence.tokens) for sentence in tally) / len(tally):.1f} tokens long",
            ink.muted,
        )
        last = f"last {len(tally)} {setting}: ", ink.muted
        return first_that_fits(
            width,
            [last, new, distinct, length],
            [last, new, distinct],
            [(f"last {len(tally)}: ", ink.muted), new, distinct],
        )
