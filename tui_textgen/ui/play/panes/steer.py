"""A sentence token by token, with the candidates at each step, to inspect it or take it elsewhere."""

from functools import partial

import numpy as np
from rich.cells import cell_len
from textual.binding import Binding
from textual.message import Message

from tui_textgen.engine.sampling.stream import Option
from tui_textgen.engine.settings import Sampling
from tui_textgen.ui.play.feed import Entry, Feed
from tui_textgen.ui.widgets.bars import bar_lines, short_figure
from tui_textgen.ui.widgets.canvas import Lesson, Line, Pane, clipped, fitted, safe, token_label, width_of
from tui_textgen.ui.widgets.scale import ProbabilityScale

_CANDIDATES = 100


class SteerPane(Pane):
    LESSON = Lesson(
        "Steering",
        """
Under each token is the probability that it had when it was drawn; a token that you picked is marked with *.
Below are the candidates at the cursor, before and after the chain.

    p(sentence) = the product of those figures

Pick a candidate to take the sentence that way: whatever came after the cursor is dropped. Then draw a token
with the . key, or press space to let the stream go on from there. To look into a finished sentence, select it
in the stream and press enter.
""",
    )
    BINDINGS = [
        Binding("right", "move(1)", "token", key_display="←→", tooltip="Move along the sentence"),
        Binding("left", "move(-1)", show=False),
        Binding("down", "choose(1)", "candidate", key_display="↑↓", tooltip="Choose a candidate"),
        Binding("up", "choose(-1)", show=False),
        Binding("enter", "pick", "pick", key_display="enter", tooltip="Take it, and go on from there"),
        Binding("backspace", "back", "back", key_display="bksp", tooltip="Take back a token"),
    ]

    class Steered(Message):
        pass

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.sampling = Sampling()
        self._feed = feed
        self._entry: Entry | None = None
        self._position = self._choice = 0

    def show(self, entry: Entry | None = None) -> None:
        """A finished sentence, or by default the one under way."""
        self._entry = entry or self._feed.under_way
        self._go_to(0 if entry else self._last_position)

    @property
    def _last_position(self) -> int:
        return len(self._entry.steps) - bool(self._entry.sentence) if self._entry else 0

    def options(self) -> tuple[Option, ...]:
        if self._entry is None or self._feed.live is None:
            return ()
        if self._position == len(self._entry.steps):
            return self._feed.live.options(self.sampling, _CANDIDATES) if self._feed.live.is_ready else ()
        step = self._entry.steps[self._position]
        among = any(option.token == step.taken.token for option in step.alternatives)
        return step.alternatives if among else (*step.alternatives, step.taken)

    def _go_to(self, position: int) -> None:
        self._position, self._choice = max(0, min(self._last_position, position)), 0
        if self._entry and self._position < len(self._entry.steps):
            taken = self._entry.steps[self._position].taken.token
            self._choice = next((i for i, option in enumerate(self.options()) if option.token == taken), 0)
        self.repaint()

    def action_move(self, step: int) -> None:
        self._go_to(self._position + step)

    def action_choose(self, step: int) -> None:
        self._choice = max(0, min(len(self.options()) - 1, self._choice + step))
        self.repaint()

    def action_pick(self, index: int | None = None) -> None:
        options = self.options()
        if options and self._rewind(self._position):
            self._feed.pick(
                self.sampling, options[min(self._choice if index is None else index, len(options) - 1)].token
            )

    def action_back(self) -> None:
        if self._entry and not self._entry.steps and self._feed.entries:  # back into the sentence before
            self._entry = self._feed.entries[-1]
            self._position = len(self._entry.steps)
        self._rewind(max(0, self._position - 1))

    def _rewind(self, length: int) -> bool:
        if self._entry is None or not self._feed.can_rewind(self._entry):
            self.notify(
                "That sentence came from an earlier model, so it can only be inspected.", markup=False
            )
            return False
        self._feed.rewind(self._entry, length)
        self.post_message(self.Steered())
        self.call_next(self.show)
        return True

    def titles(self, width: int) -> tuple[str, Line]:
        finished = self._entry and self._entry.sentence
        return "Steer · a finished sentence" if finished else "Steer", [
            ("space go on · esc close", self.ink.muted)
        ]

    def paint(self, width: int, height: int) -> list[Line]:
        options, ink = self.options(), self.ink
        if self._entry is None or self._feed.live is None:
            return self.centred("There is no sentence to steer.", width, height)
        lines = self._sentence(self._entry, width, max(1, (height - 5) // 4))
        if not options:  # the model is still at work
            return lines
        if height > 11:
            lines.append([])
        past = self._position < len(self._entry.steps)
        lines.append(
            self.justified(
                [("it could have been" if past else "next", ink.muted)],
                [("before → after", ink.muted)],
                width,
            )
        )
        room, choice = max(1, height - len(lines)), min(self._choice, len(options) - 1)
        first = max(0, choice - room + 1)
        bars = [(token_label(option.word), option.before, option.after) for option in options]
        for index, line in enumerate(bar_lines(bars, width - 2, ink)[first : first + room], first):
            self.button(0, len(lines), width, partial(self.action_pick, index))
            chosen = index == choice
            lines.append(
                [
                    ("▸ " if chosen else "  ", ink.accent),
                    (line[0][0], ink.accent if chosen else ink.text),
                    *line[1:],
                ]
            )
        return lines

    def _sentence(self, entry: Entry, width: int, most_rows: int) -> list[Line]:
        """Rows of tokens, each over its probability; those around the cursor if not all fit."""
        ink = self.ink
        shades = ProbabilityScale(entry.vocabulary_size).shades(
            np.array([step.taken.after for step in entry.steps])
        )
        cells = [(clipped(safe(entry.prompt.text), width // 2, keep_end=True) or "[SoS]", "", ink.muted)]
        cells += [
            (
                clipped(token_label(step.taken.word), 20),
                short_figure(step.taken.after).removesuffix(".00") + "*" * step.by_hand,
                ink.words[shade],
            )
            for step, shade in zip(entry.steps, shades.tolist(), strict=True)
        ]
        cells += [] if entry.sentence else [(" ? ", "", ink.text)]
        rows: list[list[tuple[int, int]]] = [[]]  # the position and the width of each cell
        for position, (label, figure, _) in enumerate(cells, -1):
            size = max(cell_len(label), len(figure))
            if rows[-1] and sum(each + 1 for _, each in rows[-1]) + size > width:
                rows.append([])
            rows[-1].append((position, size))
        current = next(index for index, row in enumerate(rows) if row[-1][0] >= self._position)
        lines: list[Line] = []
        for row in rows[max(0, current - most_rows + 1) :][:most_rows]:
            words: Line = []
            figures: Line = []
            for position, size in row:
                label, figure, style = cells[position + 1]
                self.button(width_of(words), len(lines), size, partial(self._go_to, position))
                words += [
                    (fitted(label, size, "^"), ink.cursor if position == self._position else style),
                    (" ", ink.text),
                ]
                figures.append((fitted(figure, size, "^") + " ", ink.muted))
            lines += words, figures
        return lines
