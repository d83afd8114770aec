import math
import re
import shlex

import pytest
from driver import playground

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import ReadOptions


def texts(ui):
    return [sentence.text for sentence in ui.session.stream.history.sentences]


async def rescale_screen(ui):
    await ui.press("2")
    await ui.sees("Distribution", "Original")


@pytest.mark.parametrize("size", [(80, 24), (120, 36), (200, 55)])
async def test_the_rescale_screen_shows_the_articles_findings(size):
    async with playground(size=size) as ui:
        await rescale_screen(ui)
        await ui.press("right", "right", "right")
        await ui.sees("T = 2.00", ".39", "never uniform", "never the original")
        assert ui.text().count("0 zero") == 3
        if size[0] > 80:
            await ui.sees("D ≥ 0.182", "D ≥ 0.081", "uniform 0.30")
        await ui.press("1")
        await ui.sees("Transitions", "T = 2.00")


async def test_editing_the_distribution():
    async with playground() as ui:
        await rescale_screen(ui)
        await ui.press("e", "down", "down", "down", "right", "right", "shift+left")
        await ui.sees(".083", "can be uniform here")
        await ui.press("0")
        await ui.sees("never uniform")
        await ui.answer("enter", "0 0")
        await ui.sees("all zero")
        await ui.answer(None, "[3, 1]")
        await ui.sees(".75", ".25")
        await ui.press("0", "down", "0")
        await ui.sees("At least one weight")
        await ui.press("h")
        await ui.sees("Distribution · after I", "have", ".67")
        await ui.press("right", "a")
        await ui.sees(".60", "D ≥ 0.182")


async def test_a_large_row_is_summed_up():
    async with playground("lighthouse") as ui:
        await rescale_screen(ui)
        await ui.press("h")
        await ui.sees("after [SoS]", " more", " zeros")


async def test_the_histogram_fills_and_starts_again():
    def samples():
        return int(re.search(r"(\S+) Gumbel sample", ui.text())[1].replace(",", ""))

    async with playground(temperature=0.001) as ui:
        await rescale_screen(ui)
        await ui.sees("5,000 Gumbel samples", seconds=60)
        shares = [float(share) for share in re.findall(r"→ +([.\d]+) │", ui.text())]
        assert shares == pytest.approx([0.1, 0.05, 0.6, 0, 0.2, 0.05], abs=0.025)
        await ui.press("g")
        await ui.until(lambda: samples() < 100)


async def test_the_repeat_penalty_shows_once_there_is_a_sentence():
    async with playground(repeat_penalty=2) as ui:
        await ui.press("k")
        await ui.sees("Stages")
        assert ui.text().count("repeat penalty") == 2  # the control, and the temperature pane's border
        await ui.press(".")
        await ui.until(lambda: ui.text().count("repeat penalty") == 3)


async def test_steering_and_inspecting():
    async with playground(temperature=0) as ui:
        await ui.press("i", "enter")
        await ui.sees("have", "buy")
        await ui.press("enter", "backspace", "down", "enter")
        await ui.sees("I buy▌", "0*")
        await ui.press(".", ".", ".")
        await ui.sees("• I buy a pen.")
        await ui.press("escape", "right", "tab", "up", "enter", "right", "right", "right")
        await ui.sees("a finished sentence", "it could have been", ".33 →   >0")
        await ui.press("down", "enter", "space")
        await ui.sees("• I buy a dog.")


async def test_a_sentence_of_an_earlier_model_can_be_inspected_but_not_steered():
    async with playground() as ui:
        ui.session.stream.step(5)
        await ui.press("]")
        await ui.sees("trigram")
        await ui.press("tab", "up", "enter", "right", "enter")
        await ui.sees("it could have been", "earlier model")


@pytest.mark.parametrize("size", [(80, 24), (120, 36)])
async def test_comparing(size):
    async with playground("cookbook", size=size) as ui:
        await ui.press("v", "-", "-", "-", ".")
        await ui.sees("T = 1.00", "T = 0.50", "A ", "B ")
        await ui.press("v")
        await ui.sees_no("T = 1.00")


async def test_the_articles_experiments():
    async with playground("names", context=4) as ui:
        await ui.command("thermal at 1")
        await ui.sees("I have a pen.", "context 1", "A pinned freezing T = 1.00", "B live thermal T = 1.00")


async def test_the_sweep_follows_the_settings():
    async with playground() as ui:
        await ui.press("s")
        await ui.sees("Sweep · freezing", "diversity", "likelihood .7", "▲ T = 1.00")
        await ui.press("m")
        await ui.sees("Sweep · thermal", "× 200 sentences", "likelihood 0")
        await ui.press("s")
        await ui.sees("Transitions")


async def test_the_sweep_goes_with_its_corpus():
    async with playground() as ui:
        await ui.press("s")
        await ui.sees("likelihood .7")
        await ui.until(lambda: not ui.session.jobs.running("sweep"))
        await ui.press("e", "f7", "backspace")
        await ui.sees("There is no model to sample from")


async def test_the_copied_command_gives_the_stream(cli, write):
    write("my text's.txt", "Owls hunt mice. Owls eat moths. Bats hunt owls. Bats eat mice.")
    options = {
        "chain": Chain.of(
            temperature=1 / 3,
            method="gumbel",
            bias={"mice": -math.inf},
            repeat_penalty=1.2,
            top_k=3,
            temperature_last=True,
        ),
        "reading": ReadOptions(lower=True),
        "prompt": "-owls",
        "context": 2,
        "seed": 7,
    }
    async with playground("my text's.txt", **options) as ui:
        ui.session.stream.step(200)
        await ui.press("y")
        await ui.press("e", "x", "escape", "y")
        await ui.sees("The command reads a file")
    assert cli(*shlex.split(ui.app.clipboard)[1:]).lines == texts(ui)


async def test_the_theme_is_kept():
    async with playground() as ui:
        ui.app.theme = "textgen-light"
        await ui.press("+")
    async with playground() as ui:
        assert ui.app.theme == "textgen-light"
