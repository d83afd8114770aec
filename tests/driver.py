"""Driving the playground headless, by conditions and never by sleeping."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key, key_to_character

from tui_textgen.engine.settings import Counting
from tui_textgen.ui.app import Playground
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
