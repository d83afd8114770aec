"""One sentence, a token at a time, so that the settings can change in the middle of it."""

from dataclasses import dataclass, replace

import numpy as np

from tui_textgen.engine.sampling.draw import draw_next
from tui_textgen.engine.sampling.generate import Drawn, Sentence
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.settings import MAX_TOKENS, Sampling
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.engine.text.vocabulary import EOS


@dataclass(frozen=True)
class Step:
    state: int  # the one that the token was drawn in
    token: int
    logp: float


@dataclass(frozen=True, eq=False, repr=False)
class Unfolding:
    """Sentence `number` so far. Under fixed settings it becomes what `generate` gives for that number."""

    model: LanguageModel
    prompt: Prompt
    seed: int
    number: int
    max_tokens: int = MAX_TOKENS
    steps: tuple[Step, ...] = ()

    @property
    def ended(self) -> bool:
        return bool(self.steps) and self.steps[-1].token == EOS

    @property
    def finished(self) -> bool:
        return self.ended or len(self.steps) >= self.max_tokens

    @property
    def state(self) -> int:
        if not self.steps:
            return self.model.start(self.prompt.context)
        last = self.steps[-1]
        return int(self.model.advance(np.array([last.state]), np.array([last.token]))[0])

    def step(self, sampling: Sampling) -> "Unfolding":
        state = self.state
        keys = subkeys(seed_keys(self.seed, np.array([self.number])), len(self.steps))
        draws = draw_next(self.model, np.array([state]), sampling, keys)
        return replace(self, steps=(*self.steps, Step(state, int(draws.tokens[0]), float(draws.logp[0]))))

    def sentence(self) -> Sentence:
        return self._drawn().sentences()[0]

    def pieces(self) -> list[tuple[str, float | None]]:
        """The text in pieces, each with its token's log-probability; the prompt has none."""
        drawn = self._drawn()
        texts, (ending,) = drawn.corpus.writer.pieces(drawn.ids, drawn.offsets, drawn.ended, self.prompt)
        logps = [*[None] * len(self.prompt.ids), *(step.logp for step in self.steps), None]
        return list(zip([*texts, ending] if self.finished else texts, logps, strict=False))

    def _drawn(self) -> Drawn:
        ids = np.array(
            [*self.prompt.ids, *(step.token for step in self.steps if step.token != EOS)], np.int32
        )
        logprob = 0.0
        for step in self.steps:  # added in order, as `generate` does: `sum` would round differently
            logprob += step.logp
        offsets, ended = np.array([0, len(ids)]), np.array([self.ended])
        return Drawn(self.model.corpus, self.prompt, ids, offsets, np.array([logprob]), ended)
