"""One row of the model, stage by stage through the chain."""

from itertools import pairwise

import numpy as np
from rich.cells import cell_len
from textual.reactive import reactive

from tui_textgen.engine.sampling.chain import short_name
from tui_textgen.engine.sampling.comparison import Comparison, likeliest
from tui_textgen.engine.sampling.remainder import entropy_text, is_exact, remainder_of
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.ui.widgets.bars import UNKNOWN_LABEL, short_figure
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
cursor. Step the stream with the . key to see its next token instead, with the penalties.

Where there is no room for every stage, those that changed nothing are left out. A heading such as …k stands
for all the stages up to that one.

A server gives only its likeliest tokens, and "unknown" is the probability of all the others together. While
they are in, the count has a + and the bits a ≥. A figure with ≈ depends on how they share that probability,
and so is an estimate.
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
            return self.centred("There is no row to show.", width, height)
        has_unknown = remainder_of(comparison.before) > -np.inf
        tokens = self._tokens(comparison, max(1, height - 1 - _SUMMARY_LINES - has_unknown))
        labels = [token_label(comparison.words[token]) for token in tokens]
        margin = min(max(6 + has_unknown, *map(cell_len, labels)), width // 5) + 1
        narrowest = 5 + has_unknown
        names, stages = zip(*_columns(comparison.stages, (width - margin) // narrowest), strict=True)
        cell = max(narrowest, min(16, (width - margin) // len(stages)))
        values = np.stack([rows.at(np.array(tokens))[0] for rows in stages], axis=1)
        shades = ProbabilityScale(comparison.before.size).shades(values).tolist()

        def heading(stage: str) -> str:
            return stage if len(stage) < cell else short_name(stage)

        def summary(name: str, texts: list[str]) -> Line:
            figures = "".join(fitted(text, cell, "^") for text in texts)
            return [(fitted(name, margin - 1, ">") + " " + figures, palette.muted)]

        def figure(row: int, column: int) -> Span:
            if shade := shades[row][column]:
                text = _marked(short_figure(values[row, column]), stages[column])
                return fitted(text, cell, "^"), palette.cells[shade]
            removed = column and shades[row][column - 1]
            text = _marked("✕", stages[column]) if removed else "·"
            return fitted(text, cell, "^"), palette.warning if removed else palette.faint

        def count(rows: Rows) -> str:
            left = rows.possible()[0]
            text = f"{left:,.0f}"
            text = text if len(text) < cell else f"{left / 1000:.0f}k"
            return _marked(text + "+" * (remainder_of(rows) > -np.inf), rows)

        body = [[(fitted(label, margin - 1, ">") + " ", palette.text)] for label in labels]
        for row, line in enumerate(body):
            line += (figure(row, stage) for stage in range(values.shape[1]))
        if has_unknown:
            unknown = [_marked(short_figure(remainder_of(rows)), rows) for rows in stages]
            body.append(summary(UNKNOWN_LABEL, unknown))
        return [
            summary("", list(map(heading, names))),
            *body,
            summary("tokens", list(map(count, stages))),
            summary("bits", [entropy_text(rows)[: cell - 1] for rows in stages]),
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


def _columns(stages: list[tuple[str, Rows]], room: int) -> list[tuple[str, Rows]]:
    """To fit, the stages that changed nothing are left out, and then the first few share a column."""
    if len(stages) > room:
        changing = [new for (_, old), new in pairwise(stages) if not np.allclose(old.logp, new[1].logp)]
        stages = [stages[0], *changing]
    if len(stages) > max(2, room):
        (name, rows), *later = stages[1 - max(2, room) :]
        stages = [stages[0], (f"…{short_name(name)}", rows), *later]
    return stages


def _marked(figure: str, rows: Rows) -> str:
    return figure if is_exact(rows) else f"≈{figure}"
