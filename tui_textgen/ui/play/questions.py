"""What the Play screen asks for in a line of text."""

from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.ui.widgets.grid import Cell

if TYPE_CHECKING:
    from tui_textgen.ui.play.screen import PlayScreen


def prompt(screen: "PlayScreen") -> None:
    if screen.lab.workbench.holds_prompt:
        screen.action_edit()
    else:
        about = "Every sentence will begin with this. Leave it empty for none."
        screen.ask("Prompt", about, screen.prompt_text, str, screen.set_prompt)


def find(screen: "PlayScreen") -> None:
    def parse(text: str) -> Cell:
        if screen.grid is None:
            raise TextgenError("The corpus is empty.")
        return screen.grid.find(text)

    def use(cell: Cell) -> None:
        screen.following = False
        if screen.views and not screen.views.stages.display:
            screen.views.show(right=screen.heatmap)
        screen.heatmap.move_to(*cell)

    screen.ask("Find", "A word, the start of one, or a whole context.", "", parse, use)


def go_to_page(screen: "PlayScreen") -> None:
    count = len(screen.editor.pages)

    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and len(text) < 12 and 1 <= int(text) <= count):
            raise TextgenError(f"Give a page from 1 to {count:,}.")
        return int(text) - 1

    screen.ask("Go to page", f"From 1 to {count:,}.", "", parse, screen.editor.turn_to)
