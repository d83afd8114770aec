"""The application: it joins a session to the screens, and handles signals and quitting."""

import asyncio
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.message import Message
from textual.screen import Screen
from textual.theme import BUILTIN_THEMES

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.session.events import ColumnNeeded, LeftoversFound, Notice, StartFailed, VectorsOpened
from tui_textgen.session.launch import Launch
from tui_textgen.session.preferences import save_theme, saved_theme
from tui_textgen.session.session import Session
from tui_textgen.ui.dialog_runner import run_dialogs, wait_for_dialogs
from tui_textgen.ui.keys import after_typing
from tui_textgen.ui.play.screen import PlayScreen
from tui_textgen.ui.theme import DARK, LIGHT

if TYPE_CHECKING:
    from textual.command import Provider

_CHARACTERS_READ_A_SECOND = 20
_LAST_SECONDS = 2


def _command_palette() -> type["Provider"]:
    from tui_textgen.ui.command_palette import CommandProvider

    return CommandProvider


def _rescale_screen(session: Session) -> Screen[None]:
    from tui_textgen.ui.rescale.screen import RescaleScreen

    return RescaleScreen(session)


def _vectors_screen(session: Session) -> Screen[None]:
    from tui_textgen.ui.vectors.screen import VectorsScreen

    return VectorsScreen(session)


def _attention_screen(session: Session) -> Screen[None]:
    from tui_textgen.ui.attention.screen import AttentionScreen

    return AttentionScreen(session)


@dataclass
class JobCallback(Message):
    call: Callable[[], None]


class Playground(App[None]):
    TITLE = "textgen-tui"
    CSS_PATH = "app.tcss"
    COMMANDS = {_command_palette}
    DEFAULT_MODE = "play"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    BINDINGS = [Binding("ctrl+q", "quit", "quit", priority=True, tooltip="Quit, from anywhere")]

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self.session = session = Session(launch, lambda call: self.post_message(JobCallback(call)))
        self.failure: TextgenError | None = None
        self.exit_messages: list[str] = []
        self.add_mode("play", partial(PlayScreen, session))
        self.add_mode("rescale", partial(_rescale_screen, session))
        self.add_mode("vectors", partial(_vectors_screen, session))
        self.add_mode("attention", partial(_attention_screen, session))
        for name, theme in BUILTIN_THEMES.items():
            if theme.ansi:  # its colours are unknown to us, so no ramp could be painted against them
                self.unregister_theme(name)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        theme_name = saved_theme()
        self.theme = theme_name if theme_name in self.available_themes else DARK.name

    def on_ready(self) -> None:
        self.call_after_refresh(self._start)

    def _start(self) -> None:
        session, bus, dialogs = self.session, self.session.events, partial(run_dialogs, self, self.session)
        self.watch(self, "theme", save_theme, init=False)
        bus.subscribe(Notice, self._show_notice)
        bus.subscribe(StartFailed, self._fail)
        bus.subscribe(ColumnNeeded, lambda needed: dialogs(lambda files: files.choose_column(needed)))
        bus.follow(lambda: dialogs(lambda files: files.offer_leftovers()), LeftoversFound)
        bus.follow(lambda: self.run_worker(self._show_vectors(), exit_on_error=False), VectorsOpened)
        session.start()
        if session.launch.network or session.launch.pairs:
            self.switch_mode("attention")
        for name in ("SIGHUP", "SIGTERM") if not self.is_headless else ():
            with suppress(KeyError, NotImplementedError):  # Windows
                asyncio.get_running_loop().add_signal_handler(signal.Signals[name], self._hang_up)

    async def _show_vectors(self) -> None:
        await wait_for_dialogs(self)  # an open one would be hidden with its screen, and block all others
        self.switch_mode("vectors")

    def _show_notice(self, notice: Notice) -> None:
        if notice.is_warning:
            self.notify(printable(notice.message), severity="warning", markup=False, timeout=10)
        else:
            seconds = max(4, len(notice.message) / _CHARACTERS_READ_A_SECOND)
            self.notify(printable(notice.message), markup=False, timeout=seconds)

    def _fail(self, failed: StartFailed) -> None:
        if self.session.has_unsaved_work:
            self.session.warn(failed.error)
        else:
            self.failure = failed.error
            self.exit()

    def _hang_up(self) -> None:
        self.close_session()  # first, as there may be no terminal left to shut down on
        # Without a terminal, Textual can wait for ever to write its last output.
        deadline = threading.Timer(_LAST_SECONDS, os._exit, (1,))
        deadline.daemon = True
        deadline.start()
        self.exit()

    def close_session(self) -> None:
        self.exit_messages += self.session.close()

    def on_unmount(self) -> None:
        self.close_session()

    async def on_event(self, event: events.Event) -> None:
        paging = isinstance(event, events.Key) and event.key in ("pageup", "pagedown")
        lists = self.screen.query("OptionList") if paging and self.screen.is_modal else ()
        if not all(each.scrollable_content_region for each in lists):
            return  # Textual's list raises if it is paged while it has no room
        answering = isinstance(event, events.Key | events.MouseScrollDown | events.MouseScrollUp)
        if answering and not event.is_forwarded and self.session.jobs.any_thread_alive:
            self.session.jobs.hold()
        await super().on_event(event)

    def post_display_hook(self) -> None:
        self.session.jobs.release()

    def on_job_callback(self, message: JobCallback) -> None:
        if self.is_running:  # on the way out, the screens are taken apart first
            message.call()

    async def action_quit(self) -> None:
        async def once_saved() -> None:
            if not self.screen.is_modal:  # a series with no dialog open is writing a file
                await wait_for_dialogs(self)
            if self.session.has_unsaved_work:
                run_dialogs(self, self.session, lambda files: files.quit())
            else:
                self.exit()

        after_typing(self, lambda: self.run_worker(once_saved(), description="quit"))


def run(launch: Launch) -> str | None:
    """Run until the user quits. Returns a last message for them, if there is one."""
    app = Playground(launch)
    gc.freeze()  # what was imported lives for ever, and need not be searched for garbage between frames
    sys.setswitchinterval(0.0005)  # how long a busy worker may keep the interface waiting
    try:
        app.run()
    finally:
        app.close_session()
    if app.failure:
        raise app.failure
    # Not every terminal lets a program write to the clipboard, so a copied command is printed too.
    message = printable("\n".join(filter(None, [*app.exit_messages, app.session.last_command])))
    if app.session.jobs.any_thread_alive or app.return_code:
        # Python would wait for a compiler that it cannot stop, or tear down what that is using.
        print(message, end="\n" if message else "", file=sys.stderr, flush=True)
        os._exit(app.return_code or 0)
    return message
