"""Type a sentence, and see how surprised the model is by each token."""

import math

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input

from tui_textgen.engine.figures import counted
from tui_textgen.engine.models import score_text
from tui_textgen.engine.ngram.model import NgramModel
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.score import Score, TokenScore
from tui_textgen.engine.settings import Reading
from tui_textgen.engine.text.rope import Rope
from tui_textgen.ui.dialogs.basic import Field
from tui_textgen.ui.jobs import Jobs
from tui_textgen.ui.widgets.bars import change_bar, spaced
from tui_textgen.ui.widgets.canvas import Canvas, Lesson, Line, first_that_fits, fitted, token_label

_FULL_BAR = 16  # bits
_LONGEST = 2000  # characters


class _SentenceField(Field):
    LESSON = Lesson(
        "Score",
        """
A token's surprise is how unlikely the model found it, after the tokens before it. Perplexity sums up a text:
the model was as unsure as if it had chosen evenly among that many tokens at each step.

    surprise = −log₂ q(token | context)
    perplexity = 2 ^ (mean surprise)

"Context" is how many preceding tokens the corpus has seen together with this one. Where that is short, the
model had to back off. Without smoothing, anything unseen is infinitely surprising. Smoothing keeps a little
probability back for it; outside this field, o changes the smoothing. The temperature plays no part here.
""",
    )

    BINDINGS = [Binding("escape", "screen.close_views", "done", tooltip="Leave the field")]


class _Surprises(Canvas):
    score: Score | None = None

    def paint(self, width: int, height: int) -> list[Line]:
        if self.score is None:
            return self.centred("Type a sentence above.", width, height)
        ink, tokens = self.ink, self.score.by_token()[-max(1, height - 2) :]
        margin = min(width // 3, max(5, *(cell_len(token_label(each.token)) for each in tokens)))
        room = max(1, width - margin - 16)

        def line(index: int, each: TokenScore) -> Line:
            bits = abs(each.logprob) / math.log(2)
            share = min(1, bits / _FULL_BAR)
            bar = change_bar(share, share, room, ink, index)
            return [
                (fitted(token_label(each.token), margin) + " ", ink.text),
                *(bar if bits < math.inf else [(fitted("never seen here", room), ink.warning)]),
                (f"{bits:6.1f}".replace("inf", "  ∞"), ink.text),
                ("  unknown", ink.warning) if each.unknown else (f"{each.context:>9}", ink.muted),
            ]

        header = [(f"{'':{margin + 1}}{'surprise':<{room}}  bits  context", ink.muted)]
        lines = [header, *spaced([line(*pair) for pair in enumerate(tokens)], height - 3)]
        return [*lines, *([] for _ in range(height - 1 - len(lines))), self._total(self.score, width)]

    def _total(self, score: Score, width: int) -> Line:
        ink = self.ink
        if score.perplexity == math.inf:
            return [("perplexity ∞", ink.strong), ("  esc, then o to smooth", ink.warning)]
        figure = f"perplexity {score.perplexity:,.2f}", ink.strong
        counts = f" · {counted(score.tokens, 'token')} · {score.unknown:,} unknown", ink.muted
        return first_that_fits(width, [figure, counts], [figure])


class ScorePane(Vertical):
    DEFAULT_CLASSES = "pane"

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.field = _SentenceField(
            placeholder="A sentence to score", compact=True, max_length=_LONGEST, select_on_focus=False
        )
        self._surprises = _Surprises()
        self._model: LanguageModel | None = None

    def compose(self) -> ComposeResult:
        yield self.field
        yield self._surprises

    def use(self, model: LanguageModel | None) -> None:
        if model is not self._model:
            self._model = model
            self._rescore()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._rescore()

    def _rescore(self) -> None:
        model, text = self._model, Rope(self.field.value)
        smoothing = f" · {model.smoothing_name or 'no smoothing'}" if isinstance(model, NgramModel) else ""
        self.border_title = Content(f"Score{smoothing}")
        self._jobs.start(
            "score",
            lambda _: score_text(model, text, Reading("lines")) if model else None,
            self._show,
            lambda _: self._show(None),  # nothing is typed yet
        )

    def _show(self, score: Score | None) -> None:
        self._surprises.score = score
        self._surprises.repaint()
