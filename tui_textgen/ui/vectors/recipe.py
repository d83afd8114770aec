"""How the next run will be trained."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

from textual.message import Message
from textual.reactive import reactive

from tui_textgen.engine.figures import parse_setting
from tui_textgen.engine.settings import ALGORITHMS, OBJECTIVES, Training
from tui_textgen.ui import dial
from tui_textgen.ui.widgets.canvas import Lesson, Line
from tui_textgen.ui.widgets.menu import Menu

if TYPE_CHECKING:
    from tui_textgen.ui.screen import LabScreen

_AUTO = -1  # its place on a ladder
_CHOICES: dict[str, tuple[Any, ...]] = {
    "algorithm": ALGORITHMS,
    "objective": OBJECTIVES,
    "next_word": (False, True),
}
_LADDERS: dict[str, list[float]] = {
    "dim": [_AUTO, 2, 4, 8, 16, 32, 64, 100, 200, 300],
    "window": [1, 2, 3, 5, 8, 10, 15],
    "epochs": [_AUTO, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000],
    "negative": [1, 2, 5, 10, 15, 20],
    "subsample": [_AUTO, 0, 1e-5, 1e-4, 1e-3, 0.01, 0.1],
    "min_count": [_AUTO, 1, 2, 3, 5, 10, 20, 50],
    "learning_rate": [_AUTO, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2],
}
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


class RecipePane(Menu):
    LESSON = Lesson(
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

    @dataclass
    class Chosen(Message):
        training: Training

    training = reactive(Training())
    chosen = reactive("algorithm")

    def watch_training(self) -> None:
        self.repaint()

    def rows(self) -> dict[str, tuple[str, str]]:
        training = self.training
        iterates, windowed = training.algorithm not in ("svd", "lsa"), not training.next_word
        applies = {
            "objective": training.is_word2vec,
            "next_word": training.is_word2vec,
            "window": windowed and training.algorithm != "lsa",
            "epochs": iterates,
            "negative": training.is_word2vec and training.objective == "negative",
            "subsample": training.is_word2vec and windowed,
            "min_count": windowed,
            "learning_rate": iterates,
        }
        names = [name for name in (*_CHOICES, *_LADDERS) if applies.get(name, True)]
        return {name: (_LABELS.get(name, name.replace("_", " ")), self._value(name)) for name in names}

    def _value(self, name: str) -> str:
        value = getattr(self.training, name)
        if name == "next_word":
            return "next word" if value else "nearby"
        return "auto" if value is None else value if isinstance(value, str) else f"{value:g}"

    def about(self) -> str:
        return _ABOUT[self.training.algorithm if self.chosen == "algorithm" else self.chosen]

    def action_turn(self, direction: int) -> None:
        value = getattr(self.training, self.chosen)
        if choices := _CHOICES.get(self.chosen):
            value = choices[(choices.index(value) + direction) % len(choices)]
        else:
            value = dial.along(_LADDERS[self.chosen], _AUTO if value is None else value, direction)
        self._adopt(self._with(None if value == _AUTO else value))

    def action_reset(self) -> None:
        self._adopt(self._with(getattr(Training(), self.chosen)))

    def action_type(self) -> None:
        if self.chosen in _CHOICES:
            self.action_turn(1)
            return

        def parse(text: str) -> Training:
            return self._with(parse_setting(text, getattr(Training(), self.chosen)))

        label, value = self.rows()[self.chosen]
        hint = f"{self.about()} Leave it empty for the default."
        cast("LabScreen", self.screen).ask(
            label.capitalize(), hint, value.replace("auto", ""), parse, self._adopt
        )

    def _with(self, value: Any) -> Training:
        changes = {self.chosen: value}
        if self.chosen == "algorithm" and value not in ("skipgram", "cbow"):
            changes |= {
                "objective": "negative",
                "next_word": False,
                "images": None,
                "captions": None,
                "image_model": None,
            }
        return replace(self.training, **changes)

    def _adopt(self, training: Training) -> None:
        self.training = training
        self.post_message(self.Chosen(training))

    def titles(self, width: int) -> tuple[str, Line]:
        return "Next run", [("t", self.ink.key), (" train", self.ink.muted)]
