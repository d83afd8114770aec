"""The controls of the sampler chain, read off the stages' declarations."""

from textual.reactive import reactive

from tui_textgen.engine.sampling.chain import parameters
from tui_textgen.engine.sampling.stage import STAGES
from tui_textgen.ui.menu import Menu
from tui_textgen.ui.widgets.canvas import HelpText, Line, clipped, token_label

_HELP = """
These are the settings of a large language model's sampler. Each stage takes the row that the stage before it
left, changes it, and makes it sum to 1 again.

{formulas}

Order matters: a high temperature first lets more tokens past the filters. Where a cut would keep m of n tied
tokens, each stays at m/n of its weight. The repeat penalty needs a sentence, so the heatmap leaves it out.
"""


class ChainPane(Menu):
    word = reactive("")  # the one that the arrows bias
    watch_word = Menu.repaint
    chosen = reactive("top_k")

    def help_text(self) -> HelpText:
        formulas = (f"    {stage.name:<17}{stage.formula}" for stage in STAGES if stage.formula)
        return HelpText("Sampler chain", _HELP.format(formulas="\n".join(formulas)))

    def rows(self) -> dict[str, tuple[str, str]]:
        declared = parameters()
        return {
            name: (declared[name].label or name.replace("_", " "), declared[name].display(value))
            for name, value in self.session.state.chain.options.items()
            if declared[name].in_pane
        }

    def about(self) -> str:
        parameter = parameters()[self.chosen]
        return (parameter.summary or parameter.help).replace("{word}", clipped(token_label(self.word), 16))

    def action_adjust(self, direction: int) -> None:
        value = self.session.state.chain.options[self.chosen]
        self._set(parameters()[self.chosen].step(value, direction, self.word))

    def action_reset(self) -> None:
        self._set(parameters()[self.chosen].default)

    def action_type(self) -> None:
        parameter = parameters()[self.chosen]

        def use(text: str) -> None:
            self._set(parameter.parse(text) if text.strip() else parameter.default)

        if parameter.can_be_typed:
            self.ask_value(parameter.example or self.about(), use)
        else:
            self.action_adjust(1)

    def _set(self, value: object) -> None:
        self.session.set_sampling(**{self.chosen: value})

    def titles(self, width: int) -> tuple[str, Line]:
        hint = "k heatmap or stages" if width > 30 else "k view"
        return "Sampler chain", [(f"{hint} · esc close", self.palette.muted)]
