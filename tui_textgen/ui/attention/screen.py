"""The screen itself: its panes, its keys, and the clock that lets the words out one at a time."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.figures import counted, temperature_text
from tui_textgen.engine.output import dropped_path
from tui_textgen.engine.settings import BEAM, Decoding, Sampling
from tui_textgen.engine.text.sources import PICTURE_SUFFIXES, is_network
from tui_textgen.ui.attention import files
from tui_textgen.ui.attention.alignment import AlignmentPane, alignment_grid, brightest
from tui_textgen.ui.attention.picture import PicturePane
from tui_textgen.ui.attention.playback import Playback
from tui_textgen.ui.attention.sentence import SentencePane
from tui_textgen.ui.attention.studio import Studio
from tui_textgen.ui.attention.training import ArchitecturePane, ProgressPane
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.screen import LabScreen
from tui_textgen.ui.widgets.chrome import TopBar
from tui_textgen.ui.widgets.temperature import TemperaturePane

if TYPE_CHECKING:
    from tui_textgen.ui.editing.files import FileTalk

_FIRST_SENTENCE = "The small black cat sees a red car."
_WORDS_A_SECOND, _LOOKS_A_SECOND = 8, 1.5


class AttentionScreen(LabScreen):
    AUTO_FOCUS = "TemperaturePane"
    HIDDEN_KEYS = ("context", "method")
    BINDINGS = [
        Binding("t", "train", "train", tooltip="Start or stop training a translator"),
        Binding("e", "edit", "edit", priority=True, tooltip="Type a sentence, or the path of a picture"),
        Binding("n", "next", "next", tooltip="Next example: a held-out sentence, or a picture in the folder"),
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
        self.sentence, self.heatmap, self.picture = SentencePane(), AlignmentPane(), PicturePane()
        self.studio = Studio(self.lab, self._show)
        self.playback: Playback | None = None
        self.shown = 0  # steps of the answer
        self.samples = self.lab.launch.sampling != Sampling()
        self._waits_for_example = self._has_chosen = False
        self._missing, self._offered = "", (False, False)

    def compose_panes(self) -> ComposeResult:
        yield Horizontal(
            Vertical(self.recipe, self.progress, self.knob, id="left"),
            Vertical(self.sentence, self.heatmap, self.picture),
        )

    def on_mount(self) -> None:
        launch = self.lab.launch
        self.recipe.learning, self.heatmap.empty_title = launch.learning, "Attention"
        self._clock = self.set_interval(1 / _WORDS_A_SECOND, self.step)
        self._ticks = 0
        try:
            import_module("tui_textgen.engine.neural")
        except TextgenError as error:
            self._missing = str(error)
        self.sentence.field.value = launch.picture or launch.prompt or _FIRST_SENTENCE * (not launch.network)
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
            self._once_safe(lambda: self.studio.open(source, lambda error: self.lab.warn(str(error))))
        elif not source.lower().endswith(PICTURE_SUFFIXES):
            self._once_safe(lambda: self.train((source,)))
        elif self.studio.sees:
            self.sentence.field.value = source
        else:
            self.sentence.field.value = source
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

    def step(self) -> None:
        """A caption comes out slowly, so that there is time to see where each word looked."""
        self._ticks += 1
        due = not self.studio.sees or self._ticks % round(_WORDS_A_SECOND / _LOOKS_A_SECOND) == 0
        if due and self.playback and self.shown < len(self.playback) and self.is_active:
            self.shown += 1
            self._show_answer(follow=True)

    def _sampling_changed(self) -> None:
        self.samples |= self.is_current or bool(
            self.app.screen.is_modal and self.app.current_mode == "attention"
        )
        self._ask()

    def _ask(self) -> None:
        self.studio.ask(dropped_path(self.sentence.field.value), self.decoding)
        self._show()

    def _show(self) -> None:
        studio, old = self.studio, self.playback
        if self._waits_for_example and studio.examples:
            self._waits_for_example, self.sentence.field.value = False, studio.examples[0]
        self.progress.run, self.progress.score, self.knob.sampling = (
            studio.run,
            studio.score,
            self.lab.sampling,
        )
        self.lab.before_quitting = partial(files.may_lose, self) if studio.is_precious else None
        if self._offered != (offered := (studio.sees, bool(studio.examples))):
            self._offered = offered
            self.refresh_bindings()
        self.recipe.display = self.progress.display = not studio.sees
        self.show_subject()
        method = f"sampled at T = {temperature_text(self.lab.sampling.temperature)}"
        method = method if self.samples else f"beam search, {self.lab.launch.beam or BEAM} wide"
        names = (
            ("Caption", "The path of a picture")
            if studio.sees
            else ("Translation", "A sentence to translate")
        )
        self.sentence.label(*names, method)
        if old and (old.answer, old.decoding) == (studio.answer, self.decoding):
            return
        self.playback = Playback(studio.answer, self.decoding) if studio.answer else None
        same = (
            old is not None and self.playback is not None and old.answer.asked == self.playback.answer.asked
        )
        if old and self.playback and same:  # only the model or a setting has changed: do not start again
            self.shown = len(self.playback) if self.shown >= len(old) else min(self.shown, len(self.playback))
        else:
            self.shown = 0
        self._show_answer(follow=not same)

    def show_subject(self) -> None:
        model = self.studio.model
        facts = [f"{counted(len(model.target), 'word')}"] if model else []
        self.query_one(TopBar).about = self.studio.name, tuple(facts)

    def _show_answer(self, follow: bool) -> None:
        playback, shown = self.playback, self.shown
        pixels = playback.answer.pixels if playback else None
        self.picture.display, self.heatmap.display = pixels is not None, pixels is None
        if playback is None:
            self.sentence.say(self.studio.problem)
            self.heatmap.show(None, placeholder=self._invitation())
            self.knob.comparison = None
            return
        outputs = playback.answer.outputs
        self.sentence.show(playback.pieces[:shown], len(playback.answer.words), shown < len(playback))
        if pixels is not None:
            tokens = outputs[0].tokens[: min(shown, len(outputs[0].pieces) - 1)]
            step = -1 if follow and shown > len(tokens) else len(tokens) - 1 if follow else self.picture.step
            self.picture.show(pixels, tokens, outputs[0].attention, min(step, len(tokens) - 1))
        elif outputs[0].attention is None:
            self.heatmap.show(
                None,
                placeholder="No attention: the whole sentence has to pass through one vector.",
            )
        else:
            grid, (row, column) = alignment_grid(outputs, shown), self.heatmap.cursor
            self._has_chosen &= not follow
            newest = max(0, min(shown, len(playback) - 1) - 1)
            row = min(row, len(playback) - 1) if self._has_chosen else newest
            stays = self.heatmap.has_focus and not follow
            self.heatmap.follow(
                grid, (row, min(column, grid.shape[1] - 1) if stays else brightest(grid, row))
            )
        self._show_row()

    def _show_row(self) -> None:
        if self.playback:
            step = (
                self.picture.step
                if self.picture.display
                else self.heatmap.cursor[0]
                if self.heatmap.grid
                else 0
            )
            self.knob.comparison = self.playback.comparison(max(0, step))

    def _invitation(self) -> str:
        studio = self.studio
        if self._missing or (self.lab.jobs.running("network") and not studio.model):
            return self._missing or "Loading…"
        if studio.model:
            return "Press ctrl+o, and choose a picture." if studio.sees else "Press e, and type a sentence."
        return f"Press t to train a translator on {studio.name}, and watch it learn where to look."

    def on_input_changed(self) -> None:
        self._ask()

    def on_heatmap_moved(self) -> None:
        self._has_chosen = True
        self._show_row()

    def on_picture_pane_moved(self) -> None:
        if self.playback and self.shown < len(self.playback):
            self.shown = len(self.playback)
            self._show_answer(follow=False)
        self._show_row()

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
        self.set_focus(self.sentence.field)

    def action_leave_field(self) -> None:
        self.set_focus(self.knob)

    def action_next(self) -> None:
        current = dropped_path(self.sentence.field.value)
        if examples := files.pictures_beside(current) if self.studio.sees else self.studio.examples:
            following = examples.index(current) + 1 if current in examples else 0
            self.sentence.field.value = examples[following % len(examples)]

    def action_replay(self) -> None:
        self.shown = 0
        self._show_answer(follow=True)

    def action_beam(self) -> None:
        self.samples = not self.samples
        self._ask()

    def action_redraw(self) -> None:
        self.samples = True
        self.lab.noise_seed += 1

    def action_move(self, step: int) -> None:
        if self.picture.display:
            self.picture.action_move(step)
        elif grid := self.heatmap.grid:
            row = (self.heatmap.cursor[0] + step) % grid.shape[0]
            self.heatmap.move_to(row, brightest(grid, row))

    def action_zoom(self, step: int) -> None:
        self.heatmap.zoom(step)

    def action_open(self) -> None:
        self.lab.converse(lambda talk: files.choose(self))

    def action_save(self) -> None:
        self.lab.converse(lambda talk: files.save(self, talk))
