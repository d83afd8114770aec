import math
import threading

import pytest
from driver import playground
from rich.color import ColorSystem
from textual.color import Color, rgb_to_lab

import tui_textgen as tt
from tui_textgen.engine.settings import Reading, Training
from tui_textgen.ui import dial
from tui_textgen.ui.play.feed import HISTORY
from tui_textgen.ui.theme import DARK, LIGHT, Ink
from tui_textgen.ui.widgets.grid import Zoom

AWKWARD = (
    "[EoS] [/] [@click=app.quit] x \x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b \u202e.\n"
    "[/] 雨が降る 👨‍👩‍👧 [SoS] e\u0301 \u0301 \x0c " + "w" * 500 + " [bold]x.\n"
)


@pytest.mark.parametrize("size", [(80, 24), (120, 36), (200, 55)])
async def test_the_first_screen(size):
    async with playground(size=size) as ui:
        await ui.sees("I buy a pen.", "context 1 (bigram)", "T = 1.00", "I → have", "seen 2 of 3", "? help")
        await ui.sees("pen · 3 sentences", "[EoS]", "1.00", "0.92 → 0.92 bits")


def test_the_dial_passes_through_one_and_ends_at_the_limits():
    for fine in (False, True):
        passed = [0.0]
        while passed[-1] != math.inf:
            passed.append(dial.step(passed[-1], 1, fine))
        assert {0.001, 0.1, 1, 2} <= set(passed)
        assert [dial.step(t, -1, fine) for t in passed] == [0, *passed[:-1]]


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
        still = ui.play.grid.readout(ui.play.heatmap.cursor)
        await ui.press("+", "-")
        assert ui.play.grid.readout(ui.play.heatmap.cursor) == still
        await ui.press("g")
        assert ui.play.grid.readout(ui.play.heatmap.cursor) != still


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
        grid, (row, column) = ui.play.grid, ui.play.heatmap.lit
        assert (grid.row_label(row), grid.column_label(column)) == ("I", expected[0].split()[1])
        await ui.press(*"." * 8)
        await ui.sees("copied", "new", "last 2 at T = 1.00: 50% new · 2 distinct")
        await ui.press("c")
        assert ui.app.clipboard == expected[1]
        await ui.press("tab", "up", "up", "c")
        assert ui.app.clipboard == expected[0]
        await ui.press("end")
        assert ui.play.stream.selected is None
        await ui.answer("w", "out.txt")
        await ui.sees("Saved out.txt")
    assert write("probe", "").with_name("out.txt").read_text().splitlines() == expected


async def test_pause_speed_prompt_and_bounded_memory():
    async with playground() as ui:
        await ui.answer("p", "I buy")
        await ui.press(">", ">", "<", "space")
        await ui.sees("30 tokens/s", "Stream · “I buy”")
        await ui.until(lambda: ui.play.stream.feed.sentences)
        await ui.press("space")
        await ui.sees("paused")
        ui.play.stream.step(4 * HISTORY)
        assert len(ui.play.stream.feed.entries) == HISTORY
        assert all(sentence.text.startswith("I buy a") for sentence in ui.play.stream.feed.sentences)
        await ui.answer("p", "You")
        await ui.sees("lacks “You”")


async def test_moving_zooming_and_finding():
    async with playground("lighthouse") as ui:
        heatmap, grid = ui.play.heatmap, ui.play.grid
        assert heatmap.frame.zoom == Zoom.TILES
        await ui.press("x", "x")
        assert heatmap.frame.zoom == Zoom.DENSE
        await ui.press("z", "z", "z", "shift+tab", "end")
        assert heatmap.frame.zoom == Zoom.NUMBERS
        assert heatmap.cursor == (grid.shape[0] - 1, grid.shape[1] - 1)
        await ui.sees(grid.row_label(grid.shape[0] - 1))
        await ui.press("home", "down", "down", "up", "right", "pagedown", "shift+right")
        assert heatmap.cursor == (1 + heatmap.frame.rows, 1 + heatmap.frame.columns)
        await ui.press("pageup", "shift+left")
        assert heatmap.cursor == (1, 1)
        await ui.answer("/", "zzzz")
        await ui.sees("“zzzz” is not in the corpus")
        await ui.answer(None, "the FOG")
        await ui.sees("after the fog")
        await ui.press("f", ".")
        await ui.until(lambda: heatmap.cursor == heatmap.lit)


@pytest.mark.parametrize("context", [1, 2, 4, 9])
async def test_the_first_view_shows_structure(context):
    async with playground("lighthouse", context=context) as ui:
        frame, grid = ui.play.heatmap.frame, ui.play.grid
        shades = grid.shades(grid.values(range(frame.rows), range(frame.columns)))
        assert shades.any(axis=1).mean() > 0.8


async def test_the_mouse():
    async with playground() as ui:
        await ui.pilot.click(ui.play.knob, offset=(15, 1))
        await ui.until(lambda: ui.app.sampling.method == "thermal")
        await ui.pilot.click(ui.play.knob, offset=(4, 2))
        await ui.sees("T = 0 ")
        await ui.pilot.click(ui.play.heatmap, offset=(20, 3))
        await ui.sees("[SoS] → I")


async def test_help_teaches_each_pane():
    async with playground() as ui:
        for formula in ("p ∝ q^(1/T)", "p(sentence) =", "[SoS] I have a pen [EoS]", "count(context, next)"):
            await ui.press("f1" if ui.app.focused is ui.play.editor else "?")
            await ui.sees(formula, "esc close")
            await ui.press("escape", "tab")
        await ui.press("q")
        await ui.until(lambda: ui.app._exit)


async def test_the_palette():
    async with playground() as ui:
        await ui.press("ctrl+p", *"open names")
        await ui.until(lambda: "Open names" in ui.text() and "Open cookbook" not in ui.text())
        await ui.press("enter")
        await ui.sees("900 lines", "lines · chars")


async def test_training_shows_progress_loss_and_neighbours():
    async with playground("kingdom", paused=False) as ui:
        await ui.press("t")
        await ui.answer("/", "king")
        await ui.until(lambda: not ui.app.training_run.active)
        await ui.sees("trained", "100%", "loss", "near king:", "queen")
        assert ui.app.training_run.losses[-1] < ui.app.training_run.losses[0] / 2
        assert ui.play.stream.feed.sentences


async def test_stopping_and_editing_end_training():
    def training():
        return any(thread.name == "train" for thread in threading.enumerate())

    async with playground("kingdom", training=Training(epochs=100_000)) as ui:
        for stop in (["t"], ["e", "x"]):
            await ui.press("t")
            await ui.until(lambda: ui.app.training_run.vectors)
            await ui.press(*stop)
            assert not (ui.app.training_run and ui.app.training_run.active)
            await ui.until(lambda: not training())


@pytest.mark.parametrize("no_color", [False, True])
@pytest.mark.parametrize("tokens", ["words", "spaces", "chars"])
async def test_an_awkward_corpus_through_every_pane(write, monkeypatch, tokens, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    path = write("[b]\x1b[2J[@click=app.quit].txt", AWKWARD)
    async with playground(path, reading=Reading(tokens=tokens, encoding="utf-8"), prompt="[/] \x1b[1m") as ui:
        await ui.sees("[EoS] [/] [@click=app.quit] x", "␛[31mred", "[b]␛[2J")
        ui.play.stream.step(60)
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
        colour.rich_color.downgrade(ColorSystem.EIGHT_BIT) for colour in Ink(theme, False, True).colours[1:-2]
    ]
    lightness = [rgb_to_lab(Color(*colour.get_truecolor())).L for colour in shown]
    assert lightness == sorted(lightness, reverse=not theme.dark) and len(set(lightness)) > 8
