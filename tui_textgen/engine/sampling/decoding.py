"""The options for decoding a translation or a caption."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.stage import TokenOf
from tui_textgen.engine.settings import MAX_BEAM, check_count


@dataclass(frozen=True)
class DecodingOptions:
    """By sampling through the chain if there is one, and else by beam search."""

    chain: Chain | None = None
    beam: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        check_count("--beam", self.beam, 1, MAX_BEAM)
        check_count("--seed", self.seed, 0)
        if self.chain and self.beam:
            raise TextgenError("--beam searches, and a temperature or a filter samples. Give one of the two.")

    @classmethod
    def chosen(cls, options: Mapping[str, Any]) -> "DecodingOptions":
        """From `beam`, `seed` and sampling options. Even a temperature of 1 asks for sampling."""
        given = {name: each for name, each in options.items() if each not in (None, ()) and each is not False}
        beam, seed = given.pop("beam", None), given.pop("seed", None)
        return cls(Chain.of(**given) if given else None, beam, seed)

    def notice(self, token_of: TokenOf) -> str | None:
        return self.chain.notice(token_of) if self.chain else None
