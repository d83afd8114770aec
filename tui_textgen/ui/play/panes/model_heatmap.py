"""The Play screen's heatmap: the model's table of transitions or, if it has none, each step's candidates."""

from textual.binding import Binding

from tui_textgen.engine.sampling.sequence import Step
from tui_textgen.session.session import Session
from tui_textgen.ui.play.panes.candidates import CANDIDATES_HELP, CandidateGrid
from tui_textgen.ui.play.panes.transitions import TRANSITIONS_HELP, TransitionGrid
from tui_textgen.ui.widgets.canvas import HelpText, safe
from tui_textgen.ui.widgets.heatmap import Heatmap

_EMPTY = "The corpus is empty. Press e and type a few sentences."


class ModelHeatmap(Heatmap):
    BINDINGS = [
        Binding("slash", "screen.find", "find word", tooltip="Find a word"),
        Binding("z", "screen.zoom(1)", "zoom in, out", key_display="z x", tooltip="Zoom in, out"),
        Binding("f", "screen.follow", "follow", tooltip="Let the cursor follow the stream"),
    ]

    grid: TransitionGrid | CandidateGrid | None

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.follows_stream = False

    @property
    def shows_candidates(self) -> bool:
        return self._session.snapshot is not None and self._session.snapshot.transitions is None

    def help_text(self) -> HelpText:
        return CANDIDATES_HELP if self.shows_candidates else TRANSITIONS_HELP

    def show_model(self) -> None:
        """Call when the model or the chain has changed."""
        snapshot, state, old = self._session.snapshot, self._session.state, self.grid
        if snapshot is None:
            self.show(None, placeholder=f"{self._session.activity or 'Reading'}…")
        elif snapshot.transitions is None:
            self._show_candidates()
        elif not len(snapshot.transitions.rows):
            self.show(None, placeholder=_EMPTY)
        else:
            grid = TransitionGrid(snapshot.model, snapshot.transitions, state.chain, state.noise_seed)
            is_same = isinstance(old, TransitionGrid) and old.transitions is grid.transitions
            self.show(grid, None if is_same else grid.cursor_after(old, self.cursor))

    def show_step(self, step: Step | None) -> None:
        """Call when the sentence under way has changed."""
        if self.shows_candidates:
            self._show_candidates()
        elif isinstance(self.grid, TransitionGrid) and step:
            self.highlight(cell := self.grid.cell_of(step))
            if cell and self.follows_stream:
                self.move_to(*cell)

    def _show_candidates(self) -> None:
        stream, old = self._session.stream, self.grid
        if (live := stream.live) is None:
            self.show(None, placeholder=safe(stream.problem))
            return
        if stream.is_resting and (last := stream.history.newest):  # its rows stay, as no others are coming
            live = self._session.steering.start_of(last, len(last.steps)) or live
            if isinstance(old, CandidateGrid) and old.live.steps is live.steps:
                live = old.live  # so that the cursor stays where it is
        grid = CandidateGrid(live, self._session.state.chain, stream.inference.request)
        if isinstance(old, CandidateGrid):
            if (old.chain, old.live.number, old.live.model) == (grid.chain, live.number, live.model):
                grid.known.update(old.known)
            if old.live is live:
                self.show(grid)
                return
        self.follow(grid, (grid.shape[0] - 1, 0))
