"""A menu of the options for the next training run."""

from collections.abc import Sequence
from typing import Any, ClassVar

from tui_textgen.engine.formatting import parse_setting
from tui_textgen.engine.sampling.parameters import next_step
from tui_textgen.ui.menu import Menu
from tui_textgen.ui.widgets.canvas import Line

AUTO = -1  # the place of None among an option's steps


class OptionsMenu(Menu):
    CHOICES: ClassVar[dict[str, Sequence[object]]]
    STEPS: ClassVar[dict[str, list[float]]]  # of the options that are numbers

    @property
    def options(self) -> Any:
        """A dataclass, with a field for each row."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        """Change the chosen option."""
        raise NotImplementedError

    def action_adjust(self, direction: int) -> None:
        value = vars(self.options)[self.chosen]
        if choices := self.CHOICES.get(self.chosen):
            value = choices[(choices.index(value) + direction) % len(choices)]
        else:
            value = next_step(self.STEPS[self.chosen], AUTO if value is None else value, direction)
        self.set_value(None if value == AUTO else value)

    def action_reset(self) -> None:
        self.set_value(self._default())

    def action_type(self) -> None:
        if self.chosen in self.CHOICES:
            self.action_adjust(1)
        else:
            self.ask_value(self.about(), lambda text: self.set_value(parse_setting(text, self._default())))

    def _default(self) -> Any:
        return vars(type(self.options)())[self.chosen]

    def titles(self, width: int) -> tuple[str, Line]:
        return "Next run", [("t", self.palette.key), (" train", self.palette.muted)]
