"""The method, the temperature, and what they do to the selected row."""

import math
from functools import partial

from textual import events
from textual.binding import Binding
from textual.geometry import Offset
from textual.reactive import reactive

from tui_textgen.engine.formatting import temperature_text
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.comparison import Comparison
from tui_textgen.engine.sampling.remainder import entropy_text
from tui_textgen.engine.sampling.stages.temperature import Temperature
from tui_textgen.engine.settings import METHODS
from tui_textgen.ui import temperature_steps
from tui_textgen.ui.widgets.bars import comparison_lines
from tui_textgen.ui.widgets.canvas import (
    HelpText,
    Line,
    SessionPane,
    clipped,
    first_that_fits,
    safe,
    width_of,
    wrapped,
)

_FORMULAS = {"freezing": "p ∝ q^(1/T)", "thermal": "p ∝ exp(q/T)", "gumbel": "p ∝ exp((log q + g)/T)"}
_VALUE_WIDTH = 11
_METHODS_WIDTH = sum(len(method) + 2 for method in METHODS) + 2


class TemperaturePane(SessionPane):
    HELP_TEXT = HelpText(
        "Temperature",
        """
Before a token is sampled, its row of probabilities q is rescaled into p. A low temperature T sharpens the row
until only the likeliest token is left. A high one flattens it. Entropy measures how open the choice is.

    Freezing   p ∝ q^(1/T)
    Thermal    p ∝ exp(q/T)
    Gumbel     p ∝ exp((log q + g)/T),  g = −log(−log u)

Freezing is the temperature of large language models: T = 1 changes nothing, and a zero stays zero. Thermal
gives every token of the vocabulary a chance, so grammar breaks. Gumbel adds fresh noise at each step, from
a uniform u; near T = 0 it picks each token exactly as often as q would.

The bars show the row under the heatmap's cursor. A pale end is what a token gained, a grey one what it lost.
A server gives only its likeliest tokens. The rest are "unknown", and ≈ marks a figure that depends on them.
""",
    )
    BINDINGS = [
        Binding("right", "screen.temperature(1)", "temperature", key_display="←→", tooltip="Cooler, hotter"),
        Binding("left", "screen.temperature(-1)", show=False),
        Binding(
            "shift+right",
            "screen.temperature(1, True)",
            show=False,
            key_display="⇧← ⇧→",
            tooltip="A fine step",
        ),
        Binding("shift+left", "screen.temperature(-1, True)", show=False),
        Binding("home", "set(0)", show=False, key_display="home end", tooltip="T = 0, T = ∞"),
        Binding("end", "set(1)", show=False),
    ]

    comparison: reactive[Comparison | None] = reactive(None)
    watch_comparison = SessionPane.repaint

    def action_set(self, share: float) -> None:
        self.session.set_sampling(temperature=temperature_steps.at_position(share))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset_capture(self) - self._slider_at
        if offset.y == 0 and 0 <= offset.x < self._track + 4:
            self.capture_mouse()
            self.action_set((offset.x - 2) / (self._track - 1))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            offset = event.get_content_offset_capture(self) - self._slider_at
            self.action_set((offset.x - 2) / (self._track - 1))

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_scroll_up(self) -> None:
        self.session.set_sampling(temperature=temperature_steps.step(self._chain.temperature, 1))

    def on_mouse_scroll_down(self) -> None:
        self.session.set_sampling(temperature=temperature_steps.step(self._chain.temperature, -1))

    @property
    def _chain(self) -> Chain:
        return self.session.state.chain

    @property
    def _slider_at(self) -> Offset:
        return Offset(_METHODS_WIDTH, 0) if self.size.height == 1 else Offset(0, 1)

    @property
    def _track(self) -> int:
        return max(3, self.size.width - self._slider_at.x - _VALUE_WIDTH - 4)

    def titles(self, width: int) -> tuple[str, Line]:
        others = [stage.text for stage in self._chain.active if not isinstance(stage, Temperature)]
        if others and self.comparison:  # never leave a filter at work unseen
            return "Temperature", [(clipped(safe("+ " + " · ".join(others)), width), self.palette.warning)]
        return "Temperature", [(_FORMULAS[self._chain.method], self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        if height == 1:
            return [[*self._methods(), ("  ", self.palette.text), *self._slider(width - _METHODS_WIDTH)]]
        lines = [self._methods(), self._slider(width)]
        if not self.comparison:
            return lines
        text = self._hint(self.comparison)
        hint = wrapped(text, width, self.palette.warning) if text else []
        if height > 9:
            lines.append([])
        lines.append(self._entropy(self.comparison, width))
        bars = comparison_lines(self.comparison, width, height - len(lines) - len(hint), self.palette)
        return lines + bars + hint

    def _methods(self) -> Line:
        line: Line = []
        for method in METHODS:
            name = f" {method.capitalize()} "
            self.button(width_of(line), 0, len(name), partial(self.session.set_sampling, method=method))
            line.append((name, self.palette.selected if method == self._chain.method else self.palette.muted))
        return line

    def _slider(self, width: int) -> Line:
        palette, track, temperature = self.palette, self._track, self._chain.temperature
        thumb, one = (round(temperature_steps.position(value) * (track - 1)) for value in (temperature, 1))
        filled = "".join("┿" if x == one else "━" for x in range(thumb))
        empty = "".join("┼" if x == one else "─" for x in range(thumb + 1, track))
        rail = [(filled, palette.primary), ("●", palette.key), (empty, palette.faint)]
        value = f"T = {temperature_text(temperature)}", palette.strong
        return self.justified([("0 ", palette.muted), *rail, (" ∞", palette.muted)], [value], width)

    def _entropy(self, comparison: Comparison, width: int) -> Line:
        palette = self.palette
        before, after = entropy_text(comparison.before), entropy_text(comparison.after)
        bits: Line = [(f"{before} → ", palette.muted), (after, palette.text), (" bits", palette.muted)]
        name: Line = [("after ", palette.muted), (comparison.name, palette.accent)]
        right = first_that_fits(width - width_of(name) - 1, [("entropy ", palette.muted), *bits], bits)
        name[1] = clipped(comparison.name, width - width_of(right) - 7, keep_end=True), palette.accent
        return self.justified(name, right, width)

    def _hint(self, comparison: Comparison) -> str:
        """Why thermal gives noise on a large vocabulary."""
        after = comparison.after
        zeros = after.multiplicity * (after.tokens >= after.size)
        unseen = int(zeros.sum())
        share = math.exp(after.log_mass(zeros)) if self._chain.method == "thermal" and unseen >= 50 else 0
        if share <= 0.5:
            return ""
        return f"{unseen:,} unseen tokens share {share:.0%}: noise until T is near 0.02."
