"""The panes on the left: how the next translator will be trained, and how this one is getting on."""

from dataclasses import replace
from typing import Any

from textual.reactive import reactive

from tui_textgen.engine.settings import ARCHITECTURES, Seq2SeqOptions
from tui_textgen.ui.options_menu import OptionsMenu
from tui_textgen.ui.widgets.canvas import HelpText, Line
from tui_textgen.ui.widgets.run_pane import RunPane, loss_curve

_ABOUT = {
    "plain": "One vector carries the whole sentence, read backwards.",
    "bidirectional": "Read both ways, but still into one vector.",
    "attention": "Each word is written while looking back at the source.",
    "stacked": "Attention, with a second layer and skip connections.",
    "minutes": "At most. A small corpus is learnt sooner.",
}


class ArchitecturePane(OptionsMenu):
    HELP_TEXT = HelpText(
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
    CHOICES = {"architecture": ARCHITECTURES}
    STEPS = {"minutes": [0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 60]}

    chosen = reactive("architecture")

    @property
    def options(self) -> Seq2SeqOptions:
        return self.session.state.seq2seq

    def set_value(self, value: Any) -> None:
        options = replace(self.options, **{self.chosen: value})
        self.session.update(replace(self.session.state, seq2seq=options))

    def rows(self) -> dict[str, tuple[str, str]]:
        network, minutes = self.options.architecture, f"{self.options.minutes:g}"
        return {"architecture": ("network", network), "minutes": ("minutes", minutes)}

    def about(self) -> str:
        return _ABOUT[self.options.architecture if self.chosen == "architecture" else self.chosen]


class ProgressPane(RunPane):
    HELP_TEXT = HelpText(
        "Training",
        """
The network is shown each translation up to some word, and nudged to give the next word more probability.

    loss = −log q(the right word | source, words so far)

BLEU counts how many runs of one to four words its own translations share with the right ones, from 0 to 100.
It is measured on sentences that are held out: the network has never seen them. Press n to try one.
""",
    )

    def titles(self, width: int) -> tuple[str, Line]:
        run = self.session.seq2seq.latest
        if run is None or run.report is None or (validation := run.report.validation) is None:
            return f"Training · {run.name}" if run else "Training", []
        score = validation.best if run.done == 1 else validation.score
        return f"Training · {run.name}", [(f"{validation.name} {score:.1f}", self.palette.good)]

    def paint(self, width: int, height: int) -> list[Line]:
        run = self.session.seq2seq.latest
        if run and not run.active and run.trainer is None:
            return self.centred("This model was opened from a folder.", width, height)
        if run is None or not run.losses:
            return self.centred(run.status + "…" * run.active if run else "No run yet.", width, height)
        return [self.progress(run, width), *loss_curve(run, width, height - 1, self.palette)]
