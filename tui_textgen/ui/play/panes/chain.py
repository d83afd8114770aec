"""The controls of the sampler chain, read off the stages' declarations."""

from functools import partial

from textual.binding import Binding
from textual.reactive import reactive

from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.runtimes import PENALTIES
from tui_textgen.engine.sampling.stage import STAGES
from tui_textgen.session.events import ModelChanged, StateChanged
from tui_textgen.ui.menu import Menu
from tui_textgen.ui.widgets.canvas import HelpText, Line, clipped, fitted, safe, token_label, wrapped

_HELP = """
These are the settings of a large language model's sampler. The stages that are on run from the top down, and
each changes the row that the one before it left. Move down to those that are off, and press → or ← to turn
one on. Below, q is a token's probability and z is its logit, which for a counted model is log q.
H is the entropy of the N tokens that are still in.

{formulas}

Order matters: a high temperature first lets more tokens past the filters. K and J move the chosen stage. A
runtime brings its own order, and says which tokens the penalties see: the last 64 in llama.cpp and Ollama,
and only the output for vLLM's presence and frequency. In llama.cpp, mirostat takes the place of every stage
but the bias and the temperature. ✕ marks a stage that does not run, for that reason or the model's own.

DRY's phrases end at a line end, a colon, a quote or a star, and those tokens are spared. Mirostat's p is the
probability that the sampled token had.

Where a cut would keep m of n tied tokens, each stays at m/n of its weight. The penalties, DRY and no-repeat
need a text, so the heatmap leaves them out.
"""
_ABOUT_LINES = 3  # kept for the sentence on the chosen row, where the rows do not all fit
_NO_ORDER = {"order": (), "temperature_last": False}


class ChainPane(Menu):
    BINDINGS = [
        *Menu.BINDINGS,
        Binding("K,shift+up", "move(-1)", "move", key_display="K J", tooltip="Run this stage earlier"),
        Binding("J,shift+down", "move(1)", show=False, tooltip="Run this stage later"),
    ]
    FOLLOWS = (StateChanged, ModelChanged)

    word = reactive("")  # the one that the arrows bias
    watch_word = Menu.repaint
    chosen = reactive("top_k")

    @property
    def _chain(self) -> Chain:
        return self.session.state.chain

    def choose_what_is_on(self) -> None:
        """So that what is off stays folded away when the pane opens."""
        if self.chosen in self._sections()[1]:
            on = (each.keyword for each in self._chain.active if each.keyword != "temperature")
            self.chosen = next(on, self.chosen)

    def help_text(self) -> HelpText:
        lines = []
        for stage in STAGES:
            idea = " ".join(each.help for each in stage.parameters().values() if each.in_pane)
            title = stage.name[0].upper() + stage.name[1:]
            lines.append(f"{title}. {idea}" + f"\n\n    {stage.formula}" * bool(stage.formula))
        return HelpText("Sampler chain", _HELP.format(formulas="\n\n".join(lines)))

    def rows(self) -> dict[str, tuple[str, str]]:
        on, off = self._sections()
        return {name: (self._label(name), self._value(name)) for name in (*on, *off)}

    def about(self) -> str:
        parameter, runtime = parameters()[self.chosen], self._chain.conventions
        text = (parameter.summary or parameter.help).replace("{word}", clipped(token_label(self.word), 16))
        is_lacking = runtime and self.chosen not in ("runtime", "order") and not runtime.has(self.chosen)
        return f"Not in {self._chain.runtime}. {text}" if is_lacking else text

    def action_adjust(self, direction: int) -> None:
        value = self._chain.window if self.chosen == "penalty_window" else self._chain.options[self.chosen]
        if self.chosen != "order":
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

    def action_move(self, direction: int) -> None:
        chain = self._chain
        stage = next((each for each in chain.ordered if self.chosen in each.values), None)
        if stage and stage.is_on:
            self.session.set_sampling(
                **_NO_ORDER | {"order": chain.order_after_moving(stage.keyword, direction)}
            )
        else:
            self.notify("Only a stage that is on can be moved.")

    def _set(self, value: object) -> None:
        """A runtime brings its own order."""
        self.session.set_sampling(
            **(_NO_ORDER if self.chosen in ("runtime", "order") else {}) | {self.chosen: value}
        )

    def titles(self, width: int) -> tuple[str, Line]:
        hint = "k heatmap or stages" if width > 30 else "k view"
        return "Sampler chain", [(f"{hint} · esc close", self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        """What is off is a list only while the pointer is in it."""
        palette, (on, off), idle = self.palette, self._sections(), self._idle()
        problem = idle.get(self.chosen) or next(filter(None, map(self._refusals().get, on)), "")
        about = wrapped(safe(problem or self.about()), width, palette.warning if problem else palette.muted)

        heading: Line = [(fitted(f"  off ({len(off)}) ".ljust(width - 1, "─"), width), palette.muted)]
        items: list[tuple[str, Line]] = [(name, self._line(name, width, name in idle)) for name in on]
        items += [(off[0], heading)] if off else []
        if self.chosen in off:
            items += [(name, self._line(name, width, False)) for name in off]
        elif off:
            names = wrapped(", ".join(map(self._label, off)), width - 2, palette.muted)
            spare = max(0, height - len(items) - len(about) - 1)
            items += [(off[0], [("  ", palette.muted), *line]) for line in names[:spare]]
        room = len(items)
        if room + len(about) > height:
            room = max(height - max(len(about), _ABOUT_LINES), height // 2, 1)
        place = max(place for place, (name, _) in enumerate(items) if name == self.chosen)
        first = min(place, max(0, min(place + 2, len(items)) - room))  # the next row shows that there is more
        lines: list[Line] = []
        for name, line in items[first : first + room]:
            self.button(0, len(lines), width, partial(self._choose, name))
            lines.append(line)
        return [*lines, *[[]] * (len(lines) + len(about) < height), *about]

    def _line(self, name: str, width: int, is_idle: bool) -> Line:
        is_secondary = parameters()[name].serves or (name == "dynatemp" and self._chain.options[name])
        label = "  " * bool(is_secondary) + self._label(name) + (" ✕" if width > 26 else "✕") * is_idle
        return self.setting_line(label, self._value(name), name == self.chosen, width, is_idle)

    def _sections(self) -> tuple[list[str], list[str]]:
        """The rows of what is on, in running order, and those of what is off, with the filters first."""
        chain, declared = self._chain, parameters()
        on = ["runtime", *["order"] * bool(chain.order or chain.temperature_last or self.chosen == "order")]
        stages = [stage for stage in chain.ordered if stage.is_on]
        penalties = [stage for stage in stages if stage.keyword in PENALTIES]
        for stage in stages:
            own = (name for name in stage.values if declared[name].in_pane)
            on += (name for name in own if name != "dynatemp" or chain.options[name])
            on += ["penalty_window"] * (penalties[-1:] == [stage])
        unused = [name for name, each in declared.items() if each.in_pane and not each.serves]
        filters = unused.index("top_k")
        off = [name for name in unused[filters:] + unused[:filters] if name not in on]
        if self.chosen not in on + off:  # its sampler was turned off from elsewhere
            self.set_reactive(ChainPane.chosen, declared[self.chosen].serves[0])
        return on, off

    def _label(self, name: str) -> str:
        return parameters()[name].label or name.replace("_", " ")

    def _value(self, name: str) -> str:
        chain, parameter = self._chain, parameters()[name]
        if name == "order":
            is_own = chain.order or chain.temperature_last
            return parameter.display([stage.keyword for stage in chain.active]) if is_own else "auto"
        return parameter.display(chain.window if name == "penalty_window" else chain.options[name])

    def _idle(self) -> dict[str, str]:
        """Why each stage that is on does not run, if it does not."""
        reason = f"In {self._chain.runtime}, mirostat takes its place."
        return dict.fromkeys(self._chain.replaced, reason) | self._refusals()

    def _refusals(self) -> dict[str, str]:
        """The model names one stage at a time, so the stages are added one by one."""
        snapshot, chain, refusals = self.session.snapshot, self._chain, {}
        if snapshot and snapshot.model.refusal(chain):
            accepted = Chain.of(order=[stage.keyword for stage in chain.ordered])
            for stage in chain.active:
                trial = accepted.with_options(**stage.values)
                if reason := snapshot.model.refusal(trial):
                    refusals[stage.keyword] = reason
                else:
                    accepted = trial
        return refusals
