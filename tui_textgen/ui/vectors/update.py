"""One update of word2vec, step by step."""

import math

from tui_textgen.session.events import Computed
from tui_textgen.session.session import Session
from tui_textgen.ui.widgets.bars import bar_lines
from tui_textgen.ui.widgets.canvas import HelpText, Line, SessionPane, Span, clipped, token_label, width_of

_HEADINGS = {
    "negative": "Does it belong here? ↑ real, ↓ noise",
    "hierarchical": "The correct turn at each fork of its path",
    "softmax": "Which word is the centre? ↑ right, ↓ wrong",
}


class UpdatePane(SessionPane):
    HELP_TEXT = HelpText(
        "One update",
        """
First, subsampling drops some frequent words, which brings others into reach. The window is a random number
of the remaining words on each side of the centre. Then the window's vectors u are scored against the
targets' v, and each moves a little along the other:

    g = rate · (label − σ(u·v))      u += g·v      v += g·u

In skip-gram each pair is scored on its own, and later again with the roles swapped; in CBOW, the window's
mean is. The figures are the model's probabilities before and after. They change most early in training:
stop a run soon after it starts. The update is made on a copy, so the run stays as it was.

One step lowers the loss as a whole. Five noise words can outweigh the real one, so its own figure may dip.
""",
    )

    FOLLOWS = (Computed,)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._run = 0  # the number of the one that is being stepped through

    def step(self) -> bool:
        """False if the selected run is not one of word2vec."""
        session, run, trainer = self.session, self.session.vectors.selected, self.session.vectors.word2vec
        if run is None or trainer is None:
            session.tell("Train skip-gram or CBOW first, with t. Stop it early to see larger updates.")
            return False
        last = session.word2vec_update.result
        if last is None or run.number != self._run:
            session.word2vec_update.clear()
        # A book opens with its title and contents, so begin in the middle.
        after = last.position if last and run.number == self._run else len(trainer.lexicon.text) // 2
        session.word2vec_update.request(trainer, after, session.state.seed)
        self._run = run.number
        return True

    def titles(self, width: int) -> tuple[str, Line]:
        palette = self.palette
        key = [(" centre ", palette.cursor), (" window ", palette.good), ("(dropped)", palette.muted)]
        return "One update · press . for the next", key

    def paint(self, width: int, height: int) -> list[Line]:
        computation, palette = self.session.word2vec_update, self.palette
        if (update := computation.result) is None:
            return self.centred(computation.problem or f"{computation.activity}…", width, height)
        styles = {
            "centre": palette.cursor,
            "window": palette.good,
            "dropped": palette.muted,
            "outside": palette.text,
        }
        sentence: list[Line] = [[]]
        for word, role in update.words:
            label = clipped(token_label(word), 20)
            span: Span = f"({label})" if role == "dropped" else label, styles[role]
            if sentence[-1] and width_of([*sentence[-1], span]) > width:
                sentence.append([])
            sentence[-1] += [span, (" ", palette.text)]
            if role == "centre":
                centre = len(sentence) - 1
        lines = sentence[max(0, centre - 1) : centre + 2]
        lines += [], [(_HEADINGS[update.objective], palette.muted)]
        targets = update.targets[: max(1, height - len(lines))]
        if targets:
            logs = [[math.log(max(p, 1e-30)) for p in (each.before, each.after)] for each in targets]
            bars = [(token_label(each.name), q, p) for each, (q, p) in zip(targets, logs, strict=True)]
            for each, line in zip(targets, bar_lines(bars, width - 6, palette), strict=True):
                figures = [
                    (f" {each.before:.4f} → ".replace(" 0.", " ."), palette.muted),
                    (f"{each.after:.4f}".lstrip("0"), palette.text),
                ]
                arrow = ("↑ ", palette.good) if each.is_positive else ("↓ ", palette.warning)
                lines.append([arrow, *line[:-2], *figures])
        return lines
