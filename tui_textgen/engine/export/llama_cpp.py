"""llama.cpp's flags. Its settings are named as in a request to llama-server."""

import json
import math
import shlex
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

from tui_textgen.engine.export.format import FLOAT32_TINY, WHOLE_TEXT, Contents, Export, Field, Format
from tui_textgen.engine.formatting import number_text
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.runtimes import PENALTIES
from tui_textgen.engine.sampling.stages.mirostat import LEARNING_RATE
from tui_textgen.engine.settings import option_name
from tui_textgen.engine.text.cleaning import UNPRINTABLE

# What --samplers can order, each with its stages. The bias always comes first, and mirostat last.
_SAMPLERS: dict[str, tuple[str, ...]] = {
    "penalties": PENALTIES,
    "dry": ("dry",),
    "top_n_sigma": ("top_n_sigma",),
    "top_k": ("top_k",),
    "typ_p": ("typical",),
    "top_p": ("top_p",),
    "min_p": ("min_p",),
    "xtc": ("xtc",),
    "temperature": ("temperature",),
}
_ALIASES = {"nucleus": "topp", "temp": "temperature", "typ": "typp", "typical": "typp", "typicalp": "typp"}
_FLAGS = {  # the others are their names with hyphens
    "temperature": "--temp",
    "typical_p": "--typical",
    "top_n_sigma": "--top-nsigma",
    "dynatemp_exponent": "--dynatemp-exp",
    "mirostat_tau": "--mirostat-ent",
    "mirostat_eta": "--mirostat-lr",
}
_BREAKERS = ["\n", ":", '"', "*"]
# Below this temperature or this bias, a real model's probabilities can round to 0 in single precision.
_COLD, _VANISHING = 0.5, -50
_CLI_ONLY = "Only llama-cli takes a system prompt. For llama-server, leave it out and send it in requests."


class LlamaCpp(Format):
    runtime, program = "llama.cpp", "llama.cpp"
    title, file_name = "llama.cpp's flags", "llama-flags.txt"
    fields = (
        Field("temperature", "temperature", 0.8, low=FLOAT32_TINY),
        Field("top_k", "top_k", 40),
        Field("top_p", "top_p", 0.95),
        Field("min_p", "min_p", 0.05),
        Field("typical", "typical_p", 1.0),
        Field("top_n_sigma", "top_n_sigma", 0.0),
        Field("repeat_penalty", "repeat_penalty", 1.0),
        Field("presence_penalty", "presence_penalty", 0.0),
        Field("frequency_penalty", "frequency_penalty", 0.0),
        Field("penalty_window", "repeat_last_n", 64),
        Field("dry", "dry_multiplier", 0.0),
        Field("dry_base", "dry_base", 1.75),
        Field("dry_allowed", "dry_allowed_length", 2),
        Field("xtc", "xtc_probability", 0.0),
        Field("xtc_threshold", "xtc_threshold", 0.1),
        Field("dynatemp", "dynatemp_range", 0.0),
        Field("mirostat", "mirostat_tau", 5.0),
    )
    fixed = MappingProxyType({"dynatemp_exponent": 1.0, "mirostat_eta": LEARNING_RATE})
    lacking = ("logit_bias", "min_keep", "ignore_eos", "grammar")

    def order_of(self, chain: Chain) -> list[str]:
        if chain.options["mirostat"]:
            return super().order_of(chain)
        return ["bias", *(keyword for name in _samplers_of(chain) for keyword in _SAMPLERS[name])]

    def refusals(self, contents: Contents) -> Iterator[str]:
        chain = contents.chain
        if replaced := chain.with_options(runtime=self.runtime).replaced:
            yield f"Beside --mirostat it ignores {', '.join(map(option_name, replaced))}."
        else:
            yield from _miscounts(chain)
        if chain.options["xtc"] and chain.options["xtc_threshold"] > 0.5:
            yield "It ignores --xtc when --xtc-threshold is above 0.5."
        if UNPRINTABLE.search(contents.system.replace("\r\n", "\n")):
            yield "--system has a control character, which cannot be pasted into a shell."

    def write(self, contents: Contents) -> Export:
        values, uses_mirostat = dict(contents.values), bool(contents.chain.options["mirostat"])
        values |= {"dry_penalty_last_n": WHOLE_TEXT, "mirostat": 2 * uses_mirostat}
        values["top_n_sigma"] = values["top_n_sigma"] or -1  # its own word for off
        if not uses_mirostat:
            del values["mirostat_tau"], values["mirostat_eta"]
        # $(…) keeps quotes, so two samplers would be lost unnoticed. Quoting the flag makes it an error.
        words = ["'--samplers'", shlex.quote(";".join(_samplers_of(contents.chain)))]
        notices = [_CLI_ONLY] if contents.system else []
        for name, value in values.items():
            words += flag_of(name), number_text(value)
        for token, gain in contents.bias.items():
            words += "--logit-bias", f"{token}{'-' if gain < 0 else '+'}{number_text(abs(gain))}"
        if contents.bias:
            field = json.dumps([[token, gain > -math.inf and gain] for token, gain in contents.bias.items()])
            notices.append(
                f'llama-server b9222 ignores the bias, unless a request has "logit_bias": {field}.'
            )
        if contents.max_tokens:
            words += "--n-predict", str(contents.max_tokens)
        if contents.system:
            words += "--system-prompt", shlex.quote(contents.system)
        return Export(" ".join(words) + "\n", tuple(notices))

    def read(self, settings: Mapping[str, Any], chain: Chain) -> tuple[Chain, list[str]]:
        if (version := settings.get("mirostat", 0)) == 2:
            return self.without(chain, chain.replaced), []
        chain, unused = self.without(chain, ["mirostat"]), ["mirostat"] if version != 0 else []
        if (names := settings.get("samplers")) is not None:
            typed = names.split(";") if isinstance(names, str) else names
            found = list(map(_sampler_named, typed)) if isinstance(typed, list | tuple) else [None]
            order = [keyword for name in found if name for keyword in _SAMPLERS[name]]
            if None in found or len(set(order)) < len(order):
                unused.append("samplers")
            else:
                chain = self._in_order(chain, order)
        if chain.options["dry"]:
            if settings.get("dry_sequence_breakers", _BREAKERS) != _BREAKERS:
                unused.append("dry_sequence_breakers")
            if (window := settings.get("dry_penalty_last_n", -1)) == 0:
                chain = self.without(chain, ["dry"])
            elif window not in (-1, WHOLE_TEXT):
                unused.append("dry_penalty_last_n")
        return chain, unused

    def _in_order(self, chain: Chain, order: list[str]) -> Chain:
        """A sampler that is not listed does not run."""
        usual = [keyword for keywords in _SAMPLERS.values() for keyword in keywords]
        absent = [keyword for keyword in usual if keyword not in order]
        chain = self.without(chain, absent + ["dynatemp"] * ("temperature" in absent))
        is_usual = order == sorted(order, key=usual.index)
        return chain if is_usual else chain.with_options(order=["bias", *order])


def flag_of(name: str) -> str:
    return _FLAGS.get(name, option_name(name))


def _samplers_of(chain: Chain) -> list[str]:
    """All of them, so that a request can turn one on. The penalties go with the first that is on."""
    places = {stage.keyword: (not stage.is_on, place) for place, stage in enumerate(chain.ordered)}
    return sorted(_SAMPLERS, key=lambda name: min(places[keyword] for keyword in _SAMPLERS[name])[1])


def _sampler_named(typed: object) -> str | None:
    bare = str(typed).lower().replace("_", "").replace("-", "")
    return next((name for name in _SAMPLERS if name.replace("_", "") == _ALIASES.get(bare, bare)), None)


def _miscounts(chain: Chain) -> Iterator[str]:
    """llama.cpp keeps a token whose probability is 0 in its list, until a cut drops it.

    Its typical sampler then takes the logarithm of 0, and its dynamic temperature counts it as still in.
    """
    options, few, many = chain.options, "", ""  # what has left such tokens; top-k drops them if they are few
    for keyword in (stage.keyword for stage in chain.active):
        is_dynamic = keyword == "temperature" and options["dynatemp"]
        if (keyword == "typical" and (few or many)) or (is_dynamic and many == "--top-n-sigma"):
            option, cuts = "--dynatemp" if is_dynamic else "--typical", "top-p" if many else "top-k, top-p"
            yield f"Its {option} goes wrong after {many or few}, unless {cuts} or min-p is on between them."
        if keyword in ("top_k", "top_p", "min_p"):
            few, many = "", many if keyword == "top_k" else ""
        elif keyword == "dry" or (keyword == "bias" and min(dict(options["bias"]).values()) < _VANISHING):
            few = option_name(keyword)
        elif keyword == "top_n_sigma":
            many = "--top-n-sigma"
        elif keyword == "temperature" and (chain.temperature or is_dynamic):
            is_cold = chain.temperature - options["dynatemp"] < _COLD
            many = f"a temperature below {_COLD}" if is_cold else many
