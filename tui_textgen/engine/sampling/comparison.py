"""A model's row before and after the chain, and its likeliest tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, spans
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import StepContext


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """One row on its way through the chain."""

    name: str  # of its context
    stages: list[tuple[str, Rows]]
    words: Sequence[str]

    @property
    def before(self) -> Rows:
        return self.stages[0][1]

    @property
    def after(self) -> Rows:
        return self.stages[-1][1]


def stages_of_states(
    model: LanguageModel, states: Ints, chain: Chain, seed: int, history: Ints | None = None
) -> list[tuple[str, Rows]]:
    """The rows after each stage. A state gets the same noise each time, so that a view does not flicker."""
    prompt_length = 0 if history is None else history.shape[1]
    context = StepContext.of(model.tokenizer, seed_keys(seed, states), history, prompt_length)
    return model.run_chain(chain, model.rows(states), context)


def _nth_largest(values: Floats, n: int) -> float:
    return float(np.partition(values, -n)[-n])


def likeliest(before: Rows, after: Rows, top: int) -> tuple[Ints, Floats, Floats]:
    """One row's `top` tokens (0: all that are possible) and their log-probabilities, likeliest first."""
    q, p, real = before.logp, after.logp, before.multiplicity > 0
    entries = np.flatnonzero(real & np.isfinite(np.maximum(q, p)))
    if 0 < top < len(entries):
        entries = entries[p[entries] >= (last := _nth_largest(p[entries], top))]
        if len(tied := q[entries[p[entries] == last]]) > top:  # such as all that a cut removed
            entries = entries[(p[entries] > last) | (q[entries] >= _nth_largest(tied, top))]
    entries = entries[np.lexsort((-q[entries], -p[entries]))][: top or None]
    counts = np.minimum(before.multiplicity[entries], top or np.inf).astype(np.int64)
    entries = np.repeat(entries, counts)[: top or None]
    nth = spans(np.zeros_like(counts), counts)[: top or None]
    tokens = before.tokens[entries]
    if (grouped := tokens >= before.size).any():
        tokens[grouped] = before.nth_unlisted(entries[grouped], nth[grouped])
    return tokens, q[entries], p[entries]
