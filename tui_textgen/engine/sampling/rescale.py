"""Rescaling a distribution q at temperature T. Each method is a softmax of a different score:

    freezing   p ∝ exp(log q / T) = q^(1/T)    zeros stay zero
    thermal    p ∝ exp(q / T)                  zeros come alive
    gumbel     p ∝ exp((log q + g) / T)        g = −log(−log u), u uniform

Freezing (⅔, ⅓) at T = 2 gives (√⅔, √⅓), normalised: (.586, .414).
"""

import numpy as np

from tui_textgen.engine.arrays import Keys
from tui_textgen.engine.sampling.noise import gumbel, subkeys
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import Method


def rescale(q: Rows, method: Method, temperature: float, keys: Keys | None = None) -> Rows:
    """`keys` seeds each row's noise; only Gumbel-softmax reads it."""
    if method == "freezing":
        if temperature == 1:
            return q
        scores = q.logp
    elif method == "thermal":
        scores = np.exp(q.logp) if q.removed is None else np.where(q.removed, -np.inf, np.exp(q.logp))
    else:
        assert keys is not None
        scores = q.logp + gumbel(subkeys(q.per_entry(keys), q.tokens))
    return q.with_logp(q.log_softmax(scores, temperature))
