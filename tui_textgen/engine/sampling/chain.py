"""The sampler chain: the stages that a model's rows pass through before a token is sampled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

import tui_textgen.engine.sampling.stages  # noqa: F401  # loading them declares them
from tui_textgen.engine.errors import KeywordError
from tui_textgen.engine.sampling.order import Order, arranged
from tui_textgen.engine.sampling.parameters import Choice, Flag, Number, Parameter
from tui_textgen.engine.sampling.runtimes import PENALTIES, RUNTIMES, Runtime
from tui_textgen.engine.sampling.stage import STAGES, Memory, Needs, Stage, StepContext, TokenOf
from tui_textgen.engine.settings import Method, option_name

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats
    from tui_textgen.engine.sampling.rows import Rows

MODEL = "model"  # the name of what goes into the first stage
_OWN_PARAMETERS: dict[str, Parameter] = {
    "penalty_window": Number(
        default=None,
        low=0,
        high=1_000_000_000,
        is_whole=True,
        zero_is_no_limit=True,
        steps=(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048),
        format=lambda size: "auto" if size is None else str(size or "all"),
        serves=PENALTIES,
        label="window",
        metavar="N",
        help="The three penalties see the last N tokens; 0 is all. Default: all, or the runtime's.",
        summary="How many of the last tokens the three penalties see.",
    ),
    "order": Order(
        default=(),
        metavar="A,B",
        help="The stages to run first, such as top-k,temperature. The others follow in their usual order.",
        summary="You have moved a stage. 0 brings back the usual order.",
        in_pane=False,
    ),
    "runtime": Choice(
        default=None,
        choices=tuple(RUNTIMES),
        help="Use this runtime's order and its penalties' scope, with the values given here.",
        summary="Takes on its order and its penalties' scope. The values stay.",
    ),
    "temperature_last": Flag(default=False, help="Apply the temperature after the filters.", in_pane=False),
}


def parameters(sentences: bool = True) -> dict[str, Parameter]:
    """Every option of the chain, by keyword. Without `sentences`, only those that suit bare weights."""
    stages = (stage for stage in STAGES if sentences or Needs.HISTORY not in stage().needs)
    declared = {name: each for stage in stages for name, each in stage.parameters().items()}
    own = _OWN_PARAMETERS.items()
    return declared | {name: each for name, each in own if declared.keys() >= set(each.serves)}


def _listed(keywords: Sequence[str], separator: str = ", ") -> str:
    return separator.join(map(option_name, keywords))


def short_name(name: str) -> str:
    """Of a stage, for a narrow column."""
    return {MODEL: "q", **{stage.name: stage.short_name for stage in STAGES}}.get(name) or name


@dataclass(frozen=True)
class Chain:
    """One of every kind of stage, on or off."""

    stages: tuple[Stage, ...] = field(default_factory=lambda: tuple(stage() for stage in STAGES))
    penalty_window: int | None = None  # see `window`
    order: tuple[str, ...] = ()  # the keywords of the stages that run first
    runtime: str | None = None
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
        own = {
            name: each.checked(option_name(name), options.get(name, self.options[name]))
            for name, each in _OWN_PARAMETERS.items()
        }
        return Chain(tuple(stages), **own)

    @property
    def conventions(self) -> Runtime | None:
        return RUNTIMES[self.runtime] if self.runtime else None

    @property
    def window(self) -> int:
        """How many tokens the penalties see; 0 is all."""
        if self.penalty_window is not None:
            return self.penalty_window
        return self.conventions.window if self.conventions else 0

    @cached_property
    def ordered(self) -> list[Stage]:
        stages = {stage.keyword: stage for stage in self.stages}
        return [
            stages[name] for name in arranged(stages, self.conventions, self.temperature_last, self.order)
        ]

    @cached_property
    def replaced(self) -> list[str]:
        """The keywords that are on, but do nothing because the runtime's mirostat takes their place."""
        beside = self.conventions.beside_mirostat if self.conventions and self.options["mirostat"] else ()
        on = [stage.keyword for stage in self.ordered if stage.is_on]
        on += ["dynatemp"] if self.options["dynatemp"] else []
        return [name for name in on if beside and name not in (*beside, "mirostat")]

    @cached_property
    def active(self) -> list[Stage]:
        """The stages that run, in order."""
        if self.replaced:
            declared = parameters()
            return self.with_options(**{name: declared[name].default for name in self.replaced}).active
        return [stage for stage in self.ordered if stage.is_on]

    @cached_property
    def options(self) -> dict[str, Any]:
        """Every value by keyword, in the order of the stages."""
        values = {name: value for stage in self.ordered for name, value in stage.values.items()}
        return values | {name: getattr(self, name) for name in _OWN_PARAMETERS}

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
        window = f" (last {self.window})" if self.window else ""
        return [stage.text + window * (stage.keyword in PENALTIES) for stage in self.active]

    def order_after_moving(self, keyword: str, direction: int) -> tuple[str, ...]:
        """The shortest `order` that puts a stage past the next one that is on, earlier (−1) or later (1)."""
        order = [stage.keyword for stage in self.ordered]
        on = [stage.keyword for stage in self.ordered if stage.is_on]
        if 0 <= (place := on.index(keyword) + direction) < len(on):
            order.remove(keyword)
            order.insert(order.index(on[place]) + (direction > 0), keyword)
        usual = arranged([stage.keyword for stage in self.stages], self.conventions, False, ())
        if sorted(on, key=order.index) == sorted(on, key=usual.index):
            return ()
        starts = (order[:count] for count in range(1, len(order)))
        return tuple(next(first for first in starts if arranged(usual, None, False, first) == order))

    def is_served(self, parameter: Parameter) -> bool:
        """False for a secondary parameter whose samplers are all off."""
        on = {stage.keyword for stage in self.stages if stage.is_on}
        return not parameter.serves or not on.isdisjoint(parameter.serves)

    def arguments(self) -> list[str]:
        """The command line's words for every value that is not at its default."""
        words = []
        for name, each in self._given().items():
            words += each.arguments(each.short_option or option_name(name), self.options[name])
        return words

    def notice(self, token_of: TokenOf) -> str | None:
        notices = [*self.caveats(), *(stage.notice(token_of) for stage in self.active)]
        return " ".join(filter(None, notices)) or None

    def caveats(self) -> Iterator[str]:
        """A sentence on whatever was given but does nothing, here or in the runtime."""
        given, runtime = self._given(), self.conventions
        for name, each in given.items():
            if not self.is_served(each):
                yield f"{option_name(name)} does nothing without {_listed(each.serves, ' or ')}."
        if self.temperature_last and "temperature" in self.order:
            yield "--order places the temperature, so --temperature-last does nothing."
        if self.replaced:
            yield f"In {self.runtime}, mirostat takes the place of {_listed(self.replaced)}."
        settings = (name for name, each in given.items() if each.in_pane and self.is_served(each))
        if lacking := runtime and [name for name in settings if name != "runtime" and not runtime.has(name)]:
            yield f"What {self.runtime} lacks applies only here: {_listed(lacking)}."

    def run(self, rows: Rows, context: StepContext) -> list[tuple[str, Rows]]:
        """The rows as they come in, then after each stage that is on, all with the same entries."""
        trace = [(name, each.with_ends_joined()) for name, each in self.trace(rows, context)]
        return [(name, each.with_entries_of(trace[0][1])) for name, each in trace]

    def apply(self, rows: Rows, context: StepContext) -> tuple[Rows, Rows]:
        """The first of `trace`, and the last with its end tokens joined."""
        trace = self.trace(rows, context)
        _, before = next(trace)
        after = reduce(lambda _, step: step[1], trace, before)
        return before, after.with_ends_joined()

    def accept(self, memory: Memory, logp: Floats) -> Memory:
        """What the stages remember once each text has taken a token of this log-probability."""
        stages = (stage for stage, needs in self._needs_by_stage if Needs.MEMORY in needs)
        return {stage.keyword: stage.accept(memory.get(stage.keyword, 0.0), logp) for stage in stages}

    def trace(self, rows: Rows, context: StepContext) -> Iterator[tuple[str, Rows]]:
        """As `run`, but with the end tokens apart, and without the entries that a network's rows drop.

        Where there is no history, as in a table of contexts, the stages that need it are left out.
        """
        steps = [
            (stage, self._context_for(stage, needs, context))
            for stage, needs in self._needs_by_stage
            if context.history is not None or Needs.HISTORY not in needs
        ]
        if not rows.lists_all:
            rows = rows.listing_ends()
            for stage, own in steps:
                rows = stage.prepare(rows, own)
        yield MODEL, rows
        for stage, own in steps:
            rows = stage.apply(rows, own)
            yield stage.name, rows

    @cached_property
    def _needs_by_stage(self) -> list[tuple[Stage, Needs]]:
        return [(stage, stage.needs) for stage in self.active]

    def _context_for(self, stage: Stage, needs: Needs, context: StepContext) -> StepContext:
        """Texts share rows unless a stage's needs forbid it, so an undeclared need must fail."""
        history = context.history
        if history is None or Needs.HISTORY not in needs:
            history = None
        elif stage.keyword in PENALTIES:
            skips_prompt = self.conventions and stage.keyword in self.conventions.output_only
            history = history[:, context.prompt_length if skips_prompt else 0 :][:, -self.window :]
        keys = context.keys if Needs.RANDOMNESS in needs else None
        memory = context.memory if Needs.MEMORY in needs else {}
        return StepContext(context.token_of, keys, history, 0, memory, context.detokenizer)

    def _given(self) -> dict[str, Parameter]:
        return {name: each for name, each in parameters().items() if self.options[name] != each.default}
