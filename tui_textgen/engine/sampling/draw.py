"""Drawing the next token of many sentences at once."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, Keys, batches, offsets_of
from tui_textgen.engine.sampling.chain import Chain, Used
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import subkeys, uniform
from tui_textgen.engine.sampling.rescale import is_noisy
from tui_textgen.engine.sampling.rows import Rows

_ENTRY_BATCH = 1 << 16
# Whole numbers add up exactly, so a row's draw cannot depend on the rows that share its batch.
_TICKETS = 2.0**42
_WITHIN_GROUP = -1  # the subkey that picks among a group's tokens; Gumbel noise takes the others


@dataclass(frozen=True, eq=False)
class Draws:
    tokens: Ints
    logp: Floats  # under the distribution that was sampled
    model_logp: Floats  # under the model's own


def draw_next(model: LanguageModel, states: Ints, chain: Chain, keys: Keys, sentences: Ints | None) -> Draws:
    """One token after each state. `keys` holds each draw's randomness, and `sentences` the ids so far."""
    if chain.differs_by_sentence:
        distinct, row_of = states, np.arange(len(states))
    else:
        distinct, row_of = np.unique(states, return_inverse=True)
    draws = Draws(np.empty(len(states), np.int64), np.empty(len(states)), np.empty(len(states)))
    for batch in batches(model.row_lengths(distinct, is_noisy(chain.sampling)), _ENTRY_BATCH):
        served = np.flatnonzero((row_of >= batch.start) & (row_of < batch.stop))
        used = None if sentences is None else Used.of(sentences[served])
        before, after = chain.apply(model.rows(distinct[batch]), keys[served], used)
        entries, draws.tokens[served] = draw(after, row_of[served] - batch.start, keys[served])
        draws.logp[served], draws.model_logp[served] = after.logp[entries], before.logp[entries]
    return draws


def draw(rows: Rows, row_of: Ints, keys: Keys) -> tuple[Ints, Ints]:
    """An entry and its token from each named row, by inverting the cumulative distribution."""
    tickets = offsets_of((np.exp(rows.logp) * rows.multiplicity * _TICKETS).astype(np.int64))
    first, end = tickets[rows.offsets[row_of]], tickets[rows.offsets[row_of + 1]]
    entries = np.searchsorted(tickets, first + (uniform(keys) * (end - first)).astype(np.int64), "right") - 1
    tokens = rows.tokens[entries]
    if len(grouped := np.flatnonzero(tokens >= rows.size)):
        nth = uniform(subkeys(keys[grouped], _WITHIN_GROUP)) * rows.multiplicity[entries[grouped]]
        tokens[grouped] = rows.nth_unlisted(entries[grouped], nth.astype(np.int64))
    return entries, tokens
