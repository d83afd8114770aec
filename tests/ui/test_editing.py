import os

import pytest
from driver import playground
from hypothesis import given
from hypothesis import strategies as st

from tui_textgen.engine.text.rope import Rope
from tui_textgen.ui.app import Playground
from tui_textgen.ui.editing.pages import PAGE, Pages, paginate, shown
from tui_textgen.ui.folders import state_folder
from tui_textgen.ui.launch import Launch

raw_text = st.text(st.sampled_from("ab \r\n\x0c\x1b\u2028"), max_size=20)


def drafts():
    return list(state_folder().glob("drafts/*.draft"))


@given(raw_text, st.lists(st.tuples(st.integers(0, 20), st.integers(0, 4), st.text("xy\n", max_size=3))))
def test_a_page_always_shows_what_was_typed(raw, edits):
    pages = Pages([raw])
    for start, length, typed in edits:
        text = pages.current[:start] + typed + pages.current[start + length :]
        pages.edit(text)
        assert pages.current == text
    pages.edit(shown(raw))
    assert not pages.dirty


@given(raw_text, st.integers(0, 20))
def test_typing_a_letter_touches_nothing_else(raw, place):
    pages = Pages([raw])
    pages.edit(pages.current[:place] + "x" + pages.current[place:])
    assert pages.snapshot()[0].replace("x", "") == raw


@pytest.mark.parametrize("unit", ["A line.\r\n", "word ", "x", "\r\n"])
def test_pages_are_small_and_whole(unit):
    text = unit * 20_000
    pages = paginate(Rope(text))
    assert "".join(map(shown, pages)) == shown(text) and "".join(pages) == text
    assert max(map(len, pages)) <= 2 * PAGE


async def test_the_model_follows_the_typing():
    async with playground() as ui:
        await ui.press("e", *"I eat +q. ")
        await ui.sees("4 sentences", "edited", "eat")
        assert ui.app.sampling.temperature == 1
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
        first = ui.play.editor.text.splitlines()[0]
        await ui.press(*"Zed.", "enter", "f4", "ctrl+s")
        await ui.sees("Saved book.txt")
        await ui.until(lambda: "Zed" in ui.app.built.model.corpus.vocabulary.words)
        assert not drafts()
    assert path.read_bytes() == text.replace(first, f"Zed.\r\n{first}").encode("utf-16")


async def test_a_pasted_book_is_cut_into_pages():
    async with playground() as ui:
        await ui.press("e")
        await ui.paste("Owls hunt mice.\n" * 20_000)
        await ui.sees("20,003 sentences")
        assert len(ui.play.editor.text) < 2 * PAGE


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
        await ui.until(lambda: not ui.app.workbench.pages.dirty)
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
        assert not ui.app._exit and ui.play.editor.text == "xOwls hunt."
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
        await ui.until(lambda: ui.app._exit)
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
        assert ui.play.editor.text.startswith("xI have") and ui.app.workbench.pages.dirty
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


async def test_a_draft_is_offered_back_only_once_its_owner_is_gone(write):
    path = write("a.txt", "Owls hunt.\r\n")
    async with playground(path) as first:
        await first.press("e", *"Old ")
        await first.until(drafts)
        async with playground() as second:
            await second.until(lambda: not second.app.jobs.running("drafts"))
            await second.press("e", "x")
            await second.until(lambda: len(drafts()) == 2)
            assert "A draft" not in second.text()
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
    app = Playground(Launch((str(write("empty.txt", "")),)))
    async with app.run_test() as pilot:
        while not app.failure:
            await pilot.pause(0)
    assert "empty.txt is empty" in str(app.failure)
