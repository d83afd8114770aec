"""Multi-modal skip-gram (Lazaridou, Pham and Baroni, 2015): one more term, for words that have pictures.

A map M takes a word's vector u among the pictures' features. It should land nearer to the word's own visual
vector v than to a few others v′, by a margin γ:

    loss = Σ max(0, γ − cos(M·u, v) + cos(M·u, v′))
"""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError

MARGIN, NEGATIVES, L2 = 0.5, 5, 1e-4
_PULL = 6  # the term's weight, beside skip-gram's several pairs for each use of a word
_LONGEST_MOVE = 0.1  # of a vector in one step, as a share of its length
_MAP_MOVE = 0.25  # likewise for M, at the start
_MOST_AT_ONCE = 1000
_LEAST_TRUST, _HALF_TRUSTED = 0.7, 100  # for a word with no pictures; the pictures that take it halfway to 1


@dataclass(frozen=True, eq=False, repr=False)
class Grounding:
    """Each word's visual vector: the mean of its pictures' features, less the mean of all pictures'."""

    image_model: str
    centre: Floats
    visual: dict[str, Floats]  # by the word in lower case
    pictures: dict[str, int]
    notices: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class VisualProjection:
    """What it takes to compare words with a picture."""

    image_model: str
    centre: Floats
    projection: Floats  # Mᵀ: (dim, features)
    trust: Floats  # for each word. Among many thousands, some with little evidence would fit by chance

    def similarities(self, matrix: Floats, features: Floats) -> Floats:
        """trust · cos(M·u, v) for each word, from a picture's (regions, features). No M·u is written out."""
        if features.shape[1] != len(self.centre):
            raise TextgenError(f"{self.image_model} is no longer the network that these vectors learnt from.")
        picture, projection = features.mean(0, np.float32) - self.centre, self.projection
        lengths = np.sqrt(np.abs(((matrix @ (projection @ projection.T)) * matrix).sum(1)))
        cosines: Floats = (
            matrix @ (projection @ picture) / np.maximum(lengths * np.linalg.norm(picture), 1e-30)
        )
        return cosines * self.trust


def margin_gradients(
    words: Floats, projection: Floats, visual: Floats, others: Ints
) -> tuple[float, Floats, Floats]:
    """The mean loss, its gradient for each word, and the sum of its gradients for the map.

    Row i of `visual` is word i's own, of length 1, and `others[i]` names its negatives among those rows.
    """
    seen, through = visual @ projection.T, words @ (projection @ projection.T)  # Mᵀv and MᵀMu
    lengths = np.sqrt((through * words).sum(1, keepdims=True)) + 1e-12  # |Mu|
    pairs = np.column_stack([np.arange(len(words)), others])
    cosines = np.einsum("wd,wkd->wk", words, seen[pairs]) / lengths
    losses = np.maximum(0, MARGIN - cosines[:, :1] + cosines[:, 1:])
    signs = np.column_stack([-(losses > 0).sum(1), losses > 0]).astype(words.dtype)  # ∂loss / ∂cos
    # ∂cos(Mu, v) / ∂(Mu) = v / |Mu| − cos · Mu / |Mu|²
    toward, along = signs / lengths, (signs * cosines).sum(1, keepdims=True) / lengths**2
    for_words = np.einsum("wk,wkd->wd", toward, seen[pairs]) - along * through
    by_visual = np.zeros_like(words)
    for column, shares in zip(pairs.T, toward.T, strict=True):
        by_visual[column] += words * shares[:, None]  # each column is a permutation
    for_map = by_visual.T @ visual - ((words * along).T @ words) @ projection
    return float(losses.sum(1).mean()), for_words, for_map


class VisualTerm:
    """Takes its step between two slices of skip-gram, for all the words of the slice at once."""

    def __init__(
        self, grounding: Grounding, words: list[str], uses: Floats, dim: int, random: np.random.Generator
    ) -> None:
        """`uses` is how often each word is trained on in the whole run."""
        self.rows = np.flatnonzero([word.lower() in grounding.visual for word in words])
        if len(self.rows) < 2:
            raise TextgenError(
                f"At least two words of the corpus need pictures, and it has {len(self.rows)} of the "
                f"{len(grounding.visual):,} that the pictures name. Check the names, or lower --min-count."
            )
        self._grounding, self._uses, self._random = grounding, uses[self.rows], random
        visual = np.stack([grounding.visual[words[row].lower()] for row in self.rows])
        self._visual = visual / (np.linalg.norm(visual, axis=1, keepdims=True) + np.float32(1e-12))
        self._projection = random.standard_normal((dim, visual.shape[1]), np.float32) / np.float32(
            visual.shape[1] ** 0.5
        )
        self._owed = np.zeros(len(self.rows))
        pictures = np.array([grounding.pictures.get(word.lower(), 0) for word in words], np.float32)
        self._trust = _LEAST_TRUST + (1 - _LEAST_TRUST) * pictures / (pictures + _HALF_TRUSTED)

    def visual_projection(self) -> VisualProjection:
        return VisualProjection(
            self._grounding.image_model, self._grounding.centre, self._projection.copy(), self._trust
        )

    def step(self, matrix: Floats, share: float, rate: float, left: float) -> None:
        """For a slice that was `share` of the run, of which `left` is still to come."""
        self._owed += self._uses * share
        due = np.flatnonzero(self._owed >= 1)
        if len(due) < 2:
            return
        due = self._random.permutation(due)[:_MOST_AT_ONCE]
        uses, self._owed[due] = self._owed[due], 0
        words, projection = matrix[self.rows[due]], self._projection
        others = (np.arange(len(due))[:, None] + self._random.integers(1, len(due), NEGATIVES)) % len(due)
        _, for_words, for_map = margin_gradients(words, projection, self._visual[due], others)
        # Many uses in one step could overshoot, which the same uses one by one would not.
        limits = _LONGEST_MOVE * np.linalg.norm(words, axis=1) / (np.linalg.norm(for_words, axis=1) + 1e-12)
        matrix[self.rows[due]] -= np.minimum(_PULL * rate * uses, limits)[:, None] * for_words
        for_map = for_map / len(due) + 2 * L2 * projection
        projection -= _MAP_MOVE * left * np.linalg.norm(projection) / np.linalg.norm(for_map) * for_map
