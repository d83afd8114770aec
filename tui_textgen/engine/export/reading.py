"""From a runtime's defaults, and a model's own settings, to a chain."""

import reprlib
from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.export.format import FLOAT32_HUGE, WHOLE_TEXT, Field
from tui_textgen.engine.export.formats import format_of
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.runtimes import PENALTIES
from tui_textgen.engine.text.cleaning import printable_line

_OFF_BELOW_ZERO = ("top_k", "top_n_sigma")


def chain_of(
    runtime: str, own_settings: Mapping[str, Any] = MappingProxyType({})
) -> tuple[Chain, tuple[str, ...]]:
    """What the runtime does unless it is told otherwise, and a notice of any settings that were left out.

    The settings come from a model's files or from a server, so they can hold anything.
    """
    form = format_of(runtime)
    settings = {name: _as_typed(each) for name, each in own_settings.items() if each is not None}
    chain, unused = Chain.of(runtime=runtime), []
    for field in form.fields:
        if (changed := _with(chain, field, settings.get(field.name, field.default))) is None:
            unused.append(field.name)
        chain = changed or chain.with_options(**{field.keyword: field.default})
    if "repeat_last_n" in settings and _number(settings["repeat_last_n"]) == 0:
        chain = form.without(chain, PENALTIES)
    if chain.window == Chain.of(runtime=runtime).window:
        chain = form.without(chain, ["penalty_window"])
    chain, others = form.read(settings, chain)
    unused += others
    unused += (name for name, ours in form.fixed.items() if _number(settings.get(name, ours)) != ours)
    unused += (name for name in form.lacking if settings.get(name))
    listed = ", ".join(f"{name} {printable_line(reprlib.repr(settings[name]))}" for name in unused)
    return chain, (f"These settings cannot be followed here, and are left out: {listed}.",) if unused else ()


def _with(chain: Chain, field: Field, given: Any) -> Chain | None:
    if (value := _number(given)) is None:
        return None
    if field.keyword in _OFF_BELOW_ZERO:
        value = max(value, 0)
    elif field.keyword == "penalty_window":
        value = 0 if value in (-1, WHOLE_TEXT) else value or field.default  # theirs are off at 0
    with suppress(TextgenError):
        return chain.with_options(**{field.keyword: value})
    return None


def _as_typed(value: Any) -> Any:
    """Files and servers keep 0.8 in single precision, and report 0.800000011920929."""
    return float(f"{value:.6g}") if type(value) is float and not value.is_integer() else value


def _number(value: Any) -> float | None:
    """Whole if it can be."""
    if type(value) not in (int, float) or not abs(value) < FLOAT32_HUGE:
        return None
    return int(value) if value == int(value) else float(value)
