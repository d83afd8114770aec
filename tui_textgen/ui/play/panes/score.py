"""Type a sentence, and see how surprised the model is by each token."""

import math

from rich.cells import cell_len
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content

from tui_textgen.engine.formatting import counted
from tui_textgen.engine.sampling.score import Score, TokenScore
from tui_textgen.session.events import Computed, ModelChanged
from tui_textgen.session.session import Session
from tui_textgen.ui.dialogs.basic import Field
from tui_textgen.ui.widgets.bars import change_bar, spaced
from tui_textgen.ui.widgets.canvas import (
    Canvas,
    HasHelp,
    HelpText,
    Line,
    first_that_fits,
    fitted,
    safe,
    token_label,
)

_FULL_BAR = 16  # bits
_LONGEST = 2000  # characters


class _SentenceField(Field, HasHelp):
    HELP_TEXT = HelpText(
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

    BINDINGS = [Binding("escape", "screen.leave_field", "done", tooltip="Leave the field")]


class _Surprises(Canvas):
    score: Score | None = None
    problem = ""

    def paint(self, width: int, height: int) -> list[Line]:
        if self.score is None:
            return self.centred(safe(self.problem) or "Type a sentence above.", width, height)
        palette, tokens = self.palette, self.score.by_token()[-max(1, height - 2) :]
        margin = min(width // 3, max(5, *(cell_len(token_label(each.token)) for each in tokens)))
        room, unknown = max(1, width - margin - 16), ("  unknown", palette.warning)

        def line(index: int, each: TokenScore) -> Line:
            label = fitted(token_label(each.token), margin) + " ", palette.text
            if math.isnan(bits := abs(each.logprob) / math.log(2)):
                return [label, (fitted("not scored", room + 6), palette.muted), unknown]
            share = min(1, bits / _FULL_BAR)
            bar = change_bar(share, share, room, palette, index)
            return [
                label,
                *(bar if bits < math.inf else [(fitted("never seen here", room), palette.warning)]),
                (f"{bits:6.1f}".replace("inf", "  ∞"), palette.text),
                unknown if each.unknown else (f"{each.context:>9}", palette.muted),
            ]

        header = [(f"{'':{margin + 1}}{'surprise':<{room}}  bits  context", palette.muted)]
        lines = [header, *spaced([line(*pair) for pair in enumerate(tokens)], height - 3)]
        return [*lines, *([] for _ in range(height - 1 - len(lines))), self._total(self.score, width)]

    def _total(self, score: Score, width: int) -> Line:
        palette = self.palette
        if score.perplexity == math.inf:
            return [("perplexity ∞", palette.strong), ("  esc, then o to smooth", palette.warning)]
        figure = f"perplexity {score.perplexity:,.2f}", palette.strong
        counts = f" · {counted(score.tokens, 'token')} · {score.unknown:,} unknown", palette.muted
        return first_that_fits(width, [figure, counts], [figure])


class ScorePane(Vertical):
    def __init__(self, session: Session) -> None:
        self._session, self._surprises = session, _Surprises()
        self.field = _SentenceField(
            placeholder="A sentence to score", compact=True, max_length=_LONGEST, select_on_focus=False
        )
        super().__init__(self.field, self._surprises, classes="pane")

    def on_mount(self) -> None:
        self._session.events.follow(self.on_input_changed, ModelChanged)
        self._session.events.follow(self._show, Computed)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        if snapshot := self._session.snapshot:
            self.border_title = Content(" · ".join(filter(None, ["Score", snapshot.model.description])))
            self._session.score.request(snapshot.model, self.field.value)

    def _show(self) -> None:
        score = self._session.score
        self._surprises.score, self._surprises.problem = score.result, score.problem
        self._surprises.repaint()
