"""Rows of which only the likeliest tokens are known, as a server gives them.

Such a row adds up to less than 1. The remainder belongs to tokens that are each less likely than the last
known one, and nothing else is known of it. So the chain is run with the remainder as flat and as
concentrated as it can be. A stage's figures are exact if they come out the same, and are otherwise estimates.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, offsets_of
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext
from tui_textgen.engine.sampling.stages.temperature import Temperature
from tui_textgen.engine.sampling.stages.truncation import TopK
from tui_textgen.engine.text.vocabulary import SOS

Top = tuple[Ints, Floats]  # distinct tokens in ascending order, and their log-probabilities

_BY_RATIO = ("top_k", "min_p")  # these keep the order, and never look at a sum
_TAIL_CUTS = ("top_k", "top_p", "min_p", "mirostat")
_PENALTIES_BY_COUNT = ("presence_penalty", "frequency_penalty")  # below 0, they may lift an unknown token
_TOLERANCE = 1e-7  # relative; finer than any figure that is shown
_BELOW = 1e-6  # an unknown token's log-probability stays this far below the last known, so they never tie
_LEAST = 1e-12  # a remainder is never taken for zero just because the known tokens add up to 1 when rounded
_NEXT_TO_NOTHING = 1e-9  # but enough to sample from


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TopRows(Rows):
    """The known tokens alone. All others have a probability of zero here, so none is shown or sampled."""

    remainder: Floats  # the log of each row's probability that is not accounted for


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _StageRows(TopRows):
    """After a stage. Sampling does not ask whether they are exact, so that is found out on first use."""

    known: Bools  # which entries
    estimate: Rows  # with the unknown entries too
    extremes: Callable[[], list[Rows]]  # the same, for the extreme ways of sharing out the remainder
    in_doubt: Bools  # rows that are estimates even if the extremes agree

    @cached_property
    def exact(self) -> Bools:
        exact = ~self.in_doubt
        for other in self.extremes():
            with np.errstate(invalid="ignore"):  # two zeros give NaN, and so do not differ
                differs = abs(other.logp - self.estimate.logp) > _TOLERANCE
            exact &= self.total(differs & self.known) == 0
            exact &= _keeps_unknown(other, self.known) == (self.remainder > -np.inf)
        return exact

    def bits(self) -> Floats:
        """The entropy: the least that it can be where the row is exact, and elsewhere an estimate."""
        # The known tokens' part, and the remainder's if it were all in tokens as likely as any can be.
        likeliest = np.max(
            [each.best(np.where(self.known, -np.inf, each.logp)) for each in self.extremes()], 0
        )
        least = self.entropy() - np.exp(self.remainder) * likeliest.clip(-1e3) / np.log(2)
        return np.where(self.exact, least, self.estimate.with_ends_joined().entropy())


class _ListedRows(Rows):
    """They list every token that the chain singles out already, which spares it looking again."""

    lists_all = True


def top_rows(tops: Sequence[Top], size: int, is_whole: Sequence[bool], ends: tuple[int, ...] = ()) -> TopRows:
    """A row `is_whole` if no other token is possible."""
    tokens = np.concatenate([part for each, _ in tops for part in (each, [size])])
    logp = np.concatenate([part for _, each in tops for part in (each, [-np.inf])])
    lengths = np.array([len(each) for each, _ in tops])
    offsets, multiplicity = offsets_of(lengths + 1), np.ones(len(tokens))
    multiplicity[offsets[1:] - 1] = size - lengths
    rows = Rows(offsets, tokens, logp, multiplicity, Groups.single(size), ends=ends)
    with np.errstate(divide="ignore"):
        most = _ceiling(rows) + np.log(np.where(is_whole, 0, size - lengths - 1))  # [SoS] never comes
    remainder = np.minimum(np.log(np.maximum(1 - rows.total(np.exp(logp)), _LEAST)), most)
    return TopRows(offsets, tokens, logp, multiplicity, rows.groups, ends=ends, remainder=remainder)


def remainder_of(row: Rows) -> float:
    """The log of one row's probability that belongs to unknown tokens."""
    return float(row.remainder[0]) if isinstance(row, TopRows) else -np.inf


def is_exact(row: Rows) -> bool:
    return not isinstance(row, _StageRows) or bool(row.exact[0])


def entropy_text(row: Rows) -> str:
    """In bits: `2.31`, `≥2.31` or `≈2.31`."""
    if not isinstance(row, _StageRows):
        return f"{row.entropy()[0]:.2f}"
    (bits,) = row.bits()
    if not is_exact(row):
        return f"≈{bits:.2f}"
    return f"≥{int(bits * 100) / 100:.2f}" if remainder_of(row) > -np.inf else f"{bits:.2f}"


def run_on_top(chain: Chain, rows: Rows, context: StepContext) -> list[tuple[str, Rows]]:
    """As `Chain.run`."""
    assert isinstance(rows, TopRows), "a model that declares `top_tokens` makes its rows with `top_rows`"
    # This lists the unknown tokens that some stage singles out, such as those that the text has used.
    _, even = next(chain.trace(_shared_evenly(rows), context))
    is_listed, row_of = even.tokens < rows.size, even.per_entry(np.arange(len(rows)))
    known = is_listed & np.isfinite(rows.logp_of(row_of, even.tokens * is_listed))
    unknown = ~known & np.isfinite(even.logp) & (even.multiplicity > 0)

    most = np.exp(np.minimum(_ceiling(rows), rows.remainder))  # that one unknown token can have
    mean = np.exp(rows.remainder) / np.maximum(even.total(unknown), 1)
    mass = np.exp(even.logp) * even.multiplicity

    @cache
    def extremes() -> list[list[tuple[str, Rows]]]:
        # [SoS] stands in for the likeliest unknown token. If it tied with the rest, a cut would thin it out.
        stand_in, named, nameless = even.tokens == SOS, unknown & is_listed, unknown & ~is_listed
        tails = [(mass, mean), (_poured(even, rows, most, stand_in, nameless, named), most * (1 - _BELOW))]
        if Needs.HISTORY in chain.needs or chain.options["bias"]:
            tails.append((_poured(even, rows, most, named, nameless), most))
        return [list(chain.trace(_with_tail(even, known, *tail), context)) for tail in tails]

    def extremes_at(place: int) -> list[Rows]:
        return [trace[place][1] for trace in extremes()]

    # Midway between the extremes. On SmolLM2 that is far nearer the truth than either, for T up to 2.
    estimates = chain.trace(_with_tail(even, known, mass, np.sqrt(mean * most)), context)
    cuts, is_cut = {stage.name for stage in chain.active if stage.keyword in _TAIL_CUTS}, False
    shown: list[tuple[str, Rows]] = []
    logp, ends = even.logp, even.ends if np.isin(even.tokens[known], even.ends[1:]).any() else ()
    for place, (name, estimate) in enumerate(estimates):
        earlier, logp, p = logp, np.where(known, estimate.logp, -np.inf), np.exp(estimate.logp)
        if (is_empty := estimate.total(p * known) < _NEXT_TO_NOTHING).any():
            # No known token is left, and one must be sampled. So they stay in their earlier proportions.
            scaled = even.log_softmax(earlier, 1) + np.log(_NEXT_TO_NOTHING)
            logp = np.where(even.per_entry(is_empty), scaled, logp)
        remains, is_cut = _keeps_unknown(estimate, known), is_cut or name in cuts
        part = _StageRows(
            *(even.offsets, even.tokens, logp, even.multiplicity, even.groups),
            ends=ends,
            remainder=np.where(remains, np.log(estimate.total(p * ~known).clip(1e-300, 1)), -np.inf),
            known=known,
            estimate=estimate,
            extremes=partial(extremes_at, place),
            # A cut among the unknown tokens may spare them all at both extremes, yet remove some in truth.
            in_doubt=is_empty | (remains & is_cut),
        )
        shown.append((name, part.with_ends_joined()))
    return shown


def refusal(chain: Chain, top: int) -> str:
    """Why this chain cannot work on a model's `top` tokens, and what to do instead."""
    gives = f"and the model gives only its top {top}"
    is_cut = False
    for stage in chain.active:
        if Needs.LOGITS in stage.needs:
            remedy = "Use --presence-penalty or --dry instead, or open the model's own file."
            return f"{stage.text} needs the logits, {gives} probabilities. {remedy}"
        favours_used = stage.keyword in _PENALTIES_BY_COUNT and stage.values[stage.keyword] < 0
        if (stage.needs & (Needs.TAIL | Needs.VOCABULARY) or favours_used) and not is_cut:
            remedy = f"Give --top-k {top} or less, and put it first with --order top-k."
            return f"{stage.text} needs every token's probability, {gives}. {remedy}"
        is_cut = is_cut or _cuts(stage, top)
    return ""


def notice(chain: Chain, top: int) -> str | None:
    """None if the result of this chain is exact whatever the row."""
    cut = next((place for place, stage in enumerate(chain.active) if _cuts(stage, top)), None)
    left_out = f"Only the top {top} tokens of each step are known, so the rest are never sampled."
    if cut is None:
        return f"{left_out} A --top-k of {top} or less keeps to them."
    harmless = _BY_RATIO if chain.temperature == np.inf else (*_BY_RATIO, "temperature")  # ∞ makes all tie
    early = [stage.name for stage in chain.active[:cut] if stage.keyword not in harmless]
    if not early:
        return None
    return f"{left_out} That can matter at some steps, as {early[0]} comes before {chain.active[cut].name}."


def _cuts(stage: Stage, top: int) -> bool:
    if isinstance(stage, Temperature):
        return stage.temperature == 0 and stage.needs == Needs.NOTHING
    return isinstance(stage, TopK) and stage.top_k <= top


def _keeps_unknown(rows: Rows, known: Bools) -> Bools:
    return rows.total(np.isfinite(rows.logp) & ~known) > 0


def _ceiling(rows: Rows) -> Floats:
    """The most that an unknown token's log-probability can be."""
    return -rows.best(np.where(np.isfinite(rows.logp), -rows.logp, -np.inf)) - _BELOW


def _shared_evenly(rows: TopRows) -> Rows:
    plain = Rows(rows.offsets, rows.tokens, rows.logp, rows.multiplicity, rows.groups, ends=rows.ends)
    plain = plain.listing(np.arange(len(rows)), np.full(len(rows), SOS))  # which keeps its zero
    logp, rest = plain.logp.copy(), plain.offsets[1:] - 1
    logp[rest] = rows.remainder - np.log(np.maximum(plain.multiplicity[rest], 1))
    return plain.with_logp(logp)


def _poured(even: Rows, top: TopRows, most: Floats, *turns: Bools) -> Floats:
    """Each entry's share, if these entries in turn take as much of the remainder as they can."""
    left, mass = np.exp(top.remainder), np.zeros(len(even.logp))
    for entries in turns:
        count = even.total(entries)
        taken = np.minimum(left, most * count)
        mass += entries * even.multiplicity * even.per_entry(taken / np.maximum(count, 1))
        left = left - taken
    return mass


def _with_tail(even: Rows, known: Bools, mass: Floats, each: Floats) -> Rows:
    """The unlisted tokens' `mass` is in tokens of probability `each`, which need not be a whole number."""
    rest, count = even.offsets[1:] - 1, even.multiplicity.copy()
    count[rest] = np.maximum(mass[rest] / np.maximum(each, 1e-300), 1)
    with np.errstate(divide="ignore"):
        logp = np.where(known, even.logp, np.log(mass / count))
    return _ListedRows(even.offsets, even.tokens, logp, count, even.groups, ends=even.ends)
