"""The Play screen: four panes, and the links between them."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.generate import Request
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.text.prompt import NO_PROMPT
from tui_textgen.ui.built import Built
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.play.experiments import EXPERIMENTS, set_up
from tui_textgen.ui.play.feed import Entry, Feed
from tui_textgen.ui.play.keys import PLAY_KEYS
from tui_textgen.ui.play.panes.editor import Editor
from tui_textgen.ui.play.panes.neighbours import NeighboursPane
from tui_textgen.ui.play.panes.stream import StreamPane
from tui_textgen.ui.play.panes.transitions import TransitionGrid, TransitionsPane, context_label
from tui_textgen.ui.screen import LabScreen
from tui_textgen.ui.widgets.bars import Comparison
from tui_textgen.ui.widgets.temperature import TemperaturePane

if TYPE_CHECKING:
    from tui_textgen.ui.play.panes.candidates import CandidateGrid
    from tui_textgen.ui.play.scout import Scout
    from tui_textgen.ui.play.thinking import Thinking
    from tui_textgen.ui.play.views import Views

_EMPTY = "The corpus is empty. Press e and type a few sentences."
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
        self.grid: TransitionGrid | CandidateGrid | None = None
        self.following = False
        self.prompt_text = self.lab.launch.prompt
        self._shown: Built | None = None
        self._on_stream = False  # the bars show the stream's next token, not the heatmap's row
        self._scout: Scout | None = None
        self._thinking: Thinking | None = None
        self.views: Views | None = None

    @property
    def model(self) -> LanguageModel | None:
        """The one that writes."""
        built = self._shown
        if built is None or built.problem or built.model.is_empty:
            return None
        if built.predictor:
            return built.predictor if built.predictor.next_word else None
        return built.model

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
        if self.lab.built is None:
            self.heatmap.show(
                None, placeholder=f"{(self.lab.status and self.lab.status.activity) or 'Reading'}…"
            )

    def _show_model(self) -> None:
        built, old = self.lab.built, self._shown
        if built and (self.knob.sampling.bias != self.lab.sampling.bias or not old):
            self._name_unknown_bias(built)
        self.knob.sampling = self.stream.sampling = self.lab.sampling
        self._shown, other_text = built, not (old and built and old.pages is built.pages)
        if other_text and built is not old:
            self._change_subject(built)
        if not self._thinking:
            self._show_transitions(built, moved=built is not old)
        if built is not old:
            self._restart_stream(clear=other_text, notify=other_text)
        elif self._thinking:
            self._thinking.show()
        self._keep_stream_supplied()
        self.show_row()

    def _change_subject(self, built: Built | None) -> None:
        self.heatmap.reset_zoom()
        if self._thinking:
            self._thinking.stop()
        self.grid = self._thinking = None
        if built and built.transitions is None:
            from tui_textgen.ui.play.thinking import Thinking

            self._thinking = Thinking(self)
        self.set_class(self._thinking is not None, "-pretrained")

    def _show_transitions(self, built: Built | None, moved: bool) -> None:
        grid = cursor = None
        if built and built.transitions and len(built.transitions.rows):
            grid = TransitionGrid(built.transitions, self.lab.sampling, self.lab.noise_seed, built.predictor)
            cursor = grid.cursor_after(self.grid, self.heatmap.cursor) if moved else None
        self.grid = grid
        self.heatmap.show(grid, cursor, _EMPTY if built else self.heatmap.placeholder)

    def _name_unknown_bias(self, built: Built) -> None:
        if notice := Chain(self.lab.sampling, built.model.corpus.token_of).notice:
            self.lab.tell(notice)

    def show_row(self) -> None:
        row, column = self.heatmap.cursor
        comparison = self.grid.row(row) if self.grid else None
        if comparison or not self.grid:  # while a model is at work, the last row stays
            self.knob.comparison = self.lab.selected_row = comparison
        if isinstance(self.grid, TransitionGrid):
            self.neighbours.words = (*self.grid.context(row)[-1:], self.grid.token(column))
        live = self.stream.feed.live
        if self._on_stream and live and not live.finished and not self._thinking:
            name, words = context_label(live.model, live.state), live.model.corpus.vocabulary.words
            self.knob.comparison = Comparison(name, live.stages(self.lab.sampling), words)
        if self.views:
            self.views.update()

    def set_prompt(self, text: str) -> None:
        self.prompt_text = text
        self._restart_stream()

    def _restart_stream(self, clear: bool = False, notify: bool = True) -> None:
        model, built, feed = self.model, self._shown, self.stream.feed
        prompt = built.prompt or model.corpus.prompt(self.prompt_text) if model and built else NO_PROMPT
        if prompt.notice and notify:
            self.lab.tell(prompt.notice)
        feed.restart(model, prompt, clear)
        if built and not model:
            feed.problem = _ONLY_NEARBY if built.predictor else built.problem
        elif prompt.limit(feed.max_tokens) < feed.max_tokens:
            self.lab.tell(
                f"The model's context window has room for only {prompt.room} more. Shorten the prompt."
            )
        self._show_restart()

    def _keep_stream_supplied(self) -> None:
        feed, constraints = self.stream.feed, self.lab.constraints
        if constraints and self._scout is None:
            from tui_textgen.ui.play.scout import Scout

            self._scout = Scout(self.lab.jobs, feed, self._show_restart)
        if self._scout:
            self._scout.look(
                self.model, Request(self.lab.sampling, feed.seed, feed.prompt, feed.max_tokens, constraints)
            )

    def _show_restart(self) -> None:
        self.stream.constraints = self.lab.constraints
        self._keep_stream_supplied()
        self.stream.set_pace()
        if self._thinking:
            self._thinking.show()
        if self.views:
            self.views.steer.show()
            self.views.update()

    def on_editor_edited(self) -> None:
        self.lab.workbench.edited()

    def on_editor_left(self) -> None:
        self.set_focus(self.knob)

    def on_heatmap_moved(self) -> None:
        self._on_stream = False
        self.stream.paused |= self._thinking is not None  # or the row would soon be gone
        self.show_row()

    def on_stream_pane_drew(self, drew: StreamPane.Drew) -> None:
        self._keep_stream_supplied()
        if self._thinking:
            self._thinking.show()
        elif isinstance(self.grid, TransitionGrid) and drew.step:
            self.heatmap.light(cell := self.grid.cell_of(drew.step))
            if cell and self.following:
                self.heatmap.move_to(*cell)
        if self.views and self.views.steer.display and (self._on_stream or not self.stream.paused):
            self.views.steer.show()
        if self._on_stream:
            self.show_row()

    async def on_stream_pane_opened(self, opened: StreamPane.Opened) -> None:
        await self.action_steer(opened.entry)

    def on_steer_pane_steered(self) -> None:
        self.stream.paused = self._on_stream = True
        self.stream.repaint()
        if self._thinking:
            self._thinking.show()
        self.show_row()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("edit", "score") or not is_typing(self)

    def action_edit(self) -> None:
        if self.editor.read_only:
            self.lab.workbench.may_change()
        if self.views:
            self.views.show(left=self.editor)
        self.set_focus(self.editor)

    def action_pause(self) -> None:
        self.stream.paused, self._on_stream = not self.stream.paused, False
        self.show_row()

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

    def action_ask(self, name: str) -> None:
        from tui_textgen.ui.play import questions

        getattr(questions, name)(self)

    async def _views(self) -> "Views":
        if self.views is None:
            from tui_textgen.ui.play.views import Views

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
        self.show_row()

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
        from tui_textgen.ui.play import takeaway

        getattr(takeaway, name)(self)
