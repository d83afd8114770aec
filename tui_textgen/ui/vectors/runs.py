"""The runs so far, and how the selected one is going."""

from dataclasses import dataclass
from functools import partial

from textual.binding import Binding
from textual.message import Message
from textual.reactive import reactive

from tui_textgen.ui.runs import Run
from tui_textgen.ui.widgets.canvas import Lesson, Line, clipped, safe
from tui_textgen.ui.widgets.run_pane import RunPane, loss_curve


class RunsPane(RunPane):
    LESSON = Lesson(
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

    @dataclass
    class Selected(Message):
        number: int

    runs: reactive[tuple[Run, ...]] = reactive(())

    def watch_runs(self) -> None:
        self.repaint()

    def action_select(self, step: int) -> None:
        if self.runs:
            index = self.runs.index(self.run) + step if self.run in self.runs else len(self.runs) - 1
            self._select(self.runs[max(0, min(len(self.runs) - 1, index))])

    def _select(self, run: Run) -> None:
        self.post_message(self.Selected(run.number))

    def titles(self, width: int) -> tuple[str, Line]:
        return "Runs", self.facts(width)

    def paint(self, width: int, height: int) -> list[Line]:
        if not self.runs:
            return self.centred("Press t to train.", width, height)
        ink, run = self.ink, self.run
        room = max(1, min(len(self.runs), height - 4))
        index = self.runs.index(run) if run in self.runs else len(self.runs) - 1
        lines: list[Line] = []
        for each in self.runs[max(0, index - room + 1) :][:room]:
            name = f"{each.number} {safe(each.name)}"
            choices = _figures(each)
            figures = next((text for text in choices if len(name + text) + 3 <= width), choices[-1])
            name = clipped(name, width - len(figures) - 3)
            self.button(0, len(lines), width, partial(self._select, each))
            left = [
                ("▸ " if each is run else "  ", ink.accent),
                (name, ink.accent if each is run else ink.text),
            ]
            lines.append(self.justified(left, [(figures, ink.muted)], width))
        if run and (run.trainer or run.active):
            lines += [*([[]] if height - len(lines) > 5 else []), self.progress(run, width)]
            lines += loss_curve(run, width, height - len(lines), ink)
        return lines


def _figures(run: Run) -> list[str]:
    """From the fullest to the shortest."""
    if not run.vectors:
        return [run.stage[:8]]
    size = f"{run.vectors.dim} dims"
    if not run.vectors.losses:
        return [size]
    loss = f"{run.vectors.losses[-1]:.2f}"
    return [f"{size} · loss {loss}", f"loss {loss}", loss]
