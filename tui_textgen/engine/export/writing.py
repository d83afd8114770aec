"""From a chain to a runtime's own form. What would not give the same distribution there is refused."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any, cast

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.export.format import WHOLE_TEXT, Contents, Export, Format
from tui_textgen.engine.export.formats import format_of
from tui_textgen.engine.formatting import number_text, some_of
from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.runtimes import PENALTIES, RUNTIMES
from tui_textgen.engine.settings import MAX_TOKENS_LIMIT, check_count, option_name

if TYPE_CHECKING:
    from tui_textgen.engine.llm.subwords import Subwords
    from tui_textgen.engine.sampling.model import LanguageModel

# Any two stages of one set give the same result in either order.
_COMMUTING = (
    {"bias", "presence_penalty", "frequency_penalty", "dry", "no_repeat_ngram"},
    {"repeat_penalty", "no_repeat_ngram"},
    {"top_k", "min_p"},
)
_BLIND_TO_SCALE = {"repeat_penalty", "no_repeat_ngram", "top_k", "top_n_sigma"}
_KEEPING_THE_BEST = {"top_k", "top_p", "min_p", "top_n_sigma", "mirostat"}


def export(
    chain: Chain,
    runtime: str,
    model: LanguageModel | None = None,
    source: str = "",
    system: str = "",
    max_tokens: int | None = None,
) -> Export:
    """The chain's own order and scope are kept or refused, never replaced by the runtime's."""
    form = format_of(runtime)
    check_count("--max-tokens", max_tokens, 1, MAX_TOKENS_LIMIT)
    pretrained = model if model and model.runtime else None  # no runtime has any other model's ids
    options = chain.options | {"penalty_window": chain.window or WHOLE_TEXT}
    values = {field.name: type(field.default)(options[field.keyword]) for field in form.fields}
    bias, bias_refusal = _bias_of(chain, pretrained) if RUNTIMES[runtime].has("bias") else ({}, "")
    tokens = _special_tokens(pretrained) if pretrained else {}
    contents = Contents(chain, values | dict(form.fixed), bias, tokens, source, system, max_tokens)
    refusals = [*_lacking(chain, form), *_out_of_range(chain, form), bias_refusal, *form.refusals(contents)]
    if conventions := [*_other_scope(chain, form), *_other_order(chain, form)]:
        remedy = f"Choose --runtime {runtime}" if chain.runtime != runtime else "Go back to its own order"
        refusals += *conventions, f"{remedy}, and check the result before you export it."
    if any(refusals):
        raise TextgenError(f"{form.program} cannot run these settings. {' '.join(filter(None, refusals))}")
    return form.write(contents)


def _lacking(chain: Chain, form: Format) -> Iterator[str]:
    has, options = RUNTIMES[form.runtime].has, chain.options
    given = [name for stage in chain.active for name in stage.values if name != "method"]
    names = [
        option_name(name) for name in given if not has(name) and options[name] != parameters()[name].default
    ]
    if chain.method != "freezing":
        names.append(f"--method {chain.method}")
    if (
        chain.window
        and not has("penalty_window")
        and any(stage.keyword in PENALTIES for stage in chain.active)
    ):
        names.append(f"--penalty-window {chain.window}")
    if names:
        yield f"It has no {', '.join(names)}. Leave {'those' if names[1:] else 'that'} out."


def _out_of_range(chain: Chain, form: Format) -> Iterator[str]:
    for field in form.fields:
        value = chain.options[field.keyword]
        is_greedy = field.keyword == "temperature" and value == 0
        if value is not None and not is_greedy and not field.low <= value <= field.high:
            limit = f"at most {field.high:g}" if value > field.high else f"at least {field.low:g}"
            yield f"{option_name(field.keyword)} must be {limit}, not {number_text(value)}."


def _other_scope(chain: Chain, form: Format) -> Iterator[str]:
    ours, theirs = chain.conventions.output_only if chain.conventions else (), RUNTIMES[form.runtime]
    for keyword in (stage.keyword for stage in chain.active):
        if theirs.has(keyword) and (keyword in ours) != (keyword in theirs.output_only):
            counts = "counts" if keyword in ours else "does not count"
            yield f"Its {option_name(keyword)} {counts} the prompt's tokens."


def _other_order(chain: Chain, form: Format) -> Iterator[str]:
    """If every pair that changes places commutes, swapping neighbours leads from one order to the other."""
    theirs = form.order_of(chain)
    ours = [stage.keyword for stage in chain.active if stage.keyword in theirs]
    swapped = [
        f"{second} before {first}".replace("_", "-")
        for first, second in combinations(ours, 2)
        if theirs.index(second) < theirs.index(first) and not _commute({first, second}, chain)
    ]
    if swapped:
        yield f"It cannot have this order, because it runs {some_of(swapped, 3)}."


def _commute(pair: set[str], chain: Chain) -> bool:
    if "temperature" not in pair:
        return any(pair <= stages for stages in _COMMUTING)
    if chain.options["dynatemp"]:
        return False
    unaffected = _KEEPING_THE_BEST if chain.temperature == 0 else _BLIND_TO_SCALE
    return chain.temperature == 1 or not unaffected.isdisjoint(pair)


def _subwords(model: LanguageModel) -> Subwords:
    return cast("Subwords", model.tokenizer.detokenizer)


def _bias_of(chain: Chain, model: LanguageModel | None) -> tuple[dict[int, float], str]:
    """The gains by the model's own ids, or why they cannot be given."""
    if not (words := dict(chain.options["bias"])):
        return {}, ""
    if model is None:
        return {}, "--bias needs the ids of its tokens, so give the model as the source, such as model.gguf."
    from tui_textgen.engine.text.vocabulary import EOS  # brings numpy, which only a model needs

    tokens = {word: model.tokenizer.token_of(word) for word in words}
    if unknown := [f"“{word}”" for word, token in tokens.items() if token < EOS]:
        return {}, f"--bias names {some_of(unknown)}, which the model has no token for."
    subwords, gains = _subwords(model), {tokens[word]: float(gain) for word, gain in words.items()}
    if EOS in gains:
        gains = dict.fromkeys(subwords.our_ends, gains[EOS]) | gains
    return {int(subwords.to_model_ids[token]): gain for token, gain in gains.items()}, ""


def _special_tokens(model: LanguageModel) -> dict[str, Any]:
    subwords = _subwords(model)
    named = {name: model.own_settings.get(name) for name in ("bos_token_id", "pad_token_id")}
    ends = {"eos_token_id": subwords.to_model_ids[list(subwords.our_ends)].tolist()}
    return {name: token for name, token in named.items() if type(token) is int} | ends
