"""Numbers as every interface shows and reads them."""

import math
import re
from collections.abc import Sequence

from tui_textgen.engine.errors import TextgenError


def temperature_text(temperature: float) -> str:
    """`1.00`, with more digits below 0.1."""
    if temperature == math.inf:
        return "∞"
    if temperature == 0:
        return "0"
    if not 1e-5 <= temperature < 1e6:
        return f"{temperature:.1e}"
    return f"{temperature:.{max(2, 1 - math.floor(math.log10(temperature)))}f}"


def parse_number(text: str) -> float:
    try:
        return float(text.strip().replace("∞", "inf").replace("−", "-"))
    except ValueError:
        raise TextgenError(f"{text!r} is not a number. Write one like 0.7, 1e-3 or inf.") from None


def number_text(value: float) -> str:
    """As short as it can be and still read back exactly."""
    return repr(float(value)).removesuffix(".0")


def parse_setting(text: str, default: float | None) -> float | None:
    """A number typed into a dialog, perhaps with a decimal comma; whole if it can be."""
    if not text.strip():
        return default
    value = parse_number(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def parse_numbers(text: str) -> tuple[float, ...]:
    return tuple(parse_number(part) for part in re.split(r"[\s,;]+", text.strip("[]() ,")) if part)


def probability_text(logp: float, digits: int = 2) -> str:
    """`.59`, `.004`, `2e-9`: only a true zero is `0`, and only certainty is `1.00`."""
    if logp == -math.inf:
        return "0"
    p = math.exp(logp)
    if logp > -1e-12:
        return f"{1:.{digits}f}"
    if p >= 0.5 * 10**-digits:
        places = digits + (p < 0.0995 and digits < 3)
        return f"{min(p, 1 - 10**-places):.{places}f}"[1:]
    if p >= 0.00095:
        return f"{p:.3f}"[1:]
    exponent = math.floor(logp / math.log(10))
    if exponent < -9999:
        return ">0"
    leading = round(10 ** (logp / math.log(10) - exponent))
    return f"1e{exponent + 1}" if leading == 10 else f"{leading}e{exponent}"


def duration_text(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def counted(count: int, noun: str) -> str:
    """`1 sentence`, `2,000 sentences`"""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """`a, b, c and 4 more`"""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
