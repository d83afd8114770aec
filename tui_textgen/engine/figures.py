"""Numbers as every interface shows and reads them."""

import math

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


def probability_text(logp: float, digits: int = 2) -> str:
    """`.59`, `.004`, `2e-9`: only a true zero is `0`, and only certainty is `1.00`."""
    if logp == -math.inf:
        return "0"
    p = math.exp(logp)
    if logp > -1e-12:
        return f"{1:.{digits}f}"
    if p >= 0.5 * 10**-digits:
        places = digits + (p < 10 ** (1 - digits) and digits < 3)
        return f"{min(p, 1 - 10**-places):.{places}f}"[1:]
    if p >= 0.00095:
        return f"{p:.3f}"[1:]
    exponent = math.floor(logp / math.log(10))
    if exponent < -9999:
        return ">0"
    leading = round(10 ** (logp / math.log(10) - exponent))
    return f"1e{exponent + 1}" if leading == 10 else f"{leading}e{exponent}"


def counted(count: int, noun: str) -> str:
    """`1 sentence`, `2,000 sentences`"""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
