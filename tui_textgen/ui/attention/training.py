"""The panes on the left: how the next translator will be trained, and how this one is getting on."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from textual.reactive import reactive

from tui_textgen.engine.figures import parse_setting
from tui_textgen.engine.settings import ARCHITECTURES, Learning
from tui_textgen.ui import dial
from tui_textgen.ui.widgets.canvas import Lesson, Line
from tui_textgen.ui.widgets.menu import Menu
from tui_textgen.ui.widgets.run_pane import RunPane, loss_curve

if TYPE_CHECKING:
    from tui_textgen.ui.screen import LabScreen

_MINUTES = [0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 60]
_ABOUT = {
    "plain": "One vector carries the whole sentence, read backwards.",
    "bidirectional": "Read both ways, but still into one vector.",
    "attention": "Each word is written while looking back at the source.",
    "stacked": "Attention, with a second layer and skip connections.",
    "minutes": "At most. A small corpus is learnt sooner.",
}


class ArchitecturePane(Menu):
    LESSON = Lesson(
        "Architectures",
        """
An encoder LSTM reads the source, and a decoder LSTM writes the translation a word at a time. Each setting
adds one idea to the one before:

    plain           the encoder's last state is all that the decoder gets
    bidirectional   a second LSTM reads from the other end
    attention       context = Σ weight · state, over all source words
    stacked         state = state + LSTM(state), on both sides

Press t to train, and again to stop. ctrl+o opens your own pairs, a saved translator, or a captioner.
""",
    )

    learning = reactive(Learning())
    chosen = reactive("architecture")

    def watch_learning(self) -> None:
        self.repaint()

    def rows(self) -> dict[str, tuple[str, str]]:
        learning = self.learning
        return {
            "architecture": ("network", learning.architecture),
            "minutes": ("minutes", f"{learning.minutes:g}"),
        }

    def about(self) -> str:
        return _ABOUT[self.learning.architecture if self.chosen == "architecture" else self.chosen]

    def action_turn(self, direction: int) -> None:
        learning = self.learning
        if self.chosen == "minutes":
            self.learning = replace(learning, minutes=dial.along(_MINUTES, learning.minutes, direction))
        else:
            place = (ARCHITECTURES.index(learning.architecture) + direction) % len(ARCHITECTURES)
            self.learning = replace(learning, architecture=ARCHITECTURES[place])

    def action_reset(self) -> None:
        self.learning = replace(self.learning, **{self.chosen: getattr(Learning(), self.chosen)})

    def action_type(self) -> None:
        def parse(text: str) -> Learning:
            return replace(self.learning, minutes=parse_setting(text, Learning.minutes) or 0)

        if self.chosen == "minutes":
            current = f"{self.learning.minutes:g}"
            cast("LabScreen", self.screen).ask(
                "Minutes", self.about(), current, parse, lambda new: setattr(self, "learning", new)
            )
        else:
            self.action_turn(1)

    def titles(self, width: int) -> tuple[str, Line]:
        return "Next run", [("t", self.ink.key), (" train", self.ink.muted)]


class ProgressPane(RunPane):
    LESSON = Lesson(
        "Training",
        """
The network is shown each translation up to some word, and nudged to give the next word more probability.

    loss = −log q(the right word | source, words so far)

BLEU counts how many runs of one to four words its own translations share with the right ones, from 0 to 100.
It is measured on sentences that are held out: the network has never seen them. Press n to try one.
""",
    )

    score = reactive("")

    def watch_score(self) -> None:
        self.repaint()

    def titles(self, width: int) -> tuple[str, Line]:
        return f"Training · {self.run.name}" if self.run else "Training", [
            (self.score, self.ink.good)
        ] * bool(self.score)

    def paint(self, width: int, height: int) -> list[Line]:
        if self.run and self.run.stage == "opened":
            return self.centred("This model was opened from a folder.", width, height)
        if self.run is None or not self.run.losses:
            return self.centred(
                self.run.stage + "…" * self.run.active if self.run else "No run yet.", width, height
            )
        return [self.progress(self.run, width), *loss_curve(self.run, width, height - 1, self.ink)]
