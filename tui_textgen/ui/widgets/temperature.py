"""The one knob: the method, the temperature, and what they do to the selected row."""

import math
from dataclasses import dataclass, replace
from functools import partial

from textual import events
from textual.binding import Binding
from textual.geometry import Offset
from textual.message import Message
from textual.reactive import reactive

from tui_textgen.engine.figures import stage_text, temperature_text
from tui_textgen.engine.settings import METHODS, Sampling
from tui_textgen.ui import dial
from tui_textgen.ui.widgets.bars import Comparison, comparison_lines
from tui_textgen.ui.widgets.canvas import (
    Lesson,
    Line,
    Pane,
    clipped,
    first_that_fits,
    safe,
    width_of,
    wrapped,
)

_FORMULAS = {"freezing": "p ∝ q^(1/T)", "thermal": "p ∝ exp(q/T)", "gumbel": "p ∝ exp((log q + g)/T)"}
_READING_WIDTH = 11
_METHODS_WIDTH = sum(len(method) + 2 for method in METHODS) + 2


@dataclass
class SamplingChosen(Message):
    sampling: Sampling


class TemperaturePane(Pane):
    LESSON = Lesson(
        "Temperature",
        """
Before a token is drawn, its row of probabilities q is rescaled into p. A low temperature T sharpens the row
until only the likeliest token is left. A high one flattens it. Entropy measures how open the choice is.

    Freezing   p ∝ q^(1/T)
    Thermal    p ∝ exp(q/T)
    Gumbel     p ∝ exp((log q + g)/T),  g = −log(−log u)

Freezing is the temperature of large language models: T = 1 changes nothing, and a zero stays zero. Thermal
gives every token of the vocabulary a chance, so grammar breaks. Gumbel adds fresh noise at each step, from
a uniform u; near T = 0 it picks each token exactly as often as q would.

The bars show the row under the heatmap's cursor. A pale end is what a token gained, a ghost what it lost.
""",
    )
    BINDINGS = [
        Binding("right", "app.heat(1)", "temperature", key_display="←→", tooltip="Cooler, hotter"),
        Binding("left", "app.heat(-1)", show=False),
        Binding("shift+right", "app.heat(1, True)", show=False, key_display="⇧← ⇧→", tooltip="A fine step"),
        Binding("shift+left", "app.heat(-1, True)", show=False),
        Binding("home", "set(0)", show=False, key_display="home end", tooltip="T = 0, T = ∞"),
        Binding("end", "set(1)", show=False),
    ]

    sampling = reactive(Sampling())
    comparison: reactive[Comparison | None] = reactive(None)

    def watch_sampling(self) -> None:
        self.repaint()

    def watch_comparison(self) -> None:
        self.repaint()

    def action_set(self, share: float) -> None:
        self._choose(temperature=dial.at_position(share))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset_capture(self) - self._slider_at
        if offset.y == 0 and 0 <= offset.x < self._track + 4:
            self.capture_mouse()
            self.action_set((offset.x - 2) / (self._track - 1))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self.action_set(
                (event.get_content_offset_capture(self).x - self._slider_at.x - 2) / (self._track - 1)
            )

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_scroll_up(self) -> None:
        self._choose(temperature=dial.step(self.sampling.temperature, 1))

    def on_mouse_scroll_down(self) -> None:
        self._choose(temperature=dial.step(self.sampling.temperature, -1))

    def _choose(self, **changes: object) -> None:
        self.post_message(SamplingChosen(replace(self.sampling, **changes)))  # type: ignore[arg-type]

    @property
    def _slider_at(self) -> Offset:
        return Offset(_METHODS_WIDTH, 0) if self.size.height == 1 else Offset(0, 1)

    @property
    def _track(self) -> int:
        return max(3, self.size.width - self._slider_at.x - _READING_WIDTH - 4)

    def titles(self, width: int) -> tuple[str, Line]:
        others = [
            stage_text(self.sampling, stage)
            for stage in self.sampling.order()
            if stage != "temperature" and self.sampling.is_on(stage)
        ]
        if others and self.comparison:  # never leave a filter at work unseen
            return "Temperature", [(clipped(safe("+ " + " · ".join(others)), width), self.ink.warning)]
        return "Temperature", [(_FORMULAS[self.sampling.method], self.ink.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        if height == 1:
            return [[*self._methods(), ("  ", self.ink.text), *self._slider(width - _METHODS_WIDTH)]]
        lines = [self._methods(), self._slider(width)]
        if not self.comparison:
            return lines
        hint = (
            wrapped(self._hint(self.comparison), width, self.ink.warning)
            if self._hint(self.comparison)
            else []
        )
        if height > 9:
            lines.append([])
        lines.append(self._entropy(self.comparison, width))
        return (
            lines + comparison_lines(self.comparison, width, height - len(lines) - len(hint), self.ink) + hint
        )

    def _methods(self) -> Line:
        line: Line = []
        for method in METHODS:
            name = f" {method.capitalize()} "
            self.button(width_of(line), 0, len(name), partial(self._choose, method=method))
            line.append((name, self.ink.selected if method == self.sampling.method else self.ink.muted))
        return line

    def _slider(self, width: int) -> Line:
        ink, track = self.ink, self._track
        knob, one = (round(dial.position(value) * (track - 1)) for value in (self.sampling.temperature, 1))
        rail = "".join(
            ("┿" if x < knob else "┼") if x == one else "━" if x < knob else "─" for x in range(track)
        )
        slider = [
            ("0 ", ink.muted),
            (rail[:knob], ink.primary),
            ("●", ink.key),
            (rail[knob + 1 :], ink.faint),
            (" ∞", ink.muted),
        ]
        return self.justified(
            slider, [(f"T = {temperature_text(self.sampling.temperature)}", ink.strong)], width
        )

    def _entropy(self, comparison: Comparison, width: int) -> Line:
        ink = self.ink
        before, after = (f"{rows.entropy()[0]:.2f}" for rows in (comparison.before, comparison.after))
        bits: Line = [(f"{before} → ", ink.muted), (after, ink.text), (" bits", ink.muted)]
        name: Line = [("after ", ink.muted), (comparison.name, ink.accent)]
        right = first_that_fits(width - width_of(name) - 1, [("entropy ", ink.muted), *bits], bits)
        name[1] = clipped(comparison.name, width - width_of(right) - 7, keep_end=True), ink.accent
        return self.justified(name, right, width)

    def _hint(self, comparison: Comparison) -> str:
        """Why thermal gives noise on a large vocabulary."""
        after = comparison.after
        zeros = after.multiplicity * (after.tokens >= after.size)
        unseen = int(zeros.sum())
        if self.sampling.method != "thermal" or unseen < 50:
            return ""
        share = math.exp(after.log_mass(zeros))
        return (
            f"{unseen:,} unseen tokens share {share:.0%}: noise until T is near 0.02." if share > 0.5 else ""
        )
