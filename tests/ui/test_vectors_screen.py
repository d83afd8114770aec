import numpy as np
import pytest
from driver import playground

import tui_textgen as tt
from tui_textgen.engine.settings import Training


async def vectors_screen(ui):
    await ui.press("3")
    await ui.sees("Next run")
    return ui.app.screen


async def train(ui):
    await ui.press("t")
    await ui.until(lambda: not ui.app.trainer.active)


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr("tui_textgen.ui.runs._SHORTEST_RUN", 0)


@pytest.mark.parametrize("size", [(80, 24), (200, 55)])
async def test_training_querying_and_the_map(size):
    async with playground("kingdom", size=size) as ui:
        screen = await vectors_screen(ui)
        await ui.press(*"v.uw", "escape")
        await train(ui)
        await ui.sees("trained", "loss", "Map · 1 skip-gram")
        await ui.press("e", *"king - man + wom")
        await ui.sees("“wom” has no vector")
        await ui.press("right")
        await ui.until(lambda: screen.views.map.lit[1][:1] == ("queen",))
        assert ui.text().count("queen") >= 2
        await ui.press("escape", "z", "left", "up")
        assert screen.views.map.centre == pytest.approx((-0.135, 0.135))
        await ui.answer("/", "owl")
        await ui.sees("zoom 4×", "crow")
        await ui.press("home")
        drawn = {
            text
            for line in screen.views.map.paint(*screen.views.map.size)
            for span, _ in line
            for text in span.split()
        }
        assert {word.strip("·") for word in drawn} - {""} <= set(
            ui.app.training_run.vectors.words
        )  # none overprinted


async def test_settings_runs_and_matrices():
    async with playground("kingdom") as ui:
        screen = await vectors_screen(ui)
        await ui.press("right", "down", "right", "down", "down")
        await ui.answer("enter", "0")
        await ui.sees("--dim must be from 1")
        await ui.answer(None, "16")
        assert ui.app.training == Training("cbow", "hierarchical", dim=16)
        await train(ui)
        await ui.press("up", "up", "up", "right", "right")
        await train(ui)
        await ui.sees("1 CBOW tree", "2 SVD")
        for title in (
            "Co-occurrence · window 5",
            "PPMI · window 5",
            "─ Vectors ─",
            "Cosine similarity",
            "Singular values",
        ):
            await ui.press("v")
            await ui.sees(title, " → ")
        await ui.press("tab", "up", "v", "v")
        await ui.answer("/", "owl")
        await ui.sees("owl → ")
        assert ui.app.training_run.number == 1 and screen.views.view == "Co-occurrence"


async def test_pausing_resuming_and_stopping():
    async with playground("kingdom", training=Training(epochs=100_000)) as ui:
        await vectors_screen(ui)
        await ui.press("t")
        await ui.sees("epoch", "left", "words/s")
        await ui.press("space")
        await ui.sees("paused")
        done = ui.app.training_run.done
        await ui.press("space")
        await ui.until(lambda: ui.app.training_run.done > done and not ui.app.trainer.paused)
        await ui.press("space", "t")
        await ui.sees("stopped")
        await ui.answer("w", "v.bin")
        await ui.sees("Saved v.bin")
    assert len(tt.load_vectors("v.bin")) == 169


@pytest.mark.parametrize(
    ("objective", "heading"), [("negative", "noise"), ("hierarchical", "turn 1"), ("softmax", "centre?")]
)
async def test_stepping_through_an_update(objective, heading):
    async with playground("kingdom", training=Training(objective=objective, epochs=2)) as ui:
        lesson = (await vectors_screen(ui)).views.lesson
        await train(ui)
        await ui.press(".")
        await ui.until(lambda: lesson.update)
        await ui.sees(heading, " → ")
        place = lesson.update.place
        await ui.press(".")
        await ui.until(lambda: lesson.update.place > place)


async def test_vectors_as_the_play_screens_model():
    async with playground() as ui:
        await vectors_screen(ui)
        await train(ui)
        await ui.press("u")
        await ui.sees("guess at a nearby word", "cannot write")
        await ui.press(*"+.isk", "escape", "3", "down", "down", "right")
        await train(ui)
        await ui.press("u")
        await ui.sees("guess at the next word", "seen 2 of 3")
        await ui.press("home", "y", "n", "c")
        await ui.answer(None, "pen")
        await ui.until(lambda: ui.play.stream.step(5) or ui.play.stream.feed.entries)
        await ui.sees("I have a pen.", "from vectors")
        await ui.press("3", "u")
        await ui.sees("context 1 (bigram)")


async def test_opening_a_vectors_file():
    tt.Vectors(["[/]owl", "雨", "\x1b[2Jbat"], np.eye(3, dtype=np.float32)).save("a.vec")
    async with playground(vectors="a.vec") as ui:
        await ui.sees("Map · 1 a.vec", "[/]owl", "␛[2Jbat")
        await ui.press("e", "雨", "escape", *"vvvv.u")
        await ui.sees("Cosine similarity", "Only a skip-gram")
