"""The application: the state that all screens share, and the life of the process."""

import asyncio
import gc
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.reactive import var
from textual.screen import Screen
from textual.theme import BUILTIN_THEMES
from textual.worker import Worker

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.noise import seed_or_fresh
from tui_textgen.engine.settings import METHODS, Constraints, Sampling, Training
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.ui import dial
from tui_textgen.ui.built import Built, Status
from tui_textgen.ui.editing.drafts import Abandoned, abandoned_drafts
from tui_textgen.ui.jobs import JobNews, Jobs
from tui_textgen.ui.launch import Launch
from tui_textgen.ui.play.screen import PlayScreen
from tui_textgen.ui.preferences import save_theme, saved_theme
from tui_textgen.ui.runs import Run, Runs
from tui_textgen.ui.theme import DARK, LIGHT
from tui_textgen.ui.widgets.bars import Comparison
from tui_textgen.ui.widgets.temperature import SamplingChosen
from tui_textgen.ui.workbench import Workbench

if TYPE_CHECKING:
    from textual.command import Provider

    from tui_textgen.ui.attention.screen import AttentionScreen
    from tui_textgen.ui.editing.files import FileTalk

_LAST_SECONDS = 2


def _palette() -> type["Provider"]:
    from tui_textgen.ui.palette import Actions

    return Actions


def _rescale_screen() -> Screen[None]:
    from tui_textgen.ui.rescale.screen import RescaleScreen

    return RescaleScreen()


def _vectors_screen() -> Screen[None]:
    from tui_textgen.ui.vectors.screen import VectorsScreen

    return VectorsScreen()


def _attention_screen() -> Screen[None]:
    from tui_textgen.ui.attention.screen import AttentionScreen

    return AttentionScreen()


class Playground(App[None]):
    TITLE = "textgen-tui"
    CSS_PATH = "app.tcss"
    COMMANDS = {_palette}
    MODES = {
        "play": PlayScreen,
        "rescale": _rescale_screen,
        "vectors": _vectors_screen,
        "attention": _attention_screen,
    }
    DEFAULT_MODE = "play"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    BINDINGS = [Binding("ctrl+q", "quit", "quit", priority=True, tooltip="Quit, from anywhere")]

    sampling = var(Sampling())
    constraints = var(Constraints())
    noise_seed = var(0)  # of the Gumbel noise in views that stand still
    status: var[Status | None] = var(None)
    built: var[Built | None] = var(None)
    selected_row: var[Comparison | None] = var(None)  # under the heatmap's cursor
    training = var(Training())
    runs: var[tuple[Run, ...]] = var(())
    training_run: var[Run | None] = var(None)  # the selected one

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self.launch = launch
        self.seed = seed_or_fresh(launch.seed)
        self.set_reactive(Playground.sampling, launch.sampling)
        self.set_reactive(Playground.constraints, launch.constraints)
        self.set_reactive(Playground.training, launch.training)
        self.set_reactive(Playground.noise_seed, self.seed)
        self.jobs = Jobs(self.post_message)
        self.trainer = Runs(self)
        self.workbench = Workbench(self)
        self.last_word = ""
        self.before_quitting: Callable[[FileTalk], Awaitable[bool]] | None = None  # asks about unsaved work
        self.failure: TextgenError | None = None
        self._conversation: Worker[object] | None = None
        for name, theme in BUILTIN_THEMES.items():
            if theme.ansi:  # its colours are unknown to us, so no ramp could be drawn against them
                self.unregister_theme(name)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        theme_name = saved_theme()
        self.theme = theme_name if theme_name in self.available_themes else DARK.name

    def on_ready(self) -> None:
        self.call_after_refresh(self._start)

    def _start(self) -> None:
        self.watch(self, "theme", save_theme, init=False)
        self.workbench.open(self.launch.sources, self.launch.reading)
        if self.launch.vectors:
            self.trainer.open(self.launch.vectors, at_start=True)
        if self.launch.network or self.launch.pairs:
            self.switch_mode("attention")
        self.jobs.start("drafts", lambda _: list(abandoned_drafts()), self._offer, self.fail)
        for name in ("SIGHUP", "SIGTERM") if not self.is_headless else ():
            with suppress(AttributeError, NotImplementedError):  # Windows
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self._hang_up)

    def _offer(self, drafts: list[Abandoned]) -> None:
        if drafts:
            self.converse(lambda talk: talk.offer(drafts))

    def _hang_up(self) -> None:
        self.workbench.keeper.close()  # first, as there may be no terminal left to shut down on
        # Without a terminal, Textual can wait for ever to write its last output.
        deadline = threading.Timer(_LAST_SECONDS, os._exit, (1,))
        deadline.daemon = True
        deadline.start()
        self.exit()

    def on_unmount(self) -> None:
        self.jobs.cancel_all()
        self.trainer.release()

    async def on_event(self, event: events.Event) -> None:
        paging = (
            isinstance(event, events.Key) and event.key in ("pageup", "pagedown") and self.screen.is_modal
        )
        if paging and not all(each.scrollable_content_region for each in self.screen.query("OptionList")):
            return  # Textual's list raises if it is paged while it has no room
        answering = isinstance(event, events.Key | events.MouseScrollDown | events.MouseScrollUp)
        if answering and not event.is_forwarded and self.jobs.any_thread_alive:
            self.jobs.hold()
        await super().on_event(event)

    def post_display_hook(self) -> None:
        self.jobs.release()

    def on_job_news(self, news: JobNews) -> None:
        if self.is_running:  # on the way out, the screens are taken apart first
            self.jobs.deliver(news)

    def on_sampling_chosen(self, message: SamplingChosen) -> None:
        self.sampling = message.sampling

    def tell(self, message: str) -> None:
        self.notify(printable(message), markup=False, timeout=4)

    def warn(self, message: str) -> None:
        self.notify(printable(message), severity="warning", markup=False, timeout=10)

    def fail(self, error: TextgenError) -> None:
        self.failure = error
        self.exit()

    def converse(self, conversation: Callable[["FileTalk"], Awaitable[object]]) -> None:
        """Start a conversation about files, unless one is open."""
        from tui_textgen.ui.editing.files import FileTalk

        if self._conversation is None or self._conversation.is_finished:
            self._conversation = self.run_worker(conversation(FileTalk(self)), description="files")

    async def open_network(self, folder: str) -> None:
        await self.switch_mode("attention")
        cast("AttentionScreen", self.screen).open(folder)

    async def action_quit(self) -> None:
        self.after_typing(self._quit)

    def after_typing(self, act: Callable[[], object]) -> None:
        """A priority key overtakes those still on their way to the editor. This waits for them."""
        if self.focused:
            self.focused.call_later(self.call_later, act)
        else:
            self.call_later(act)

    def _quit(self) -> None:
        saving = self._conversation if not self.screen.is_modal else None

        async def once_saved() -> None:
            if saving:
                await saving.wait()
            if self.workbench.pages.dirty or self.before_quitting:
                self.converse(lambda talk: talk.quit())
            else:
                self.exit()

        self.run_worker(once_saved(), description="quit")

    def action_heat(self, direction: int, fine: bool = False) -> None:
        self.sampling = replace(
            self.sampling, temperature=dial.step(self.sampling.temperature, direction, fine)
        )

    def action_next_method(self) -> None:
        following = METHODS[(METHODS.index(self.sampling.method) + 1) % len(METHODS)]
        self.sampling = replace(self.sampling, method=following)

    def action_redraw_noise(self) -> None:
        self.noise_seed += 1
        if self.sampling.method != "gumbel" and self.current_mode == "play":
            self.tell("Only the Gumbel method has noise. Press m to choose it.")


def run(launch: Launch) -> str | None:
    """Run until the user quits. Returns a last word for them, if there is one."""
    app = Playground(launch)
    gc.freeze()  # what was imported lives for ever, and need not be searched for garbage between frames
    sys.setswitchinterval(0.0005)  # how long a busy worker may keep the interface waiting
    try:
        app.run()
    finally:
        last_word = app.workbench.keeper.close() or printable(app.last_word)
    if app.failure:
        raise app.failure
    if app.jobs.any_thread_alive or app.return_code:
        # Python would wait for a compiler that it cannot stop, or tear down what that is using.
        print(last_word or "", end="\n" if last_word else "", file=sys.stderr, flush=True)
        os._exit(app.return_code or 0)
    return last_word
