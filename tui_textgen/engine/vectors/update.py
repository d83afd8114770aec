"""One word2vec update, in detail for display. It runs the real kernel, on a copy of the weights."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.vectors.kernel import Weights, one_step
from tui_textgen.engine.vectors.lexicon import BOUNDARY, keep_probabilities
from tui_textgen.engine.vectors.simd import aligned_zeros
from tui_textgen.engine.vectors.trainer import compiling
from tui_textgen.engine.vectors.word2vec import Word2Vec

_CONTEXT_SHOWN = 40  # words on each side
_MAX_TARGETS = 24


@dataclass(frozen=True)
class Target:
    name: str
    is_positive: bool  # the update raises its probability, or lowers it
    before: float
    after: float


@dataclass(frozen=True)
class Update:
    position: int  # of the centre in the text
    words: list[tuple[str, str]]  # each with its role: centre, window, dropped or outside
    targets: list[Target]
    objective: str
    cbow: bool


def next_update(trainer: Word2Vec, after: int, seed: int, progress: Progress) -> Update:
    """The update at the first word past `after` that survives subsampling and has a window."""
    text, rules = trainer.lexicon.text, trainer.rules
    keep = keep_probabilities(trainer.lexicon.counts, trainer.plan.subsample)
    for centre in (np.arange(after + 1, after + 2001) % len(text)).tolist():
        start = end = centre
        while start > max(0, centre - _CONTEXT_SHOWN) and text[start - 1] != BOUNDARY:
            start -= 1
        while end < centre + _CONTEXT_SHOWN and text[end] != BOUNDARY:
            end += 1
        # Seeded by position, so that a dropped word stays dropped as the centre moves along.
        kept = [p for p in range(start, end) if np.random.default_rng([seed, p]).random() < keep[text[p]]]
        if centre in kept:
            at = kept.index(centre)
            radius = 1 + int(np.random.default_rng([seed, centre, 1]).integers(rules.before))
            if window := kept[max(0, at - radius) : at] + kept[at + 1 : at + 1 + min(radius, rules.after)]:
                roles = dict.fromkeys(kept, "outside") | dict.fromkeys(window, "window") | {centre: "centre"}
                words = [(trainer.lexicon.words[text[p]], roles.get(p, "dropped")) for p in range(start, end)]
                targets = _targets(trainer, int(text[centre]), text[window].tolist(), seed + centre, progress)
                return Update(centre, words, targets, trainer.options.objective, rules.cbow)
    raise TextgenError("Subsampling leaves no pair of words here. Raise it, or set it to 0.")


def _targets(trainer: Word2Vec, word: int, window: list[int], seed: int, progress: Progress) -> list[Target]:
    old, scratch, objective = trainer.weights, trainer.scratch(), trainer.options.objective
    u, v = (aligned_zeros(len(matrix), old.shape) for matrix in (old.rows, old.targets))
    new = Weights(u, v, old.shape)
    new.rows[:], new.targets[:], scratch.inputs[: len(window)] = old.rows, old.targets, window
    start, rate = (new.rows[window], new.targets.copy()), trainer.plan.learning_rate
    with compiling(progress):
        count = one_step(new, trainer.rules, scratch, word, len(window), rate, seed % 2**63)
    rows, signs = scratch.targets[0, :count], scratch.signs[0, :count]

    def probabilities(inputs: Floats, targets: Floats) -> list[float]:
        """Each target's probability (on a path, the correct turn's), averaged over the window's words."""
        scores = (inputs.mean(axis=0, keepdims=True) if trainer.rules.cbow else inputs) @ targets[rows].T
        if objective == "softmax":
            logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        else:
            logs = -np.logaddexp(0, -scores * (signs if objective == "hierarchical" else 1))
        means: list[float] = np.exp(logs).mean(axis=0).tolist()
        return means

    if objective == "hierarchical":
        names = [f"turn {turn}: {'left' if sign > 0 else 'right'}" for turn, sign in enumerate(signs, 1)]
    else:
        names = [trainer.lexicon.words[row] for row in rows]
    wanted = ((signs > 0) | (objective == "hierarchical")).tolist()
    before, after = probabilities(*start), probabilities(new.rows[window], new.targets)
    targets = list(map(Target, names, wanted, before, after))
    if objective == "softmax":
        targets.sort(key=lambda target: (not target.is_positive, -target.before))
    return targets[:_MAX_TARGETS]
