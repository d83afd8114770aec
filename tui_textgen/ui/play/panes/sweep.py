"""How sentences change with the temperature, for this corpus and this chain."""

import math
from collections.abc import Callable

import numpy as np

from tui_textgen.engine.formatting import probability_text, temperature_text
from tui_textgen.engine.sampling.sweep import FEW_SENTENCES, SENTENCES, sweep_range
from tui_textgen.session.events import Computed, StateChanged, StreamChanged
from tui_textgen.ui.widgets.canvas import HelpText, Line, SessionPane, first_that_fits, safe, width_of
from tui_textgen.ui.widgets.plot import Curve, Plot, VerticalAxis

_GAP = 2
_FORMATS: dict[str, Callable[[float], str]] = {
    "new": lambda share: f"{share:.0%}",
    "diversity": lambda pairs: f"{pairs:.1f}" if pairs < 10 else f"{pairs:.0f}",
    "likelihood": lambda p: probability_text(math.log(p)) if p else "0",
}


class SweepPane(SessionPane):
    HELP_TEXT = HelpText(
        "Sweep",
        f"""
At each temperature {SENTENCES} sentences ({FEW_SENTENCES} from a pretrained model) are sampled, with the
present method, chain and prompt, and measured.

    new          the share that are not copied from the corpus
    diversity    how many pairs of tokens they use, in effect: 2^entropy
    likelihood   a token's mean probability under the unrescaled model

Cold sentences are likely but all alike; hot ones are varied but unlikely. A good temperature is where new and
diversity have risen, and likelihood has not yet fallen far. The line marks where you are. Very cold
sentences can loop, which counts as new.
""",
    )

    FOLLOWS = StateChanged, StreamChanged, Computed

    def on_mount(self) -> None:
        self.session.events.follow(self.keep_current, StateChanged, StreamChanged)

    def keep_current(self) -> None:
        """The sweep is computed only while it is shown."""
        session, model = self.session, self.session.stream.model
        if model and self.display:
            chain = session.state.chain.with_options(temperature=1)  # the one setting that it varies itself
            session.sweep.request(model, chain, session.stream.prompt, session.state.seed)
        else:
            session.sweep.clear()

    def titles(self, width: int) -> tuple[str, Line]:
        chain = self.session.state.chain
        hint = f"▲ T = {temperature_text(chain.temperature)} · esc close"
        return f"Sweep · {chain.method}", [(hint, self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        sweep, chain, palette = self.session.sweep, self.session.state.chain, self.palette
        if self.session.stream.model is None:
            return self.centred("There is no model to sample from.", width, height)
        if not (sweep.is_current and (points := sweep.result) and len(points) > 1):
            problem = safe(sweep.problem) if sweep.is_current else ""
            return self.centred(problem or "Sampling sentences at each temperature…", width, height)
        styles = dict(zip(_FORMATS, (palette.good, palette.secondary, palette.primary), strict=True))
        if np.isnan(points[0].new):
            del styles["new"]
        room = (width + _GAP) // len(styles) - _GAP
        temperatures = np.array([point.temperature for point in points])
        here = np.clip([chain.temperature], temperatures[0], temperatures[-1])
        lines: list[Line] = [[] for _ in range(height)]
        for index, (name, style) in enumerate(styles.items()):
            curve = Curve(temperatures, np.array([vars(point)[name] for point in points]), style, "")
            top, written = 1 if name == "new" else max(float(curve.values.max()), 0.01), _FORMATS[name]
            value = " " + written(float(curve.at(here)[0])), palette.strong
            heading = first_that_fits(room, [(name, style), value], [(name[:6] + ".", style), value])
            plot = Plot(
                [curve], sweep_range(chain), VerticalAxis(top, written(top)), room, height - 1, palette
            )
            for line, part in zip(lines, [heading, *plot.lines(chain.temperature)], strict=False):
                line += [(" " * (index * (room + _GAP) - width_of(line)), palette.text), *part]
        return lines
