"""Opening and saving on the Attention screen."""

import asyncio
import os
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.output import user_path
from tui_textgen.engine.text.bundled import PHRASEBOOK
from tui_textgen.engine.text.sources import PICTURE_SUFFIXES

if TYPE_CHECKING:
    from tui_textgen.ui.attention.screen import AttentionScreen
    from tui_textgen.ui.editing.files import FileTalk


async def choose(screen: "AttentionScreen") -> None:
    from tui_textgen.ui.dialogs.open import OpenDialog

    bundled = {PHRASEBOOK: "English-French pairs (synthetic)"}
    if source := await screen.app.push_screen_wait(OpenDialog("Open pairs, a model or a picture", bundled)):
        screen.open(source)


async def save(screen: "AttentionScreen", talk: "FileTalk") -> bool:
    if not (model := screen.studio.model):
        screen.lab.tell("There is no translator yet. Press t to train one.")
        return False
    from tui_textgen.engine.neural.seq2seq.saved import holds_model, save_network

    async def write(path: Path) -> None:
        await asyncio.to_thread(save_network, model, path)
        screen.studio.mark_saved(model)
        screen.lab.tell(f"Saved {path}.")

    return await talk.ask_path(
        "Save the model", "The name of a folder.", Path("translator"), write, holds_model
    )


async def may_lose(screen: "AttentionScreen", talk: "FileTalk") -> bool:
    message = f"The translator that was trained on {screen.studio.name} is not saved."
    return await talk.may_lose("translator", message, lambda: save(screen, talk))


def pictures_beside(picture: str) -> list[str]:
    """The pictures in its folder, named in the same way."""
    folder = os.path.dirname(picture)  # noqa: PTH120
    try:
        names = sorted(path.name for path in user_path(folder or ".").iterdir())
    except (OSError, ValueError):
        return []
    return [os.path.join(folder, name) for name in names if name.lower().endswith(PICTURE_SUFFIXES)]  # noqa: PTH118
