"""Rescaling a distribution q at temperature T. Each method is a softmax of a different score:

    freezing   p ∝ exp(log q / T) = q^(1/T)    zeros stay zero
    thermal    p ∝ exp(q / T)                  zeros come alive
    gumbel     p ∝ exp((log q + g) / T)        g = −log(−log u), u uniform

Freezing (⅔, ⅓) at T = 2 gives (√⅔, √⅓), normalised: (.586, .414).
"""

from numbers import Real

import numpy as np

from tui_textgen.engine.arrays import Floats, Keys
from tui_textgen.engine.sampling.noise import gumbel, subkeys
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import Method


def rescale(q: Rows, method: Method, temperature: float | Floats, keys: Keys | None = None) -> Rows:
    """Each row may have its own temperature. `keys` seeds each row's noise; only Gumbel-softmax reads it."""
    if method == "freezing":
        return q if isinstance(temperature, Real) and temperature == 1 else q.divided_by(temperature)
    if method == "thermal":
        scores = np.exp(q.logp) if q.excluded is None else np.where(q.excluded, -np.inf, np.exp(q.logp))
    else:
        assert keys is not None
        scores = q.logp + gumbel(subkeys(q.per_entry(keys), q.tokens))
    return q.with_logp(q.log_softmax(scores, temperature))
