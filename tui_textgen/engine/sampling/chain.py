"""The sampler chain: bias → repeat penalty → temperature → top-k → top-p → min-p → typical.

Each stage takes normalised rows and gives normalised rows with the same entries.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tui_textgen.engine.arrays import Bools, Floats, Ints, Keys
from tui_textgen.engine.sampling import filters
from tui_textgen.engine.sampling.rescale import is_noisy, log_softmax, rescale
from tui_textgen.engine.sampling.rows import Logits, Rows
from tui_textgen.engine.settings import Sampling
from tui_textgen.engine.text.vocabulary import UNKNOWN

MODEL = "model"  # the name of what goes into the first stage

_FILTERS: dict[str, Callable[[Rows, float], Floats]] = {
    "top_k": filters.top_k,
    "top_p": filters.top_p,
    "min_p": filters.min_p,
    "typical": filters.typical,
}


@dataclass(frozen=True, eq=False)
class Used:
    """The tokens already in each row's sentence, as pairs."""

    rows: Ints
    tokens: Ints

    @classmethod
    def of(cls, sentences: Ints) -> "Used":
        """From (rows, length) ids."""
        rows, places = np.nonzero(sentences != UNKNOWN)
        return cls(rows, sentences[rows, places])


class Chain:
    """Sampling settings, with the words of the bias looked up in one vocabulary."""

    def __init__(self, sampling: Sampling, token_of: Callable[[str], int]) -> None:
        self.sampling = sampling
        found = [(word, token_of(word), gain) for word, gain in sampling.bias]
        self.unknown_words = [word for word, token, _ in found if token == UNKNOWN]
        gains = {token: gain for _, token, gain in found if token != UNKNOWN}
        self._biased, self._gains = np.array(list(gains), np.int64), np.array(list(gains.values()), float)

    @property
    def notice(self) -> str | None:
        listed = ", ".join(f"“{word}”" for word in self.unknown_words)
        return f"The model has no token {listed}, so that bias does nothing." if listed else None

    @property
    def needs_sentence(self) -> bool:
        return self.sampling.is_on("repeat_penalty")

    @property
    def differs_by_sentence(self) -> bool:
        """Whether two sentences in one state may have different rows."""
        return self.needs_sentence or is_noisy(self.sampling)

    def apply(self, rows: Rows, keys: Keys, used: Used | None = None) -> tuple[Rows, Rows]:
        """Before and after, with the same entries. Without `used`, there is no repeat penalty."""
        stages = self.stages(rows, keys, used)
        before = after = next(stages)[1]
        for _, after in stages:  # noqa: B007
            pass
        return before, after

    def stages(self, rows: Rows, keys: Keys, used: Used | None = None) -> Iterator[tuple[str, Rows]]:
        """The rows as they come in, then after each stage that is on."""
        sampling = self.sampling
        used = used if self.needs_sentence else None
        biased = Used.of(np.tile(self._biased, (len(rows), 1))) if len(self._biased) else None
        if rows.unlisted_are_possible and is_noisy(sampling):
            rows = rows.listing_all()  # each token gets noise of its own
        for pairs in filter(None, (biased, used)):
            rows = rows.listing(pairs.rows, pairs.tokens)
        yield MODEL, rows

        for name in sampling.order():
            if name == "temperature":
                rows = rescale(rows, sampling, keys)
            elif name == "bias" and biased:
                rows = _biased(
                    rows, rows.entries_of(biased.rows, biased.tokens), np.tile(self._gains, len(rows))
                )
            elif name == "repeat_penalty" and used:
                rows = _penalised(rows, used, sampling.repeat_penalty)
            elif name in _FILTERS and sampling.is_on(name):
                rows = _filtered(rows, _FILTERS[name](rows, getattr(sampling, name)))
            else:
                continue
            yield name, rows


def _biased(rows: Rows, entries: Ints, gains: Floats) -> Rows:
    """log q + G. A gain of −∞ removes a token, unless that would leave none."""
    added = np.zeros(len(rows.logp))
    added[entries] = gains
    added[rows.per_entry(rows.best(rows.logp + added) == -np.inf)] = 0
    scores = rows.logp + added
    after = _renormalised(rows, scores, added == -np.inf)
    return replace(
        after, logits=rows.logits and rows.logits.shifted(rows.best(scores) - rows.best(after.logp))
    )


def _penalised(rows: Rows, used: Used, penalty: float) -> Rows:
    """z / r if the logit z is positive, else z · r, for each token that the text has used, however often."""

    def lowered(logits: Floats) -> Floats:
        return np.where(logits > 0, logits / penalty, logits * penalty)

    raw = rows.logits or Logits(np.zeros(len(rows)))
    logits = rows.logp + rows.per_entry(raw.normalisers)
    seen = np.zeros(len(logits), bool)
    seen[rows.entries_of(used.rows, used.tokens)] = True
    if raw.opening:
        seen[rows.entries_at(np.unique(raw.opening))] = True
    scores = logits.copy()
    scores[seen] = lowered(logits[seen])
    if raw.end_shares is not None:
        ends = rows.entries_at(np.array(raw.ends))
        each = logits[ends[:, :1]] + raw.end_shares
        scores[ends[:, 0]] = np.logaddexp.reduce(np.where(seen[ends], lowered(each), each), axis=1)
    return _renormalised(rows, scores)


def _filtered(rows: Rows, shares: Floats) -> Rows:
    logs = np.log(shares, out=np.full(len(shares), -np.inf), where=shares > 0)
    return _renormalised(rows, rows.logp + logs, shares == 0)


def _renormalised(rows: Rows, scores: Floats, removed: Bools | None = None) -> Rows:
    if rows.removed is not None:
        removed = rows.removed if removed is None else removed | rows.removed
    return replace(rows, logp=log_softmax(rows, scores, 1), removed=removed)
