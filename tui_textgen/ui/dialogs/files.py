"""The dialogs around files: opening, saving, quitting, and getting unsaved work back."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import atomic_write, check_output, user_path
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.bundled import PHRASEBOOK
from tui_textgen.engine.text.sources import IMAGE_SUFFIXES, is_network
from tui_textgen.session.drafts import AbandonedDraft
from tui_textgen.session.events import ColumnNeeded
from tui_textgen.session.recovery import AbandonedModel
from tui_textgen.session.session import Session
from tui_textgen.session.training import Run, TrainingRuns
from tui_textgen.ui.dialogs.basic import Ask, Choice, Choose
from tui_textgen.ui.dialogs.constraints import ask_constraints
from tui_textgen.ui.dialogs.open import OpenDialog
from tui_textgen.ui.dialogs.reading import ask_reading

_LATER, _DISCARD = Choice("later", "Ask me next time", key="l"), Choice("discard", "Discard it", key="d")
_SAVE, _STAY = Choice("save", "Save", key="s"), Choice("stay", "Keep working", key="k")

_Write = Callable[[Path], Awaitable[None]]


class FileDialogs:
    """Each method runs in a Textual worker, so that it can wait for a dialog."""

    def __init__(self, app: App[Any], session: Session) -> None:
        self._app, self._session, self._document = app, session, session.document

    async def open(self, source: str | None = None) -> None:
        source = source or await self._app.push_screen_wait(OpenDialog())
        if source is None:
            return
        if source.lower().endswith((".vec", ".bin")):
            self._session.vectors.open(source)
        elif is_network(source):
            await self._open_network(source)
        elif await self.may_leave():
            self._document.open((source,), ReadOptions(lower=self._session.state.reading.lower))

    async def open_vectors(self) -> None:
        if source := await self._app.push_screen_wait(OpenDialog("Open word vectors", {})):
            self._session.vectors.open(source)

    async def open_for_attention(
        self, use_image: Callable[[str], object], train: Callable[[tuple[str]], object]
    ) -> None:
        bundled = {PHRASEBOOK: "English-French pairs (synthetic)"}
        source = await self._app.push_screen_wait(OpenDialog("Open pairs, a model or an image", bundled))
        if source and is_network(source):
            await self._open_network(source)
        elif source and source.lower().endswith(IMAGE_SUFFIXES):
            use_image(source)
        elif source and await self.may_lose_models(self._session.seq2seq):
            train((source,))

    async def leave_for(self, replace_text: Callable[[], object]) -> None:
        if await self.may_leave():
            replace_text()

    async def change_reading(self) -> None:
        state, snapshot = self._session.state, self._session.snapshot
        if not self._document.may_change() or snapshot is None:
            return
        new = await ask_reading(self._app, state, self._document.details, snapshot.model)
        if new and not self._document.must_reopen(new):
            self._session.update(replace(self._session.state, reading=new))
        elif new and await self.may_leave():
            self._document.open(state.sources, new)  # not the copy that the edits may have just gone to

    async def change_constraints(self) -> None:
        if snapshot := self._session.snapshot:
            constraints = await ask_constraints(self._app, self._session.state.constraints, snapshot.model)
            self._session.update(replace(self._session.state, constraints=constraints))

    async def choose_column(self, needed: ColumnNeeded) -> None:
        choices = [Choice(heading, heading, example) for heading, example in needed.columns.items()]
        column = await self._app.push_screen_wait(Choose("Which column?", needed.problem, choices))
        if column is not None:
            self._document.open(needed.sources, replace(needed.reading, column=column))

    async def quit(self) -> None:
        session = self._session
        if await self.may_lose_models(session.seq2seq, session.vectors) and await self.may_leave():
            session.discard_unsaved_work()
            self._app.exit()

    async def may_leave(self) -> bool:
        """Whether the text may be replaced. Asks if that would lose edits."""
        message = f"{self._document.details.name} has edits that are not saved."
        return not self._document.pages.dirty or await self._may_lose("edits", message, self.save)

    async def may_lose_models(self, *kinds: TrainingRuns[Any]) -> bool:
        for runs in kinds:
            for run in runs.unsaved:
                message = f"Run {run.number} ({run.name}), on {run.data}, is not saved."
                if not await self._may_lose(runs.NOUN, message, partial(self.save_run, runs, run)):
                    return False
        return True

    async def save(self) -> bool:
        if self._document.details.origin and not self._document.pages.dirty:
            self._session.tell("There are no edits to save.")
            return True
        try:
            await self._document.save()
        except TextgenError as error:
            return await self.save_as(f"{error.message} Your edits are still here.")
        return True

    async def save_as(self, why: str = "") -> bool:
        details = self._document.details
        stem = Path(details.name.replace(" ", "-")).stem.partition(".")[0] or "corpus"
        folder = Path(details.origin.path).parent if details.origin else Path()
        name = str(folder / f"{stem}-edited.txt")
        return bool(await self._ask_path("Save as", why, name, self._document.save, check_output))

    async def save_stream(self) -> None:
        history = self._session.stream.history
        which: str | None = "all"
        if history.favourites:
            choices = [
                Choice("favourites", f"The favourites ({len(history.favourites):,})", key="f"),
                Choice("all", f"The whole stream ({len(history.items):,})", key="a"),
            ]
            which = await self._app.push_screen_wait(Choose("Write", "", choices))
        if which == "all":
            await self.export("Write the stream to", "sentences.txt", history.written(favourites=False))
        elif which and await self.export("Write the favourites to", "favourites.txt", history.written(True)):
            history.has_unsaved_favourites = False

    async def export(self, title: str, name: str, text: str) -> bool:
        """Save something other than the corpus."""

        async def write(path: Path) -> None:
            with atomic_write(path) as file:
                file.write(text.encode("utf-8", "replace"))
            self._session.tell(f"Saved {path}.")

        return bool(await self._ask_path(title, "", name, write))

    async def save_model(self) -> None:
        if (snapshot := self._session.snapshot) and not snapshot.model.is_empty:
            await self._ask_path("Save the model", "As .npz or .arpa.", "model.npz", self._session.save_model)

    async def save_run(self, runs: TrainingRuns[Any], run: Run[Any] | None) -> bool:
        if run is None or run.model is None:
            self._session.tell(f"There is nothing to save yet. Press t to train the {runs.NOUN}.")
            return False
        return bool(await self._ask_model_path(runs, partial(runs.save, run)))

    async def offer_leftovers(self) -> None:
        restored = False
        for each in self._session.leftovers:
            if isinstance(each, AbandonedModel):
                await self._offer_model(each)
            elif not restored and await self._offer_draft(each):
                restored = True
            else:
                each.draft.release()
        self._session.leftovers = []

    async def _offer_draft(self, abandoned: AbandonedDraft) -> bool:
        message = f"Edits to {abandoned.document.name} from {_when(abandoned.time)} were never saved."
        answer = await self._offer("A draft", message, "Restore it")
        if restored := answer == "take" and await self.may_leave():
            self._document.restore(abandoned)
        elif answer == "discard":
            abandoned.draft.clear()
        return restored

    async def _offer_model(self, abandoned: AbandonedModel) -> None:
        runs, message = abandoned.runs, f"A training run from {_when(abandoned.time)} was never saved."
        answer = await self._offer(f"Unsaved {runs.NOUN}", message, "Save it and open it")
        if answer == "take" and (path := await self._ask_model_path(runs, abandoned.move_to)):
            if runs is self._session.vectors:
                self._session.vectors.open(str(path))
            else:
                await self._open_network(str(path))
        elif answer == "discard":
            abandoned.discard()

    async def _offer(self, title: str, message: str, take: str) -> str | None:
        choices = [Choice("take", take, key=take[0].lower()), _LATER, _DISCARD]
        return await self._app.push_screen_wait(Choose(title, message, choices))

    async def _open_network(self, folder: str) -> None:
        if await self.may_lose_models(self._session.seq2seq):
            self._session.seq2seq.open(folder)
            await self._app.switch_mode("attention")

    async def _may_lose(self, what: str, message: str, save: Callable[[], Awaitable[bool]]) -> bool:
        """Whether unsaved work has been saved or given up."""
        choices = [_SAVE, Choice("discard", f"Discard the {what}", key="d"), _STAY]
        answer = await self._app.push_screen_wait(Choose(f"Unsaved {what}", message, choices))
        return await save() if answer == "save" else answer == "discard"

    async def _ask_model_path(self, runs: TrainingRuns[Any], write: _Write) -> Path | None:
        title = f"Save the {runs.NOUN}"
        return await self._ask_path(title, runs.FILE_HINT, runs.FILE_NAME, write, runs.is_taken)

    async def _ask_path(
        self,
        title: str,
        why: str,
        suggestion: str,
        write: _Write,
        is_taken: Callable[[Path], bool] | None = None,
    ) -> Path | None:
        """Ask until a write succeeds or the user gives up."""
        name: str | None = suggestion
        while name := await self._app.push_screen_wait(Ask(title, why, name or "", str.strip)):
            path = user_path(name)
            try:
                if not (is_taken or self._is_taken)(path) or await self._may_replace(path):
                    await write(path)
                    return path
            except TextgenError as error:
                why = error.message
            except MemoryError:
                why = "Out of memory. Close another program, and try again."
        return None

    def _is_taken(self, path: Path) -> bool:
        return check_output(path, self._session.state.input_files())

    async def _may_replace(self, path: Path) -> bool:
        choices = [Choice("no", "Choose another name", key="n"), Choice("yes", "Replace it", key="r")]
        return await self._app.push_screen_wait(Choose("Replace?", f"{path} exists.", choices)) == "yes"


def _when(seconds: float) -> str:
    return time.strftime("%d %b at %H:%M", time.localtime(seconds))
