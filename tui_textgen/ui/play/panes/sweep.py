"""How sentences change with the temperature, for this corpus and this chain."""

import math
from collections.abc import Callable

import numpy as np
from textual.reactive import reactive

from tui_textgen.engine.figures import probability_text, temperature_text
from tui_textgen.engine.sampling.sweep import FEW_SENTENCES, SENTENCES, SweepPoint, sweep_range
from tui_textgen.engine.settings import Sampling
from tui_textgen.ui.widgets.canvas import Lesson, Line, Pane, first_that_fits, width_of
from tui_textgen.ui.widgets.plot import Curve, Height, Plot

_GAP = 2
_FORMATS: dict[str, Callable[[float], str]] = {
    "new": lambda share: f"{share:.0%}",
    "diversity": lambda pairs: f"{pairs:.1f}" if pairs < 10 else f"{pairs:.0f}",
    "likelihood": lambda p: probability_text(math.log(p)) if p else "0",
}


class SweepPane(Pane):
    LESSON = Lesson(
        "Sweep",
        f"""
At each temperature {SENTENCES} sentences ({FEW_SENTENCES} from a pretrained model) are drawn, with the
present method, chain and prompt, and measured.

    new          the share that are not copied from the corpus
    diversity    how many pairs of tokens they use, in effect: 2^entropy
    likelihood   a token's mean probability under the unrescaled model

Cold sentences are likely but all alike; hot ones are varied but unlikely. A good temperature is where new and
diversity have risen, and likelihood has not yet fallen far. The line marks where you are. Very cold
sentences can loop, which counts as new.
""",
    )

    points: reactive[tuple[SweepPoint, ...]] = reactive(())
    sampling = reactive(Sampling())
    message = reactive("")

    def watch_points(self) -> None:
        self.repaint()

    watch_sampling = watch_message = watch_points

    def titles(self, width: int) -> tuple[str, Line]:
        return f"Sweep · {self.sampling.method}", [
            (f"▲ T = {temperature_text(self.sampling.temperature)} · esc close", self.ink.muted)
        ]

    def paint(self, width: int, height: int) -> list[Line]:
        if len(self.points) < 2:
            return self.centred(self.message, width, height)
        ink = self.ink
        styles = dict(zip(_FORMATS, (ink.good, ink.secondary, ink.primary), strict=True))
        if np.isnan(self.points[0].new):
            del styles["new"]
        room = (width + _GAP) // len(styles) - _GAP
        temperatures = np.array([point.temperature for point in self.points])
        here = np.clip([self.sampling.temperature], temperatures[0], temperatures[-1])
        lines: list[Line] = [[] for _ in range(height)]
        for index, (name, style) in enumerate(styles.items()):
            curve = Curve(temperatures, np.array([getattr(point, name) for point in self.points]), style, "")
            top, written = 1 if name == "new" else max(float(curve.values.max()), 0.01), _FORMATS[name]
            value = " " + written(float(curve.at(here)[0])), ink.strong
            heading = first_that_fits(room, [(name, style), value], [(name[:6] + ".", style), value])
            plot = Plot([curve], sweep_range(self.sampling), Height(top, written(top)), room, height - 1, ink)
            for line, part in zip(lines, [heading, *plot.lines(self.sampling.temperature)], strict=False):
                line += [(" " * (index * (room + _GAP) - width_of(line)), ink.text), *part]
        return lines
