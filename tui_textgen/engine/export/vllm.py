"""A request to vLLM's /v1/chat/completions."""

from tui_textgen.engine.export.format import FLOAT32_TINY, Contents, Export, Field, Format, json_text
from tui_textgen.engine.text.sources import PRETRAINED

_BAN = -100.0  # vLLM raises any lower bias to this


class Vllm(Format):
    runtime, program, title, file_name = "vllm", "vLLM", "a vLLM request", "request.json"
    fields = (
        Field("temperature", "temperature", 1.0, low=0.01, high=2),
        Field("top_k", "top_k", 0),
        Field("top_p", "top_p", 1.0, low=FLOAT32_TINY),
        Field("min_p", "min_p", 0.0),
        Field("repeat_penalty", "repetition_penalty", 1.0),
        Field("presence_penalty", "presence_penalty", 0.0, low=-2, high=2),
        Field("frequency_penalty", "frequency_penalty", 0.0, low=-2, high=2),
    )
    lacking = ("logit_bias", "bad_words")
    keeps_system = True

    def write(self, contents: Contents) -> Export:
        system = [{"role": "system", "content": contents.system}] if contents.system else []
        # Without a name, a server answers with the model that it serves.
        name = contents.source.removeprefix(PRETRAINED) if contents.source.startswith(PRETRAINED) else None
        extras = {
            "model": name,
            "messages": [*system, {"role": "user", "content": "Hello."}],
            "max_tokens": contents.max_tokens,
            "logit_bias": {str(token): max(gain, _BAN) for token, gain in contents.bias.items()},
        }
        return Export(json_text({name: value for name, value in extras.items() if value} | contents.values))
