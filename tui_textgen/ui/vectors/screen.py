"""The Vectors screen: train word vectors, watch them move, and question them."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from tui_textgen.engine.errors import TextgenError
from tui_textgen.session.events import Computed, ModelChanged, RunsChanged, StateChanged
from tui_textgen.session.session import Session
from tui_textgen.ui.dialog_runner import ask
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.screen import SessionScreen
from tui_textgen.ui.vectors.matrices import MatrixPane
from tui_textgen.ui.vectors.options import OptionsPane
from tui_textgen.ui.vectors.query import QueryPane
from tui_textgen.ui.vectors.runs import RunsPane
from tui_textgen.ui.vectors.update import UpdatePane
from tui_textgen.ui.vectors.word_map import WordMap


class VectorsScreen(SessionScreen):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "OptionsPane"
    HIDDEN_KEYS = "temperature", "method", "context"
    BINDINGS = [
        Binding("t", "train", "train", tooltip="Start or stop training"),
        Binding("space", "pause", "pause", tooltip="Pause or resume training"),
        Binding("e", "query", "query", priority=True, tooltip="Ask for neighbours, or a sum of words"),
        Binding("v", "next_view", "view", tooltip="Next view: map, co-occurrence, PPMI, vectors, cosines"),
        Binding("full_stop", "step", "step", tooltip="Step through one update of word2vec"),
        Binding("u", "use", "use", tooltip="Use these vectors as the Play screen's model, or counts again"),
        Binding("slash", "find", "find", tooltip="Find a word"),
        Binding("z", "zoom(1)", "zoom", key_display="z x", tooltip="Zoom in"),
        Binding("x", "zoom(-1)", show=False, tooltip="Zoom out"),
        Binding("w", "save", show=False, tooltip="Write the vectors to a file"),
        Binding("ctrl+s", "save", "save", priority=True, tooltip="Save the vectors"),
        Binding("escape", "leave_query", show=False, tooltip="Back to the map"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.map, self.matrix, self.update_pane = WordMap(session), MatrixPane(session), UpdatePane(session)
        self.matrix.display = self.update_pane.display = False
        self.queries = QueryPane(session)
        self._view = "map"  # or "update", or one of the matrices

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(
            Vertical(OptionsPane(self.session), RunsPane(self.session), id="left"),
            Vertical(self.map, self.matrix, self.update_pane, self.queries),
        )

    def on_mount(self) -> None:
        self.session.events.follow(self._show, StateChanged, RunsChanged, ModelChanged, Computed)
        self._show()

    def on_screen_resume(self) -> None:
        self._show()

    @property
    def _large_pane(self) -> Widget:
        return {"map": self.map, "update": self.update_pane}.get(self._view, self.matrix)

    def _show(self) -> None:
        if self.is_current:
            run = self.session.vectors.selected
            self.queries.use(run.model if run else None)
            if self.matrix.display:
                self.matrix.show_view(self._view)

    def _choose_view(self, view: str) -> None:
        had_focus, self._view = self._large_pane.has_focus, view
        for pane in (self.map, self.matrix, self.update_pane):
            pane.display = pane is self._large_pane
        if had_focus:
            self.set_focus(self._large_pane)
        self.matrix.reset_zoom()
        self._show()

    def on_query_pane_answered(self, answered: QueryPane.Answered) -> None:
        self.map.marked = answered.asked, answered.found

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "query" or not is_typing(self)

    def action_save(self) -> None:
        self.dialogs(lambda files: files.save_run(self.session.vectors, self.session.vectors.selected))

    def action_train(self) -> None:
        self.session.toggle_vector_training()

    def action_pause(self) -> None:
        self.session.vectors.pause_or_resume()

    def action_query(self) -> None:
        self.set_focus(self.queries.field)

    def action_leave_query(self) -> None:
        if not is_typing(self):
            self._choose_view("map")
        self.set_focus(self._large_pane)

    def action_next_view(self) -> None:
        run, views = self.session.vectors.selected, ["map", *MatrixPane.VIEWS]
        if not (run and run.model and run.model.singular_values is not None):
            views.remove("Singular values")
        self._choose_view(views[(views.index(self._view) + 1) % len(views)] if self._view in views else "map")

    def action_step(self) -> None:
        if self.update_pane.step():
            self._choose_view("update")

    def action_zoom(self, step: int) -> None:
        (self.matrix if self.matrix.display else self.map).zoom(step)

    def action_find(self) -> None:
        def find(word: str) -> None:
            run = self.session.vectors.selected
            if self.matrix.display and self.matrix.grid:
                self.matrix.find(word.strip())
            elif run and run.model:
                self.map.go_to(word.strip())
                self.queries.field.value = word.strip()
                self._choose_view("map")
            else:
                raise TextgenError("There are no vectors yet. Press t to train some.")
            self.set_focus(self._large_pane)

        ask(self.app, "Find", "A word.", "", find)

    def action_use(self) -> None:
        if self.session.toggle_vector_model():
            self.app.switch_mode("play")
