"""A sentence token by token, with the candidates at each step, to inspect it or take it elsewhere."""

from functools import partial

import numpy as np
from rich.cells import cell_len
from textual.binding import Binding
from textual.message import Message

from tui_textgen.engine.sampling.sequence import Option, PartialSequence
from tui_textgen.session.events import StreamChanged, TokenSampled
from tui_textgen.session.items import StreamItem
from tui_textgen.session.session import Session
from tui_textgen.ui.widgets.bars import bar_lines, short_figure
from tui_textgen.ui.widgets.canvas import (
    HelpText,
    Line,
    SessionPane,
    clipped,
    fitted,
    safe,
    token_label,
    width_of,
)
from tui_textgen.ui.widgets.scale import ProbabilityScale

_CANDIDATES = 100


class SteerPane(SessionPane):
    HELP_TEXT = HelpText(
        "Steering",
        """
Under each token is the probability that it had when it was sampled; one that you picked is marked with *.
Below are the candidates at the cursor, before and after the chain.

    p(sentence) = the product of those figures

Pick a candidate to take the sentence that way: whatever came after the cursor is dropped. Then sample a token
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

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._stream = session.stream
        self._live: PartialSequence | None = None  # as it was when `_item` was chosen
        self._item: StreamItem | None = None
        self._position = self._choice = 0

    def on_mount(self) -> None:
        self.session.events.follow(self._follow_stream, StreamChanged, TokenSampled)

    def _follow_stream(self) -> None:
        if self.display:
            self.repaint() if self._stream.live is self._live else self.show()

    def show(self, item: StreamItem | None = None) -> None:
        """A finished sentence, or by default the one under way."""
        self._live, self._item = self._stream.live, item or self._stream.under_way
        self._go_to(0 if item else self._last_position)

    @property
    def _last_position(self) -> int:
        return len(self._item.steps) - bool(self._item.sentence) if self._item else 0

    def options(self) -> tuple[Option, ...]:
        if self._item is None or (live := self._stream.live) is None:
            return ()
        if self._position == len(self._item.steps):
            return live.options(self.session.state.chain, _CANDIDATES) if live.is_ready else ()
        step = self._item.steps[self._position]
        among = any(option.token == step.taken.token for option in step.alternatives)
        return step.alternatives if among else (*step.alternatives, step.taken)

    def _go_to(self, position: int) -> None:
        self._position, self._choice = max(0, min(self._last_position, position)), 0
        if self._item and self._position < len(self._item.steps):
            taken = self._item.steps[self._position].taken.token
            self._choice = next((i for i, option in enumerate(self.options()) if option.token == taken), 0)
        self.repaint()

    def action_move(self, step: int) -> None:
        self._go_to(self._position + step)

    def action_choose(self, step: int) -> None:
        self._choice = max(0, min(len(self.options()) - 1, self._choice + step))
        self.repaint()

    def action_pick(self, index: int | None = None) -> None:
        options, choice = self.options(), self._choice if index is None else index
        if options and self._rewind(self._position):
            self._stream.pick(options[min(choice, len(options) - 1)].token)

    def action_back(self) -> None:
        if self._item and not self._item.steps and self._stream.items:  # back into the sentence before
            self._item = self._stream.items[-1]
            self._position = len(self._item.steps)
        self._rewind(max(0, self._position - 1))

    def _rewind(self, length: int) -> bool:
        if rewound := self._item is not None and self._stream.rewind(self._item, length):
            self.post_message(self.Steered())
        return rewound

    def titles(self, width: int) -> tuple[str, Line]:
        title = "Steer · a finished sentence" if self._item and self._item.sentence else "Steer"
        return title, [("space go on · esc close", self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        options, palette = self.options(), self.palette
        if self._item is None or self._stream.live is None:
            return self.centred("There is no sentence to steer.", width, height)
        lines = self._sentence(self._item, width, max(1, (height - 5) // 4))
        if not options:  # the model is still at work
            return lines
        if height > 11:
            lines.append([])
        heading = "it could have been" if self._position < len(self._item.steps) else "next"
        lines.append(self.justified([(heading, palette.muted)], [("before → after", palette.muted)], width))
        room, choice = max(1, height - len(lines)), min(self._choice, len(options) - 1)
        first = max(0, choice - room + 1)
        bars = [(token_label(option.word), option.before, option.after) for option in options]
        for index, line in enumerate(bar_lines(bars, width - 2, palette)[first : first + room], first):
            self.button(0, len(lines), width, partial(self.action_pick, index))
            lines.append([*self.list_item(line[0][0], index == choice), *line[1:]])
        return lines

    def _sentence(self, item: StreamItem, width: int, most_rows: int) -> list[Line]:
        """Rows of tokens, each over its probability; those around the cursor if not all fit."""
        palette = self.palette
        logps = np.array([step.taken.after for step in item.steps])
        shades = ProbabilityScale(item.vocabulary_size).shades(logps).tolist()
        cells = [(clipped(safe(item.prompt.text), width // 2, keep_end=True) or "[SoS]", "", palette.muted)]
        for step, shade in zip(item.steps, shades, strict=True):
            figure = short_figure(step.taken.after).removesuffix(".00") + "*" * step.by_hand
            cells.append((clipped(token_label(step.taken.word), 20), figure, palette.words[shade]))
        cells += [] if item.sentence else [(" ? ", "", palette.text)]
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
                style = palette.cursor if position == self._position else style
                words += (fitted(label, size, "^"), style), (" ", palette.text)
                figures.append((fitted(figure, size, "^") + " ", palette.muted))
            lines += words, figures
        return lines
