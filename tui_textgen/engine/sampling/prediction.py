"""One distribution before and after rescaling: a model's next token, or weights that the user gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.categorical import sample_rows
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.comparison import likeliest, stages_of_states
from tui_textgen.engine.sampling.generate import check_model
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys, subkeys
from tui_textgen.engine.sampling.remainder import is_exact, remainder_of
from tui_textgen.engine.sampling.rescale import rescale
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import StepContext
from tui_textgen.engine.settings import Method, check_count
from tui_textgen.engine.text.prompt import Prompt


@dataclass(frozen=True)
class Candidate:
    token: str
    before: float
    after: float


@dataclass(frozen=True)
class Remainder:
    """The probability of all the tokens that a server does not give, together."""

    before: float
    after: float


@dataclass(frozen=True)
class Prediction:
    context: list[str]  # the tokens that the model used
    candidates: list[Candidate]  # likeliest first
    remainder: Remainder | None = None  # None for a model that knows every token
    exact: bool = True  # if not, every `after` is an estimate, because it depends on the unknown tokens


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


def predict(model: LanguageModel, prompt: Prompt, chain: Chain, seed: int, top: int) -> Prediction:
    check_count("--top", top, 0)
    check_model(model, chain)
    state = model.start(prompt.context)
    stages = stages_of_states(model, np.array([state]), chain, seed, np.array([prompt.history], np.int64))
    tokens, q, p = likeliest(stages[0][1], stages[-1][1], top)
    words = model.tokenizer.vocabulary.words
    candidates = map(Candidate, [words[token] for token in tokens], np.exp(q).tolist(), np.exp(p).tolist())
    context, before, after = [words[token] for token in model.context_of(state)], stages[0][1], stages[-1][1]
    remainder = Remainder(math.exp(remainder_of(before)), math.exp(remainder_of(after)))
    return Prediction(context, list(candidates), remainder if model.top_tokens else None, is_exact(after))


def rows_of_weights(weights: Sequence[float]) -> Rows:
    values = np.asarray(weights, float)
    if values.ndim != 1 or not len(values):
        raise TextgenError("Give a flat list of weights, such as 0.6 0.3 0.1.")
    for value in values[~(np.isfinite(values) & (values >= 0))][:1]:
        raise TextgenError(f"A weight must be finite and not negative, and {value:g} is not.")
    if not values.any():
        raise TextgenError("The weights are all zero. At least one must be above zero.")
    values = np.ldexp(values, -math.frexp(values.max())[1])  # exact, and the sum cannot overflow
    return Rows.of(np.array([len(values)]), np.arange(len(values)), values, Groups.single(len(values)))


def rescale_weights(weights: Sequence[float], chain: Chain, seed: int) -> Rescaled:
    """The bias names a weight by its position, from 1."""

    def position(name: str) -> int:
        if not (str(name).isdecimal() and 1 <= int(name) <= len(weights)):
            raise TextgenError(
                f"Name a weight to bias by its position, from 1 to {len(weights)}, not {name!r}."
            )
        return int(name) - 1

    stages = chain.run(rows_of_weights(weights), StepContext(position, seed_keys(seed, np.array([0]))))
    q, p = stages[0][1], stages[-1][1]
    before, after = np.exp(q.logp[:-1]).tolist(), np.exp(p.logp[:-1]).tolist()
    return Rescaled(before, after, float(p.entropy()[0]), divergences(q, p))


def gumbel_counts(q: Rows, temperature: float, seed: int, numbers: Ints) -> Ints:
    """How often each entry of one row comes up in these samples, each with noise of its own."""
    keys = subkeys(seed_keys(seed, numbers), 0)
    rows = rescale(q.repeated(len(numbers)), "gumbel", temperature, keys)
    entries, _ = sample_rows(rows, np.arange(len(numbers)), keys)
    return np.bincount(entries % len(q.logp), minlength=len(q.logp))


def divergences(q: Rows, p: Rows) -> Divergences:
    """Of one row."""
    uniform = q.with_logp(np.full(len(q.logp), -math.log(q.size)))
    one_hot = q.with_logp(q.log_softmax(q.logp, 0))
    return Divergences(_divergence(q, p), _divergence(p, uniform), _divergence(one_hot, p))


def divergence_curves(q: Rows, method: Method, temperatures: Floats) -> list[Divergences]:
    """Of one row, at each temperature."""
    # Equal probabilities are treated alike, so one entry can stand for them all.
    logp, which = np.unique(q.logp, return_inverse=True)
    multiplicity = np.bincount(which, q.multiplicity).astype(float)
    q = Rows(np.array([0, len(logp)]), np.arange(len(logp)), logp, multiplicity, q.groups)
    return [divergences(q, rescale(q, method, t)) for t in temperatures.tolist()]


def _divergence(a: Rows, b: Rows) -> float:
    """D(a‖b) = Σ a · log(a / b)"""
    possible = np.isfinite(a.logp) & (a.multiplicity > 0)
    if np.isinf(b.logp[possible]).any():
        return math.inf
    log_ratio = np.subtract(a.logp, b.logp, out=np.zeros(len(possible)), where=possible)
    return max(0.0, float(a.total(np.exp(a.logp) * log_ratio)[0]))
