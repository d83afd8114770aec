"""The screen itself: its panes and its keys."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.figures import counted
from tui_textgen.engine.output import dropped_path
from tui_textgen.engine.settings import Decoding, Sampling
from tui_textgen.engine.text.sources import PICTURE_SUFFIXES, is_network
from tui_textgen.engine.text.vocabulary import MARKERS
from tui_textgen.ui.attention import files
from tui_textgen.ui.attention.playback import Playback
from tui_textgen.ui.attention.stage import Stage
from tui_textgen.ui.attention.studio import Studio
from tui_textgen.ui.attention.training import ArchitecturePane, ProgressPane
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.screen import LabScreen
from tui_textgen.ui.widgets.chrome import TopBar
from tui_textgen.ui.widgets.temperature import TemperaturePane

if TYPE_CHECKING:
    from tui_textgen.ui.editing.files import FileTalk

_FIRST_SENTENCE = "The small black cat sees a red car."


class AttentionScreen(LabScreen):
    AUTO_FOCUS = "TemperaturePane"
    HIDDEN_KEYS = ("context", "method")
    BINDINGS = [
        Binding("t", "train", "train", tooltip="Start or stop training a translator"),
        Binding("e", "edit", "edit", priority=True, tooltip="Type a sentence, or the path of a picture"),
        Binding("n", "next", "next", tooltip="Next held-out sentence, or next picture in the folder"),
        Binding("space", "replay", "replay", tooltip="Write the answer out again"),
        Binding("b", "beam", "beam", tooltip="Beam search, or sampling at the temperature"),
        Binding("g", "redraw", show=False, tooltip="Sample another answer"),
        Binding("down", "move(1)", show=False, key_display="↑↓", tooltip="The next or previous word written"),
        Binding("up", "move(-1)", show=False),
        Binding("z", "zoom(1)", show=False, key_display="z x", tooltip="Zoom the heatmap in"),
        Binding("x", "zoom(-1)", show=False, tooltip="Zoom the heatmap out"),
        Binding("ctrl+s,w", "save", "save", key_display="^s", tooltip="Save the translator in a folder"),
        Binding(
            "ctrl+o", "open", "open", tooltip="Open pairs, a saved translator or captioner, or a picture"
        ),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.recipe, self.progress, self.knob = ArchitecturePane(), ProgressPane(), TemperaturePane()
        self.stage, self.studio = Stage(self.knob), Studio(self.lab, self._show)
        self.field = self.stage.sentence.field
        self.samples = self.lab.launch.sampling != Sampling()
        self._waits_for_example = False
        self._missing, self._offered = "", (False, False)

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(
            Vertical(self.recipe, self.progress, self.knob, id="left"),
            self.stage,
        )

    def on_mount(self) -> None:
        launch = self.lab.launch
        self.recipe.learning = launch.learning
        try:
            import_module("tui_textgen.engine.neural")
        except TextgenError as error:
            self._missing = error.message
        self.field.value = launch.picture or launch.prompt or _FIRST_SENTENCE * (not launch.network)
        self.watch(self.app, "sampling", self._sampling_changed, init=False)
        self.follow(("noise_seed",), self._ask)
        if launch.network:
            self.studio.open(launch.network, self.lab.fail)
        elif launch.pairs:
            self.train(launch.pairs)

    def on_screen_resume(self) -> None:
        self._ask()

    @property
    def decoding(self) -> Decoding:
        lab = self.lab
        return Decoding(lab.sampling, seed=lab.noise_seed) if self.samples else Decoding(beam=lab.launch.beam)

    def open(self, source: str) -> None:
        if is_network(source):
            self._once_safe(lambda: self.studio.open(source, lambda error: self.lab.warn(error.message)))
        elif not source.lower().endswith(PICTURE_SUFFIXES):
            self._once_safe(lambda: self.train((source,)))
        elif self.studio.sees:
            self.field.value = source
        else:
            self.field.value = source
            self.lab.tell("Now open a captioner: the folder that train-captioner wrote.")

    def _once_safe(self, replace_model: Callable[[], object]) -> None:
        async def ask(talk: "FileTalk") -> None:
            if await files.may_lose(self, talk):
                replace_model()

        # Later, as this may be called from within another conversation.
        self.call_after_refresh(self.lab.converse, ask) if self.studio.is_precious else replace_model()

    def train(self, pairs: tuple[str, ...] | None = None) -> None:
        self._waits_for_example = pairs is not None or self.studio.sees
        if self._missing:
            self.lab.warn(self._missing)
        else:
            self.studio.examples = []
            self.studio.train(self.recipe.learning, pairs)

    def _sampling_changed(self) -> None:
        self.samples |= self.app.current_mode == "attention"
        self._ask()

    def _ask(self) -> None:
        self.studio.ask(dropped_path(self.field.value), self.decoding)
        self._show()

    def _show(self) -> None:
        studio, old = self.studio, self.stage.playback
        if self._waits_for_example and studio.examples:
            self._waits_for_example, self.field.value = False, studio.examples[0]
        self.lab.before_quitting = partial(files.may_lose, self) if studio.is_precious else None
        if self._offered != (offered := (studio.sees, bool(studio.examples))):
            self._offered = offered
            self.refresh_bindings()
        self.progress.run, self.progress.score = studio.run, studio.score
        self.recipe.display = self.progress.display = not studio.sees
        self.knob.sampling = self.lab.sampling
        self.stage.sentence.label(studio.sees, self.decoding)
        self.show_subject()
        if studio.answer is None:
            self.stage.clear(studio.problem, self._invitation())
        elif old is None or (old.answer, old.decoding) != (studio.answer, self.decoding):
            self.stage.play(Playback(studio.answer, self.decoding))

    def show_subject(self) -> None:
        model = self.studio.model
        self.query_one(TopBar).about = (
            self.studio.name,
            (counted(model.target.unknown - len(MARKERS), "word"),) if model else (),
        )

    def _invitation(self) -> str:
        studio = self.studio
        if self._missing or (self.lab.jobs.running("network") and not studio.model):
            return self._missing or "Loading…"
        if studio.model:
            return "Press ctrl+o, and choose a picture." if studio.sees else "Press e, and type a sentence."
        return f"Press t to train a translator on {studio.name}, and watch it learn where to look."

    def on_input_changed(self) -> None:
        self._ask()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        studio = self.studio
        possible = {
            "edit": not is_typing(self),
            "train": not studio.sees,
            "next": studio.sees or bool(studio.examples),
        }
        return possible.get(action, True)

    def action_train(self) -> None:
        self.studio.stop() if self.studio.is_training else self._once_safe(self.train)

    def action_edit(self) -> None:
        self.set_focus(self.field)

    def action_leave_field(self) -> None:
        self.set_focus(self.knob)

    def action_next(self) -> None:
        current = dropped_path(self.field.value)
        if examples := files.pictures_beside(current) if self.studio.sees else self.studio.examples:
            following = examples.index(current) + 1 if current in examples else 0
            self.field.value = examples[following % len(examples)]

    def action_replay(self) -> None:
        self.stage.replay()

    def action_beam(self) -> None:
        self.samples = not self.samples
        self._ask()

    def action_redraw(self) -> None:
        self.samples = True
        self.lab.noise_seed += 1

    def action_move(self, step: int) -> None:
        self.stage.move(step)

    def action_zoom(self, step: int) -> None:
        self.stage.heatmap.zoom(step)

    def action_open(self) -> None:
        self.lab.converse(lambda talk: files.choose(self))

    def action_save(self) -> None:
        self.lab.converse(lambda talk: files.save(self, talk))
