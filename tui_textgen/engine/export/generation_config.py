"""transformers' generation_config.json."""

import math
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

from tui_textgen.engine.export.format import FLOAT32_TINY, Contents, Export, Field, Format, json_text
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import REPLY_TOKENS

# Greedy search ignores these, and transformers will not save a config that has both.
_FOR_SAMPLING = ("temperature", "top_k", "top_p", "min_p", "typical_p", "epsilon_cutoff", "eta_cutoff")
_NO_END = (
    "This has no eos_token_id, so a model would never stop if it replaced the model's own file. "
    "Pass it to generate(), or export it again with the model as the source."
)


class GenerationConfig(Format):
    runtime, program = "transformers", "transformers"
    title, file_name = "a generation_config.json", "generation_config.json"
    fields = (
        Field("temperature", "temperature", 1.0, low=FLOAT32_TINY),
        Field("top_k", "top_k", 50),
        Field("top_p", "top_p", 1.0),
        Field("min_p", "min_p", 0.0),
        Field("typical", "typical_p", 1.0, low=FLOAT32_TINY),
        Field("repeat_penalty", "repetition_penalty", 1.0),
        Field("no_repeat_ngram", "no_repeat_ngram_size", 0),
    )
    fixed = MappingProxyType({"num_beams": 1, "epsilon_cutoff": 0.0, "eta_cutoff": 0.0})
    lacking = (
        *("sequence_bias", "suppress_tokens", "begin_suppress_tokens", "bad_words_ids"),
        *("top_h", "penalty_alpha", "min_length", "min_new_tokens"),
    )
    needs_model = True  # for its end tokens

    def refusals(self, contents: Contents) -> Iterator[str]:
        if contents.system:
            yield "--system has no place in the file."

    def write(self, contents: Contents) -> Export:
        samples = contents.chain.temperature > 0
        config: dict[str, Any] = {"do_sample": samples}
        config |= {
            name: value for name, value in contents.values.items() if samples or name not in _FOR_SAMPLING
        }
        extras = {
            "sequence_bias": [[[token], gain] for token, gain in contents.bias.items() if gain > -math.inf],
            "suppress_tokens": [token for token, gain in contents.bias.items() if gain == -math.inf],
            "max_new_tokens": contents.max_tokens or REPLY_TOKENS,  # its own default is 20
        }
        config |= {name: value for name, value in extras.items() if value} | dict(contents.model)
        return Export(json_text(config), () if contents.model else (_NO_END,))

    def read(self, settings: Mapping[str, Any], chain: Chain) -> tuple[Chain, list[str]]:
        if settings.get("do_sample") is True:
            return chain, []
        unused = (each.keyword for each in self.fields if each.name in _FOR_SAMPLING)
        return self.without(chain, unused).with_options(temperature=0.0), []
