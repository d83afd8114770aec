"""The Attention screen: train a translator, and see what it or a captioner attends to."""

from dataclasses import replace
from importlib import import_module

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.output import dropped_path
from tui_textgen.engine.text.captions import images_beside
from tui_textgen.engine.text.vocabulary import MARKERS
from tui_textgen.session.events import Computed, RunsChanged, StateChanged
from tui_textgen.session.session import Session
from tui_textgen.ui.attention.output_view import OutputView
from tui_textgen.ui.attention.playback import Playback
from tui_textgen.ui.attention.training import ArchitecturePane, ProgressPane
from tui_textgen.ui.dialogs.files import FileDialogs
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.screen import SessionScreen
from tui_textgen.ui.widgets.temperature import TemperaturePane

_FIRST_SENTENCE = "The small black cat sees a red car."


class AttentionScreen(SessionScreen):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "TemperaturePane"
    HIDDEN_KEYS = "context", "method"
    BINDINGS = [
        Binding("t", "train", "train", tooltip="Start or stop training a translator"),
        Binding("e", "edit", "edit", priority=True, tooltip="Type a sentence, or the path of an image"),
        Binding("n", "next", "next", tooltip="Next held-out sentence, or next image in the folder"),
        Binding("space", "replay", "replay", tooltip="Write the output again"),
        Binding("b", "beam", "beam", tooltip="Beam search, or sampling at the temperature"),
        Binding("g", "refresh_noise", show=False, tooltip="Sample another output"),
        Binding("down", "move(1)", show=False, key_display="↑↓", tooltip="The next or previous word written"),
        Binding("up", "move(-1)", show=False),
        Binding("z", "zoom(1)", show=False, key_display="z x", tooltip="Zoom the heatmap in"),
        Binding("x", "zoom(-1)", show=False, tooltip="Zoom the heatmap out"),
        Binding("ctrl+s,w", "save", "save", key_display="^s", tooltip="Save the translator in a folder"),
        Binding("ctrl+o", "open", "open", tooltip="Open pairs, a saved translator or captioner, or an image"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._runs = session.seq2seq
        self._training_panes = ArchitecturePane(session), ProgressPane(session)
        self.temperature, self.output = TemperaturePane(session), OutputView()
        self.field = self.output.sentence.field
        self._wants_example = bool(session.launch.pairs)  # in the field, once the new run has any
        self._missing = ""  # why the neural extra cannot be used
        self._enabled: dict[str, bool] = {}  # by action

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(Vertical(*self._training_panes, self.temperature, id="left"), self.output)

    def on_mount(self) -> None:
        launch = self.session.launch
        try:
            import_module("tui_textgen.engine.neural")
        except TextgenError as error:
            self._missing = error.message
        self.field.value = launch.image or launch.state.prompt or _FIRST_SENTENCE * (not launch.network)
        self.session.events.subscribe(StateChanged, self._follow_chain)
        self.session.events.follow(self._show, StateChanged, RunsChanged, Computed)
        self._show()

    def on_screen_resume(self) -> None:
        self._show()

    def on_input_changed(self) -> None:
        self._show()

    def on_output_view_step_chosen(self, chosen: OutputView.StepChosen) -> None:
        self.temperature.comparison = chosen.comparison

    def _follow_chain(self, change: StateChanged) -> None:
        if change.old.chain != change.new.chain and self.app.current_mode == "attention":
            self.session.update(replace(self.session.state, beam_search=False))

    def _show(self) -> None:
        runs, decoded, decoding = self._runs, self.session.decoded, self.session.decoding
        if self._wants_example and runs.current is runs.latest and runs.examples:
            self._wants_example, self.field.value = False, runs.examples[0]
        if runs.model:
            decoded.request(runs.model, dropped_path(self.field.value), decoding)
        enabled = {"train": not runs.reads_images, "next": runs.reads_images or bool(runs.examples)}
        if enabled != self._enabled:
            self._enabled = enabled
            self.refresh_bindings()
        for pane in self._training_panes:
            pane.display = not runs.reads_images
        self.output.sentence.label(runs.reads_images, decoding)
        self.show_subject()
        old = self.output.playback
        if decoded.result is None:
            self.output.clear(decoded.problem, self._placeholder())
        elif old is None or (old.decoded, old.decoding) != (decoded.result, decoding):
            self.output.play(Playback(decoded.result, decoding))

    def show_subject(self) -> None:
        model = self._runs.model
        facts = (counted(model.target.unknown - len(MARKERS), "word"),) if model else ()
        self.top_bar.about = self._runs.name, facts

    def _placeholder(self) -> str:
        runs = self._runs
        if self._missing or (runs.is_loading and not runs.model):
            return self._missing or "Loading…"
        if runs.reads_images:
            return "Press ctrl+o, and choose an image."
        if runs.model:
            return "Press e, and type a sentence."
        return f"Press t to train a translator on {runs.name}, and watch it learn where to look."

    def _train(self, pairs: tuple[str, ...] = ()) -> None:
        if self._missing:
            self.session.warn(self._missing)
        else:
            self._runs.train(pairs)
            self._wants_example = bool(pairs) or self._runs.reads_images

    def _use_image(self, image: str) -> None:
        self.field.value = image
        if not self._runs.reads_images:
            self.session.tell("Now open a captioner: the folder that train-captioner wrote.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not is_typing(self) if action == "edit" else self._enabled.get(action, True)

    def action_train(self) -> None:
        async def train(files: FileDialogs) -> None:
            if await files.may_lose_models(self._runs):
                self._train()

        self._runs.stop() if self._runs.active else self.dialogs(train)

    def action_edit(self) -> None:
        self.set_focus(self.field)

    def action_leave_field(self) -> None:
        self.set_focus(self.temperature)

    def action_next(self) -> None:
        current = dropped_path(self.field.value)
        if examples := images_beside(current) if self._runs.reads_images else self._runs.examples:
            following = examples.index(current) + 1 if current in examples else 0
            self.field.value = examples[following % len(examples)]

    def action_replay(self) -> None:
        self.output.replay()

    def action_beam(self) -> None:
        self.session.update(replace(self.session.state, beam_search=not self.session.state.beam_search))

    def action_refresh_noise(self) -> None:
        state = self.session.state
        self.session.update(replace(state, beam_search=False, noise=state.noise + 1))

    def action_move(self, step: int) -> None:
        self.output.move(step)

    def action_zoom(self, step: int) -> None:
        self.output.heatmap.zoom(step)

    def action_open(self, source: str | None = None) -> None:
        if source:
            super().action_open(source)
        else:
            self.dialogs(lambda files: files.open_for_attention(self._use_image, self._train))

    def action_save(self) -> None:
        self.dialogs(lambda files: files.save_run(self._runs, self._runs.current))
