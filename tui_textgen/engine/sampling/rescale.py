"""Rescaling a distribution q at temperature T. Each method is a softmax of a different score:

    freezing   p ∝ exp(log q / T) = q^(1/T)    zeros stay zero
    thermal    p ∝ exp(q / T)                  zeros come alive
    gumbel     p ∝ exp((log q + g) / T)        g = −log(−log u), u uniform

Freezing (⅔, ⅓) at T = 2 gives (√⅔, √⅓), normalised: (.586, .414).
"""

import math

import numpy as np

from tui_textgen.engine.arrays import Floats, Keys
from tui_textgen.engine.sampling.noise import gumbel, subkeys
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import Sampling


def rescale(q: Rows, sampling: Sampling, keys: Keys) -> Rows:
    """`keys` seeds each row's noise; only Gumbel-softmax reads it."""
    if sampling.method == "freezing":
        if sampling.temperature == 1:
            return q
        scores = q.logp
    elif sampling.method == "thermal":
        scores = np.exp(q.logp) if q.removed is None else np.where(q.removed, -np.inf, np.exp(q.logp))
    else:
        scores = q.logp + gumbel(subkeys(q.per_entry(keys), q.tokens))
    return q.with_logp(log_softmax(q, scores, sampling.temperature))


def is_noisy(sampling: Sampling) -> bool:
    """Whether one row is rescaled differently each time."""
    return sampling.method == "gumbel"


def log_softmax(rows: Rows, scores: Floats, temperature: float) -> Floats:
    """log(exp(s/T) / Σ exp(s/T)) along each row, and its limits at T = 0 and T = ∞."""
    scores = np.where(rows.multiplicity > 0, scores, -np.inf)
    below_best = scores - rows.per_entry(np.maximum.reduceat(scores, rows.offsets[:-1]))
    if temperature == 0:
        scaled = np.where(below_best == 0, 0, -np.inf)
    elif temperature == math.inf:
        scaled = np.where(np.isfinite(below_best), 0, -np.inf)
    else:
        with np.errstate(over="ignore"):
            scaled = below_best / temperature
    logp: Floats = scaled - rows.per_entry(np.log(rows.total(np.exp(scaled))))
    return logp
