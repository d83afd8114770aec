"""Samplers that cut off the unlikely tokens.

Counts are full of ties, and no result may depend on the order of the vocabulary. So where a cut would keep m
of n tied tokens, each of the n stays at m/n of its weight.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.stage import Stage, StepContext

if TYPE_CHECKING:
    from tui_textgen.engine.arrays import Floats
    from tui_textgen.engine.sampling.ranking import Ranking
    from tui_textgen.engine.sampling.rows import Rows

_TOLERANCE = 1e-9  # .6 + .3 falls short of .9 in floats, but reaches it in truth
_P_STEPS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 1)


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
        ranking = rows.sorted_by(-rows.logp, floor=rows.floor_of_best(self.top_k))
        rank = ranking.sum_before(ranking.tokens)  # how many tokens are likelier
        return rows.keeping(ranking.cut(self.top_k - rank))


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
        # All the tokens below this add up to less than 1 − p, so none of them can be needed.
        floor = math.log(max(1 - self.top_p, 1e-300) / (2 * rows.size))
        return rows.keeping(nucleus(rows.sorted_by(-rows.logp, floor), self.top_p))


def nucleus(ranking: Ranking, p: float) -> Floats:
    """Each entry's share kept: the first tokens of a ranking, until their probabilities add up to p."""
    cumulative = ranking.sum_before(ranking.mass)
    missing = (p - _TOLERANCE) * ranking.WHOLE_MASS - cumulative
    # mass / tokens is the probability of one of the tied tokens, so this many make up what is missing.
    return ranking.cut(missing * ranking.tokens / ranking.mass.clip(1))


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
        threshold = rows.per_entry(rows.best(rows.logp)) + math.log(self.min_p)
        return rows.keeping((rows.logp >= threshold - _TOLERANCE) * 1.0)


class Typical(Stage):
    name, short_name, position, formula = "typical", "typ", 70, "as top-p, in order of |−log q − entropy|"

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
        return rows.keeping(nucleus(rows.sorted_by(abs(surprise - entropy)), self.typical))
