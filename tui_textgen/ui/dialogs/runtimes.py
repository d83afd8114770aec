"""Taking sampler settings from a runtime such as llama.cpp, and carrying them back to it."""

from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.export.formats import FORMATS
from tui_textgen.engine.export.reading import chain_of
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.session.session import Session
from tui_textgen.ui.dialogs.basic import Choice, Choose
from tui_textgen.ui.dialogs.text import TextDialog

_OWN, _PLAIN = "own", "plain"


async def load_defaults(app: App[Any], session: Session) -> None:
    model = session.document.model
    loaded = {name: chain_of(name) for name in FORMATS}
    if model and model.runtime and model.own_settings:
        loaded = {_OWN: chain_of(model.runtime, model.own_settings), **loaded}
    labels = {_OWN: "The model's own"} | {name: form.program for name, form in FORMATS.items()}
    choices = [
        Choice(name, f"{labels[name]:15}", ", ".join(chain.texts).replace("freezing ", ""))
        for name, (chain, _) in loaded.items()
    ]
    about = "These take the place of the present settings. To compare the two, pin those first with v."
    name = await app.push_screen_wait(
        Choose("Load defaults", about, [*choices, Choice(_PLAIN, "Every sampler off")])
    )
    if name:
        chain, notices = loaded.get(name, (Chain(), ()))
        session.set_chain(chain)
        session.tell(" ".join([f"Loaded: {' → '.join(chain.texts)}.", *notices]))


async def export_settings(
    app: App[Any], session: Session, write: Callable[[str, str, str], Awaitable[object]]
) -> None:
    """`write` asks where to save a text, given a title and a file's name."""
    model = session.document.model
    usual = session.state.chain.runtime or (model and model.runtime)
    names = sorted(FORMATS, key=lambda name: name != usual)
    choices = [Choice(name, f"{FORMATS[name].program:13}", FORMATS[name].title) for name in names]
    if not (runtime := await app.push_screen_wait(Choose("Export the sampler settings", "", choices))):
        return
    while True:
        try:
            exported = await session.export(runtime)
            break
        except TextgenError as error:
            if not await _take_on(app, session, runtime, error.message):
                return
    form = FORMATS[runtime]
    answer = await app.push_screen_wait(
        TextDialog(f"For {form.program}", " ".join(exported.notices), exported.text)
    )
    if answer == "copy":
        session.last_command = exported.text.rstrip()
        app.copy_to_clipboard(printable(exported.text))
        session.tell("Copied, and printed when you quit.")
    elif answer == "write":
        await write(f"Write {form.title} to", form.file_name, exported.text)


async def _take_on(app: App[Any], session: Session, runtime: str, refusal: str) -> bool:
    """Shows why an export was refused. Returns whether the user then took on the runtime's conventions."""
    choices = [Choice("back", "Go back to the settings", key="b")]
    if session.state.chain.runtime != runtime:
        choices.append(
            Choice("switch", f"Keep the values, but sample as {FORMATS[runtime].program} does", key="s")
        )
    if is_taken := await app.push_screen_wait(Choose("Cannot export", refusal, choices)) == "switch":
        session.set_sampling(runtime=runtime, order=(), temperature_last=False)
    return is_taken
