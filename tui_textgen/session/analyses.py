"""What the views ask to have computed. Each function serves one `Computation`, in a worker thread."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.output import user_path
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.sampling.decoding import DecodingOptions
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import EmbeddingOptions, ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.rope import Rope

if TYPE_CHECKING:
    from tui_textgen.engine.neural.seq2seq.model import Output, Seq2Seq
    from tui_textgen.engine.sampling.score import Score
    from tui_textgen.engine.sampling.sweep import SweepProgress
    from tui_textgen.engine.text.corpus import Corpus
    from tui_textgen.engine.text.detokenizer import Detokenizer
    from tui_textgen.engine.vectors.cooccurrence import Sparse
    from tui_textgen.engine.vectors.update import Update
    from tui_textgen.engine.vectors.word2vec import Word2Vec

_LONGEST_TURN = 0.5  # seconds


@dataclass(frozen=True, eq=False, repr=False)
class Cooccurrence:
    window: int
    words: list[str]
    counts: Sparse
    ppmi: Sparse


@dataclass(frozen=True, eq=False, repr=False)
class Decoded:
    """What a translator or a captioner wrote for one text or image."""

    source: str
    outputs: list[Output]  # one for each sentence
    rows: list[Rows]  # the network's distribution at each step of them all
    words: list[str]
    token_of: Callable[[str], int]
    pixels: np.ndarray | None
    detokenizer: Detokenizer


def score(progress: Progress, model: LanguageModel, text: str) -> Iterator[Score]:
    if text.strip():
        yield model.score(Document("", Rope(text)), ReadOptions("lines", verbatim=True), progress)


def sweep(
    progress: Progress, model: LanguageModel, request: Request, name: str, is_streaming: Callable[[], bool]
) -> Iterator[SweepProgress]:
    from tui_textgen.engine.sampling.sweep import Sweep

    resumed = time.monotonic()

    def taking_turns(activity: str, done: float) -> None:
        """A model runs one pass at a time, so a running stream is left as long as the last pass took."""
        nonlocal resumed
        if model.is_slow and is_streaming():
            time.sleep(min(time.monotonic() - resumed, _LONGEST_TURN))
        progress(activity, done)
        resumed = time.monotonic()

    yield from Sweep(model, request, name).refining(taking_turns)


def cooccurrence(
    progress: Progress, corpus: Corpus, window: int, min_count: int | None
) -> Iterator[Cooccurrence]:
    from tui_textgen.engine.vectors.cooccurrence import cooccurrence, ppmi
    from tui_textgen.engine.vectors.lexicon import build_lexicon

    lexicon = build_lexicon(corpus, EmbeddingOptions(min_count=min_count))
    counts = cooccurrence(lexicon, window, False, progress)
    yield Cooccurrence(window, lexicon.words, counts, ppmi(counts))


def word2vec_update(progress: Progress, trainer: Word2Vec, after: int, seed: int) -> Iterator[Update]:
    from tui_textgen.engine.vectors.update import next_update

    yield next_update(trainer, after, seed, progress)


def image_features(progress: Progress, image_model: str, image: str) -> Iterator[Floats]:
    from tui_textgen.engine.embedding import image_features

    yield image_features(image_model, image, progress)


def decode(progress: Progress, model: Seq2Seq, source: str, options: DecodingOptions) -> Iterator[Decoded]:
    outputs = model.outputs_for(source, options) if source.strip() else []
    if rows := [row for output in outputs for row in model.rows_along(output)]:
        pixels = None
        if model.reads_images:
            from tui_textgen.engine.neural.images import thumbnail

            pixels = thumbnail(user_path(source))
        words = [*model.target.words[:-1], "[copy]"]
        yield Decoded(source, outputs, rows, words, model.target.token_of, pixels, model.target.detokenizer)
