"""One distribution as bars, before and after rescaling."""

import math
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from tui_textgen.engine.formatting import probability_text
from tui_textgen.engine.sampling.comparison import Comparison, likeliest
from tui_textgen.engine.sampling.remainder import is_exact, remainder_of
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, bar, fitted, token_label, width_of

Bar = tuple[str, float, float]  # a label, and its log-probability before and after
UNKNOWN_LABEL = "unknown"  # the tokens that a server does not give, together


def short_figure(logp: float) -> str:
    """At most five cells."""
    text = probability_text(logp)
    return text if len(text) <= 5 else ">0"


def visible_share(logp: float, top: float = 1) -> float:
    """A probability as a share of `top`, which is zero only if it truly is."""
    return max(math.exp(logp) / top, 1e-9 * (logp > -math.inf))


def change_bar(before: float, after: float, width: int, palette: Palette, stripe: int = 0) -> Line:
    """Lengths are shares of `width`. What was gained is pale; what was lost is grey."""
    solid, old = bar(after * width) or "▏" * (after > 0), round(before * width)
    tones = palette.bars[stripe % 2]
    if (after - before) * width > 0.5:
        gained = solid[old:].replace("█", "▓") if palette.no_color else solid[old:]
        line = [(solid[:old], tones.kept), (gained, tones.gained)]
    else:
        lost = ("░" if palette.no_color else "█") * (old - len(solid))
        line = [
            (solid, tones.on_lost if (before - after) * width > 0.5 else tones.kept),
            (lost, tones.lost),
        ]
    return [*line, (" " * (width - width_of(line)), palette.text)]


def bar_lines(
    bars: Sequence[Bar], width: int, palette: Palette, others: Sequence[Bar] = (), exact: bool = True
) -> list[Line]:
    """`others` are last lines with figures but no bar. Unless `exact`, the figures after are estimates."""
    label_width = min(max(cell_len(label) for label, _, _ in bars), width // 3)
    figures = [(short_figure(q), "≈" * (not exact) + short_figure(p)) for _, q, p in [*bars, *others]]
    left, right = (max(4, *map(len, side)) for side in zip(*figures, strict=True))
    room = max(1, width - label_width - left - right - 5)
    # Bars are to scale with 1 where that leaves them visible.
    top = min(1, max(1e-12, *(max(2 * math.exp(q), math.exp(p)) for _, q, p in bars)))
    lines = [
        [
            (fitted(label, label_width) + " ", palette.text),
            *change_bar(math.exp(q) / top, visible_share(p, top), room, palette, index),
        ]
        for index, (label, q, p) in enumerate(bars)
    ]
    lines += ([(fitted(label, label_width + 1 + room), palette.muted)] for label, _, _ in others)
    for line, (old, new) in zip(lines, figures, strict=True):
        line += [(f" {old:>{left}} → ", palette.muted), (f"{new:>{right}}", palette.text)]
    return lines


def spaced(lines: list[Line], height: int) -> list[Line]:
    """With a blank line between each two, if there is room."""
    return [line for each in lines for line in (each, [])][:-1] if 2 * len(lines) <= height + 1 else lines


def comparison_lines(comparison: Comparison, width: int, height: int, palette: Palette) -> list[Line]:
    before, after = comparison.before, comparison.after
    if height < 1:
        return []
    possible = int(after.multiplicity[np.isfinite(np.maximum(before.logp, after.logp))].sum())
    unknown = [(UNKNOWN_LABEL, remainder_of(before), remainder_of(after))]
    unknown *= remainder_of(before) > -math.inf and height > 1
    room = height - len(unknown)
    tokens, q, p = likeliest(before, after, room - (possible > room > 1))
    labels = (token_label(comparison.words[token]) for token in tokens)
    bars = list(zip(labels, q.tolist(), p.tolist(), strict=True))
    others: list[Bar] = []
    if possible > len(bars) and room > 1:
        left = before.multiplicity - np.bincount(before.entries_at(tokens)[0], minlength=len(before.logp))
        others.append((f"{possible - len(bars):,} more", before.log_mass(left), after.log_mass(left)))
    return spaced(bar_lines(bars, width, palette, others + unknown, is_exact(after)), height)
