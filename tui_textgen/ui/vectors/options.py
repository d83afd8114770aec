"""How the next run will be trained."""

from dataclasses import replace
from typing import Any

from textual.reactive import reactive

from tui_textgen.engine.settings import ALGORITHMS, OBJECTIVES, EmbeddingOptions
from tui_textgen.ui.options_menu import AUTO, OptionsMenu
from tui_textgen.ui.widgets.canvas import HelpText

_ABOUT = {
    "skipgram": "A word predicts each word around it.",
    "cbow": "The mean of a window predicts its centre.",
    "glove": "Dot products are fitted to log counts.",
    "svd": "Factorises PPMI of words × nearby words.",
    "lsa": "Factorises PPMI of words × sentences.",
    "objective": "Against noise words, down a Huffman tree, or against all words.",
    "next_word": "Only a model of the next word can write sentences (u).",
    "dim": "Numbers in a vector.",
    "window": "Words on each side.",
    "epochs": "Passes over the corpus.",
    "negative": "Noise words for each real one.",
    "subsample": "Thins out more frequent words; 0 keeps all.",
    "min_count": "Rarer words get no vector.",
    "learning_rate": "The size of a step.",
}
_LABELS = {"algorithm": "method", "next_word": "predicts", "dim": "dimensions"}


class OptionsPane(OptionsMenu):
    HELP_TEXT = HelpText(
        "Methods",
        """
All five give similar vectors to words that keep similar company. word2vec (skip-gram and CBOW) learns by
predicting. The others count first, and then fit or factorise the counts.

    negative       −log σ(u·v) − Σ log σ(−u·v_noise)
    hierarchical   −Σ log σ(± u·v_node), along the word's Huffman path
    softmax        −log( exp(u·v) / Σ exp(u·v′) ), for up to 2,000 words
    GloVe          Σ f(x) · (u·v + b + c − log x)²
    SVD, LSA       PPMI ≈ U S Vᵀ; the vectors are U √S

Press t to train with these settings, and again to stop. Settings on "auto" suit themselves to the corpus.
""",
    )
    CHOICES = {"algorithm": ALGORITHMS, "objective": OBJECTIVES, "next_word": (False, True)}
    STEPS = {
        "dim": [AUTO, 2, 4, 8, 16, 32, 64, 100, 200, 300],
        "window": [1, 2, 3, 5, 8, 10, 15],
        "epochs": [AUTO, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000],
        "negative": [1, 2, 5, 10, 15, 20],
        "subsample": [AUTO, 0, 1e-5, 1e-4, 1e-3, 0.01, 0.1],
        "min_count": [AUTO, 1, 2, 3, 5, 10, 20, 50],
        "learning_rate": [AUTO, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2],
    }

    chosen = reactive("algorithm")

    @property
    def options(self) -> EmbeddingOptions:
        return self.session.state.embedding

    def rows(self) -> dict[str, tuple[str, str]]:
        options = self.options
        iterates, windowed = options.algorithm not in ("svd", "lsa"), not options.next_word
        applies = {
            "objective": options.is_word2vec,
            "next_word": options.is_word2vec,
            "window": windowed and options.algorithm != "lsa",
            "epochs": iterates,
            "negative": options.is_word2vec and options.objective == "negative",
            "subsample": options.is_word2vec and windowed,
            "min_count": windowed,
            "learning_rate": iterates,
        }
        names = [name for name in (*self.CHOICES, *self.STEPS) if applies.get(name, True)]
        return {name: (_LABELS.get(name, name.replace("_", " ")), self._value(name)) for name in names}

    def _value(self, name: str) -> str:
        value = vars(self.options)[name]
        if name == "next_word":
            return "next word" if value else "nearby"
        return "auto" if value is None else value if isinstance(value, str) else f"{value:g}"

    def about(self) -> str:
        return _ABOUT[self.options.algorithm if self.chosen == "algorithm" else self.chosen]

    def set_value(self, value: Any) -> None:
        options = self.options
        if self.chosen == "algorithm" and value not in ("skipgram", "cbow"):  # these are for word2vec only
            options = replace(options, objective="negative", next_word=False)
            options = replace(options, images=None, captions=None, image_model=None)
        self.session.update(replace(self.session.state, embedding=replace(options, **{self.chosen: value})))
