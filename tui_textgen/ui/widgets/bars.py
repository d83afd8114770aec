"""One distribution as bars, before and after rescaling."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len

from tui_textgen.engine.figures import probability_text
from tui_textgen.engine.sampling.compare import likeliest
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.ui.theme import Ink
from tui_textgen.ui.widgets.canvas import Line, bar, fitted, width_of


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """One row, before and after."""

    name: str
    before: Rows
    after: Rows
    label: Callable[[int], str]


def change_bar(before: float, after: float, width: int, ink: Ink, stripe: int = 0) -> Line:
    """Lengths are shares of `width`. What was gained is pale; what was lost is a ghost."""
    solid, old, tones = bar(after * width) or "▏" * (after > 0), round(before * width), ink.bars[stripe % 2]
    if (after - before) * width > 0.5:
        gained = solid[old:].replace("█", "▓") if ink.no_color else solid[old:]
        line = [(solid[:old], tones.kept), (gained, tones.gained)]
    else:
        ghost = ("░" if ink.no_color else "█") * (old - len(solid))
        line = [
            (solid, tones.on_ghost if (before - after) * width > 0.5 else tones.kept),
            (ghost, tones.ghost),
        ]
    return [*line, (" " * (width - width_of(line)), ink.text)]


def comparison_lines(comparison: Comparison, width: int, height: int, ink: Ink) -> list[Line]:
    before, after = comparison.before, comparison.after
    if height < 1:
        return []
    possible = int(after.multiplicity[np.isfinite(np.maximum(before.logp, after.logp))].sum())
    tokens, q, p = likeliest(before, after, height - (possible > height > 1))
    rows = list(zip(map(comparison.label, tokens.tolist()), q.tolist(), p.tolist(), strict=True))
    label_width = min(max(cell_len(label) for label, _, _ in rows), width // 3)
    figures = [(_figure(q), _figure(p)) for _, q, p in rows]
    others = None
    if possible > len(rows) and height > 1:
        others = tuple(_figure(_log_remainder(side, tokens.tolist())) for side in (before, after))
    left, right = (max(4, *map(len, side)) for side in zip(*figures, *filter(None, [others]), strict=True))
    room = max(1, width - label_width - left - right - 5)
    # Bars are to scale with 1 where that leaves them visible.
    top = min(1, max(2 * math.exp(q.max()), math.exp(p.max())))

    def numbers(old: str, new: str) -> Line:
        return [(f" {old:>{left}} → ", ink.muted), (f"{new:>{right}}", ink.text)]

    lines = [
        [
            (fitted(label, label_width) + " ", ink.text),
            *change_bar(
                math.exp(old) / top, max(math.exp(new) / top, 1e-9 * (new > -math.inf)), room, ink, index
            ),
            *numbers(*figure),
        ]
        for index, ((label, old, new), figure) in enumerate(zip(rows, figures, strict=True))
    ]
    if 2 * len(lines) <= height + 1 and not others:
        return [line for spaced in lines for line in (spaced, [])][:-1]
    if others:
        lines.append(
            [(fitted(f"{possible - len(rows):,} more", label_width + 1 + room), ink.muted), *numbers(*others)]
        )
    return lines


def _figure(logp: float) -> str:
    text = probability_text(logp)
    return text if len(text) <= 5 else ">0"


def _log_remainder(row: Rows, shown: list[int]) -> float:
    counts = np.where(np.isin(row.tokens, shown), 0, row.multiplicity)
    counts[-1] -= len(shown) - np.isin(shown, row.tokens).sum()
    return float(np.logaddexp.reduce(row.logp[counts > 0] + np.log(counts[counts > 0]), initial=-np.inf))
