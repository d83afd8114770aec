"""The sampler chain: the stages that a model's rows pass through before a token is sampled."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

from tui_textgen.engine.errors import KeywordError
from tui_textgen.engine.sampling.parameters import Flag, Parameter
from tui_textgen.engine.sampling.stage import STAGES, Needs, Stage, StepContext, TokenOf
from tui_textgen.engine.sampling.stages.temperature import Temperature
from tui_textgen.engine.settings import Method, option_name

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.rows import Rows

MODEL = "model"  # the name of what goes into the first stage
_TEMPERATURE_LAST = Flag(
    default=False,
    choices=("T first", "T last"),
    label="order",
    help="Apply the temperature after the filters.",
    summary="The temperature before the filters, or after them.",
)


def parameters(sentences: bool = True) -> dict[str, Parameter]:
    """Every option of the chain, by keyword. Without `sentences`, only those that suit bare weights."""
    stages = (stage for stage in STAGES if sentences or Needs.HISTORY not in stage().needs)
    declared = {name: each for stage in stages for name, each in stage.parameters().items()}
    return declared | {"temperature_last": _TEMPERATURE_LAST}


def short_name(name: str) -> str:
    """Of a stage, for a narrow column."""
    return {MODEL: "q", **{stage.name: stage.short_name for stage in STAGES}}.get(name) or name


@dataclass(frozen=True)
class Chain:
    """One of every kind of stage, on or off."""

    stages: tuple[Stage, ...] = field(default_factory=lambda: tuple(stage() for stage in STAGES))
    temperature_last: bool = False

    @classmethod
    def of(cls, **options: Any) -> Chain:
        return cls().with_options(**options)

    def with_options(self, **options: Any) -> Chain:
        for name in options.keys() - self.options.keys():
            raise KeywordError(f"There is no keyword `{name}` here.")
        stages = (
            replace(stage, **{name: options[name] for name in stage.values.keys() & options})
            for stage in self.stages
        )
        return Chain(tuple(stages), bool(options.get("temperature_last", self.temperature_last)))

    @cached_property
    def ordered(self) -> list[Stage]:
        return sorted(self.stages, key=lambda stage: self.temperature_last and isinstance(stage, Temperature))

    @cached_property
    def active(self) -> list[Stage]:
        return [stage for stage in self.ordered if stage.is_on]

    @cached_property
    def options(self) -> dict[str, Any]:
        """Every value by keyword, in the order of the stages."""
        values = {name: value for stage in self.ordered for name, value in stage.values.items()}
        return values | {"temperature_last": self.temperature_last}

    @cached_property
    def needs(self) -> Needs:
        return reduce(or_, (stage.needs for stage in self.active))

    @property
    def temperature(self) -> float:
        return float(self.options["temperature"])

    @property
    def method(self) -> Method:
        method: Method = self.options["method"]
        return method

    @property
    def texts(self) -> list[str]:
        return [stage.text for stage in self.active]

    def arguments(self) -> list[str]:
        """The command line's words for every value that is not at its default."""
        words = []
        for name, each in parameters().items():
            if self.options[name] != each.default:
                words += each.arguments(each.short_option or option_name(name), self.options[name])
        return words

    def notice(self, token_of: TokenOf) -> str | None:
        return " ".join(filter(None, (stage.notice(token_of) for stage in self.active))) or None

    def run(self, rows: Rows, context: StepContext) -> list[tuple[str, Rows]]:
        """The rows as they come in, then after each stage that is on, all with the same entries.

        Where there is no history, as in a table of contexts, the stages that need it are left out.
        """
        steps = [
            (stage, _declared_context(stage.needs, context))
            for stage in self.active
            if context.history is not None or Needs.HISTORY not in stage.needs
        ]
        for stage, own in steps:
            rows = stage.prepare(rows, own)
        trace = [(MODEL, rows)]
        for stage, own in steps:
            trace.append((stage.name, stage.apply(trace[-1][1], own)))
        return trace


def _declared_context(needs: Needs, context: StepContext) -> StepContext:
    """Rows are shared between sentences unless a stage's needs forbid it, so an undeclared need must fail."""
    keys = context.keys if Needs.RANDOMNESS in needs else None
    return StepContext(context.token_of, keys, context.history if Needs.HISTORY in needs else None)
