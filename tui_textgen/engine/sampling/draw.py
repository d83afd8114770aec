"""Drawing tokens from rows."""

import numpy as np

from tui_textgen.engine.arrays import Ints, Keys, offsets_of, sort_with_order
from tui_textgen.engine.sampling.chain import Chain, Used
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import subkeys, uniform
from tui_textgen.engine.sampling.rows import Rows

CONDITION = "condition"  # the name of the stage that `--contains` and `--ends-with` add after the chain

# Whole numbers add up exactly, so a row's draw cannot depend on the rows that share its batch.
_TICKETS = 2.0**42
_WITHIN_GROUP = -1  # the subkey that picks among a group's tokens; Gumbel noise takes the others


def sampled_stages(
    model: LanguageModel, states: Ints, rows: Rows, chain: Chain, keys: Keys, used: Used | None
) -> list[tuple[str, Rows]]:
    """From the model's rows to those that are drawn from."""
    stages = list(chain.stages(rows, keys, used))
    conditioned = model.condition(states, stages[-1][1])
    return stages if conditioned is None else [*stages, (CONDITION, conditioned)]


def tickets_of(rows: Rows) -> Ints:
    """Entry i holds the tickets `tickets[i]:tickets[i + 1]`, in proportion to its probability."""
    shares = np.exp(rows.logp)
    shares *= rows.multiplicity
    shares *= _TICKETS
    return offsets_of(shares.astype(np.int64))


def draw(rows: Rows, row_of: Ints, keys: Keys, tickets: Ints | None = None) -> tuple[Ints, Ints]:
    """An entry and its token from each named row, by inverting the cumulative distribution."""
    tickets = tickets_of(rows) if tickets is None else tickets
    entries = rows.offsets.take(row_of)
    first, end = tickets.take(entries), tickets.take(rows.offsets.take(row_of + 1))
    drawn = first + (uniform(keys) * (end - first)).astype(np.int64)
    later = np.flatnonzero(drawn >= tickets.take(entries + 1))  # about half fall on a row's first entry
    later = later.take(sort_with_order(drawn.take(later) >> 24)[1])  # searching in order stays in the cache
    entries[later] = np.searchsorted(tickets[1:], drawn.take(later), "right")
    tokens = rows.tokens.take(entries)
    if len(grouped := np.flatnonzero(tokens >= rows.size)):
        nth = uniform(subkeys(keys[grouped], _WITHIN_GROUP)) * rows.multiplicity[entries[grouped]]
        tokens[grouped] = rows.nth_unlisted(entries[grouped], nth.astype(np.int64))
    return entries, tokens
