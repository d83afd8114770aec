"""Trained models and favourites that a session had not saved when it ended, kept for later."""

import asyncio
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.progress import silent
from tui_textgen.session.folders import state_folder
from tui_textgen.session.training import TrainingRuns


@dataclass(frozen=True, eq=False, repr=False)
class AbandonedModel:
    """A folder that holds one model, in its ordinary format."""

    runs: TrainingRuns[Any]  # which can read and write its kind
    folder: Path
    time: float

    async def move_to(self, path: Path) -> None:
        kept = str(self.folder / self.runs.FILE_NAME)
        await asyncio.to_thread(lambda: self.runs.write(self.runs.load(kept, silent), path))
        self.discard()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def keep_unsaved(runs: TrainingRuns[Any]) -> str | None:
    """Returns what to tell the user."""
    unsaved = runs.unsaved
    try:
        for run in unsaved:
            runs.mark_saved(run)
            folder = state_folder() / "unsaved" / f"{runs.NOUN}-{secrets.token_hex(8)}"
            folder.mkdir(mode=0o700, parents=True)
            runs.write(run.model, folder / runs.FILE_NAME)
    except (OSError, TextgenError) as error:
        return f"Your unsaved {runs.NOUN} could not be kept: {reason(error)}"
    return f"Your unsaved {runs.NOUN} will be offered back at the next start." if unsaved else None


def keep_favourites(text: str) -> str:
    """Returns what to tell the user. They go into a file too, since the terminal may be gone."""
    path, place = state_folder() / "favourites.txt", ""
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{text}\n")
        place = f", also kept in {path}"
    return f"Your favourites{place}:\n{text.rstrip()}"


def abandoned_models(runs: TrainingRuns[Any]) -> Iterator[AbandonedModel]:
    with suppress(OSError):
        for kept in (state_folder() / "unsaved").glob(f"{runs.NOUN}-*/{runs.FILE_NAME}"):
            yield AbandonedModel(runs, kept.parent, kept.stat().st_mtime)
