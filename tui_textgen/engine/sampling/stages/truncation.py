"""Samplers that cut off the unlikely tokens.

Counts are full of ties, and no result may depend on the order of the vocabulary. So where a cut would keep m
of n tied tokens, each of the n stays at m/n of its weight.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tui_textgen.engine.formatting import number_text
from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext, TokenOf

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats
    from tui_textgen.engine.sampling.ranking import Ranking
    from tui_textgen.engine.sampling.rows import Rows

_TOLERANCE = 1e-9  # .6 + .3 falls short of .9 in floats, but reaches it in truth
_XTC_SUBKEY = -2  # sampling takes −1, and Gumbel noise those from 0 up
_FAR_BELOW = -1e16  # a logit this far below the best counts as −∞, since its square could overflow
_P_STEPS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 1)


class TopNSigma(Stage):
    name, short_name, position = "top-n-sigma", "nσ", 28
    formula = "keep z ≥ max z − n · σ, where σ is the deviation of the logits"
    needs = Needs.TAIL

    top_n_sigma: float = Number(
        default=0.0,
        low=0,
        high=100,
        zero_is_no_limit=True,
        steps=(0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4),
        label="top-n-sigma",
        metavar="N",
        help="Keep tokens whose logits are within N standard deviations of the best.",
        summary="Keeps logits within n deviations of the best.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        highest = rows.highest
        z = rows.below(highest)
        possible = z > _FAR_BELOW
        z[~possible] = 0
        count = rows.total(possible)
        mean = rows.total(z) / count
        z *= z
        sigma = (rows.total(z) / count - mean**2).clip(0) ** 0.5
        return rows.keeping(rows.at_least(rows.scores, highest - self.top_n_sigma * sigma))


class TopK(Stage):
    name, short_name, position, formula = "top-k", "k", 40, "keep the k likeliest"

    top_k: int = Number(
        default=0,
        low=0,
        high=1_000_000_000,
        is_whole=True,
        zero_is_no_limit=True,
        steps=(1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 40, 50, 100, 200),
        label="top-k",
        metavar="K",
        help="Keep the K likeliest tokens.",
        summary="Keeps the k likeliest tokens.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        rows, ranking = rows.ranked_best(self.top_k)
        return rows.keeping(ranking.cut(self.top_k - ranking.rank))


class TopP(Stage):
    name, short_name, position, formula = "top-p", "p", 50, "keep the fewest likeliest that add up to p"

    top_p: float = Number(
        default=1.0,
        low=0,
        high=1,
        steps=_P_STEPS,
        label="top-p",
        metavar="P",
        help="Keep the likeliest tokens that add up to P.",
        summary="Keeps the likeliest that add up to p.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        among = rows.logp >= _nucleus_floor(rows, self.top_p)
        return rows.keeping(nucleus(rows.sorted_by(-rows.logp, among), self.top_p))


def _nucleus_floor(rows: Rows, p: float) -> float:
    """All the tokens below this log-probability add up to less than 1 − p."""
    return math.log(max(1 - p, 1e-300) / (2 * rows.size))


def nucleus(ranking: Ranking, p: float) -> Floats:
    """Each entry's share kept: the first tokens of a ranking, until their probabilities add up to p."""
    mass = ranking.masses()
    cumulative = ranking.sum_before(mass)
    missing = (p - _TOLERANCE) * ranking.WHOLE_MASS - cumulative
    # mass / tokens is the probability of one of the tied tokens, so this many make up what is missing.
    return ranking.cut(missing * ranking.tokens / (mass + (mass == 0)))


class MinP(Stage):
    name, short_name, position, formula = "min-p", "min", 60, "keep those with q ≥ p · max q"

    min_p: float = Number(
        default=0.0,
        low=0,
        high=1,
        steps=(0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1),
        label="min-p",
        metavar="P",
        help="Keep tokens at least P times as likely as the likeliest.",
        summary="Keeps those at least p times as likely as the best.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        return rows.keeping(rows.at_least(rows.scores, rows.highest + math.log(self.min_p)))


class Typical(Stage):
    name, short_name, position, formula = "typical", "typ", 70, "as top-p, in order of |−log q − entropy|"
    needs = Needs.TAIL

    typical: float = Number(
        default=1.0,
        low=0,
        high=1,
        steps=_P_STEPS,
        metavar="P",
        help="Keep the most typical tokens that add up to P.",
        summary="Keeps the most typically surprising, up to p.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        surprise, entropy = -rows.logp, rows.per_entry(rows.entropy() * math.log(2))
        # A token of over twice the entropy comes after all likelier ones, so the least likely are not needed.
        among = (rows.logp >= _nucleus_floor(rows, self.typical)) | (surprise <= 2 * entropy + 1)
        return rows.keeping(nucleus(rows.sorted_by(abs(surprise - entropy), among), self.typical))


class Xtc(Stage):
    """Exclude Top Choices, which cuts off the other end."""

    name, short_name, position = "XTC", "XTC", 80
    formula = "with chance P, keep only the last of those with q ≥ threshold"

    xtc: float = Number(
        default=0.0,
        low=0,
        high=1,
        steps=(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
        label="XTC",
        metavar="P",
        help="With chance P at each step, remove all of the top choices but the least likely.",
        summary="With this chance, removes all top choices but the last.",
    ).field()
    xtc_threshold: float = Number(
        default=0.1,
        low=0,
        high=1,
        steps=(0.01, 0.02, 0.05, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5),
        format=number_text,
        serves=("xtc",),
        label="threshold",
        metavar="P",
        help="The probability from which XTC counts a token as a top choice. Default: 0.1.",
        summary="A top choice is at least this likely.",
    ).field()

    @property
    def needs(self) -> Needs:
        return Needs.RANDOMNESS if self.xtc < 1 else Needs.NOTHING

    def notice(self, token_of: TokenOf) -> str | None:
        idle = "No two tokens can reach an --xtc-threshold above 0.5, so XTC does nothing."
        return idle if self.xtc_threshold > 0.5 else None

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        from tui_textgen.engine.sampling.noise import subkeys, uniform

        floors = np.full(len(rows), math.log(max(self.xtc_threshold, 1e-300)))
        if self.xtc < 1:
            floors[uniform(subkeys(context.declared_keys(), _XTC_SUBKEY)) >= self.xtc] = np.inf
        top = rows.at_least(rows.logp, floors) & (rows.multiplicity > 0)
        if np.count_nonzero(top) == 0:
            return rows
        surprise = np.where(top, -rows.logp, -np.inf)
        last = top & rows.at_least(surprise, rows.best(surprise))
        return rows.keeping(
            np.where(last, rows.per_entry(1 / np.maximum(rows.total(last), 1, dtype=float)), ~top)
        )
