"""Drawing the next token of many sentences at once."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, Keys, batches, offsets_of
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import subkeys, uniform
from tui_textgen.engine.sampling.rescale import is_noisy, rescale
from tui_textgen.engine.sampling.rows import REST, Rows
from tui_textgen.engine.settings import Sampling

_ENTRY_BATCH = 1 << 18
# Whole numbers add up exactly, so a row's draw cannot depend on the rows that share its batch.
_TICKETS = 2.0**42


@dataclass(frozen=True, eq=False)
class Draws:
    tokens: Ints
    logp: Floats  # under the distribution that was sampled


def draw_next(model: LanguageModel, states: Ints, sampling: Sampling, keys: Keys) -> Draws:
    """One token after each state; `keys` holds each draw's randomness."""
    # Sentences in one state share a row, unless each has noise of its own.
    if is_noisy(sampling):
        distinct, row_of = states, np.arange(len(states))
    else:
        distinct, row_of = np.unique(states, return_inverse=True)
    draws = Draws(np.empty(len(states), np.int64), np.empty(len(states)))
    for batch in batches(model.row_lengths(distinct) + 1, _ENTRY_BATCH):
        served = np.flatnonzero((row_of >= batch.start) & (row_of < batch.stop))
        rows = rescale(model.rows(distinct[batch]), sampling, keys[served])
        drawn = draw(rows, row_of[served] - batch.start, keys[served])
        draws.tokens[served], draws.logp[served] = drawn.tokens, drawn.logp
    return draws


def draw(rows: Rows, row_of: Ints, keys: Keys) -> Draws:
    """A token from each named row, by inverting its cumulative distribution."""
    tickets = offsets_of((np.exp(rows.logp) * rows.multiplicity * _TICKETS).astype(np.int64))
    first, end = tickets[rows.offsets[row_of]], tickets[rows.offsets[row_of + 1]]
    entries = np.searchsorted(tickets, first + (uniform(keys) * (end - first)).astype(np.int64), "right") - 1
    tokens = rows.tokens[entries]
    unlisted = np.flatnonzero(tokens == REST)
    if len(unlisted):
        choice = uniform(subkeys(keys[unlisted], REST)) * rows.multiplicity[entries[unlisted]]
        tokens[unlisted] = _nth_unlisted(rows, row_of[unlisted], choice.astype(np.int64))
    return Draws(tokens, rows.logp[entries])


def _nth_unlisted(rows: Rows, row_of: Ints, nth: Ints) -> Ints:
    # A row's i-th listed token t has t − i unlisted tokens below it.
    rank = np.arange(len(rows.tokens)) - rows.per_entry(rows.offsets[:-1])
    unlisted_below = np.where(rows.tokens == REST, rows.size, rows.tokens - rank)
    stride = rows.size + 1
    keys = rows.per_entry(np.arange(len(rows))) * stride + unlisted_below
    return nth + np.searchsorted(keys, row_of * stride + nth, "right") - rows.offsets[row_of]
