import math
import re

import pytest
from driver import playground
from rich.color import ColorSystem
from textual.color import Color, rgb_to_lab

import tui_textgen as tt
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.ui import temperature_steps
from tui_textgen.ui.theme import DARK, LIGHT, Palette


def readout(ui):
    return re.search(r"seen \d of \d +(\S+ → \S+)", ui.text())[1]


def highlighted_rows(ui):
    """The labels of the heatmap's rows that have the colour of the stream's last step."""
    green = Color.parse(DARK.success).rich_color.triplet
    edges = [
        strip
        for strip in ui.lines()
        if any(each.text == "▌" and each.style.color.triplet == green for each in strip)
    ]
    return [
        label for strip in edges for label in re.findall(r"││ +(\S+) ", strip.text)[:1] if label.isalpha()
    ]


AWKWARD = (
    "[EoS] [/] [@click=app.quit] x \x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b \u202e.\n"
    "[/] 雨が降る 👨‍👩‍👧 [SoS] e\u0301 \u0301 \x0c " + "w" * 500 + " [bold]x.\n"
)


@pytest.mark.parametrize("size", [(80, 24), (120, 36), (200, 55)])
async def test_the_first_screen(size):
    async with playground(size=size) as ui:
        await ui.sees("I buy a pen.", "context 1 (bigram)", "T = 1.00", "I → have", "seen 2 of 3", "? help")
        await ui.sees("pen · 3 sentences", "[EoS]", "1.00", "0.92 → 0.92 bits")


def test_the_steps_pass_through_one_and_end_at_the_limits():
    for fine in (False, True):
        passed = [0.0]
        while passed[-1] != math.inf:
            passed.append(temperature_steps.step(passed[-1], 1, fine))
        assert {0.001, 0.1, 1, 2} <= set(passed)
        assert [temperature_steps.step(t, -1, fine) for t in passed] == [0, *passed[:-1]]


async def test_temperature_keys_change_every_pane():
    async with playground() as ui:
        await ui.press("right", "+", "f9")
        await ui.sees("T = 2.00", ".667 → .586", "0.92 → 0.98 bits", "at T = 2.00")
        await ui.press("left", "-", "f8", "shift+right")
        await ui.sees("T = 1.05")
        await ui.press("shift+left", "home")
        await ui.sees("T = 0 ", ".667 → 1.000")
        await ui.press("end")
        await ui.sees("T = ∞", ".667 → .500")
        await ui.answer("=", "-3")
        await ui.sees("must be 0 or more")
        await ui.answer(None, "0,05")
        await ui.sees("T = 0.050")


async def test_methods_and_the_look_of_a_zero():
    async with playground() as ui:
        await ui.press("tab", "tab", "tab", "left")
        await ui.sees("I → a", "0 → 0")
        zeros = ui.text().count("·")
        await ui.press("m")
        await ui.sees("exp(q/T)", "0 → .107")
        await ui.answer("=", "0.001")
        await ui.sees("0 → 3e-290")
        assert ui.text().count("·") < zeros - 40
        await ui.answer("=", "1")
        await ui.press("m", "right")
        await ui.sees("log q + g")
        still = readout(ui)
        await ui.press("+", "-")
        await ui.until(lambda: readout(ui) == still)
        await ui.press("g")
        await ui.until(lambda: readout(ui) != still)


async def test_thermal_on_a_large_vocabulary_is_explained():
    async with playground("lighthouse") as ui:
        await ui.press("m")
        await ui.sees("unseen tokens share")


async def test_context_keys_stop_at_the_ends():
    async with playground() as ui:
        await ui.press("]")
        await ui.sees("context 2 (trigram)", "[SoS] I")
        await ui.press(*"[[[[")
        await ui.sees("context 0 (unigram)")
        await ui.press(*"]" * 12)
        await ui.sees("context 9 (10-gram)")


async def test_the_stream_is_what_generate_gives(write):
    expected = [sentence.text for sentence in tt.generate(tt.NgramModel(tt.read("pen")), 2, seed=1)]
    async with playground() as ui:
        await ui.press(".", ".")
        await ui.sees(" ".join(expected[0].split()[:2]) + "▌")
        await ui.press(".")
        await ui.until(lambda: highlighted_rows(ui) == [expected[0].split()[1]])
        await ui.press(*"." * 7)
        await ui.sees("copied", "new", "last 2 at T = 1.00: 50% new · 2 distinct")
        await ui.press("c")
        assert ui.app.clipboard == expected[1]
        await ui.press("tab", "up", "up", "c")
        assert ui.app.clipboard == expected[0]
        await ui.press("end")
        await ui.sees_no("scrolled back")
        await ui.answer("w", "out.txt")
        await ui.sees("Saved out.txt")
    assert write("probe", "").with_name("out.txt").read_text().splitlines() == expected


async def test_pause_speed_and_prompt():
    async with playground() as ui:
        await ui.answer("p", "I buy")
        await ui.press(">", ">", "<", "space")
        await ui.sees("30 tokens/s", "Stream · “I buy”")
        await ui.sees("• I buy a", "last ")
        await ui.press("space")
        await ui.sees("paused")
        await ui.answer("p", "You")
        await ui.sees("lacks “You”")


async def test_moving_zooming_and_finding():
    def place():
        return tuple(
            int(number.replace(",", ""))
            for number in re.search(r"row (\S+)/(\S+) · column (\S+)/(\S+)", ui.text()).groups()
        )

    async with playground("lighthouse", size=(160, 40)) as ui:
        await ui.sees("[]")  # the cursor among tiles
        await ui.press("x", "x")
        await ui.sees("▀")
        await ui.press("z", "z", "z", "shift+tab", "end")
        await ui.until(lambda: place()[0] == place()[1] and place()[2] == place()[3])
        await ui.press("home", "down", "down", "up", "right")
        await ui.sees("row 2/", "column 2/")
        await ui.press("pagedown", "shift+right")
        await ui.until(lambda: place()[0] > 10 and place()[2] > 5)
        await ui.press("pageup", "shift+left")
        await ui.sees("row 2/", "column 2/")
        await ui.answer("/", "zzzz")
        await ui.sees("“zzzz” is not in the corpus")
        await ui.answer(None, "the FOG")
        await ui.sees("after the fog")
        await ui.press("f", ".")
        await ui.sees("row 1/", "[SoS] → ")


@pytest.mark.parametrize("context", [1, 2, 4, 9])
def test_the_first_view_shows_structure(context):
    model = tt.NgramModel(tt.read("lighthouse"), context)
    table = model.transitions()
    corner = model.rows(table.rows.ids[:14]).at(table.columns.ids[:31])  # what 120 × 36 shows
    assert (corner > -math.inf).any(axis=1).mean() > 0.8


async def test_the_mouse():
    async with playground() as ui:
        await ui.pilot.click("TemperaturePane", offset=(15, 1))
        await ui.sees("exp(q/T)")
        await ui.pilot.click("TemperaturePane", offset=(4, 2))
        await ui.sees("T = 0 ")
        await ui.pilot.click("ModelHeatmap", offset=(20, 3))
        await ui.sees("[SoS] → I")


async def test_help_teaches_each_pane():
    async with playground() as ui:
        for formula in ("p ∝ q^(1/T)", "p(sentence) =", "[SoS] I have a pen [EoS]", "count(context, next)"):
            await ui.press("f1" if "[SoS] I" in formula else "?")
            await ui.sees(formula, "esc close")
            await ui.press("escape", "tab")
        await ui.press("q")
        await ui.ends()


async def test_the_palette():
    async with playground() as ui:
        await ui.command("open names")
        await ui.sees("900 lines", "lines · chars")


async def test_training_shows_progress_loss_and_neighbours():
    async with playground("kingdom", paused=False) as ui:
        await ui.press("t")
        await ui.answer("/", "king")
        await ui.sees("trained", "100%", "near king:", "queen", "last ", seconds=120)
        first, last = map(float, re.search(r"loss (\S+) \S+ (\S+)", ui.text()).groups())
        assert last < first
        await ui.press("e", "x")
        await ui.sees("edited", "trained")


async def test_a_fault_in_a_job_leaves_the_playground_and_the_edits(monkeypatch):
    def broken(*_):
        raise RuntimeError("no locator available")

    monkeypatch.setattr("tui_textgen.engine.embedding.vector_trainer", broken)
    async with playground(faults=True) as ui:
        await ui.press("e", *"Hi. ", "escape")
        await ui.sees("4 sentences")
        await ui.press("t")
        await ui.sees("failed unexpectedly", "Hi. I have a pen.", "edited")
        await ui.press("+")
        await ui.sees("T = 1.25")


@pytest.mark.parametrize("no_color", [False, True])
@pytest.mark.parametrize("tokens", ["words", "spaces", "chars"])
async def test_an_awkward_corpus_through_every_pane(write, monkeypatch, tokens, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    path = write("[b]\x1b[2J[@click=app.quit].txt", AWKWARD)
    async with playground(
        path, reading=ReadOptions(tokens=tokens, encoding="utf-8"), prompt="[/] \x1b[1m"
    ) as ui:
        await ui.sees("[EoS] [/] [@click=app.quit] x", "␛[31mred", "[b]␛[2J")
        ui.session.stream.step(60)
        keys = [
            "t",
            "c",
            "z",
            "m",
            "x",
            "x",
            "]",
            "ctrl+o",
            "escape",
            "r",
            "escape",
            "?",
            "escape",
            "shift+tab",
        ]
        for key in [*keys, "end", "e"]:
            await ui.press(key)
            assert not set(ui.text()) & set("\x1b\x07\x9b\u202e\x0c")
        await ui.paste("\x1b[2Jpasted\r\n")
        await ui.sees("␛[2Jpasted")
        ui.app.theme = "textgen-light"
        for size in [(30, 10), (8, 4), (200, 55)]:
            await ui.pilot.resize_terminal(*size)
        await ui.sees("Transitions")


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=["dark", "light"])
def test_the_ramp_keeps_its_order_in_256_colours(theme):
    shown = [
        colour.rich_color.downgrade(ColorSystem.EIGHT_BIT)
        for colour in Palette(theme, False, True).colours[1:-2]
    ]
    lightness = [rgb_to_lab(Color(*colour.get_truecolor())).L for colour in shown]
    assert lightness == sorted(lightness, reverse=not theme.dark) and len(set(lightness)) > 8
