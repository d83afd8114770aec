"""What can take the place of the corpus and the heatmap: the chain, steering, the sweep, scoring."""

from dataclasses import replace
from typing import TYPE_CHECKING

from textual.widget import Widget

from tui_textgen.engine.sampling.sweep import SweepPoint, sweep
from tui_textgen.ui.jobs import Job
from tui_textgen.ui.play.panes.chain import ChainPane
from tui_textgen.ui.play.panes.score import ScorePane
from tui_textgen.ui.play.panes.stages import StagesPane
from tui_textgen.ui.play.panes.steer import SteerPane
from tui_textgen.ui.play.panes.sweep import SweepPane

if TYPE_CHECKING:
    from tui_textgen.ui.play.screen import PlayScreen


class Views:
    """Made on first use, so that none of it delays the first frame."""

    def __init__(self, screen: "PlayScreen") -> None:
        self._screen = screen
        self.chain, self.stages, self.sweep = ChainPane(), StagesPane(), SweepPane()
        self.score = ScorePane(screen.lab.jobs)
        self.steer = SteerPane(screen.stream.feed)
        self._left: list[Widget] = [screen.editor, self.chain]
        self._right: list[Widget] = [screen.heatmap, self.stages, self.steer, self.sweep, self.score]
        self._swept_for: object = None

    async def mount(self) -> None:
        for old, *new in (self._left, self._right):
            for pane in new:
                pane.display = False
            await self._screen.mount_all(new, after=old)

    def show(self, left: Widget | None = None, right: Widget | None = None) -> None:
        """Put a pane on either side; the other side stays as it is."""
        for chosen, panes in ((left, self._left), (right, self._right)):
            for pane in panes if chosen else ():
                pane.display = pane is chosen
        self.update()

    def update(self) -> None:
        screen = self._screen
        self.chain.sampling = self.sweep.sampling = self.steer.sampling = screen.lab.sampling
        self.chain.word = screen.grid.token_at(screen.heatmap.cursor) if screen.grid else ""
        self.stages.comparison = screen.knob.comparison
        self.steer.repaint()
        built = screen.lab.built
        self.score.use(built.model if built and not built.predictor else None)
        self._keep_sweep_current()

    def _keep_sweep_current(self) -> None:
        lab, feed, model = self._screen.lab, self._screen.stream.feed, self._screen.model
        # The temperature is the one setting that the sweep does not depend on.
        sampling = replace(lab.sampling, temperature=1)
        wanted = (model, sampling, feed.prompt) if model and self.sweep.display else None
        self.sweep.message = (
            "Drawing sentences at each temperature…" if model else "There is no model to draw from."
        )
        if wanted == self._swept_for:
            return
        self._swept_for, self.sweep.points = wanted, ()
        lab.jobs.cancel("sweep")

        def show(points: tuple[SweepPoint, ...]) -> None:
            self.sweep.points = points

        def work(job: Job) -> tuple[SweepPoint, ...]:
            assert wanted
            points: tuple[SweepPoint, ...] = ()
            for point in sweep(*wanted, lab.seed, lambda *_: job.checkpoint()):
                points += (point,)
                if job.due():
                    job.tell(show, points)
            return points

        if wanted:
            lab.jobs.start("sweep", work, show, lambda error: lab.warn(error.message))
