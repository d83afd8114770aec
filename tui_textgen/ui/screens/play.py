"""The Play screen: four panes, and the links between them."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.generate import Request
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.text.prompt import NO_PROMPT
from tui_textgen.ui.feed import Entry, Feed
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.screens.base import LabScreen
from tui_textgen.ui.screens.experiments import EXPERIMENTS, set_up
from tui_textgen.ui.screens.play_keys import PLAY_KEYS
from tui_textgen.ui.widgets.bars import Comparison
from tui_textgen.ui.widgets.editor import Editor
from tui_textgen.ui.widgets.grid import Cell
from tui_textgen.ui.widgets.neighbours import NeighboursPane
from tui_textgen.ui.widgets.stream import StreamPane
from tui_textgen.ui.widgets.temperature import TemperaturePane
from tui_textgen.ui.widgets.transitions import TransitionGrid, TransitionsPane, context_label
from tui_textgen.ui.workbench import Built

if TYPE_CHECKING:
    from tui_textgen.ui.scout import Scout
    from tui_textgen.ui.screens.views import Views

_ONLY_NEARBY = (
    "These vectors predict a nearby word, not the next, so they cannot write. On the Vectors screen (3), "
    'train with "predicts: next word", or press u to return to the counts.'
)


class PlayScreen(LabScreen):
    AUTO_FOCUS = "TemperaturePane"
    BINDINGS = PLAY_KEYS
    KEYLESS = {f"The article's experiment: {name}": f"experiment({name!r})" for name in EXPERIMENTS}

    def __init__(self) -> None:
        super().__init__()
        self.editor, self.heatmap, self.knob = Editor(), TransitionsPane(), TemperaturePane()
        self.neighbours = NeighboursPane()
        self.stream = StreamPane(Feed(self.lab.seed, self.lab.launch.max_tokens))
        self.grid: TransitionGrid | None = None
        self.following = False
        self.prompt_text = self.lab.launch.prompt
        self._shown: Built | None = None
        self._on_stream = False  # the bars show the stream's next token, not the heatmap's row
        self._scout: Scout | None = None
        self.views: Views | None = None

    @property
    def model(self) -> LanguageModel | None:
        """The one that writes."""
        if self.grid and self.grid.predictor:
            return self.grid.predictor if self.grid.predictor.next_word else None
        return self.grid.transitions.model if self.grid else None

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(Vertical(self.editor, self.neighbours, id="left"), self.heatmap, id="upper")
        yield Horizontal(self.knob, self.stream, id="lower")

    def on_mount(self) -> None:
        self.follow(("built", "sampling", "noise_seed"), self._show_model)
        self.follow(("constraints",), self._restart_stream)
        self.follow(("built", "status"), self._show_text)
        self.follow(("training_run",), lambda: setattr(self.neighbours, "run", self.lab.training_run))

    def _show_text(self) -> None:
        self.editor.show(self.lab.status, self.lab.built.model.corpus if self.lab.built else None)

    def _show_model(self) -> None:
        built, old, old_grid = self.lab.built, self._shown, self.grid
        if built and (self.knob.sampling.bias != self.lab.sampling.bias or not old):
            self._name_unknown_bias(built)
        self.knob.sampling = self.stream.sampling = self.lab.sampling
        self._shown, self.grid, cursor = built, None, None
        if built and len(built.transitions.rows):
            self.grid = TransitionGrid(
                built.transitions, self.lab.sampling, self.lab.noise_seed, built.predictor
            )
        other_text = not (old and built and old.pages is built.pages)
        if built and built is not old:
            if other_text:
                self.heatmap.reset_zoom()
            cursor = self._cursor_in(built, None if other_text else old_grid) if self.grid else None
        placeholder = "The corpus is empty. Press e and type a few sentences." if built else "Reading…"
        self.heatmap.show(self.grid, cursor, placeholder)
        if built is not old:
            self._restart_stream(clear=other_text, notify=other_text)
        self._keep_stream_supplied()
        self._show_row()

    def _name_unknown_bias(self, built: Built) -> None:
        if notice := Chain(self.lab.sampling, built.model.corpus.token_of).notice:
            self.lab.tell(notice)

    def _cursor_in(self, built: Built, old: TransitionGrid | None) -> Cell:
        """On the same words as before, if the user chose them and they are still there."""
        row, column = self.heatmap.cursor
        if old is None or self.heatmap.cursor == old.transitions.first_choice():
            return built.transitions.first_choice()
        return (
            built.transitions.cell_of(old.context(row), old.token(column)) or built.transitions.first_choice()
        )

    def _show_row(self) -> None:
        self.knob.comparison = self.lab.selected_row = (
            self.grid.row(self.heatmap.cursor[0]) if self.grid else None
        )
        if self.grid:
            row, column = self.heatmap.cursor
            self.neighbours.words = (*self.grid.context(row)[-1:], self.grid.token(column))
        live = self.stream.feed.live
        if self._on_stream and live and not live.finished:
            name, words = context_label(live.model, live.state), live.model.corpus.vocabulary.words
            self.knob.comparison = Comparison(name, live.stages(self.lab.sampling), words)
        if self.views:
            self.views.update()

    def _restart_stream(self, clear: bool = False, notify: bool = True) -> None:
        model = self.model
        prompt = model.corpus.prompt(self.prompt_text) if model else NO_PROMPT
        if prompt.notice and notify:
            self.lab.tell(prompt.notice)
        self.stream.feed.restart(model, prompt, clear)
        if self.grid and not model:
            self.stream.feed.problem = _ONLY_NEARBY
        self._show_restart()

    def _keep_stream_supplied(self) -> None:
        feed, constraints = self.stream.feed, self.lab.constraints
        if constraints and self._scout is None:
            from tui_textgen.ui.scout import Scout

            self._scout = Scout(self.lab.jobs, feed, self._show_restart)
        if self._scout:
            self._scout.look(
                self.model, Request(self.lab.sampling, feed.seed, feed.prompt, feed.max_tokens, constraints)
            )

    def _show_restart(self) -> None:
        self.stream.constraints = self.lab.constraints
        self._keep_stream_supplied()
        self.stream.set_pace()
        if self.views:
            self.views.steer.show()
            self.views.update()

    def on_editor_edited(self) -> None:
        self.lab.workbench.edited()

    def on_editor_left(self) -> None:
        self.set_focus(self.knob)

    def on_heatmap_moved(self) -> None:
        self._on_stream = False
        self._show_row()

    def on_stream_pane_drew(self, drew: StreamPane.Drew) -> None:
        self._keep_stream_supplied()
        if self.grid and drew.step:
            row = self.grid.transitions.rows.place_of(
                drew.step.state % self.grid.transitions.model.state_count
            )  # None after backing off
            column = self.grid.transitions.columns.place_of(drew.step.taken.token)
            cell = None if row is None or column is None else (row, column)
            self.heatmap.light(cell)
            if cell and self.following:
                self.heatmap.move_to(*cell)
        if self.views and self.views.steer.display and (self._on_stream or not self.stream.paused):
            self.views.steer.show()
        if self._on_stream:
            self._show_row()

    async def on_stream_pane_opened(self, opened: StreamPane.Opened) -> None:
        await self.action_steer(opened.entry)

    def on_steer_pane_steered(self) -> None:
        self.stream.paused = self._on_stream = True
        self.stream.repaint()
        self._show_row()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("edit", "score") or not is_typing(self)

    def action_edit(self) -> None:
        self.lab.workbench.may_change()
        if self.views:
            self.views.show(left=self.editor)
        self.set_focus(self.editor)

    def action_pause(self) -> None:
        self.stream.paused, self._on_stream = not self.stream.paused, False
        self._show_row()

    def action_step(self) -> None:
        self.stream.paused = self._on_stream = True
        self.stream.step()

    def action_speed(self, step: int) -> None:
        self.stream.change_speed(step)

    def action_zoom(self, step: int) -> None:
        self.heatmap.zoom(step)

    def action_train(self) -> None:
        self.lab.trainer.toggle()

    def action_follow(self) -> None:
        self.following = not self.following
        self.lab.tell("The cursor follows the stream." if self.following else "The cursor stays put.")

    def action_prompt(self) -> None:
        def use(text: str) -> None:
            self.prompt_text = text
            self._restart_stream()

        self.ask(
            "Prompt",
            "Every sentence will begin with this. Leave it empty for none.",
            self.prompt_text,
            str,
            use,
        )

    def action_find(self) -> None:
        def find(text: str) -> Cell:
            if self.grid is None:
                raise TextgenError("The corpus is empty.")
            return self.grid.transitions.find(text)

        def use(cell: Cell) -> None:
            self.following = False
            if self.views and not self.views.stages.display:
                self.views.show(right=self.heatmap)
            self.heatmap.move_to(*cell)

        self.ask("Find", "A word, the start of one, or a whole context.", "", find, use)

    def action_go_to_page(self) -> None:
        count = len(self.editor.pages)

        def parse(text: str) -> int:
            if not (text.strip().isdecimal() and len(text) < 12 and 1 <= int(text) <= count):
                raise TextgenError(f"Give a page from 1 to {count:,}.")
            return int(text) - 1

        self.ask("Go to page", f"From 1 to {count:,}.", "", parse, self.editor.turn_to)

    async def _views(self) -> "Views":
        if self.views is None:
            from tui_textgen.ui.screens.views import Views

            views = Views(self)
            await views.mount()
            self.views = views
        return self.views

    async def action_chain(self) -> None:
        views = await self._views()
        views.show(views.chain, self.heatmap if views.stages.display else views.stages)
        self.set_focus(views.chain)

    async def action_steer(self, entry: Entry | None = None) -> None:
        entry = entry or self.stream.selected
        views = await self._views()
        self.stream.paused, self._on_stream = True, entry is None
        views.steer.show(entry)
        views.show(right=views.steer)
        self.set_focus(views.steer)
        self._show_row()

    async def action_sweep(self) -> None:
        views = await self._views()
        views.show(right=self.heatmap if views.sweep.display else views.sweep)
        self.set_focus(self.knob)

    async def action_score(self) -> None:
        views = await self._views()
        views.show(right=views.score)
        self.set_focus(views.score.field)

    def action_close_views(self) -> None:
        if self.views and self.focused is not self.views.score.field:  # the first press only leaves the field
            self.views.show(self.editor, self.heatmap)
        self.set_focus(self.knob)

    def action_pin(self) -> None:
        self.stream.feed.pin(None if self.stream.feed.pinned else self.lab.sampling)
        self._show_restart()

    def action_experiment(self, name: str) -> None:
        self.lab.converse(lambda talk: talk.leave_for(lambda: set_up(self, name)))

    def action_hand_over(self, name: str) -> None:
        from tui_textgen.ui.screens import takeaway

        getattr(takeaway, name)(self)
