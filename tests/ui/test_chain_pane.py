"""The chain pane, from the keyboard."""

import re
import shlex

from driver import playground

from tui_textgen.engine.sampling.stage import STAGES
from tui_textgen.ui.play.panes.chain import ChainPane


def rows(ui):
    """Each label and its value, from the top down to what is off."""
    pane = ui.app.screen.query_one(ChainPane)
    lines = ["".join(text for text, _ in line) for line in pane.paint(40, 40)]
    above = lines[: next(place for place, line in enumerate(lines) if "off (" in line)]
    return [tuple(re.split(" {2,}", line[2:].strip())) for line in above]


def labels(ui):
    return [label for label, _ in rows(ui)]


async def choose(ui, name):
    pane = ui.app.screen.query_one(ChainPane)
    names = list(pane.rows())
    distance = names.index(name) - names.index(pane.chosen)
    await ui.press(*["down" if distance > 0 else "up"] * abs(distance))
    assert pane.chosen == name


async def test_stages_are_turned_on_and_tuned():
    async with playground() as ui:
        await ui.press("k")
        await ui.sees("Sampler chain", "Stages · after I")
        assert labels(ui) == ["runtime", "temperature"]
        await ui.answer("enter", "1")
        await ui.sees("+ top-k 1")
        assert ui.text().count("✕") == 2  # buy, and the legend
        await ui.press("right", "down", "left", "down", "right", "down")
        await ui.answer("enter", "2")
        await ui.sees("--typical must be from 0 to 1")
        await ui.answer(None, "0.9")
        await choose(ui, "bias")
        await ui.press("right")
        assert rows(ui)[1:] == [
            ("bias", "have=0.5"),
            ("temperature", "1.00"),
            ("top-k", "2"),
            ("top-p", "0.98"),
            ("min-p", "0.01"),
            ("typical", "0.9"),
        ]
        await ui.answer("enter", "have=-inf zebra=1")
        await ui.sees("no token “zebra”")
        await ui.press("k")
        await ui.sees("Transitions", ".667 → 0")
        ui.session.stream.step(50)
        assert {"buy" in sentence.text for sentence in ui.session.stream.history.sentences} == {True}
        await ui.press("escape")
        await ui.sees("Corpus")


async def test_a_secondary_parameter_shows_only_while_its_sampler_is_on():
    async with playground(dry=0.8, presence_penalty=0.5, runtime="llama.cpp") as ui:
        await ui.press("k")
        await ui.sees("Sampler chain")
        assert labels(ui) == ["runtime", "presence", "window", "DRY", "base", "allowed", "temperature"]
        await ui.press("down", "right")
        assert ("window", "128") in rows(ui)  # from the runtime's 64
        await ui.answer("enter", "all")
        await ui.until(lambda: ui.session.state.chain.penalty_window == 0)
        ui.session.set_sampling(presence_penalty=0)  # from under the pointer
        await ui.until(lambda: "window" not in labels(ui))
        await choose(ui, "dry")
        await ui.press("0")
        assert labels(ui) == ["runtime", "temperature"]


async def test_stages_move_and_the_command_keeps_their_order(cli):
    async with playground("cookbook", top_k=3, min_p=0.5, temperature=3) as ui:
        await ui.press("k", "K")
        assert labels(ui) == ["runtime", "order", "top-k", "temperature", "min-p"]
        await ui.press("K", "J")
        assert labels(ui) == ["runtime", "temperature", "top-k", "min-p"]
        await ui.press("up", "shift+down", "shift+down", "shift+down")
        assert labels(ui)[2:] == ["top-k", "min-p", "temperature"]
        ui.session.stream.step(100)
        await ui.press("y")
        streamed = [sentence.text for sentence in ui.session.stream.history.sentences]
        await ui.press("down", "K")
        await ui.sees("Only a stage that is on")
        await choose(ui, "runtime")
        await ui.press("left", "left")
        assert rows(ui) == [("runtime", "vllm"), ("temperature", "3.00"), ("min-p", "0.5"), ("top-k", "3")]
    assert streamed and cli(*shlex.split(ui.app.clipboard)[1:]).lines[: len(streamed)] == streamed


async def test_what_does_not_run_is_marked_and_the_help_has_every_formula():
    async with playground(top_k=1, mirostat=5, runtime="llama.cpp") as ui:
        await ui.press("k")
        await ui.sees("▸ top-k ✕", "In llama.cpp, mirostat")
        text = ui.app.screen.query_one(ChainPane).help_text().text
        assert all(stage.formula and stage.formula in text for stage in STAGES)
