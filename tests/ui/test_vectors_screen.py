import re

import pytest
from driver import headless, playground

import tui_textgen as tt
from tui_textgen.engine.settings import EmbeddingOptions


async def vectors_screen(ui):
    await ui.press("3")
    await ui.sees("Next run")


async def train(ui):
    await ui.press("t")
    await ui.until(lambda: not ui.session.vectors.active)
    await ui.sees("trained")


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr("tui_textgen.session.vectors._SHORTEST_RUN", 0)


@pytest.mark.parametrize("size", [(80, 24), (200, 55)])
async def test_training_querying_and_the_map(size):
    async with playground("kingdom", size=size) as ui:
        await vectors_screen(ui)
        await ui.press(*"v.uw", "escape")
        await train(ui)
        await ui.sees("trained", "loss", "Map · 1 skip-gram")
        await ui.press("e", *"king - man + wom")
        await ui.sees("“wom” has no vector")
        await ui.press("right")
        await ui.until(lambda: ui.text().count("queen") >= 2)  # the first result, and its place on the map
        await ui.press("escape", "z", "left", "up")
        await ui.sees("zoom 2×")
        await ui.answer("/", "owl")
        await ui.sees("zoom 4×", "crow")
        await ui.press("home")
        await ui.sees("zoom 1×")
        inside = ui.text().partition("─ Map")[2].partition("zoom 1×")[0]
        labels = set(
            re.findall(r"[\w']+", " ".join(line.split("│")[-2] for line in inside.splitlines()[1:-1]))
        )
        assert len(labels) > 20 and labels <= set(tt.read("kingdom").vocabulary.words)  # none is overprinted


async def test_settings_runs_and_matrices():
    async with playground("kingdom") as ui:
        await vectors_screen(ui)
        await ui.press("right", "down", "right", "down", "down")
        await ui.answer("enter", "0")
        await ui.sees("--dim must be from 1")
        await ui.answer(None, "16")
        await train(ui)
        await ui.press("up", "up", "up", "right", "right")
        await train(ui)
        await ui.sees("1 CBOW tree", "2 SVD", "16 dims")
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
        await ui.sees("▸ 1 CBOW tree", "Co-occurrence")


async def test_pausing_resuming_and_stopping():
    async with playground("kingdom", embedding=EmbeddingOptions(epochs=100_000)) as ui:
        await vectors_screen(ui)
        await ui.press("t")
        await ui.sees("epoch", "left", "words/s")
        await ui.press("space")
        await ui.sees("paused")
        await ui.press("space")
        await ui.sees("epoch")
        await ui.press("space", "t")
        await ui.sees("stopped")
        await ui.answer("w", "v.bin")
        await ui.sees("Saved v.bin")
    assert len(tt.load_vectors("v.bin")) == 169


@pytest.mark.parametrize(
    ("objective", "heading"), [("negative", "noise"), ("hierarchical", "turn 1"), ("softmax", "centre?")]
)
async def test_stepping_through_an_update(objective, heading):
    async with playground("kingdom", embedding=EmbeddingOptions(objective=objective, epochs=2)) as ui:
        await vectors_screen(ui)
        await train(ui)
        await ui.press(".")
        await ui.sees(heading, " → ", seconds=120)
        first = ui.text()
        await ui.press(".")
        await ui.until(lambda: ui.text() != first)


async def test_vectors_as_the_play_screens_model():
    async with playground() as ui:
        await vectors_screen(ui)
        await train(ui)
        await ui.press("u")
        await ui.sees("guess at a nearby word", "cannot write")
        await ui.press("l", *"I buy, a cat.")
        await ui.sees("Score · word vectors", "not scored", "3 tokens · 3 unknown")
        await ui.press("escape", "escape", *"+.isk", "escape", "3", "down", "down", "right")
        await train(ui)
        await ui.press("u")
        await ui.sees("guess at the next word", "seen 2 of 3")
        await ui.press("home", "y", "n", "c")
        await ui.answer(None, "pen")
        await ui.until(lambda: ui.session.stream.step(5) or ui.session.stream.history.items)
        await ui.sees("I have a pen.", "from vectors")
        await ui.press("3", "u")
        await ui.sees("context 1 (bigram)")


async def test_opening_a_vectors_file(write):
    write("a.vec", "3 3\n[/]owl 1 0 0\n雨 0 1 0\n\x1b[2Jbat 0 0 1\n")
    async with playground(vectors="a.vec") as ui:
        await ui.sees("Map · 1 a.vec", "[/]owl", "␛[2Jbat")
        await ui.press("e", "雨", "escape", *"vvvv.u")
        await ui.sees("Cosine similarity", "Only a skip-gram")


@pytest.mark.parametrize(("seconds", "asks"), [(1000, False), (0, True)])
async def test_quitting_asks_about_a_run_that_took_a_while(monkeypatch, seconds, asks):
    monkeypatch.setattr("tui_textgen.session.vectors._QUICK_RUN", seconds)
    async with playground("kingdom") as ui:
        await vectors_screen(ui)
        await train(ui)
        await ui.press("q")
        if asks:
            await ui.sees("Unsaved vectors", "on kingdom")
            await ui.press("k", "q")
            await ui.sees("Unsaved vectors")
            await ui.press("s")
            await ui.answer(None, "kept.npz")
        await ui.ends()
    assert not asks or "queen" in tt.load_vectors("kept.npz")
    with headless() as session:
        session.until(lambda: not session.jobs.running("leftovers"))
        assert not session.leftovers
