"""The conversations around files: opening, saving, quitting, and getting a draft back."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.output import atomic_write, check_output, user_path
from tui_textgen.engine.settings import Reading
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sources import STDIN, input_files, is_network
from tui_textgen.ui.dialogs.basic import Ask, Choice, Choose
from tui_textgen.ui.dialogs.constraints import ask_constraints
from tui_textgen.ui.dialogs.open import OpenDialog
from tui_textgen.ui.dialogs.reading import ask_reading
from tui_textgen.ui.editing.drafts import Abandoned

if TYPE_CHECKING:
    from tui_textgen.ui.app import Playground


class FileTalk:
    """Each method runs in a Textual worker, so that it can wait for a dialog."""

    def __init__(self, app: "Playground") -> None:
        self._app, self._bench = app, app.workbench

    async def open(self, source: str | None = None) -> None:
        source = source or await self._app.push_screen_wait(OpenDialog())
        if source is not None and source.lower().endswith((".vec", ".bin")):
            self._app.trainer.open(source)
        elif source is not None and is_network(source):
            await self._app.open_network(source)
        elif source is not None and await self.may_leave():
            self._bench.open((source,), Reading(lower=self._bench.reading.lower))

    async def new(self) -> None:
        await self.leave_for(lambda: self._bench.adopt(Document("untitled", Rope()), saved=True))

    async def leave_for(self, replace_text: Callable[[], object]) -> None:
        if await self.may_leave():
            replace_text()

    async def change_reading(self) -> None:
        if not self._bench.may_change():
            return
        old = self._bench.reading
        reading = await ask_reading(self._app)
        if reading is None or reading == old:
            return
        if (reading.encoding, reading.column) == (old.encoding, old.column):
            self._bench.set_reading(reading)
        elif await self.may_leave():
            self._bench.open(self._bench.sources, reading)

    async def choose_column(
        self, sources: tuple[str, ...], reading: Reading, problem: str, columns: dict[str, str]
    ) -> None:
        choices = [Choice(heading, heading, example) for heading, example in columns.items()]
        column = await self._app.push_screen_wait(Choose("Which column?", problem, choices))
        if column is not None:
            self._bench.open(sources, replace(reading, column=column))

    async def quit(self) -> None:
        ask = self._app.before_quitting
        if (ask is None or await ask(self)) and await self.may_leave():
            self._bench.forget_edits()
            self._app.exit()

    async def may_leave(self) -> bool:
        """Whether the text may be replaced. Asks if that would lose edits."""
        if not self._bench.pages.dirty:
            return True
        message = f"{self._bench.document.name} has edits that are not saved."
        return await self.may_lose("edits", message, self.save)

    async def may_lose(self, what: str, message: str, save: Callable[[], Awaitable[bool]]) -> bool:
        """Whether unsaved work has been saved or given up."""
        choices = [
            Choice("save", "Save", key="s"),
            Choice("discard", f"Discard the {what}", key="d"),
            Choice("stay", "Keep working", key="k"),
        ]
        answer = await self._app.push_screen_wait(Choose(f"Unsaved {what}", message, choices))
        return await save() if answer == "save" else answer == "discard"

    async def save(self) -> bool:
        if self._bench.document.origin and not self._bench.pages.dirty:
            self._app.tell("There are no edits to save.")
            return True
        try:
            await self._write(Document.save)
        except TextgenError as error:
            return await self.save_as(f"{error.message} Your edits are still here.")
        return True

    async def save_as(self, why: str = "") -> bool:
        suggestion = Path(self._bench.document.name.replace(" ", "-")).stem.partition(".")[0] or "corpus"
        origin = self._bench.document.origin
        folder = Path(origin.path).parent if origin else Path()
        return await self.ask_path(
            "Save as",
            why,
            folder / f"{suggestion}-edited.txt",
            lambda path: self._write(lambda document: document.save_as(path)),
            partial(self._is_taken, may_be_input=True),
        )

    async def export(self, title: str, name: str, text: str) -> None:
        """Save something other than the corpus."""

        async def write(path: Path) -> None:
            with atomic_write(path) as file:
                file.write(text.encode("utf-8", "replace"))
            self._app.tell(f"Saved {path}.")

        await self.ask_path(title, "", Path(name), write)

    async def save_model(self) -> None:
        from tui_textgen.engine.ngram.saved import save_model

        async def write(path: Path) -> None:
            assert built
            await asyncio.to_thread(save_model, built.model, path)
            self._app.tell(f"Saved {path}.")

        if (built := self._app.built) and not built.model.is_empty:
            await self.ask_path("Save the model", "As .npz or .arpa.", Path("model.npz"), write)

    async def open_vectors(self) -> None:
        if source := await self._app.push_screen_wait(OpenDialog("Open word vectors", {})):
            self._app.trainer.open(source)

    async def save_vectors(self) -> None:
        async def write(path: Path) -> None:
            assert vectors
            await asyncio.to_thread(vectors.save, path)
            self._app.tell(f"Saved {path}.")

        if vectors := self._app.training_run and self._app.training_run.vectors:
            await self.ask_path(
                "Save the vectors",
                "As .npz, .txt, .vec or .bin.",
                Path("vectors.npz"),
                write,
            )
        else:
            self._app.tell("There are no vectors yet. Press t to train some.")

    async def change_constraints(self) -> None:
        await ask_constraints(self._app)

    async def offer(self, drafts: list[Abandoned]) -> None:
        choices = [
            Choice("restore", "Restore it", key="r"),
            Choice("later", "Ask me next time", key="l"),
            Choice("discard", "Discard it", key="d"),
        ]
        restored = False
        for draft, document, edited in drafts:
            when = time.strftime("%d %b at %H:%M", time.localtime(edited))
            message = f"Edits to {document.name} from {when} were never saved."
            answer = (
                None if restored else await self._app.push_screen_wait(Choose("A draft", message, choices))
            )
            if answer == "restore" and await self.may_leave():
                self._bench.keeper.adopt(draft)
                self._bench.adopt(document, saved=False)
                restored = True
                continue
            if answer == "discard":
                draft.clear()
            draft.release()

    async def _write(self, save: Callable[[Document], Document]) -> None:
        snapshot, document = self._bench.pages.snapshot(), self._bench.document
        saved = await asyncio.to_thread(lambda: save(replace(document, text=Rope(snapshot))))
        self._bench.mark_saved(saved, snapshot)
        self._app.tell(f"Saved {saved.name}.")

    async def ask_path(
        self,
        title: str,
        why: str,
        suggestion: Path,
        write: Callable[[Path], Awaitable[None]],
        is_taken: Callable[[Path], bool] | None = None,
    ) -> bool:
        """Ask until a write succeeds or the user gives up."""
        name: str | None = str(suggestion)
        while name := await self._app.push_screen_wait(Ask(title, why, name or "", str.strip)):
            path = user_path(name)
            try:
                if not (is_taken or self._is_taken)(path) or await self._may_replace(path):
                    await write(path)
                    return True
            except TextgenError as error:
                why = error.message
        return False

    def _is_taken(self, path: Path, may_be_input: bool = False) -> bool:
        """Raises if it cannot be written at all."""
        check_output(path, () if may_be_input else self._inputs())
        return path.exists()

    async def _may_replace(self, path: Path) -> bool:
        choices = [Choice("no", "Choose another name", key="n"), Choice("yes", "Replace it", key="r")]
        return await self._app.push_screen_wait(Choose("Replace?", f"{path} exists.", choices)) == "yes"

    def _inputs(self) -> list[Path]:
        try:
            return input_files([source for source in self._bench.sources if source != STDIN])
        except TextgenError:  # they are gone, so nothing can harm them
            return []
