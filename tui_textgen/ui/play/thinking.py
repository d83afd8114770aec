"""The Play screen's part for a pretrained model: keeps it one token ahead of the stream, off this thread."""

from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.ui.play.inference import Inference
from tui_textgen.ui.play.panes.candidates import CANDIDATES_LESSON, CandidateGrid

if TYPE_CHECKING:
    from tui_textgen.ui.play.screen import PlayScreen

_SPEED = 8  # tokens a second, at which a row can still be read


class Thinking:
    def __init__(self, screen: "PlayScreen") -> None:
        self._screen = screen
        self._inference = Inference(screen.lab.jobs, self._answered, self._failed)
        screen.stream.speed = min(screen.stream.speed, _SPEED)
        screen.heatmap.LESSON = CANDIDATES_LESSON
        screen.HIDDEN_KEYS = "context", "train", "prompt", "zoom", "zoom in, out", "follow", "save", "source"
        screen.refresh_bindings()

    def stop(self) -> None:
        self._inference.stop()
        del self._screen.heatmap.LESSON, self._screen.HIDDEN_KEYS
        self._screen.refresh_bindings()

    def show(self) -> None:
        """Call when the sentence under way, or a setting, has changed."""
        screen, feed = self._screen, self._screen.stream.feed
        for lane in feed.unready:
            self._inference.want(lane.model, lane.state)
        live, old = feed.live, screen.grid
        if live is None:
            screen.grid = None
            screen.heatmap.show(None, placeholder=feed.problem)
            return
        screen.grid = grid = CandidateGrid(live, screen.lab.sampling, self._inference.want)
        if isinstance(old, CandidateGrid):
            if (old.sampling, old.live.number, old.live.model) == (grid.sampling, live.number, live.model):
                grid.known.update(old.known)
            if old.live is live:
                screen.heatmap.show(grid)
                return
        screen.heatmap.follow(grid, (grid.shape[0] - 1, 0))

    def _answered(self) -> None:
        screen = self._screen
        if screen.stream.feed.catch_up():
            screen.stream.repaint()
            if screen.views:
                screen.views.steer.show()
        self.show()
        screen.show_row()

    def _failed(self, error: TextgenError) -> None:
        self._screen.stream.paused = True
        self._screen.lab.warn(error.message)
