"""The panes on the left: how the next translator will be trained, and how this one is getting on."""

from dataclasses import replace

from textual.reactive import reactive

from tui_textgen.engine.formatting import parse_setting
from tui_textgen.engine.sampling.parameters import next_step
from tui_textgen.engine.settings import ARCHITECTURES, Seq2SeqOptions
from tui_textgen.ui.dialog_runner import ask
from tui_textgen.ui.widgets.canvas import HelpText, Line
from tui_textgen.ui.widgets.menu import Menu
from tui_textgen.ui.widgets.run_pane import RunPane, loss_curve

_MINUTES = [0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 60]
_ABOUT = {
    "plain": "One vector carries the whole sentence, read backwards.",
    "bidirectional": "Read both ways, but still into one vector.",
    "attention": "Each word is written while looking back at the source.",
    "stacked": "Attention, with a second layer and skip connections.",
    "minutes": "At most. A small corpus is learnt sooner.",
}


class ArchitecturePane(Menu):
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

    chosen = reactive("architecture")

    @property
    def options(self) -> Seq2SeqOptions:
        return self.session.state.seq2seq

    def _adopt(self, options: Seq2SeqOptions) -> None:
        self.session.update(replace(self.session.state, seq2seq=options))

    def rows(self) -> dict[str, tuple[str, str]]:
        options = self.options
        return {
            "architecture": ("network", options.architecture),
            "minutes": ("minutes", f"{options.minutes:g}"),
        }

    def about(self) -> str:
        return _ABOUT[self.options.architecture if self.chosen == "architecture" else self.chosen]

    def action_turn(self, direction: int) -> None:
        options = self.options
        if self.chosen == "minutes":
            self._adopt(replace(options, minutes=next_step(_MINUTES, options.minutes, direction)))
        else:
            place = (ARCHITECTURES.index(options.architecture) + direction) % len(ARCHITECTURES)
            self._adopt(replace(options, architecture=ARCHITECTURES[place]))

    def action_reset(self) -> None:
        self._adopt(replace(self.options, **{self.chosen: vars(Seq2SeqOptions())[self.chosen]}))

    def action_type(self) -> None:
        def parse(text: str) -> Seq2SeqOptions:
            return replace(self.options, minutes=parse_setting(text, Seq2SeqOptions.minutes) or 0)

        if self.chosen == "minutes":
            current = f"{self.options.minutes:g}"
            ask(self.app, "Minutes", self.about(), current, parse, self._adopt)
        else:
            self.action_turn(1)

    def titles(self, width: int) -> tuple[str, Line]:
        return "Next run", [("t", self.palette.key), (" train", self.palette.muted)]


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
