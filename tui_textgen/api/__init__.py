"""The public library. Keyword options are the command line's, with `_` for `-`."""

from tui_textgen.api.export import export
from tui_textgen.api.language import generate, generate_texts, next_token, parse, read, rescale, score
from tui_textgen.api.neural import (
    attend,
    caption,
    load_captioner,
    load_translator,
    train_captioner,
    train_translator,
    translate,
)
from tui_textgen.api.sweep import sweep
from tui_textgen.api.vectors import embed, evaluate, label
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.ngram.saved import save_model
from tui_textgen.engine.registry import load_model
from tui_textgen.engine.sampling.batch import Sentence
from tui_textgen.engine.sampling.prediction import Prediction, Remainder, Rescaled
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.sampling.sweep import SweepPoint
from tui_textgen.engine.text.corpus import Corpus
from tui_textgen.engine.vectors.vectors import Vectors, load_vectors

__all__ = [
    "Corpus",
    "NgramModel",
    "Prediction",
    "Remainder",
    "Rescaled",
    "Score",
    "Sentence",
    "SweepPoint",
    "TextgenError",
    "Vectors",
    "attend",
    "caption",
    "embed",
    "evaluate",
    "export",
    "generate",
    "generate_texts",
    "label",
    "load_captioner",
    "load_model",
    "load_translator",
    "load_vectors",
    "next_token",
    "parse",
    "read",
    "rescale",
    "save_model",
    "score",
    "sweep",
    "train_captioner",
    "train_translator",
    "translate",
]
