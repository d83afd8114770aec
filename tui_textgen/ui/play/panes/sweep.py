"""How the texts change with one setting of the chain."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from textual.binding import Binding

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import probability_text, temperature_text
from tui_textgen.engine.sampling.generate import check_model
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.sweep import QUICK, SLOW, SweepProgress, settings
from tui_textgen.engine.settings import option_name
from tui_textgen.session.events import Computed, ModelChanged, StateChanged, StreamChanged
from tui_textgen.session.session import Session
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
from tui_textgen.ui.widgets.plot import Curve, Plot, VerticalAxis

_GAP, _NARROWEST, _LOWEST = 2, 14, 7  # of a chart, in cells
_SHARE = "{:.0%}".format
_FORMATS: dict[str, Callable[[float], str]] = {
    "repetition": _SHARE,
    "finished": _SHARE,
    "new": _SHARE,
    "diversity": lambda pairs: f"{pairs:.1f}" if pairs < 10 else f"{pairs:.0f}",
    "likelihood": lambda p: probability_text(math.log(p)) if p else "0",
}
_WORTH_A_CHART = 0.02  # a share that varies by less than this tells nothing


class SweepPane(SessionPane):
    HELP_TEXT = HelpText(
        "Sweep",
        f"""
At each value of one setting, {QUICK.counts[-1]} texts ({SLOW.counts[-1]} from a pretrained model) are sampled
with the present prompt, length and other settings, and measured. The first curves are rough, from a few
short texts. The last line says how far they have come.

    repetition   the share of a text's token 4-grams that repeat
    finished     the share that ended by themselves, and were not cut
    new          the share that are not copied from the corpus
    diversity    how many pairs of tokens they use, in effect: 2^entropy
    likelihood   a token's mean probability under the unrescaled model

A good value is where repetition has fallen and diversity has risen, and likelihood has not yet fallen far.
The line marks where you are. Repetition and finished are left out while no text repeats or is cut. A
temperature key never runs a pretrained model, so another setting's curves wait for enter. With a server, ≈
says that its top tokens alone were sampled.
""",
    )
    BINDINGS = [
        Binding("down", "select(1)", "setting", key_display="↑↓", tooltip="Choose the setting to sweep"),
        Binding("up", "select(-1)", show=False),
        Binding("right", "adjust(1)", "adjust", key_display="←→", tooltip="Lower or raise its value"),
        Binding("left", "adjust(-1)", show=False),
        Binding("0,backspace,delete", "reset", "reset", tooltip="Back to its default"),
        Binding("enter", "resample", show=False, tooltip="Sample again, at the present temperature"),
    ]

    FOLLOWS = StateChanged, ModelChanged, Computed

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setting = "temperature"
        self._swept: tuple[LanguageModel, Request, str] | None = None  # what the curves are of

    def on_mount(self) -> None:
        self.session.events.follow(self.keep_current, StateChanged, StreamChanged)

    def keep_current(self) -> None:
        """The sweep is computed only while it is shown."""
        stream, name = self.session.stream, self.setting
        if not (stream.model and self.display):
            self._swept = None
            self.session.sweep.clear()
            return
        request = stream.request
        if self._swept and self._swept[::2] == (stream.model, name):
            # The setting's own value changes no curve, and a temperature key must not run a slow model.
            swept, kept = self._swept[1], [name, *["temperature"] * stream.model.is_slow]
            chain = request.chain.with_options(**{each: swept.chain.options[each] for each in kept})
            if replace(request, chain=chain) == swept:
                return
        self._swept = stream.model, request, name
        self.session.sweep.request(*self._swept, stream.is_running)

    def action_select(self, step: int) -> None:
        """After the temperature they stand in the chain's order, with those that the runtime lacks last.

        A sampler's further settings are there while it is on.
        """
        chain, declared = self.session.state.chain, settings()
        served = {name for name, each in declared.items() if chain.is_served(each)} | {self.setting}
        names = [name for name in chain.options if name in served]
        runtime = chain.conventions
        names.sort(key=lambda name: (name != "temperature", bool(runtime and not runtime.has(name))))
        self.setting = names[(names.index(self.setting) + step) % len(names)]
        self.keep_current()
        self.repaint()

    def action_resample(self) -> None:
        if self._other_temperature is not None or self.session.sweep.problem:
            self._swept = None
            self.session.sweep.clear()
            self.keep_current()
            self.repaint()

    @property
    def _other_temperature(self) -> float | None:
        """The one at which the curves were measured, if that has been turned since."""
        if self._swept is None or self.setting == "temperature":
            return None
        then = self._swept[1].chain.temperature
        return None if then == self.session.state.chain.temperature else then

    def action_adjust(self, direction: int) -> None:
        self._set(settings()[self.setting].step(self._value, direction, ""))

    def action_reset(self) -> None:
        self._set(settings()[self.setting].default)

    def _set(self, value: float) -> None:
        try:
            chain = self.session.state.chain.with_options(**{self.setting: value})
            if model := self.session.stream.model:  # without one, this may be the way back from a refusal
                check_model(model, chain)
            self.session.set_chain(chain)
        except TextgenError as error:
            self.session.warn(error)

    @property
    def _value(self) -> float:
        chain = self.session.state.chain
        return chain.window if (value := chain.options[self.setting]) is None else value

    def titles(self, width: int) -> tuple[str, Line]:
        label, shown = option_name(self.setting)[2:], settings()[self.setting].display(self._value)
        title, hint = f"Sweep · {label}", f"▲ {label} {shown}"
        if self.setting == "temperature":
            title, hint = f"Sweep · {self.session.state.chain.method}", f"▲ T = {shown}"
        hints = (f"{hint} · ↑↓ setting · esc close", f"{hint} · esc close", hint)
        return title, first_that_fits(width, *([(each, self.palette.muted)] for each in hints))

    def paint(self, width: int, height: int) -> list[Line]:
        sweep, stream = self.session.sweep, self.session.stream
        if stream.model is None:
            return self.centred(safe(stream.problem) or "There is no model to sample from.", width, height)
        if not (sweep.is_current and (result := sweep.result) and len(result.points) > 1):
            problem = sweep.is_current and (sweep.problem or (sweep.result and self._refusal(sweep.result)))
            if problem and sweep.problem and stream.model.top_tokens:  # the server may come back
                problem += " Press enter to try again."
            return self.centred(safe(problem or "Sampling at each value…"), width, height)
        chain = self.session.state.chain.with_options(**{self.setting: result.values[1]})
        about = (
            each for each in chain.caveats() if re.search(rf"{option_name(self.setting)}(?![\w-])", each)
        )
        warning = safe(self._refusal(result) or next(about, ""))
        notes = wrapped(warning, width, self.palette.warning)[:2] if warning else []
        notes.append(self._status(result, width))
        return [*self._charts(result, width, height - len(notes)), *notes]

    @staticmethod
    def _refusal(result: SweepProgress) -> str:
        return next((f"Left out: {reason}" for reason in result.refusals.values()), "")

    def _status(self, result: SweepProgress, width: int) -> Line:
        stream, palette = self.session.stream, self.palette
        assert self._swept
        full = self._swept[1].max_tokens
        if (temperature := self._other_temperature) is not None:
            return [(f"at T = {temperature_text(temperature)} · enter samples again", palette.warning)]
        texts = f"{len(result.points)} values × {stream.counted(result.count)}"
        length = f"{result.length} of {full} tokens" if result.length < full else f"up to {full} tokens"
        states = [""] if result.is_final else [f" · refining {self.session.sweep.activity}".rstrip(), " …"]
        choices = ([(f"{texts} · {length}{state}", palette.muted)] for state in states)
        return first_that_fits(width, *choices, [(clipped(length + states[-1], width), palette.muted)])

    def _charts(self, result: SweepProgress, width: int, height: int) -> list[Line]:
        """As many as fit. Any others are given as figures."""
        curves, columns = self._curves(result), max(1, (width + _GAP) // (_NARROWEST + _GAP))
        here, ticks = self._place(result.values), self._ticks(result.values)
        figures = {
            name: (" " if result.is_exact else " ≈")
            + _FORMATS[name](float(curve.at(np.clip([here], curve.xs[0], curve.xs[-1]))[0]))
            for name, curve in curves.items()
        }
        rows = 2 if height >= 2 * _LOWEST and (len(curves) > 3 or len(curves) > columns) else 1
        columns = min(columns, math.ceil(len(curves) / rows))
        charted, others = list(curves)[: rows * columns], list(curves)[rows * columns :]
        room, tall = (width + _GAP) // columns - _GAP, (height - bool(others)) // rows
        lines: list[Line] = [[] for _ in range(max(0, height - bool(others)))]
        for index, name in enumerate(charted):
            curve, (row, column) = curves[name], divmod(index, columns)
            top = 1 if name in ("new", "finished") else max(float(curve.values.max()), 0.01)
            axis, span = VerticalAxis(top, _FORMATS[name](top)), (min(ticks), max(ticks))
            plot = Plot([curve], span, axis, room, tall - 1, self.palette, ticks)
            figure = figures[name], self.palette.strong
            heading = first_that_fits(
                room, *([(each, curve.style), figure] for each in (name, name[:6] + "."))
            )
            for line, part in zip(lines[row * tall :][:tall], [heading, *plot.lines(here)], strict=False):
                line += [(" " * (column * (room + _GAP) - width_of(line)), self.palette.text), *part]
        spans = (((name, curves[name].style), (figures[name] + "  ", self.palette.strong)) for name in others)
        return lines + [[span for pair in spans for span in pair]] * bool(others)

    def _curves(self, result: SweepProgress) -> dict[str, Curve]:
        """Those that tell something, the most telling first."""
        palette, points, stream = self.palette, result.points, self.session.stream
        cures = {"repetition": palette.warning, "finished": palette.accent}
        trade = {"new": palette.good, "diversity": palette.secondary, "likelihood": palette.primary}
        if max(point.repetition for point in points) < _WORTH_A_CHART and not stream.prompt.is_chat:
            del cures["repetition"]
        is_even = np.ptp([point.finished for point in points]) < _WORTH_A_CHART and not stream.prompt.is_chat
        if is_even or result.length < stream.request.max_tokens:  # short drafts are cut whatever the value
            del cures["finished"]
        if points[0].new is None:
            del trade["new"]
        styles = trade | cures if "new" in trade and self.setting == "temperature" else cures | trade
        xs = np.exp2([result.values.index(point.value) for point in points])
        return {
            name: Curve(xs, np.array([vars(point)[name] for point in points]), style, "")
            for name, style in styles.items()
        }

    def _place(self, values: list[float]) -> float:
        """Of the present value. The values stand at the powers of 2, so the plot spaces them evenly."""
        last = values[-2] * 2 if settings()[self.setting].zero_is_no_limit and not values[-1] else values[-1]
        value = last if self._value == values[-1] else self._value
        return float(2 ** np.interp(value, [*values[:-1], last], range(len(values)), -1, len(values)))

    def _ticks(self, values: list[float]) -> dict[float, str]:
        parameter, last = settings()[self.setting], len(values) - 1
        neutral = [values.index(parameter.default)] if parameter.default in values else []
        labels = [
            "off" if parameter.display(value) == "off" else f"{value:g}".removeprefix("0" * (0 < value < 1))
            for value in values
        ]
        return {
            2.0**place: labels[place] for place in (*neutral, 0, last, last // 2, last // 4, 3 * last // 4)
        }
