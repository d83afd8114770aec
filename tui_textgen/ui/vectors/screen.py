"""The Vectors screen: train word vectors, watch them move, and question them."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.screen import LabScreen
from tui_textgen.ui.vectors.query import QueryPane
from tui_textgen.ui.vectors.recipe import RecipePane
from tui_textgen.ui.vectors.runs import RunsPane
from tui_textgen.ui.vectors.views import VectorViews


class VectorsScreen(LabScreen):
    AUTO_FOCUS = "RecipePane"
    HIDDEN_KEYS = ("temperature", "method", "context")
    BINDINGS = [
        Binding("t", "train", "train", tooltip="Start or stop training"),
        Binding("space", "pause", "pause", tooltip="Pause or resume training"),
        Binding("e", "query", "query", priority=True, tooltip="Ask for neighbours, or a sum of words"),
        Binding("v", "next_view", "view", tooltip="Next view: map, co-occurrence, PPMI, vectors, cosines"),
        Binding("full_stop", "step", "step", tooltip="Step through one update of word2vec"),
        Binding(
            "u", "use", "use", tooltip="Use these vectors as the Play screen's model, or the counts again"
        ),
        Binding("slash", "find", "find", tooltip="Find a word"),
        Binding("z", "zoom(1)", "zoom", key_display="z x", tooltip="Zoom in"),
        Binding("x", "zoom(-1)", show=False, tooltip="Zoom out"),
        Binding("w", "talk('save_vectors')", show=False, tooltip="Write the vectors to a file"),
        Binding("ctrl+s", "save", "save", priority=True, tooltip="Save the vectors"),
        Binding("escape", "leave_query", show=False, tooltip="Back to the map"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.recipe, self.runs, self.queries = RecipePane(), RunsPane(), QueryPane(self.lab.jobs)
        self.views = VectorViews(self)

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(
            Vertical(self.recipe, self.runs, id="left"), Vertical(*self.views.panes, self.queries)
        )

    def on_mount(self) -> None:
        self.follow(("training", "runs", "training_run", "built"), self._show)

    def on_screen_resume(self) -> None:
        self._show()

    def _show(self) -> None:
        if self.is_current:
            run = self.lab.training_run
            self.recipe.training = self.lab.training
            self.runs.runs, self.runs.run, self.runs.paused = self.lab.runs, run, self.lab.trainer.paused
            self.queries.use(run.vectors if run else None)
            self.views.update()

    def on_recipe_pane_chosen(self, chosen: RecipePane.Chosen) -> None:
        self.lab.training = chosen.training

    def on_runs_pane_selected(self, selected: RunsPane.Selected) -> None:
        self.lab.training_run = next((run for run in self.lab.runs if run.number == selected.number), None)

    def on_query_pane_answered(self, answered: QueryPane.Answered) -> None:
        self.views.map.lit = answered.asked, answered.found

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "query" or not is_typing(self)

    def action_save(self) -> None:
        self.action_talk("save_vectors")

    def action_train(self) -> None:
        self.lab.trainer.toggle()

    def action_pause(self) -> None:
        self.lab.trainer.pause_or_resume()

    def action_query(self) -> None:
        self.set_focus(self.queries.field)

    def action_leave_query(self) -> None:
        if not is_typing(self):
            self.views.show("map")
        self.set_focus(self.views.current)

    def action_next_view(self) -> None:
        self.views.show_next()

    def action_step(self) -> None:
        self.views.step()

    def action_zoom(self, step: int) -> None:
        self.views.zoom(step)

    def action_find(self) -> None:
        self.ask(
            "Find",
            "A word.",
            "",
            lambda text: self.views.find(text.strip()),
            lambda _: self.set_focus(self.views.current),
        )

    def action_use(self) -> None:
        lab, run, built = self.lab, self.lab.training_run, self.lab.built
        if built is None or ((run is None or built.run == (run.number, run.done)) and built.predictor):
            lab.workbench.use_counts()
        elif (
            run is None or run.vectors is None or run.trainer is None or not run.trainer.training.is_word2vec
        ):
            lab.tell("Only a skip-gram or CBOW run predicts words. Train one first.")
            return
        elif run.trainer.corpus is not built.model.corpus:
            lab.tell("The corpus has changed since that run. Train again.")
            return
        else:
            lab.workbench.use_vectors(run)
        self.app.switch_mode("play")
