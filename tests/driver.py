"""Driving the playground headless, by conditions and never by sleeping."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key, key_to_character

from tui_textgen.engine.settings import Counting
from tui_textgen.ui.app import Playground
from tui_textgen.ui.keys import is_typing
from tui_textgen.ui.launch import Launch


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self.play = app.screen

    async def until(self, condition, seconds=60):
        try:
            async with asyncio.timeout(seconds):
                while not condition():
                    await self.pilot.pause(0.002)  # polling flat out would starve the workers
        except TimeoutError:
            raise AssertionError(f"Never happened. The screen:\n{self.text()}") from None

    async def settled(self):
        await self.until(lambda: self.app.workbench.settled)
        await self.pilot.pause(0)

    async def press(self, *keys):
        """Pilot's own `press` waits for the whole process to idle, which it never does beside a worker."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, key if len(key) == 1 else key_to_character(key)))
            for _ in range(3):  # to the app, to the focused widget, and back up to its binding
                await self.pilot.pause(0)

    async def answer(self, key, text):
        """Open a dialog with `key`, or use the open one, and replace its text."""
        if key:
            await self.press(key)
        await self.until(lambda: type(self.app.focused).__name__ == "Field")
        self.app.focused.value = ""
        await self.paste(text)
        await self.press("enter")

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        for _ in range(3):
            await self.pilot.pause(0)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text() for text in texts), 20)

    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())


@asynccontextmanager
async def playground(*sources, size=(120, 36), paused=True, **options):
    if "context" in options:
        options["counting"] = Counting(options.pop("context"))
    app = Playground(Launch(tuple(map(str, sources)) or ("pen",), **{"seed": 1, **options}))
    async with app.run_test(size=size, notifications=True, tooltips=True) as pilot:
        driver = Driver(app, pilot)
        stream = driver.play.stream
        stream.paused = paused
        await driver.settled()
        if paused:  # it may have drawn before it was paused
            feed = stream.feed
            feed.restart(driver.play.model, feed.prompt, clear=True)
        try:
            yield driver
        finally:
            app.workbench.keeper.close()


_SHAKEN_KEYS = (
    "1 1 1 2 3 4 t t v v . . u space z x up down down left right right tab tab escape escape escape escape "
    "e 0 enter enter home end h k i s l o m g ] [ j f / a b n p r y c w = + - < > ? backspace delete "
    "pageup pagedown shift+left f1 f3 f4 f7 f8 f9 ctrl+p ctrl+g ctrl+z"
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
        assert ui.app._exception is None
    await ui.pilot.resize_terminal(120, 36)

    async def back_to_play():
        while ui.app.screen is not ui.play:
            await ui.press("escape", "escape", "1")

    await asyncio.wait_for(back_to_play(), 30)
    await ui.press("escape", "escape")
    await ui.answer("=", "0.37")
    await ui.sees("T = 0.37")
