"""Trained word vectors, and nearest-neighbour queries on them."""

import os
import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.settings import check_count
from tui_textgen.engine.text.cleaning import clean
from tui_textgen.engine.text.sources import IMAGE_SUFFIXES
from tui_textgen.engine.text.vocabulary import word_name
from tui_textgen.engine.vectors import formats
from tui_textgen.engine.vectors.visual import VisualProjection


@dataclass(frozen=True)
class Neighbour:
    word: str
    similarity: float


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    words: list[str]
    matrix: Floats  # (words, dim)
    losses: tuple[float, ...] = ()  # each epoch's mean
    visual_projection: VisualProjection | None = None  # if they were trained with images
    singular_values: Floats | None = None  # straight after SVD or LSA; no file keeps them

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Vectors of {len(self):,} words in {self.dim} dimensions>"

    def __contains__(self, word: str) -> bool:
        return word_name(word) in self._index

    def __getitem__(self, word: str) -> Floats:
        vector: Floats = self.matrix[self.row_of(word)]
        return vector

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def image_model(self) -> str:
        """The name of the network whose features they were trained with."""
        if self.visual_projection is None:
            raise TextgenError("These vectors have no image data. Train with --images, and save as .npz.")
        return self.visual_projection.image_model

    def similar(self, query: str, top: int = 10) -> list[Neighbour]:
        """The words nearest by cosine to a word, or to a sum such as `king - man + woman`."""
        terms = self.terms(query)
        signs, rows = [sign for sign, _ in terms], [self.row_of(word) for _, word in terms]
        target = np.array(signs, np.float32) @ (self.matrix[rows] / self.norms[rows, None])
        # einsum, as BLAS would wake a pool of threads that then spin beside the interface.
        cosines = np.einsum("ij,j", self.matrix, target) / (self.norms * (np.linalg.norm(target) or 1))
        cosines[rows] = -np.inf
        return self._nearest(cosines, top)

    def labels(self, features: Floats, top: int = 10) -> list[Neighbour]:
        """The words nearest to an image, from its features."""
        assert self.visual_projection
        return self._nearest(self.visual_projection.similarities(self.matrix, features), top)

    def is_image(self, query: str) -> bool:
        """Whether a query is the name of an image, and not a word."""
        return query.lower().endswith(IMAGE_SUFFIXES) and (query not in self or user_path(query).is_file())

    def _nearest(self, cosines: Floats, top: int) -> list[Neighbour]:
        check_count("--top", top, 0)
        top = min(top or len(self), int(np.isfinite(cosines).sum()))
        best = np.flatnonzero(cosines >= np.partition(cosines, -top)[-top])
        best = best[np.argsort(-cosines[best], kind="stable")[:top]]
        return [Neighbour(self.words[row], float(cosines[row])) for row in best]

    def save(self, path: str | os.PathLike[str]) -> None:
        """As .npz, or in word2vec's text (.txt, .vec) or binary (.bin) format."""
        formats.write(user_path(path), (self.words, self.matrix, self.losses, self.visual_projection))

    def terms(self, query: str) -> list[tuple[int, str]]:
        """Each word of a query, with its sign."""
        sign, terms = 1, []
        for part in clean(query).split():
            for piece in [part] if part in self else filter(None, re.split(r"([-+−])", part)):
                if piece in ("+", "-", "−"):
                    sign = 1 if piece == "+" else -1
                else:
                    terms.append((sign, piece))
                    sign = 1
        if not terms:
            raise TextgenError("Give a word, or a sum such as king - man + woman.")
        return terms

    def row_of(self, word: str) -> int:
        if word in self:
            return self._index[word_name(word)]
        cased = [other for other in (word.lower(), word.capitalize()) if other in self]
        by_lower = {other.lower(): other for other in reversed(self.words[:50_000])}
        near = dict.fromkeys(cased + [by_lower[key] for key in get_close_matches(word.lower(), by_lower, 3)])
        raise TextgenError(f"“{word}” has no vector." + (f" Did you mean {', '.join(near)}?" if near else ""))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word_name(self.words[row]): row for row in reversed(range(len(self)))}

    @cached_property
    def norms(self) -> Floats:
        norms: Floats = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix))
        return np.where(norms > 0, norms, 1)


def load_vectors(
    path: str | os.PathLike[str], limit: int | None = None, progress: Progress = silent
) -> Vectors:
    """Open our .npz, word2vec's text or binary format, or GloVe's. `limit` reads only the first words."""
    check_count("--limit", limit, 1)
    return Vectors(*formats.read(user_path(path), limit, progress))
