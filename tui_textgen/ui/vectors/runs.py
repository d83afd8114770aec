"""The runs so far, and how the selected one is going."""

from functools import partial

from textual.binding import Binding

from tui_textgen.engine.vectors.vectors import Vectors
from tui_textgen.session.training import Run
from tui_textgen.ui.widgets.canvas import HelpText, Line, clipped, safe
from tui_textgen.ui.widgets.run_pane import RunPane, loss_curve


class RunsPane(RunPane):
    HELP_TEXT = HelpText(
        "Runs",
        """
The last few runs stay here, with the size of their vectors and their final loss. Select one to see its map,
and to put the same query to it.

    loss = the mean over an epoch's predictions, or pairs

Losses of different methods are in different units, so compare their neighbours instead. For SVD and LSA, the
loss is the share of the matrix that the kept dimensions miss.

Press u to make the selected word2vec run the Play screen's model: P(j | k) = softmax over j of v′ⱼ·vₖ.
""",
    )
    BINDINGS = [
        Binding("down", "select(1)", "run", key_display="↑↓", tooltip="Select a run"),
        Binding("up", "select(-1)", show=False),
    ]

    def action_select(self, step: int) -> None:
        runs, run = self.session.vectors.runs, self.session.vectors.selected
        if runs:
            index = runs.index(run) + step if run else len(runs) - 1
            self.session.vectors.select(runs[max(0, min(len(runs) - 1, index))].number)

    def titles(self, width: int) -> tuple[str, Line]:
        return "Runs", self.facts(width)

    def paint(self, width: int, height: int) -> list[Line]:
        palette, runs, run = self.palette, self.session.vectors.runs, self.session.vectors.selected
        if not runs:
            return self.centred("Press t to train.", width, height)
        room = max(1, min(len(runs), height - 4))
        index = runs.index(run) if run else len(runs) - 1
        lines: list[Line] = []
        for each in runs[max(0, index - room + 1) :][:room]:
            name = f"{each.number} {safe(each.name)}"
            choices = _figures(each)
            figures = next((text for text in choices if len(name + text) + 3 <= width), choices[-1])
            name = clipped(name, width - len(figures) - 3)
            self.button(0, len(lines), width, partial(self.session.vectors.select, each.number))
            lines.append(self.justified(self.list_item(name, each is run), [(figures, palette.muted)], width))
        if run and (run.trainer or run.active):
            if height - len(lines) > 5:
                lines.append([])
            lines.append(self.progress(run, width, self.session.vectors.paused))
            lines += loss_curve(run, width, height - len(lines), palette)
        return lines


def _figures(run: Run[Vectors]) -> list[str]:
    """From the fullest to the shortest."""
    if not run.model:
        return [run.status[:8]]
    size = f"{run.model.dim} dims"
    if not run.model.losses:
        return [size]
    loss = f"{run.model.losses[-1]:.2f}"
    return [f"{size} · loss {loss}", f"loss {loss}", loss]
