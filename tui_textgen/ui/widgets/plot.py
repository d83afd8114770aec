"""Curves against a logarithmic axis, in braille dots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from rich.style import Style

from tui_textgen.engine.arrays import Floats
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, Span, merged

_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])  # the bit of each dot of a braille cell
_BLANK = 0x2800


@dataclass(frozen=True, eq=False)
class Curve:
    xs: Floats
    values: Floats
    style: Style
    glyph: str  # painted instead of dots where there is no colour to tell curves apart

    def at(self, xs: Floats) -> Floats:
        """NaN outside what was measured."""
        wanted, known = np.log(xs), np.log(self.xs)
        values: Floats = np.interp(wanted, known, self.values, np.nan, np.nan)
        return values


@dataclass(frozen=True)
class VerticalAxis:
    top: float
    top_label: str
    power: float = 1
    band: float = 0  # shaded from the floor up to this value
    band_colour: Style | None = None

    def share(self, values: Floats) -> Floats:
        shares: Floats = (values / self.top) ** self.power
        return shares


def _powers_of_ten(span: tuple[float, float]) -> dict[float, str]:
    powers = range(math.ceil(math.log10(span[0])), math.floor(math.log10(span[1])) + 1)
    ordered = sorted(powers, key=lambda power: (power % 2, abs(power)))  # 1 first, where room is short
    return {10.0**power: f"{10.0**power:g}".lstrip("0") for power in ordered}


class Plot:
    """The curves are painted once; marking a place on them is cheap."""

    def __init__(
        self,
        curves: Sequence[Curve],
        span: tuple[float, float],
        axis: VerticalAxis,
        width: int,
        height: int,
        palette: Palette,
        ticks: Mapping[float, str] | None = None,
    ) -> None:
        """Of the `ticks`, the first have the most right to a label. By default they are temperatures."""
        self._ticks, self._name = (_powers_of_ten(span), "T") if ticks is None else (ticks, " ")
        self._curves, self._span, self._axis, self._palette = curves, span, axis, palette
        self._columns, rows = max(2, width - len(axis.top_label) - 1), max(1, height - 2)
        self._cells = [[(" ", palette.faint)] * self._columns for _ in range(rows)]
        xs = np.geomspace(*span, 2 * self._columns)
        xs[np.argmin(np.abs(np.log(xs)))] = 1  # where a curve may just touch the floor
        for curve in curves:
            self._trace(self._dot_rows(curve.at(xs)), curve, palette.no_color and len(curves) > 1)
        self._shaded = int(self._dot_rows(np.array([axis.band]))[0]) // 4 + 1  # the first row wholly below it
        for row in self._cells[self._shaded :]:
            row[:] = (self._on_band(cell) for cell in row)

    def _dot_rows(self, values: Floats) -> Floats:
        dots: Floats = np.rint(np.maximum((1 - self._axis.share(values)) * (4 * len(self._cells) - 1), -1))
        return dots

    def _on_band(self, cell: Span) -> Span:
        if self._palette.no_color:
            return cell[0].replace(" ", "░"), cell[1]
        return cell[0], cell[1] + self._axis.band_colour

    def _trace(self, heights: Floats, curve: Curve, use_glyph: bool) -> None:
        # Each column of dots reaches halfway to its neighbours, so that a steep curve is unbroken.
        padded = np.pad(heights, 1, "edge")
        reach = np.stack([heights, (heights + padded[:-2]) / 2, (heights + padded[2:]) / 2])
        levels = np.arange(4 * len(self._cells))[:, None]
        dots = (levels >= np.fmin.reduce(reach) - 0.25) & (levels <= np.fmax.reduce(reach) + 0.25)
        codes = np.einsum("rdcs,ds->rc", dots.reshape(-1, 4, self._columns, 2).astype(int), _DOTS)
        for row, column in zip(*np.nonzero(codes), strict=True):
            under = max(0, ord(self._cells[row][column][0]) - _BLANK)
            glyph = curve.glyph if use_glyph else chr(_BLANK + (codes[row, column] | under))
            self._cells[row][column] = glyph, curve.style

    def lines(self, x: float) -> list[Line]:
        palette, margin, marked = self._palette, len(self._axis.top_label), self._column(x)
        here = np.clip([x], *self._span)
        crossings = {self._dot_rows(curve.at(here))[0] // 4: ("●", curve.style) for curve in self._curves}
        lines = []
        for index, row in enumerate(self._cells):
            label = self._axis.top_label if index == 0 else "0" if index == len(self._cells) - 1 else ""
            cells, mark = list(row), crossings.get(index, ("│", palette.muted))
            cells[marked] = self._on_band(mark) if index >= self._shaded else mark
            lines.append([(label.rjust(margin), palette.muted), ("│", palette.faint), *merged(cells)])
        axis, ticks = ["─"] * self._columns, " " * (margin + 1 + self._columns)
        for place, text in self._ticks.items():
            column = self._column(place)
            start = max(0, min(margin + 1 + column - len(text) // 2, len(ticks) - len(text)))
            if ticks[max(0, start - 1) : start + len(text) + 1].isspace():
                axis[column] = "┬"
                ticks = ticks[:start] + text + ticks[start + len(text) :]
        inside = self._span[0] <= x <= self._span[1]
        pointer = "▲" if inside else "◀" if x < self._span[0] else "▶"
        rule = [
            (" " * margin + "└" + "".join(axis[:marked]), palette.faint),
            (pointer, palette.strong),
            ("".join(axis[marked + 1 :]), palette.faint),
        ]
        return [*lines, rule, [(self._name + ticks[1:] if ticks[:2].isspace() else ticks, palette.muted)]]

    def _column(self, x: float) -> int:
        low, high = self._span
        share = math.log(min(max(x, low), high) / low) / math.log(high / low)
        return min(self._columns - 1, int(share * self._columns))
