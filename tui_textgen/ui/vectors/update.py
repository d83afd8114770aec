"""One update of word2vec, step by step."""

import math
from typing import TYPE_CHECKING

from textual.reactive import reactive

from tui_textgen.ui.widgets.bars import bar_lines
from tui_textgen.ui.widgets.canvas import Lesson, Line, Pane, Span, clipped, token_label, width_of

if TYPE_CHECKING:
    from tui_textgen.engine.vectors.lesson import Update

_HEADINGS = {
    "negative": "Does it belong here? ↑ real, ↓ noise",
    "hierarchical": "The correct turn at each fork of its path",
    "softmax": "Which word is the centre? ↑ right, ↓ wrong",
}


class UpdatePane(Pane):
    LESSON = Lesson(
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

    update: reactive["Update | None"] = reactive(None)
    message = reactive("")

    def watch_update(self) -> None:
        self.repaint()

    watch_message = watch_update

    def titles(self, width: int) -> tuple[str, Line]:
        ink = self.ink
        key = [(" centre ", ink.cursor), (" window ", ink.good), ("(dropped)", ink.muted)]
        return "One update · press . for the next", key

    def paint(self, width: int, height: int) -> list[Line]:
        update, ink = self.update, self.ink
        if update is None:
            return self.centred(self.message, width, height)
        styles = {"centre": ink.cursor, "window": ink.good, "dropped": ink.muted, "outside": ink.text}
        sentence: list[Line] = [[]]
        for word, role in update.words:
            label = clipped(token_label(word), 20)
            span: Span = f"({label})" if role == "dropped" else label, styles[role]
            if sentence[-1] and width_of([*sentence[-1], span]) > width:
                sentence.append([])
            sentence[-1] += [span, (" ", ink.text)]
        centre = next(y for y, line in enumerate(sentence) if any(style is ink.cursor for _, style in line))
        lines = [*sentence[max(0, centre - 1) : centre + 2], [], [(_HEADINGS[update.objective], ink.muted)]]
        targets = update.targets[: max(1, height - len(lines))]
        if targets:
            logs = [[math.log(max(p, 1e-30)) for p in (each.before, each.after)] for each in targets]
            bars = [(token_label(each.name), q, p) for each, (q, p) in zip(targets, logs, strict=True)]
            for each, line in zip(targets, bar_lines(bars, width - 6, ink), strict=True):
                figures = [
                    (f" {each.before:.4f} → ".replace(" 0.", " ."), ink.muted),
                    (f"{each.after:.4f}".lstrip("0"), ink.text),
                ]
                lines.append([("↑ ", ink.good) if each.wanted else ("↓ ", ink.warning), *line[:-2], *figures])
        return lines
