"""Multi-modal skip-gram (Lazaridou, Pham and Baroni, 2015): one more term, for words that have images.

A linear map M takes a word's vector u into the space of image features. M·u should be nearer to the word's
own visual vector v than to a few others v′, by a margin γ:

    loss = Σ max(0, γ − cos(M·u, v) + cos(M·u, v′))
"""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError

MARGIN, NEGATIVES, L2 = 0.5, 5, 1e-4
_WEIGHT = 6  # of this term, beside skip-gram's several pairs for each use of a word
_MAX_STEP = 0.1  # of a vector in one update, as a share of its length
_MAP_STEP = 0.25  # likewise for M, at the start
_MAX_BATCH = 1000
_MIN_CONFIDENCE, _HALFWAY_IMAGES = 0.7, 100  # for a word with no images; the images that take it halfway to 1


@dataclass(frozen=True, eq=False, repr=False)
class Grounding:
    """Each word's visual vector: the mean of its images' features, less the mean of all images'."""

    image_model: str
    centre: Floats
    visual: dict[str, Floats]  # by the word in lower case
    image_counts: dict[str, int]
    notices: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class VisualProjection:
    """The map M, and the rest of what is needed to compare words with an image."""

    image_model: str
    centre: Floats
    projection: Floats  # Mᵀ: (dim, features)
    confidence: Floats  # for each word. Among thousands, some with little evidence would fit by chance

    def similarities(self, matrix: Floats, features: Floats) -> Floats:
        """confidence · cos(M·u, v) for each word, from an image's (regions, features). No M·u is stored."""
        if features.shape[1] != len(self.centre):
            raise TextgenError(f"{self.image_model} has changed since these vectors were trained.")
        image, projection = features.mean(0, np.float32) - self.centre, self.projection
        lengths = np.sqrt(np.abs(((matrix @ (projection @ projection.T)) * matrix).sum(1)))
        cosines: Floats = matrix @ (projection @ image) / np.maximum(lengths * np.linalg.norm(image), 1e-30)
        return cosines * self.confidence


def margin_gradients(
    words: Floats, projection: Floats, visual: Floats, negatives: Ints
) -> tuple[float, Floats, Floats]:
    """The mean loss, its gradient for each word, and the sum of its gradients for the map.

    Row i of `visual` is word i's own, of length 1, and `negatives[i]` names its negatives among those rows.
    """
    mt_v, mt_m_u = visual @ projection.T, words @ (projection @ projection.T)  # Mᵀv and MᵀMu
    lengths = np.sqrt((mt_m_u * words).sum(1, keepdims=True)) + 1e-12  # |Mu|
    pairs = np.column_stack([np.arange(len(words)), negatives])
    cosines = np.einsum("wd,wkd->wk", words, mt_v[pairs]) / lengths
    losses = np.maximum(0, MARGIN - cosines[:, :1] + cosines[:, 1:])
    signs = np.column_stack([-(losses > 0).sum(1), losses > 0]).astype(words.dtype)  # ∂loss / ∂cos
    # ∂cos(Mu, v) / ∂(Mu) = v / |Mu| − cos · Mu / |Mu|²
    toward, along = signs / lengths, (signs * cosines).sum(1, keepdims=True) / lengths**2
    word_grads = np.einsum("wk,wkd->wd", toward, mt_v[pairs]) - along * mt_m_u
    by_visual = np.zeros_like(words)
    for column, shares in zip(pairs.T, toward.T, strict=True):
        by_visual[column] += words * shares[:, None]  # each column is a permutation
    map_grad = by_visual.T @ visual - ((words * along).T @ words) @ projection
    return float(losses.sum(1).mean()), word_grads, map_grad


class VisualTerm:
    """The visual term's optimiser. It steps between two slices of skip-gram, for all their words at once."""

    def __init__(
        self, grounding: Grounding, words: list[str], uses: Floats, dim: int, random: np.random.Generator
    ) -> None:
        """`uses` is how often each word is trained on in the whole run."""
        self.rows = np.flatnonzero([word.lower() in grounding.visual for word in words])
        if len(self.rows) < 2:
            raise TextgenError(
                f"At least two words of the corpus need images, and it has {len(self.rows)} of the "
                f"{len(grounding.visual):,} that the images name. Check the names, or lower --min-count."
            )
        self._grounding, self._uses, self._random = grounding, uses[self.rows], random
        visual = np.stack([grounding.visual[words[row].lower()] for row in self.rows])
        self._visual = visual / (np.linalg.norm(visual, axis=1, keepdims=True) + np.float32(1e-12))
        features = visual.shape[1]
        self._projection = random.standard_normal((dim, features), np.float32) / np.float32(features**0.5)
        self._pending_uses = np.zeros(len(self.rows))
        counts = np.array([grounding.image_counts.get(word.lower(), 0) for word in words], np.float32)
        self._confidence = _MIN_CONFIDENCE + (1 - _MIN_CONFIDENCE) * counts / (counts + _HALFWAY_IMAGES)

    def visual_projection(self) -> VisualProjection:
        model, centre = self._grounding.image_model, self._grounding.centre
        return VisualProjection(model, centre, self._projection.copy(), self._confidence)

    def step(self, matrix: Floats, share: float, rate: float, left: float) -> None:
        """Updates `matrix` and M after a slice. `share` of the run was in it, and `left` is to come."""
        self._pending_uses += self._uses * share
        batch = np.flatnonzero(self._pending_uses >= 1)
        if len(batch) < 2:
            return
        batch = self._random.permutation(batch)[:_MAX_BATCH]
        uses, self._pending_uses[batch] = self._pending_uses[batch], 0
        words, projection = matrix[self.rows[batch]], self._projection
        shifts = self._random.integers(1, len(batch), NEGATIVES)
        negatives = (np.arange(len(batch))[:, None] + shifts) % len(batch)
        _, word_grads, map_grad = margin_gradients(words, projection, self._visual[batch], negatives)
        # Many uses in one step could overshoot, which the same uses one by one would not.
        limits = _MAX_STEP * np.linalg.norm(words, axis=1) / (np.linalg.norm(word_grads, axis=1) + 1e-12)
        matrix[self.rows[batch]] -= np.minimum(_WEIGHT * rate * uses, limits)[:, None] * word_grads
        map_grad = map_grad / len(batch) + 2 * L2 * projection
        projection -= _MAP_STEP * left * np.linalg.norm(projection) / np.linalg.norm(map_grad) * map_grad
