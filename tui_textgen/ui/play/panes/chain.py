"""The controls of the sampler chain."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from textual.reactive import reactive

from tui_textgen.engine.figures import STAGE_NAMES, number_text, parse_bias, parse_setting, temperature_text
from tui_textgen.engine.settings import STAGES, Sampling
from tui_textgen.ui import dial
from tui_textgen.ui.widgets.canvas import Lesson, Line, clipped, token_label
from tui_textgen.ui.widgets.menu import Menu
from tui_textgen.ui.widgets.temperature import SamplingChosen

if TYPE_CHECKING:
    from tui_textgen.ui.screen import LabScreen

_ORDER = "order"
_SHARES = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 1]
_LADDERS: dict[str, list[float]] = {
    "repeat_penalty": [0.5, 0.7, 0.8, 0.9, 1, 1.05, 1.1, 1.2, 1.3, 1.5, 2, 3, 5, 10],
    "top_k": [1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 40, 50, 100, 200, math.inf],
    "top_p": _SHARES,
    "min_p": [0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1],
    "typical": _SHARES,
}
_BIAS_STEP = 0.5
_ABOUT = {
    "bias": "←→ favours “{word}”, the heatmap's column. Enter takes any words.",
    "repeat_penalty": "Above 1, discourages the sentence's own tokens.",
    "temperature": "Sharpens or flattens.",
    "top_k": "Keeps the k likeliest tokens.",
    "top_p": "Keeps the likeliest that add up to p.",
    "min_p": "Keeps those at least p times as likely as the best.",
    "typical": "Keeps the most typically surprising, up to p.",
    _ORDER: "First as in transformers, or last as in llama.cpp.",
}


class ChainPane(Menu):
    LESSON = Lesson(
        "Sampler chain",
        """
These are the settings of a large language model's sampler. Each stage takes the row that the stage before it
left, changes it, and makes it sum to 1 again.

    bias             log q + G, for chosen words
    repeat penalty   r · log q, for tokens already in the sentence
    top-k            keep the k likeliest
    top-p            keep the fewest likeliest that add up to p
    min-p            keep those with q ≥ p · max q
    typical          as top-p, in order of |−log q − entropy|

Order matters: a high temperature first lets more tokens past the filters. Where a cut would keep m of n tied
tokens, each stays at m/n of its weight. The repeat penalty needs a sentence, so the heatmap leaves it out.
""",
    )

    sampling = reactive(Sampling())
    word = reactive("")  # the one that the arrows bias
    chosen = reactive("top_k")

    def watch_sampling(self) -> None:
        self.repaint()

    watch_word = watch_sampling

    def rows(self) -> dict[str, tuple[str, str]]:
        return {
            stage: (STAGE_NAMES.get(stage, stage), self._value(stage))
            for stage in (*self.sampling.order(), _ORDER)
        }

    def about(self) -> str:
        return _ABOUT[self.chosen].format(word=clipped(token_label(self.word), 16))

    def action_turn(self, direction: int) -> None:
        sampling, stage = self.sampling, self.chosen
        if stage == _ORDER:
            self._choose(temperature_last=not sampling.temperature_last)
        elif stage == "temperature":
            self._choose(temperature=dial.step(sampling.temperature, direction))
        elif stage == "bias":
            bias = dict(sampling.bias)
            bias[self.word] = max(-20, min(20, bias.get(self.word, 0) + direction * _BIAS_STEP))
            self._choose(bias={word: gain for word, gain in bias.items() if gain and word})
        else:
            value = getattr(sampling, stage) or (math.inf if stage == "top_k" else 0)  # no limit
            value = dial.along(_LADDERS[stage], value, direction)
            self._choose(**{stage: 0 if value == math.inf else value})

    def action_reset(self) -> None:
        field = "temperature_last" if self.chosen == _ORDER else self.chosen
        self._choose(**{field: getattr(Sampling(), field)})

    def action_type(self) -> None:
        stage, screen = self.chosen, cast("LabScreen", self.screen)
        if stage == _ORDER:
            self.action_turn(1)
            return
        if stage == "temperature":
            screen.action_type_temperature()
            return

        def parse(text: str) -> Sampling:
            value: Any
            if stage == "bias":
                value = [parse_bias(part) for part in text.split()]
            else:
                value = parse_setting(text, STAGES[stage][0])
            return replace(self.sampling, **{stage: value})

        hint = "Such as pen=2 dog=-inf." if stage == "bias" else _ABOUT[stage]
        current = self._value(stage) if self.sampling.is_on(stage) else ""
        screen.ask(
            STAGE_NAMES[stage].capitalize(), f"{hint} Leave it empty for off.", current, parse, self._adopt
        )

    def _choose(self, **changes: Any) -> None:
        self._adopt(replace(self.sampling, **changes))

    def _adopt(self, sampling: Sampling) -> None:
        self.sampling = sampling  # at once, so that a key held down starts from it
        self.post_message(SamplingChosen(sampling))

    def _value(self, stage: str) -> str:
        sampling = self.sampling
        if stage == _ORDER:
            return "T last" if sampling.temperature_last else "T first"
        if stage == "temperature":
            return temperature_text(sampling.temperature)
        if not sampling.is_on(stage):
            return "off"
        if stage == "bias":
            return " ".join(f"{word}={number_text(gain)}" for word, gain in sampling.bias)
        return number_text(getattr(sampling, stage))

    def titles(self, width: int) -> tuple[str, Line]:
        return "Sampler chain", [
            ("k heatmap or stages" if width > 30 else "k view", self.ink.muted),
            (" · esc close", self.ink.muted),
        ]
