"""Runs the playground headless, presses keys as the tour does, and saves what it shows to docs/pictures/.

Name some pictures to make only those. loop.png is a screenshot of the first command in docs/loop.md.
"""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from tui_textgen.session.launch import Launch
from tui_textgen.session.state import State
from tui_textgen.ui.app import Playground

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
# The source, then keys; a whole number is that many tokens of the stream, and a float that many seconds.
PICTURES: dict[str, tuple[str, list[str | float]]] = {
    "freezing": ("pen", ["right", "right", "right", 48]),
    "thermal": ("pen", ["v", "m", 70]),
    "rescale": ("pen", ["right", "right", "right", "2"]),
    "chain": ("detective", ["k", *["left"] * 6, "down", *["left"] * 5, 90]),
    "steer": ("cookbook", ["left_square_bracket", 60, "i"]),
    "vectors": ("kingdom", ["3", "t", "e", *"king-man+woman"]),
    "sweep": ("detective", ["s", 90]),
    "attention": ("pen", ["4", "t", 25.0]),
    "pretrained": ("hf:distilbert/distilgpt2", [".", 0.3] * 12),
}


async def picture(name: str, corpus: str, steps: list[str | float]) -> None:
    app = Playground(Launch(State(1, (corpus,))))
    app.session.stream.pause()
    async with app.run_test(size=(110, 32)) as pilot:
        while not app.session.builder.is_settled:
            await pilot.pause(0.05)
        for step in steps:
            if isinstance(step, int):
                app.session.stream.step(step)
            elif isinstance(step, float):
                await pilot.pause(step)
            else:
                await pilot.press(step)
            await pilot.pause(0.2)
        await pilot.pause(3)  # for what fills in by itself
        drawing = app.export_screenshot(simplify=True).replace("<svg ", '<svg xml:space="preserve" ', 1)
    (FOLDER / f"{name}.svg").write_text(re.sub(r"@font-face \{.*?\}", "", drawing, flags=re.DOTALL))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ["TEXTGEN_TUI_STATE"] = state
        FOLDER.mkdir(exist_ok=True)
        for name in sys.argv[1:] or PICTURES:
            asyncio.run(picture(name, *PICTURES[name]))
