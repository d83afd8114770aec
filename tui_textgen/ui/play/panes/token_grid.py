"""A text as wrapped rows of tokens, each over its probability."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np
from rich.cells import cell_len

from tui_textgen.session.items import StreamItem
from tui_textgen.ui.play.panes.sentences import LOOP, loop_style
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.bars import short_figure
from tui_textgen.ui.widgets.canvas import Line, clipped, fitted, safe, token_label
from tui_textgen.ui.widgets.scale import ProbabilityScale

FORK = "◆"


class TokenGrid:
    """A position is the number of a step, and the prompt stands at −1."""

    def __init__(self, item: StreamItem, width: int) -> None:
        self._item, self.forks, starts = item, item.forks(), set(item.loop_starts)
        self._marked = {*self.forks, *starts}
        self._logps = [step.taken.before if item.is_greedy else step.taken.after for step in item.steps]
        opening = clipped(safe(item.prompt.text), width // 2, keep_end=True)
        cells = [_cell(opening or ("reply:" if item.prompt.is_chat else "[SoS]"), None, "")]
        for position, step in enumerate(item.steps):
            marks = "*" * step.by_hand + FORK * (position in self.forks) + LOOP * (position in starts)
            is_exact = step.taken.is_exact or item.is_greedy
            cells.append(_cell(step.taken.word, self._logps[position], marks, is_exact))
        cells += [] if item.sentence else [_cell(" ? ", None, FORK * (len(item.steps) in self.forks))]
        self._cells, self._firsts, used = cells, [-1], 0
        for position, (_, _, size) in enumerate(cells, -1):
            if used and used + size > width:
                self._firsts.append(position)
                used = 0
            used += size + 1
        self.rows = list(map(range, self._firsts, [*self._firsts[1:], len(cells) - 1]))

    def rows_around(self, cursor: int, count: int) -> list[range]:
        current = bisect_right(self._firsts, cursor) - 1
        return self.rows[max(0, min(current - count // 2, len(self.rows) - count)) :][:count]

    def width_at(self, position: int) -> int:
        """Without the space after it."""
        return self._cells[position + 1][2]

    def lines(self, row: range, cursor: int, palette: Palette) -> tuple[Line, Line]:
        """The row's tokens, and the figures under them."""
        item, scale = self._item, ProbabilityScale(self._item.vocabulary_size)
        words: Line = []
        figures: Line = []
        for position in row:
            label, figure, size = self._cells[position + 1]
            style = palette.muted if position < 0 else palette.text
            if 0 <= position < len(item.steps):
                style = palette.words[int(scale.shades(np.array(self._logps[position])))]
                is_looping = any(position + len(item.prompt.ids) in loop for loop in item.loops)
                if is_looping and not palette.no_color:
                    style += loop_style(palette)
            words += (
                (fitted(label, size, "^"), palette.cursor if position == cursor else style),
                (" ", palette.text),
            )
            figure_style = palette.accent if position in self._marked else palette.muted
            figures.append((fitted(figure, size, "^") + " ", figure_style))
        return words, figures


@lru_cache(4096)  # every token is measured at each repaint, to find the cursor's row
def _cell(word: str, logp: float | None, marks: str, is_exact: bool = True) -> tuple[str, str, int]:
    """A label, the figure under it, and the width that they take."""
    label = word if logp is None else clipped(token_label(word), 20)
    figure = "≈" * (not is_exact) + ("" if logp is None else short_figure(logp).removesuffix(".00")) + marks
    return label, figure, max(cell_len(label), len(figure))
