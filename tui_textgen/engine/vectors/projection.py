"""Word vectors on a plane: their two principal components, rotated to match the previous frame."""

from dataclasses import dataclass

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints

CLUSTERS = 7
_FITTED, _PROJECTED = 1000, 5000  # how many of the commonest words the axes are fitted to, and are projected


@dataclass(frozen=True, eq=False, repr=False)
class Projection2D:
    centre: Floats
    axes: Floats  # (dim, 2)
    points: Floats  # of the commonest words; nearly all lie between −1 and 1
    clusters: Ints  # in the full space, so they tell apart what the plane puts together

    def transform(self, vectors: Floats) -> Floats:
        points: Floats = (_unit(vectors) - self.centre) @ self.axes
        return points


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return units


def project(matrix: Floats, previous: Projection2D | None = None) -> Projection2D:
    units = _unit(matrix[:_PROJECTED])
    centre = units[:_FITTED].mean(axis=0)
    units -= centre
    # einsum, as BLAS would wake a pool of threads that then spin beside the interface.
    directions = np.linalg.eigh(np.einsum("wi,wj->ij", units[:_FITTED], units[:_FITTED]))[1]
    axes = np.pad(directions[:, ::-1], ((0, 0), (0, 1)))[:, :2]
    points = np.einsum("wd,dk->wk", units, axes)
    if previous is not None:  # components come with any sign, and swap when they are close
        left, _, right = np.linalg.svd(points[:_FITTED].T @ previous.points[:_FITTED])
        axes, points = axes @ left @ right, points @ left @ right
    extent = np.maximum(np.abs(points[:_FITTED]).max(axis=0), 1e-9)
    return Projection2D(centre, axes / extent, points / extent, _clusters(units, previous))


def _clusters(units: Floats, previous: Projection2D | None) -> Ints:
    """A few rounds of k-means, from the last frame's result so that words keep their colours."""
    clusters = previous.clusters if previous else np.arange(len(units)) % CLUSTERS
    for _ in range(2 if previous else 8):
        members = (clusters[:_FITTED] == np.arange(CLUSTERS)[:, None]).astype(units.dtype)
        centres = _unit(np.einsum("kw,wd->kd", members, units[:_FITTED]))
        cosines = np.einsum("wd,kd->wk", units, centres)
        clusters = cosines.argmax(axis=1)
        for empty in np.setdiff1d(np.arange(CLUSTERS), clusters[:_FITTED])[:1]:
            clusters[cosines[:_FITTED].max(axis=1).argmin()] = empty
    return clusters
