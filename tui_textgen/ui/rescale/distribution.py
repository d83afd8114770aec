"""A distribution that can be edited, under each of the three methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from rich.cells import cell_len
from textual.binding import Binding
from textual.message import Message
from textual.reactive import reactive

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.sampling.comparison import likeliest
from tui_textgen.engine.sampling.noise import seed_keys
from tui_textgen.engine.sampling.rescale import rescale
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import METHODS
from tui_textgen.ui.widgets.bars import change_bar, short_figure, spaced, visible_share
from tui_textgen.ui.widgets.canvas import HelpText, Line, SessionPane, clipped, fitted, token_label

MOST_ITEMS = 8
_LIKELIEST = 4


@dataclass(frozen=True, eq=False, repr=False)
class Distribution:
    """One row, with a line on screen for each of its few tokens, or for its likeliest and the rest."""

    title: str
    row: Rows
    words: Sequence[str]

    @cached_property
    def tokens(self) -> list[int]:
        if self.row.size <= MOST_ITEMS:
            return list(range(self.row.size))
        chosen: list[int] = likeliest(self.row, self.row, _LIKELIEST)[0].tolist()
        return chosen

    @cached_property
    def items(self) -> list[tuple[str, Floats]]:
        """Each line's label, and how many tokens of each entry of the row it stands for."""
        row, items = self.row, []
        for token, entry in zip(self.tokens, row.entries_at(np.array(self.tokens))[0], strict=True):
            items.append((token_label(self.words[token]), (np.arange(len(row.logp)) == entry) * 1.0))
        left = row.multiplicity - sum(counts for _, counts in items)
        for name, counts in (("more", left * np.isfinite(row.logp)), ("zeros", left * np.isinf(row.logp))):
            if counts.any():
                items.append((f"{counts.sum():,.0f} {name}", counts))
        return items

    def item_logp(self, rows: Rows) -> list[float]:
        return [rows.log_mass(counts) for _, counts in self.items]


class DistributionPane(SessionPane):
    HELP_TEXT = HelpText(
        "Three ways to rescale",
        """
On the left is a distribution q, which you can edit. Beside it is what each method makes of it at this
temperature.

    Freezing   p ∝ q^(1/T)
    Thermal    p ∝ exp(q/T)
    Gumbel     p ∝ exp((log q + g)/T),  g = −log(−log u)

Watch the zero. Freezing and Gumbel keep it at any temperature; thermal brings it to life. The first
distribution is the one in Yuji Okamoto's article on sharpening and smoothing probabilities.
""",
    )
    BINDINGS = [
        Binding("down", "select(1)", "item", key_display="↑↓", tooltip="Choose an item"),
        Binding("up", "select(-1)", show=False),
        Binding("right", "nudge(0.05)", "weight", key_display="←→", tooltip="Lower or raise its weight"),
        Binding("left", "nudge(-0.05)", show=False),
        Binding("shift+right", "nudge(0.01)", show=False, key_display="⇧← ⇧→", tooltip="A fine step"),
        Binding("shift+left", "nudge(-0.01)", show=False),
        Binding("0", "nudge(-1e309)", "zero", tooltip="Make it zero"),
        Binding("enter", "screen.type_weights", "type all", key_display="enter", tooltip="Type the weights"),
    ]

    @dataclass
    class Nudged(Message):
        index: int
        change: float

    distribution: reactive[Distribution | None] = reactive(None)
    selected = reactive(0)

    def watch_distribution(self) -> None:
        if self.distribution:
            self.selected = min(self.selected, len(self.distribution.tokens) - 1)
            self.styles.min_height = len(self.distribution.items) + 3
        self.repaint()

    watch_selected = watch_distribution

    def action_select(self, step: int) -> None:
        if self.distribution:
            self.selected = (self.selected + step) % len(self.distribution.tokens)

    def action_nudge(self, change: float) -> None:
        self.post_message(self.Nudged(self.selected, change))

    def titles(self, width: int) -> tuple[str, Line]:
        title = clipped(self.distribution.title, width) if self.distribution else ""
        return title, [("pale: gained · grey: lost", self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        shown, palette = self.distribution, self.palette
        if shown is None:
            return []
        chain, keys = self.session.state.chain, seed_keys(self.session.state.noise_seed, np.array([0]))
        rows = [shown.row, *(rescale(shown.row, name, chain.temperature, keys) for name in METHODS)]
        columns = list(map(shown.item_logp, rows))
        margin = min(max(cell_len(label) for label, _ in shown.items), width // 6) + 3
        cell = (width - margin + 2) // 4
        room = max(1, cell - 8)

        header: Line = [(" " * margin, palette.text)]
        for name, each in zip(("original", *METHODS), rows, strict=True):
            bits = f" {each.entropy()[0]:.2f} bits" if cell > 19 else ""
            style = palette.key if name == chain.method else palette.strong
            header += [(name.capitalize(), style), (bits.ljust(cell - len(name)), palette.muted)]
        lines = []
        for index, (label, _) in enumerate(shown.items):
            chosen = index == self.selected and self.has_focus
            line = self.list_item(fitted(label, margin - 3, ">") + " ", chosen)
            for column in columns:
                logp, original = column[index], columns[0][index]
                if logp == -math.inf:
                    line.append(("    0 zero".ljust(cell), palette.accent))
                else:
                    revived = original == -math.inf
                    line.append((f"{short_figure(logp):>5} ", palette.warning if revived else palette.text))
                    line += change_bar(math.exp(original), visible_share(logp), room, palette, index)
                    line.append(("  ", palette.text))
            lines.append(line)
        lines = spaced(lines, height - 1)
        for index, y in enumerate(y for y, line in enumerate(lines, 1) if line):
            self.button(0, y, width, partial(self.action_select, index - self.selected))
        return [header, *lines]
