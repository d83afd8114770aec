"""How far one method takes a distribution from three reference ones, at every temperature."""

import math
from dataclasses import astuple

import numpy as np
from rich.style import Style
from textual.reactive import reactive

from tui_textgen.engine.sampling.prediction import divergence_curves
from tui_textgen.engine.settings import Method
from tui_textgen.ui.rescale.distribution import Distribution
from tui_textgen.ui.widgets.canvas import HelpText, Line, Pane, first_that_fits, width_of
from tui_textgen.ui.widgets.plot import Curve, Plot, VerticalAxis

_SPAN = 0.01, 100
_TEMPERATURES = np.geomspace(*_SPAN, 57)
_NAMES = ("original", "o"), ("uniform", "u"), ("one-hot", "1")
_AS_GOOD_AS_ZERO = 5e-4


class DivergencePane(Pane):
    HELP_TEXT = HelpText(
        "Divergences",
        """
The Kullback-Leibler divergence measures how unlike two distributions are: zero only if they are the same.

    D(a‖b) = Σ a · log(a / b)

    original   D(q‖p)
    uniform    D(p‖uniform)
    one-hot    D(one-hot‖p), the one-hot being q's likeliest

Look where each curve touches the floor. Both methods become one-hot when cold. Freezing is the original at
T = 1, but never becomes uniform while q has a zero. Thermal becomes uniform, but is never the original.
The shaded band is the gap that the curve never closes. Heights are on a square-root scale, to show it.
""",
    )

    distribution: reactive[Distribution | None] = reactive(None)
    temperature = reactive(1.0)
    watch_temperature = Pane.repaint

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method: Method = method
        self._values = np.zeros((3, len(_TEMPERATURES)))
        self._closest = 0.0
        self._plot: tuple[object, Plot] | None = None

    def watch_distribution(self) -> None:
        if self.distribution:
            self._values = self._at(_TEMPERATURES)
            if self.method == "freezing":
                self._closest = self._at(np.array([math.inf]))[1, 0]
            else:  # the lowest point may lie between two that are plotted, or left of them all
                self._closest = self._lowest_to_original()
        self.repaint()

    def _at(self, temperatures: np.ndarray) -> np.ndarray:
        assert self.distribution
        curves = divergence_curves(self.distribution.row, self.method, temperatures)
        return np.array([astuple(each) for each in curves]).T

    def _lowest_to_original(self) -> float:
        """D(q‖p) is convex in 1/T, so closing in on its lowest value finds its minimum."""
        low, high = 1e-7, 1e7
        for _ in range(5):
            temperatures = np.geomspace(low, high, 9)
            values = self._at(temperatures)[0]
            best = int(np.argmin(values))
            low, high = temperatures[max(0, best - 1)], temperatures[min(8, best + 1)]
        return float(values[best])

    def titles(self, width: int) -> tuple[str, Line]:
        palette, reference = self.palette, "uniform" if self.method == "freezing" else "the original"
        if self._closest < _AS_GOOD_AS_ZERO:
            return self.method.capitalize(), [(f"can be {reference} here", palette.muted)]
        style = palette.accent if self.method == "freezing" else palette.key
        never = f"never {reference}", style
        floor = f": D ≥ {math.floor(self._closest * 1000) / 1000:.3f}", palette.muted
        return self.method.capitalize(), first_that_fits(width, [never, floor], [never])

    def paint(self, width: int, height: int) -> list[Line]:
        if self.distribution is None:
            return []
        palette = self.palette
        styles = palette.primary, palette.accent + Style(bold=False), palette.secondary
        names = [(name + " ", style) for (name, _), style in zip(_NAMES, styles, strict=True)]
        figures: Line = []
        for name, value in zip(names, self._at(np.array([self.temperature]))[:, 0], strict=True):
            figures += name, ("∞  " if value > 999 else f"{value:.2f}  ", palette.text)
        if width_of(figures) - 2 <= width:
            legend = [figures]
        else:
            legend = [figures[:4], figures[4:]] if width > 29 else [names]
        key = self.distribution, width, height - len(legend), palette
        if self._plot is None or self._plot[0] != key:
            top = math.ceil(1.05 * max(self._values[1:].max(), self._closest * 1.3, 0.4) * 10) / 10
            curves = [
                Curve(_TEMPERATURES, np.minimum(values, 1e6), style, glyph)
                for values, style, (_, glyph) in zip(self._values, styles, _NAMES, strict=True)
            ]
            # The curve that never reaches the floor is painted last, so that nothing hides its gap.
            curves = curves[::-1] if self.method == "thermal" else [curves[2], curves[0], curves[1]]
            tint = palette.tints["accent" if self.method == "freezing" else "primary"]
            axis = VerticalAxis(top, f"{top:.1f}", 0.5, self._closest, tint)
            self._plot = key, Plot(curves, _SPAN, axis, width, height - len(legend), palette)
        return [*legend, *self._plot[1].lines(self.temperature)]
