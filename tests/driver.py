"""Driving a session, with or without its screens, by conditions and never by sleeping."""

import asyncio
import atexit
import threading
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import fields
from queue import SimpleQueue

from textual import events
from textual.keys import key_to_character
from textual.widgets import Input

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import NgramOptions
from tui_textgen.session.events import Notice
from tui_textgen.session.launch import Launch
from tui_textgen.session.session import Session
from tui_textgen.session.state import State
from tui_textgen.ui.app import Playground
from tui_textgen.ui.keys import is_typing


@atexit.register
def _wait_for_jobs():
    """Torch aborts the process if Python ends while a cancelled job is still inside it."""
    for thread in threading.enumerate():
        if thread.daemon:
            thread.join(2)


def launch(*sources, **options):
    """Options are those of `Launch`, of `State` and of the chain, and `context`."""

    def taken(names):
        return {name: options.pop(name) for name in list(names) if name in options}

    if "context" in options:
        options["ngram"] = NgramOptions(options.pop("context"))
    state = {
        "seed": 1,
        "sources": tuple(map(str, sources)) or ("pen",),
        "chain": Chain.of(**taken(Chain().options)),
    }
    return Launch(State(**state | taken(each.name for each in fields(State))), **options)


class Headless(Session):
    """The test's own thread is the session's, and runs what the jobs post only inside `until`."""

    def __init__(self, launch):
        self.posted, self.notices = SimpleQueue(), []
        super().__init__(launch, self.posted.put)
        self.events.subscribe(Notice, lambda notice: self.notices.append(notice.message))

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            self.posted.get(timeout=max(0, deadline - time.monotonic()))()

    def settle(self):
        self.until(lambda: self.builder.is_settled)

    def type(self, text):
        self.document.pages.edit(text + self.document.pages.current)
        self.document.edited()

    def write(self, count):
        """The stream's texts, once it has this many."""
        while len(self.stream.history.items) < count:
            self.until(lambda: self.stream.is_ready and not self.stream.is_waiting)
            self.stream.step()
        return [sentence.text for sentence in self.stream.history.sentences]


@contextmanager
def headless(*sources, **options):
    session = Headless(launch(*sources, **options))
    session.start()
    try:
        session.settle()
        yield session
    finally:
        session.close()


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.session = app, pilot, app.session

    async def until(self, condition, seconds=60):
        try:
            async with asyncio.timeout(seconds):
                while not condition():
                    await self.pilot.pause(0.002)  # polling flat out would starve the workers
        except TimeoutError:
            raise AssertionError(f"Never happened. The screen:\n{self.text()}") from None

    async def settled(self):
        await self.until(lambda: self.session.builder.is_settled)
        await self.pilot.pause(0)

    async def ends(self):
        await self.until(lambda: self.app.return_code is not None)

    async def press(self, *keys):
        """Pilot's own `press` waits for the whole process to idle, which it never does beside a worker."""
        for key in keys:
            name = _NAMES.get(key, key)
            self.app.post_message(events.Key(name, key if len(key) == 1 else key_to_character(key)))
            for _ in range(3):  # to the app, to the focused widget, and back up to its binding
                await self.pilot.pause(0)

    async def answer(self, key, text):
        """Open a dialog with `key`, or use the open one, and replace its text."""
        if key:
            await self.press(key)
        await self.until(lambda: self.app.screen.is_modal and isinstance(self.app.focused, Input))
        await self.fill(text)
        await self.press("enter")

    async def fill(self, text):
        """Replace the text of the focused field."""
        await self.press("end", "ctrl+u")
        await self.paste(text)

    async def command(self, words):
        """Run the command palette's action whose title has these words."""
        await self.press("ctrl+p", *words)
        await self.until(
            lambda: self.text().lower().count(words.lower()) > 1 and "Less context" not in self.text()
        )
        await self.press("enter")

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        for _ in range(3):
            await self.pilot.pause(0)

    async def sees(self, *texts, seconds=20):
        await self.until(lambda: all(text in self.text() for text in texts), seconds)

    async def sees_no(self, text):
        await self.until(lambda: text not in self.text(), 20)

    def lines(self):
        return self.app.screen._compositor.render_strips()  # Textual's only public way gives an SVG

    def text(self):
        return "\n".join(strip.text for strip in self.lines())


_NAMES = {" ": "space", ".": "full_stop", "+": "plus", "-": "minus", "=": "equals_sign", "?": "question_mark"}
_NAMES |= {"/": "slash", "<": "less_than_sign", ">": "greater_than_sign"}
_NAMES |= {"[": "left_square_bracket", "]": "right_square_bracket", "*": "asterisk"}
_NAMES |= {"{": "left_curly_bracket", "}": "right_curly_bracket"}
_NAMES |= {"(": "left_parenthesis", ")": "right_parenthesis"}


@asynccontextmanager
async def playground(*sources, size=(120, 36), paused=True, faults=False, **options):
    """Unless `faults` are expected, a job that fails for no known reason fails the test."""
    app = Playground(launch(*sources, **options))
    app.session.stream.pause(paused)
    async with app.run_test(size=size, notifications=True, tooltips=True) as pilot:
        driver = Driver(app, pilot)
        try:
            await driver.settled()
            yield driver
        finally:
            if app.session.jobs.last_fault and not faults:
                raise app.session.jobs.last_fault


_SHAKEN_KEYS = (
    "1 1 1 2 3 4 t t v v . . u space z x up down down left right right tab tab escape escape escape escape "
    "e 0 enter enter home end h k i s l o m g ] [ j f / a b n p r y c w * = + - < > ? backspace delete "
    "pageup pagedown shift+left f1 f3 f4 f7 f8 f9 ctrl+p ctrl+g ctrl+z d K J shift+up shift+down { } ( )"
)
_PASTES = [
    "",
    "[/] [@click=app.quit] \x1b[2J",
    "雨が降る。🙂",
    "0",
    "inf",
    "-1e999",
    "the king",
    "a b. " * 300,
    "x" * 500,
    "\n\n",
]
_SIZES = [(80, 24), (120, 36), (200, 55), (40, 12), (10, 5), (1, 1)]


async def shake(ui, rng, keys="", steps=200):
    """Afterwards the app must still answer. Files can only be written in the test's own folder."""
    ui.app.exit = lambda *_, **__: None
    for _ in range(steps):
        kind, (width, height) = rng.random(), ui.app.size
        if kind < 0.04:
            await ui.pilot.resize_terminal(*rng.choice(_SIZES))
        elif kind < 0.1:
            await ui.paste(rng.choice(_PASTES))
        elif kind < 0.2:
            x, y = rng.randrange(width), rng.randrange(height)
            for event in rng.choice(
                [(events.MouseDown, events.MouseUp), (events.MouseScrollDown,), (events.MouseScrollUp,)]
            ):
                ui.app.post_message(event(None, x, y, 0, 0, 1, False, False, False))
        else:
            key = rng.choice((keys + _SHAKEN_KEYS).split())
            if key != "/" or not is_typing(ui.app.screen):  # which could make a path absolute
                await ui.press(key)
        await ui.pilot.pause(0)
        assert ui.app.return_code is None
    await ui.pilot.resize_terminal(120, 36)

    async def back_to_play():
        while ui.app.screen.is_modal or ui.app.current_mode != "play":
            await ui.press("escape", "escape", "1")

    await asyncio.wait_for(back_to_play(), 30)
    await ui.press("escape", "escape")
    await ui.answer("=", "0.37")
    await ui.sees("T = 0.37")
