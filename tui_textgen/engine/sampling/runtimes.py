"""The programs that people run language models with: each one's samplers, their order and their scope."""

from dataclasses import dataclass

PENALTIES = ("repeat_penalty", "presence_penalty", "frequency_penalty")


@dataclass(frozen=True)
class Runtime:
    """Stages go by the keywords that turn them on."""

    name: str
    order: tuple[str, ...]  # the stages that it has
    extras: tuple[str, ...] = ()  # its other settings
    window: int = 0  # how many tokens the penalties see unless it is told otherwise; 0 is all
    output_only: tuple[str, ...] = ()  # the penalties that do not see the prompt
    beside_mirostat: tuple[str, ...] = ()  # if there are any, mirostat replaces all but these

    def has(self, keyword: str) -> bool:
        return keyword in self.order or keyword in self.extras


_LLAMA_CPP_CUTS = ("top_k", "typical", "top_p", "min_p")
RUNTIMES = {
    runtime.name: runtime
    for runtime in (
        Runtime(
            "llama.cpp",
            ("bias", *PENALTIES, "dry", "top_n_sigma", *_LLAMA_CPP_CUTS, "xtc", "temperature", "mirostat"),
            extras=("penalty_window", "dry_base", "dry_allowed", "xtc_threshold", "dynatemp"),
            window=64,
            beside_mirostat=("bias", "temperature"),
        ),
        Runtime("ollama", (*PENALTIES, *_LLAMA_CPP_CUTS, "temperature"), ("penalty_window",), window=64),
        Runtime(
            "vllm",
            ("bias", *PENALTIES, "temperature", "min_p", "top_k", "top_p"),
            output_only=("presence_penalty", "frequency_penalty"),
        ),
        Runtime(
            "transformers",
            (
                "bias",
                "repeat_penalty",
                "no_repeat_ngram",
                "temperature",
                "top_k",
                "top_p",
                "min_p",
                "typical",
            ),
        ),
    )
}
