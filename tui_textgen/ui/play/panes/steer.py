"""A sentence token by token, with the candidates at each step, to inspect it or take it elsewhere."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from textual.binding import Binding
from textual.message import Message

from tui_textgen.engine.llm.prefixes import shared_length
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.remainder import remainder_of
from tui_textgen.engine.sampling.sequence import Option, PartialSequence, Step
from tui_textgen.session.events import StreamChanged, TokenSampled
from tui_textgen.session.items import StreamItem
from tui_textgen.session.session import Session
from tui_textgen.ui.play.panes.token_grid import FORK, TokenGrid
from tui_textgen.ui.widgets.bars import UNKNOWN_LABEL, bar_lines, short_figure
from tui_textgen.ui.widgets.canvas import (
    HelpText,
    Line,
    SessionPane,
    first_that_fits,
    token_label,
)

_CANDIDATES = 100
_LONG = 30  # in a text of this many tokens, the title says where the cursor is


class SteerPane(SessionPane):
    HELP_TEXT = HelpText(
        "Steering",
        """
Under each token is the probability that it had when it was sampled. Where those would all be 1, as at T = 0,
it is the model's own, before the chain. A token that you picked is marked *, the start of a loop ↻, and a
place where branches part ◆. Below are the candidates at the cursor, before and after the chain as it is now.

    p(sentence) = the product of those figures

Pick a candidate to take the text that way. Then sample a token with the . key, or press space to let it go
on. Or press g to sample all the rest afresh from the cursor. Whatever came after the cursor is kept as a
branch, finished or not. To reopen a finished text, select it in the stream and press enter.
""",
    )
    BINDINGS = [
        Binding("right", "move(1)", "token", key_display="←→", tooltip="Move along the sentence"),
        Binding("left", "move(-1)", show=False),
        Binding("down", "choose(1)", "candidate", key_display="↑↓", tooltip="Choose a candidate"),
        Binding("up", "choose(-1)", show=False),
        Binding("enter", "pick", "pick", key_display="enter", tooltip="Take it, and go on from there"),
        Binding("backspace", "back", "back", key_display="bksp", tooltip="Take back a token"),
        Binding("g", "resample", "resample", tooltip="Sample afresh from here, under the present settings"),
        Binding(
            "right_curly_bracket", "branch(1)", "branch", key_display="{ }", tooltip="Go to another branch"
        ),
        Binding("left_curly_bracket", "branch(-1)", show=False),
        Binding(
            "right_parenthesis",
            "mark(1)",
            "loop",
            key_display="( )",
            tooltip="To a loop, or where branches part",
        ),
        Binding("left_parenthesis", "mark(-1)", show=False),
        Binding("pagedown", "line(1)", show=False, key_display="pgup pgdn", tooltip="A line up, or down"),
        Binding("pageup", "line(-1)", show=False),
        Binding(
            "end", "edge(1)", show=False, key_display="home end", tooltip="To the first token, or the last"
        ),
        Binding("home", "edge(-1)", show=False),
    ]

    class Steered(Message):
        pass

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._stream, self._steering = session.stream, session.steering
        self._live: PartialSequence | None = None  # as it was when `_item` was chosen
        self._item: StreamItem | None = None
        self._position = 0
        self._choice: int | None = None  # a token, as the candidates' order follows the settings
        self._rows: list[range] = []  # the positions in each row of tokens, as last painted
        self._present_options = lru_cache(1)(self._options_under)

    def on_mount(self) -> None:
        self.session.events.follow(self._follow_stream, StreamChanged, TokenSampled)

    def _follow_stream(self) -> None:
        stream, shown = self._stream, self._item
        if not self.display:
            self._present_options.cache_clear()
        elif stream.live is self._live:
            self.repaint()
        elif ended := shown and not shown.sentence and self._ended_branch(shown):
            stream.pause()  # or the next text would take its place at once
            self.show(ended)
            self._go_to(max(ended.forks()))
        else:
            self.show()

    def _ended_branch(self, shown: StreamItem) -> StreamItem | None:
        """What a reopened text has become, if it has just ended."""
        under_way = self._stream.under_way
        if under_way and under_way.branches is shown.branches:
            return None
        ended = self._stream.history.newest_of(shown.branches)
        return ended if ended and ended.forks() else None

    def show(self, item: StreamItem | None = None) -> None:
        """A finished text, at its loop if it has one. By default, the end of the one under way."""
        self._live, self._item = self._stream.live, item or self._stream.under_way
        self._go_to(min(item.loop_starts, default=0) if item else self._last_position)
        self._steering.reopen(item if item and item.sentence else None)

    def on_hide(self) -> None:
        self._steering.reopen(None)

    @property
    def _last_position(self) -> int:
        return len(self._item.steps) - bool(self._item.sentence) if self._item else 0

    @property
    def _step(self) -> Step | None:
        """The one at the cursor."""
        return (
            self._item.steps[self._position]
            if self._item and self._position < len(self._item.steps)
            else None
        )

    def options(self) -> tuple[Option, ...]:
        return self._candidates()[0]

    def _candidates(self) -> tuple[tuple[Option, ...], str]:
        """Those at the cursor, and their heading. Until the model has its row, they are as they were."""
        step = self._step
        if self._item is None or self._stream.live is None:
            return (), ""
        if sequence := self._steering.start_of(self._item, self._position):
            if sequence.is_ready:
                options = self._present_options(self._item, self._position, self.session.state.chain)
                return options, ("it could have been" if step else "next") + _unknown(sequence)
            self._steering.inspect(sequence)
        if step is None:
            return (), ""
        among = any(option.token == step.taken.token for option in step.alternatives)
        heading = "it could have been, " + ("computing…" if sequence else "then")
        return step.alternatives if among else (*step.alternatives, step.taken), heading

    def _options_under(self, item: StreamItem, position: int, chain: Chain) -> tuple[Option, ...]:
        sequence = self._steering.start_of(item, position)
        assert sequence
        options = sequence.options(chain, _CANDIDATES)
        for taken in (step.taken.token for step in item.steps[position : position + 1]):
            if all(option.token != taken for option in options):
                options += (sequence.step(chain, taken).steps[-1].taken,)
        return options

    def _chosen(self, options: Sequence[Option]) -> int:
        return next((index for index, option in enumerate(options) if option.token == self._choice), 0)

    def _go_to(self, position: int) -> None:
        self._position = max(0, min(self._last_position, position))
        self._choice = self._step.taken.token if self._step else None
        self.repaint()

    def action_move(self, step: int) -> None:
        self._go_to(self._position + step)

    def action_edge(self, direction: int) -> None:
        self._go_to(direction * self._last_position)

    def action_line(self, step: int) -> None:
        rows = self._rows
        if (index := next((i for i, row in enumerate(rows) if self._position in row), None)) is not None:
            if 0 <= index + step < len(rows):
                row = rows[index + step]
                self._go_to(min(row[-1], row[0] + self._position - rows[index][0]))
            else:
                self.action_edge(step)

    def on_mouse_scroll_up(self) -> None:
        self.action_line(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_line(1)

    def action_mark(self, direction: int) -> None:
        if marks := sorted(
            {*self._item.loop_starts, *self._item.forks()} if self._item else (), reverse=direction < 0
        ):
            self._go_to(next((mark for mark in marks if (mark - self._position) * direction > 0), marks[0]))
        else:
            self.session.tell(f"This {self._stream.noun} has no loop, and no other branch.")

    def action_branch(self, direction: int) -> None:
        """The cursor goes to where the two part. An unfinished branch is taken up again."""
        item, (branches, index) = self._item, self._branches()
        if item is None or len(branches) < 2:
            self.session.tell("There is no other branch. Pick another candidate to begin one.")
            return
        other = branches[(index + direction) % len(branches)]
        if other.sentence is None and self._steering.start_of(other, 0):
            self._steering.rewind(other, len(other.steps))
        self.show(other)
        self._go_to(shared_length(item.tokens, other.tokens))

    def _branches(self) -> tuple[list[StreamItem], int]:
        """All of the text's, and the place of the one that it is, or is the start of."""
        if (item := self._item) is None:
            return [], 0
        branches = item.branches.including(item)
        shared = [shared_length(item.tokens, each.tokens) for each in branches]
        return branches, shared.index(max(shared))

    def action_choose(self, step: int) -> None:
        if options := self.options():
            self._choice = options[max(0, min(len(options) - 1, self._chosen(options) + step))].token
            self.repaint()

    def action_pick(self, token: int | None = None) -> None:
        if options := self.options():
            token = options[self._chosen(options)].token if token is None else token
            if self._rewind(self._position):
                self._stream.pick(token)

    def action_resample(self) -> None:
        if self._item and self._steering.resample(self._item, self._position):
            self.post_message(self.Steered())

    def action_back(self) -> None:
        if self._item and not self._item.steps and (before := self._stream.history.newest):
            self._item, self._position = before, len(before.steps)
        self._rewind(max(0, self._position - 1))

    def _rewind(self, length: int) -> bool:
        if rewound := self._item is not None and self._steering.rewind(self._item, length):
            self.post_message(self.Steered())
        return rewound

    def titles(self, width: int) -> tuple[str, Line]:
        item, (branches, index), parts = self._item, self._branches(), list[str]()
        if item and item.sentence:
            parts.append(f"a finished {self._stream.noun}")
        if len(branches) > 1:
            parts.append(f"branch {index + 1} of {len(branches)}")
        if item and len(item.steps) >= _LONG:
            parts.append(f"token {self._position + 1}/{self._last_position + 1}")
        titles = [" · ".join(["Steer", *parts[first:]]) for first in range(len(parts) + 1)]
        title = next((each for each in titles if len(each) <= width), "Steer")
        keys = ["{ } branch"] * (len(branches) > 1) + ["space go on", "esc close"]
        about = ["the model's own figures"] * bool(item and item.is_greedy)
        hints = [*(" · ".join(about + keys[:last]) for last in range(len(keys), 0, -1)), "esc close"]
        return title, first_that_fits(width, *([(hint, self.palette.muted)] for hint in hints))

    def paint(self, width: int, height: int) -> list[Line]:
        palette, (options, heading) = self.palette, self._candidates()
        if self._item is None or self._stream.live is None:
            return self.centred(f"There is no {self._stream.noun} to steer.", width, height)
        grid = TokenGrid(self._item, width)
        lines = self._token_lines(grid, max(1, height // 4))
        if not options:  # the model is still at work
            return lines
        if height > 11:
            lines.append([])
        legend = "before → after" * (len(heading) + 15 <= width)
        lines.append(self.justified([(heading, palette.muted)], [(legend, palette.muted)], width))
        room, choice = max(1, height - len(lines)), self._chosen(options)
        first, parting = max(0, choice - room + 1), grid.forks.get(self._position, ())
        bars = [
            (token_label(option.word) + f" {FORK}" * (option.token in parting), option.before, option.after)
            for option in options
        ]
        listed = bar_lines(bars, width - 2, palette, exact=options[0].is_exact)
        for index, line in enumerate(listed[first : first + room], first):
            self.button(0, len(lines), width, partial(self.action_pick, options[index].token))
            lines.append([*self.list_item(line[0][0], index == choice), *line[1:]])
        return lines

    def _token_lines(self, grid: TokenGrid, most_rows: int) -> list[Line]:
        self._rows, lines = grid.rows, list[Line]()
        for row in grid.rows_around(self._position, most_rows):
            x = 0
            for position in row:
                self.button(x, len(lines), grid.width_at(position), partial(self._go_to, position))
                x += grid.width_at(position) + 1
            lines += grid.lines(row, self._position, self.palette)
        return lines


def _unknown(sequence: PartialSequence) -> str:
    """The probability of the tokens that a server does not give."""
    if not sequence.model.top_tokens:
        return ""
    logp = remainder_of(sequence.model.rows(np.array([sequence.state])))
    return f" · {UNKNOWN_LABEL} {short_figure(logp)}" if logp > -np.inf else ""
