import shlex

import pytest
from driver import playground

import tui_textgen as tt
from tui_textgen.engine.settings import NgramOptions


async def stream(ui, count):
    await ui.until(lambda: ui.session.stream.step(20) or len(ui.session.stream.history.items) >= count)
    return [sentence.text for sentence in ui.session.stream.history.sentences]


async def test_smoothing_fills_the_heatmap_and_every_view():
    async with playground() as ui:
        for name, readout in [
            ("add-1", ".300 → .300"),
            ("Witten-Bell", "seen 2 of 3"),
            ("Kneser-Ney", "seen 2 of 3"),
        ]:
            await ui.press("o")
            await ui.sees(f"context 1 · {name}", readout)
        assert len(set(await stream(ui, 20))) > 4
        await ui.press("m", "m", "k", "left", "i", "enter", "s", "2", "h")
        await ui.sees("Distribution · after I")


async def test_scoring_a_typed_sentence():
    async with playground() as ui:
        await ui.press("l")
        await ui.sees("Type a sentence above")
        await ui.press(*"I buy a pen.")
        await ui.sees("perplexity 1.35", "1.6", "5 tokens")
        await ui.press("backspace", *"cile")
        await ui.sees("perplexity ∞", "unknown")
        await ui.press("escape", "o")
        await ui.sees("Score · add-1", "1 unknown")
        await ui.press("escape")
        await ui.sees("Transitions")


async def test_constraints_give_what_the_command_gives(cli):
    async with playground("lighthouse") as ui:
        await ui.press("n", "n", "n", "c")
        await ui.answer(None, "zebra")
        await ui.sees("lacks “zebra”")
        await ui.answer(None, "gull")
        await ui.press("n", "h")
        await ui.answer(None, "90")
        await ui.sees("novel · contains gull · max-chars 90")
        texts = await stream(ui, 30)
        await ui.press("y")
    assert all("gull" in text and len(text) <= 90 for text in texts)
    assert cli(*shlex.split(ui.app.clipboard)[1:]).lines == texts


async def test_an_impossible_constraint_is_explained_in_the_stream():
    async with playground(paused=False) as ui:
        await ui.press("-", "home", "n", "n")
        await ui.sees("No sentence fits")
        await ui.press("end")
        await ui.until(lambda: "I buy a dog." in ui.text() and "No sentence fits" not in ui.text())
        await ui.press("n", "x")
        await ui.sees("copied")


async def test_jumping_to_the_copied_run(write):
    filler = "".join(f"Filler {number} stands\r\nhere.\r\n\r\n" for number in range(1500))
    path = write("a.txt", filler + 'Zed said "don’t go to the\r\ncafe\u0301" twice.')
    async with playground(path, prompt="Zed") as ui:
        await stream(ui, 1)
        await ui.press("j")
        await ui.sees("page 7/7")
        await ui.press("e", "ctrl+c")
        assert ui.app.clipboard == 'Zed said "don’t go to the\ncafe\u0301" twice'


@pytest.mark.parametrize("name", ["m.npz", "m.arpa"])
async def test_saving_and_opening_a_model(name):
    async with playground("cookbook", ngram=NgramOptions(3, "kneser-ney")) as ui:
        await ui.command("save the model")
        await ui.answer(None, name)
        await ui.sees(f"Saved {name}")
    async with playground(name) as ui:
        await ui.sees("context 3", "First, catch your thunder" if name == "m.npz" else "An ARPA file holds")
        assert (await stream(ui, 3))[:3] == tt.generate_texts(tt.load_model(name), 3, seed=1)
        await ui.press("]", "j", "t", "s")
        await ui.sees("diversity")
        await ui.press("e", "x", "ctrl+s")
        await ui.sees("A saved model keeps")
        assert "edited" not in ui.text()


async def test_weights(write):
    async with playground(write("tea.txt", "tea please\n" * 99), write("rum.txt", "rum please")) as ui:
        await ui.sees(".990 → .990")
        await ui.command("weights of the sources")
        await ui.answer(None, "1,1")
        await ui.sees(".500 → .500")
        await ui.press("e", "f7", "backspace", *"a b")
        await ui.settled()
        await ui.sees("2 tokens", "[SoS] → a")
