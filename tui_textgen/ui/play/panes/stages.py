"""One row of the model, stage by stage through the chain."""

from itertools import pairwise

import numpy as np
from rich.cells import cell_len
from textual.reactive import reactive

from tui_textgen.engine.sampling.chain import short_name
from tui_textgen.engine.sampling.comparison import Comparison, likeliest
from tui_textgen.ui.widgets.bars import short_figure
from tui_textgen.ui.widgets.canvas import HelpText, Line, Pane, Span, clipped, fitted, token_label
from tui_textgen.ui.widgets.scale import ProbabilityScale

_SUMMARY_LINES = 2


class StagesPane(Pane):
    HELP_TEXT = HelpText(
        "Stages",
        """
Read from left to right: the model's own probabilities, then what each stage of the chain made of them. ✕
marks the stage that removed a token; what it had is shared among the rest.

    p(token) = q(token) / Σ q(survivors)

Below the likeliest tokens come the first that each filter removed. The row is the one under the heatmap's
cursor. Step the stream with the . key to see its next token instead, with the repeat penalty.
""",
    )

    comparison: reactive[Comparison | None] = reactive(None)
    watch_comparison = Pane.repaint

    def titles(self, width: int) -> tuple[str, Line]:
        title = "Stages"
        if self.comparison:
            title += f" · after {clipped(self.comparison.name, width - 16, keep_end=True)}"
        return title, [("✕", self.palette.warning), (" removed here   · zero", self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        comparison, palette = self.comparison, self.palette
        if comparison is None:
            return self.centred("The corpus is empty.", width, height)
        tokens = self._tokens(comparison, max(1, height - 1 - _SUMMARY_LINES))
        labels = [token_label(comparison.words[token]) for token in tokens]
        margin = min(max(6, *map(cell_len, labels)), width // 5) + 1
        cell = max(5, min(16, (width - margin) // len(comparison.stages)))
        values = np.stack([rows.at(np.array(tokens))[0] for _, rows in comparison.stages], axis=1)
        shades = ProbabilityScale(comparison.before.size).shades(values).tolist()

        def heading(stage: str) -> str:
            return stage if len(stage) < cell else short_name(stage)

        def summary(name: str, texts: list[str]) -> Line:
            figures = "".join(fitted(text, cell, "^") for text in texts)
            return [(fitted(name, margin - 1, ">") + " " + figures, palette.muted)]

        def figure(row: int, column: int) -> Span:
            if shade := shades[row][column]:
                return fitted(short_figure(values[row, column]), cell, "^"), palette.cells[shade]
            removed = column and shades[row][column - 1]
            return fitted("✕" if removed else "·", cell, "^"), palette.warning if removed else palette.faint

        def count(rows_left: float) -> str:
            text = f"{rows_left:,.0f}"
            return text if len(text) < cell else f"{rows_left / 1000:.0f}k"

        body = [[(fitted(label, margin - 1, ">") + " ", palette.text)] for label in labels]
        for row, line in enumerate(body):
            line += (figure(row, stage) for stage in range(values.shape[1]))
        return [
            summary("", [heading(stage) for stage, _ in comparison.stages]),
            *body,
            summary("tokens", [count(rows.possible()[0]) for _, rows in comparison.stages]),
            summary("bits", [f"{rows.entropy()[0]:.2f}"[: cell - 1] for _, rows in comparison.stages]),
        ]

    def _tokens(self, comparison: Comparison, room: int) -> list[int]:
        """The likeliest at the end and at the start, and the likeliest that each stage removed."""
        lists = [likeliest(comparison.before, comparison.after, room)[0].tolist()]
        for (_, before), (_, after) in pairwise(comparison.stages):
            lost = before.with_logp(np.where(np.isfinite(after.logp), -np.inf, before.logp))
            lists.append(likeliest(lost, lost, room)[0].tolist())
        turns = (each[turn] for turn in range(room) for each in lists if turn < len(each))
        chosen = np.array(list(dict.fromkeys(turns))[:room])
        order = np.lexsort((-comparison.after.at(chosen)[0], -comparison.before.at(chosen)[0]))
        tokens: list[int] = chosen[order].tolist()
        return tokens
