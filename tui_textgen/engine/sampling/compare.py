"""One distribution before and after rescaling: a model's next token, or weights that the user gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.generate import require_text
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys
from tui_textgen.engine.sampling.rescale import log_softmax, rescale
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import Sampling, check_count
from tui_textgen.engine.text.prompt import Prompt


@dataclass(frozen=True)
class Candidate:
    token: str
    before: float
    after: float


@dataclass(frozen=True)
class Prediction:
    context: list[str]  # the tokens that the model used
    candidates: list[Candidate]  # likeliest first


@dataclass(frozen=True)
class Divergences:
    """In nats: D(q‖p), D(p‖uniform) and D(one-hot‖p), the one-hot being q's maxima."""

    original: float
    uniform: float
    one_hot: float


@dataclass(frozen=True)
class Rescaled:
    before: list[float]
    after: list[float]
    entropy: float  # of `after`, in bits
    kl: Divergences


def still_rows(model: LanguageModel, states: Ints, sampling: Sampling, seed: int) -> tuple[Rows, Rows]:
    """Rows before and after, for a view that stands still: each state keeps one draw of Gumbel noise."""
    before = model.rows(states)
    return before, rescale(before, sampling, seed_keys(seed, states))


def likeliest(before: Rows, after: Rows, top: int) -> tuple[Ints, Floats, Floats]:
    """One row's `top` tokens (0: all that are possible) and their log-probabilities, likeliest first."""
    tokens = before.tokens[:-1]
    if np.isfinite(after.logp[-1]):  # the unlisted tokens are tied, so the first few stand for all
        tokens = np.union1d(tokens, np.arange(min(before.size, len(tokens) + top) if top else before.size))
    q, p = before.at(tokens)[0], after.at(tokens)[0]
    order = np.lexsort((-q, -p))
    order = order[np.isfinite(np.maximum(q, p)[order])][: top or None]
    return tokens[order], q[order], p[order]


def predict(model: LanguageModel, prompt: Prompt, sampling: Sampling, seed: int, top: int) -> Prediction:
    check_count("--top", top, 0)
    require_text(model.corpus)
    state = model.start(prompt.context)
    tokens, q, p = likeliest(*still_rows(model, np.array([state]), sampling, seed), top)
    words = model.corpus.vocabulary.words
    candidates = map(Candidate, [words[token] for token in tokens], np.exp(q).tolist(), np.exp(p).tolist())
    return Prediction([words[token] for token in model.context_of(state)], list(candidates))


def rows_of_weights(weights: Sequence[float]) -> Rows:
    values = np.asarray(weights, float)
    if values.ndim != 1 or not len(values):
        raise TextgenError("Give a flat list of weights, such as 0.6 0.3 0.1.")
    for value in values[~(np.isfinite(values) & (values >= 0))][:1]:
        raise TextgenError(f"A weight must be finite and not negative, and {value:g} is not.")
    if not values.any():
        raise TextgenError("The weights are all zero. At least one must be above zero.")
    with np.errstate(divide="ignore"):
        rows = Rows.of(np.array([len(values)]), np.arange(len(values)), np.log(values), len(values))
    return rows.with_logp(log_softmax(rows, rows.logp, 1))


def rescale_weights(weights: Sequence[float], sampling: Sampling, seed: int) -> Rescaled:
    q = rows_of_weights(weights)
    p = rescale(q, sampling, seed_keys(seed, np.array([0])))
    before, after = np.exp(q.logp[:-1]).tolist(), np.exp(p.logp[:-1]).tolist()
    return Rescaled(before, after, float(p.entropy()[0]), divergences(q, p))


def divergences(q: Rows, p: Rows) -> Divergences:
    """Of one row."""
    uniform = q.with_logp(np.full(len(q.logp), -math.log(q.size)))
    one_hot = q.with_logp(log_softmax(q, q.logp, 0))
    return Divergences(_divergence(q, p), _divergence(p, uniform), _divergence(one_hot, p))


def _divergence(a: Rows, b: Rows) -> float:
    """D(a‖b) = Σ a · log(a / b)"""
    possible = np.isfinite(a.logp)
    if np.isinf(b.logp[possible]).any():
        return math.inf
    log_ratio = np.subtract(a.logp, b.logp, out=np.zeros(len(possible)), where=possible)
    return max(0.0, float(a.total(np.exp(a.logp) * log_ratio)[0]))
