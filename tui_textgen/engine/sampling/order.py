"""The order of the stages, each of which goes by the keyword that turns it on."""

from collections.abc import Iterable, Sequence
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.parameters import Parameter
from tui_textgen.engine.sampling.runtimes import PENALTIES, Runtime
from tui_textgen.engine.sampling.stage import STAGES

_LLAMA_CPP_NAMES = {"penalties": PENALTIES, "typ_p": ("typical",), "temp": ("temperature",)}


class Order(Parameter):
    """Some of the stages, as a list or with commas between them."""

    example = "Such as top-k,temperature. The others follow."

    def checked(self, option: str, value: Any) -> Any:
        known = [stage.keyword for stage in STAGES]
        order: list[str] = []
        for typed in value.replace(";", ",").split(",") if isinstance(value, str) else value or ():
            word = str(typed).strip().lower().replace("-", "_").replace(" ", "_")
            for name in _LLAMA_CPP_NAMES.get(word, [word] if word else []):
                if name not in known:
                    stages = self.display(known).replace(",", ", ")
                    raise TextgenError(f"{option} has no stage {typed!r}. The stages are {stages}.")
                if name in order:
                    raise TextgenError(f"{option} names {self.display([name])} twice. A stage runs once.")
                order.append(name)
        return tuple(order)

    def step(self, value: Any, direction: int, word: str) -> Any:
        return value

    def display(self, value: Any) -> str:
        return ",".join(value).replace("_", "-")

    def arguments(self, option: str, value: Any) -> list[str]:
        return [option, self.display(value)]


def arranged(
    usual: Iterable[str], runtime: Runtime | None, temperature_last: bool, first: Sequence[str]
) -> list[str]:
    """The stages in running order. One that the runtime lacks follows all that it usually follows."""
    order = list(runtime.order) if runtime else []
    earlier: list[str] = []
    for name in usual:
        if name not in order:
            order.insert(max(map(order.index, earlier), default=-1) + 1, name)
        earlier.append(name)
    if temperature_last:  # mirostat is no filter: it steers the sample itself
        order.remove("temperature")
        order.insert(order.index("mirostat"), "temperature")
    return [*first, *(name for name in order if name not in first)]
