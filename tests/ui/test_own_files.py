"""Chats, verse, passages and favourites in the playground."""

from pathlib import Path

from driver import headless, playground

from tui_textgen.engine.settings import Constraints, ReadOptions

CHAT = """3/9/24, 9:10 AM - Ann [/]: the hens are out
3/9/24, 9:11 AM - Bo: shut the gate
3/9/24, 9:12 AM - Bo: <Media omitted>
3/9/24, 9:13 AM - Bo: too late. they are gone
3/9/24, 9:14 AM - Cy: who has the rake
"""
STANZA = "The tide comes in,\nThe gulls go out,\nThe boats lie still\nAnd wait for day.\n\n"


async def stream(ui, count):
    await ui.until(lambda: ui.session.stream.step(20) or len(ui.session.stream.history.items) >= count)
    return [sentence.text for sentence in ui.session.stream.history.sentences]


def learnt(ui):
    return list(ui.session.snapshot.model.corpus.texts())


async def test_choosing_authors_of_a_chat(write):
    async with playground(write("chat.txt", CHAT)) as ui:
        await ui.sees("WhatsApp", "shut the gate")
        assert "9:11" not in ui.text()
        await ui.press("r")
        await ui.sees("all 3")
        await ui.press("a")
        await ui.sees("Everyone", "Ann [/]")
        rows = [line.text.strip("│┃ ").split() for line in ui.lines()]
        assert any(row[place : place + 2] == ["Bo", "2"] for row in rows for place in range(len(row)))
        await ui.press("down", "enter")
        await ui.until(lambda: learnt(ui) == ["shut the gate", "too late. they are gone"])
        await ui.press("r")
        await ui.sees("Authors")
        await ui.press("a")
        await ui.sees("✓  Bo")
        await ui.press("down", "down", "space", "enter")
        await ui.until(lambda: len(learnt(ui)) == 3)
        assert "--author 'Ann [/]' --author Bo" in ui.session.generate_command()


async def test_saving_never_replaces_an_export_and_the_copy_is_learnt_alike(write):
    path = write("chat.txt", CHAT)
    async with playground(path, reading=ReadOptions(author=("bo",))) as ui:
        await ui.press("e", *"ok ", "ctrl+s")
        await ui.sees("taken from a WhatsApp chat")
        await ui.answer(None, "chat.txt")
        await ui.sees("Replace it")
        await ui.press("r")
        await ui.sees("is not plain text")
        await ui.answer(None, "bo.txt")
        await ui.sees("Saved bo.txt")
        await ui.settled()
        assert learnt(ui) == ["ok shut the gate", "too late. they are gone"]
    assert path.read_text() == CHAT


async def test_verse_is_offered_as_stanzas_and_streams_in_lines(write):
    async with playground(write("verse.txt", STANZA * 6), context=4) as ui:
        await ui.sees("Press r, then s")
        await ui.press("r")
        await ui.sees("keep its line ends")
        await ui.press("s")
        await ui.sees("6 stanzas")
        assert set(await stream(ui, 2)) == {STANZA.strip()}
        await ui.sees("• The tide comes in,  ", "  And wait for day.  ")
        await ui.answer("w", "out.txt")
        await ui.until(Path("out.txt").exists)
        assert Path("out.txt").read_text().startswith(STANZA + STANZA[:-1])


async def test_passages_and_favourites():
    async with playground() as ui:
        await ui.press("n")
        await ui.sees("What to write")
        await ui.answer("s", "3")
        await ui.sees("Stream · sentences 3")
        texts = await stream(ui, 3)
        assert all(text.count(".") == 3 for text in texts)
        await ui.press("*")
        await ui.sees(f"★ {texts[-1]}", "★ 1 ·")
        await ui.press("w")
        await ui.sees("The favourites (1)")
        await ui.answer("f", "kept.txt")
        await ui.sees("Saved kept.txt")
        assert Path("kept.txt").read_text() == f"{texts[-1]}\n"
        assert not ui.session.stream.history.has_unsaved_favourites


async def test_choosing_an_author_after_saving_edits_reads_the_export(write):
    async with playground(write("chat.txt", CHAT)) as ui:
        await ui.press("e", *"ok ", "escape", "r")
        await ui.sees("Authors")
        await ui.press("a")
        await ui.sees("Everyone")
        await ui.press("down", "enter")
        await ui.sees("Unsaved edits")
        await ui.press("s")
        await ui.answer(None, "copy.txt")
        await ui.until(lambda: learnt(ui) == ["shut the gate", "too late. they are gone"], 20)
        assert Path("copy.txt").read_text().startswith("ok the hens")


async def test_a_draft_of_an_export_offers_nothing_that_needs_the_export(write):
    with headless(write("chat.txt", CHAT), reading=ReadOptions(author=("bo",))) as session:
        session.type("ok ")
    async with playground() as ui:
        await ui.sees("never saved")
        await ui.press("r")
        await ui.until(lambda: learnt(ui) == ["ok shut the gate", "too late. they are gone"])
        await ui.press("r")
        await ui.sees("Lower case")
        assert "Authors" not in ui.text() and "Verbatim" not in ui.text()


async def test_one_part_of_a_play_gives_way_to_running_text(write):
    play = write("play.txt", "ANN:\nThe boat is late.\n\nBO:\nThen sit and wait.\n\n" * 4)
    async with playground(play, reading=ReadOptions(author=("ann",))) as ui:
        await ui.press("r")
        await ui.sees("Items")
        await ui.press("i")
        await ui.sees("one running text")
        await ui.press("n")
        await ui.until(lambda: learnt(ui)[0].startswith("ANN:\nThe boat is late.\n\nBO:"), 20)


async def test_a_stanza_stands_apart_from_its_first_word_and_runs_over_on_the_pane_s_colour(write):
    verse = STANZA.replace("go out", "go out " + "and out " * 9 + "again")
    reading, constraints = ReadOptions("stanzas"), Constraints(lines=4)
    async with playground(write("verse.txt", verse * 6), reading=reading, constraints=constraints) as ui:
        stream = ui.session.stream
        await ui.until(lambda: stream.step() or (stream.history.items and len(stream.live.steps) == 2))
        await ui.sees("• The tide▌")
        pane = ui.app.screen.stream
        lines = [pane.render_line(y) for y in range(pane.size.height)]
        newest = next(y for y, line in enumerate(lines) if "The tide▌" in line.text)
        assert not lines[newest - 1].text.strip() and "wait for day" in lines[newest - 2].text
        assert any(line.text[2:4] == "  " and line.text[4:].strip() for line in lines)
        assert all(segment.style.bgcolor for line in lines for segment in line)


async def test_a_selected_favourite_shows_that_it_is_both():
    async with playground("names") as ui:
        texts = await stream(ui, 2)
        ui.app.screen.stream.focus()
        await ui.press("up", "*")
        await ui.sees(f"▎★{texts[-1]}")


async def test_a_narrow_title_counts_the_rules_that_it_has_no_room_for():
    rules = Constraints(novel=True, max_chars=280, sentences=3, unique=True)
    async with playground("lighthouse", size=(80, 24), constraints=rules) as ui:
        await ui.sees("Stream · novel · ", " more ─")
