import os
import re

import pytest
from driver import headless, launch, playground

import tui_textgen as tt
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.session.folders import state_folder
from tui_textgen.ui.app import Playground


def drafts():
    return list(state_folder().glob("drafts/*.draft"))


async def test_the_model_follows_the_typing():
    async with playground() as ui:
        await ui.press("e", *"I eat +q. ")
        await ui.sees("4 sentences", "edited", "eat")
        await ui.sees("T = 1.00")
        await ui.press("f9", "f7", "backspace")
        await ui.sees("T = 1.25", "The corpus is empty", "Type or paste")
        await ui.press("escape", *".tc]z", "e", "ctrl+z")
        await ui.sees("4 sentences")


async def test_editing_a_later_page_saves_only_that_change(write):
    body = "".join(f"Line {number} is here, café.\r\n" for number in range(2000)).replace("7 is", "7\x0cis")
    text = f"Project Gutenberg\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n{body}"
    path = write("book.txt", text.encode("utf-16"))
    async with playground(path) as ui:
        await ui.sees("page 2/", "Line 0 is here")
        await ui.answer("ctrl+g", "4")
        await ui.press("e", "f4", "f3")
        first = re.search(r"Line \d+.is here, café\.", ui.text())[0].replace("␌", "\x0c")
        await ui.press(*"Zed.", "enter", "f4", "ctrl+s")
        await ui.sees("Saved book.txt")
        await ui.sees("2,001 sentences")
        assert not drafts()
    assert path.read_bytes() == text.replace(first, f"Zed.\r\n{first}").encode("utf-16")


async def test_a_pasted_book_is_cut_into_pages_and_can_be_undone():
    async with playground() as ui:
        await ui.press("e", *"Hi. ", "f7")
        await ui.paste("Owls hunt mice.\n" * 60_000)
        await ui.sees("60,000 sentences", "page 160/160")
        await ui.press("f3", *"Bats. ", "f3", "ctrl+z")
        await ui.sees("page 159/160", "60,000 sentences")
        await ui.press("ctrl+z")
        await ui.sees("Hi. I have a pen.", "4 sentences")
        await ui.press("ctrl+y")
        await ui.sees("60,000 sentences")
        await ui.press("ctrl+z", "ctrl+z")
        await ui.sees("3 sentences")
        assert "edited" not in ui.text()


@pytest.mark.parametrize("name", ["m.npz", "m.arpa"])
async def test_the_text_is_never_saved_over_a_model(name):
    tt.save_model(tt.NgramModel(tt.read("pen")), name)
    async with playground() as ui:
        await ui.press("e", "x", "ctrl+s")
        await ui.answer(None, name)
        await ui.sees("exists")
        await ui.press("r")
        await ui.sees("would mislead")
    assert tt.load_model(name).context == 1


async def test_a_file_with_a_second_hard_link_is_saved_under_another_name(write):
    os.link(path := write("a.txt", "Owls hunt."), "b.txt")
    async with playground(path) as ui:
        await ui.press("e", "x", "ctrl+s")
        await ui.sees("Save as", "hard link")
    assert path.read_text() == "Owls hunt." and path.samefile("b.txt")


async def test_a_bundled_corpus_is_saved_under_another_name(write):
    taken = write("taken.txt", "Mine.")
    async with playground() as ui:
        await ui.press("e", *"Hi. ", "ctrl+s")
        await ui.sees("is a bundled corpus")
        await ui.answer(None, "nowhere/a.txt")
        await ui.sees("no folder nowhere")
        await ui.answer(None, "taken.txt")
        await ui.sees("taken.txt exists")
        await ui.press("n")
        await ui.answer(None, "new.txt")
        await ui.sees("Saved new.txt")
        await ui.press(*"Ho. ", "ctrl+s")
        await ui.sees_no("· edited")
    assert taken.read_text() == "Mine."
    assert taken.with_name("new.txt").read_text().startswith("Hi. Ho. I have a pen.")


async def test_a_failed_save_keeps_the_file_and_the_edits(write, monkeypatch):
    path = write("a.txt", "Owls hunt.")
    async with playground(path) as ui:
        monkeypatch.setattr(os, "access", lambda *_: False)
        await ui.press("e", "x", "ctrl+q")
        await ui.sees("Unsaved edits")
        await ui.press("s")
        await ui.sees("read-only")
        await ui.press("escape")
        await ui.sees("xOwls hunt.", "edited")
    assert path.read_text() == "Owls hunt."


@pytest.mark.parametrize(("key", "saved"), [("s", "xOwls hunt."), ("d", "Owls hunt.")])
async def test_quitting_asks_first(write, key, saved):
    path = write("a.txt", "Owls hunt.")
    async with playground(path) as ui:
        await ui.press("e", "x", "ctrl+q")
        await ui.sees("Unsaved edits")
        await ui.press("k", "escape", "q")
        await ui.sees("Unsaved edits")
        await ui.press(key)
        await ui.ends()
    assert path.read_text() == saved and not drafts()


async def test_opening_asks_first_and_survives_bad_files(write):
    write("texts/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0")
    write("qa.csv", "question,answer\nWho is at the door?,Nobody that I know of.\n")
    async with playground() as ui:
        await ui.press("e", "x")
        await ui.answer("ctrl+o", "missing")
        await ui.sees("no file or corpus named")
        await ui.answer(None, "tex")
        await ui.sees("Every text file in this folder")
        await ui.press("down", "down", "enter")
        await ui.sees("Unsaved edits")
        await ui.press("d")
        await ui.sees("photo.png is not text")
        await ui.sees("xI have", "edited")
        await ui.answer("ctrl+o", "qa.csv")
        await ui.sees("Unsaved edits")
        await ui.press("d")
        await ui.sees("Which column?")
        await ui.press("down", "enter")
        await ui.sees("Nobody that I know of.", "column answer")
        assert not drafts()


async def test_changing_the_reading(write):
    async with playground(write("a.txt", "Café one. Café two.")) as ui:
        for keys, result in [("rtc", "sentences · chars"), ("ril", "1 line "), ("rl", "lower case")]:
            await ui.press(*keys)
            await ui.sees(result)
        await ui.press("r", "e")
        await ui.answer(None, "cp1252")
        await ui.sees("CafÃ© one.")


async def test_drafts_are_offered_back(write):
    path = write("a.txt", "Owls hunt.\r\n")
    with headless(path) as first, headless() as second:
        first.type("Old ")
        second.type("x")
    async with playground() as ui:
        for name, key in [("a.txt", "l"), ("pen", "d")]:
            await ui.sees(f"Edits to {name}")
            await ui.press(key)
    async with playground() as ui:
        await ui.sees("Edits to a.txt")
        await ui.press("r")
        await ui.sees("Old Owls hunt.", "edited")
        await ui.press("ctrl+s")
        await ui.sees("Saved a.txt")
    assert path.read_bytes() == b"Old Owls hunt.\r\n" and not drafts()


async def test_a_bad_first_file_ends_with_its_message(write):
    app = Playground(launch(write("empty.txt", "")))
    async with app.run_test() as pilot:
        while not app.failure:
            await pilot.pause(0)
    assert "empty.txt is empty" in str(app.failure)


async def test_a_fault_in_saving_leaves_the_playground_and_the_edits(write, monkeypatch):
    monkeypatch.setattr(Document, "save", lambda _: 1 / 0)
    async with playground(write("a.txt", "Owls hunt."), faults=True) as ui:
        await ui.press("e", "x", "ctrl+s")
        await ui.sees("ZeroDivisionError", "xOwls hunt.", "edited")


async def test_a_typed_setting_does_not_undo_what_was_opened_meanwhile():
    async with playground() as ui:
        await ui.press("=")
        ui.session.document.open(("cookbook",), ReadOptions())
        await ui.settled()
        await ui.answer(None, "2")
        await ui.press("y")
        await ui.sees("generate cookbook", "T = 2.00")


async def test_opened_vectors_do_not_hide_the_offer_of_a_draft(write):
    with headless() as session:
        session.type("Old ")
    async with playground() as ui:
        await ui.sees("Edits to pen")
        ui.session.vectors.open(str(write("a.vec", "2 2\nowl 1 0\nbat 0 1\n")))
        await ui.until(lambda: ui.session.vectors.selected)
        await ui.press("d")
        await ui.sees("Map · 1 a.vec")
        assert not drafts()
        await ui.press("q")
        await ui.ends()
