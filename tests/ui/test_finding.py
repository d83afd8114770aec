"""Loops, the tally, branches and the sweep's keys, on n-grams and on a tiny chat model."""

import math
import random
import re
import threading

import pytest
from driver import headless, playground, shake
from llama import write_gguf
from rich.cells import cell_len
from rich.style import Style

from tui_textgen.engine.llm.local import LocalModel
from tui_textgen.engine.sampling.sweep import settings
from tui_textgen.engine.settings import Constraints
from tui_textgen.ui.theme import DARK, palette_for
from tui_textgen.ui.widgets.wrapping import WrappedText

LOOPING = "Then the cat sat on the cat sat on the cat sat on the mat."


@pytest.fixture
def chat(tmp_path):
    pytest.importorskip("llama_cpp")
    return write_gguf(tmp_path / "tiny.gguf")


@pytest.fixture
def passes(monkeypatch):
    """The thread of each run of the model."""
    threads, run = [], LocalModel._run

    def counting(model, states):
        threads.append(threading.current_thread().name)
        return run(model, states)

    monkeypatch.setattr(LocalModel, "_run", counting)
    return threads


def text_of(item):
    return "".join(text for text, _ in item.pieces).strip()


async def finish(ui):
    stream, count = ui.session.stream, ui.session.stream.history.count
    await ui.until(lambda: stream.history.count > count or (stream.is_ready and stream.step()))


async def choose(ui, setting):
    for _ in settings():
        if ui.app.focused.setting != setting:
            await ui.press("down")


def test_wrapping_loses_nothing_and_fits():
    rng, palette = random.Random(1), palette_for(DARK, False)
    for _ in range(500):
        pieces = rng.choices(
            ["a", " cat", " ", "\n", "雨が", "", "x" * 30, "   ", " é", " \u0301"], k=rng.randrange(30)
        )
        width, is_prose = rng.randint(4, 25), rng.random() < 0.5
        text = WrappedText([(piece, Style()) for piece in pieces], width, palette, is_prose)
        lines = ["".join(part for part, _ in text.line(index)) for index in range(len(text))]
        assert "".join("".join(lines).split()) == "".join("".join(pieces).split())
        assert max(map(cell_len, lines)) <= width
    code = WrappedText([("if it rains:\n    stay in the", Style()), (" house", Style())], 16, palette, True)
    lines = ["".join(part for part, _ in code.line(index)) for index in range(len(code))]
    assert lines == ["if it rains:", "    stay in the", "house"]


@pytest.mark.parametrize("no_color", [False, True])
async def test_a_loop_is_marked_as_it_forms_and_tallied(write, monkeypatch, no_color):
    monkeypatch.setenv("NO_COLOR", "1") if no_color else monkeypatch.delenv("NO_COLOR", raising=False)
    options = {"context": 1, "temperature": 0, "max_tokens": 23, "size": (80, 24)}
    async with playground(write("cat.txt", LOOPING), **options) as ui:
        ui.session.stream.step(8)
        await ui.sees("the cat sat▌")
        assert "↻" not in ui.text()
        ui.session.stream.step(4)
        await ui.sees("↻")
        pane = ui.app.screen.stream
        spans = [span for line in pane.paint(*pane.size) for span in line if span[0].strip() == "cat"]
        first, *others = ((style.reverse, style.bgcolor, style.underline) for _, style in spans)
        assert len(others) == 2 and all(each[:2] != first[:2] and not each[2] for each in others)
        ui.session.stream.step(11)
        await ui.sees("75% repetition · 0 ended")
        await ui.press("v")
        ui.session.stream.step(23)
        await ui.until(lambda: ui.text().count("75% rep. · 0/1 ended") == 2)


async def test_the_tally_of_a_toy_corpus_stays_calm():
    async with playground() as ui:
        ui.session.stream.step(100)
        await ui.sees("% new", "distinct")
        assert not re.search("repetition|ended|↻", ui.text())


def test_the_tally_leaves_out_a_text_begun_under_other_settings():
    with headless() as session:
        session.stream.step(2)
        session.set_sampling(temperature=0)
        session.write(2)
        assert list(session.stream.history.tally) == session.stream.history.sentences[1:]


def test_no_branch_is_lost_and_the_interrupted_text_goes_on():
    with headless("lighthouse") as untouched:
        expected = untouched.write(3)
    with headless("lighthouse") as session:
        stream, _ = session.stream, session.write(1)
        first = stream.history.items[0]
        stream.step(2)
        interrupted = text_of(stream.under_way)
        for word in ("sea", "lamp"):
            session.steering.rewind(first, 1)
            stream.pick(stream.model.tokenizer.token_of(word))
        session.write(2)
        opening = first.steps[0].taken.word
        branches = list(map(text_of, first.branches.including(first)))
        assert branches == [expected[0], f"{opening} sea", stream.history.sentences[1].text]
        assert list(first.forks()) == [1] and text_of(stream.under_way) == interrupted
        assert session.write(4)[2:] == expected[1:]


def test_resampling_keeps_the_start_and_takes_other_ways():
    with headless("lighthouse", context=1) as session:
        stream, _ = session.stream, session.write(1)
        first = stream.history.items[0]
        for count in range(2, 6):
            session.steering.resample(first, 2)
            session.write(count)
        assert len({tuple(each.tokens[:2]) for each in stream.history.sentences}) == 1
        assert len({each.text for each in stream.history.sentences}) > 3


async def test_keys_move_between_branches_and_candidates_follow_the_settings():
    async with playground(temperature=0) as ui:
        ui.session.stream.step(5)
        await ui.press("tab", "up", "enter", "}")
        await ui.sees("no other branch")
        await ui.press("right")
        await ui.sees(".33 →    0")
        ui.session.set_sampling(temperature=1)
        await ui.sees(".33 →  .33")
        await ui.press("down", "enter")
        await ui.sees("branch 2 of 2", "I buy▌", "*◆")
        await ui.press("{")
        await ui.sees("branch 1 of 2", "▸ have", "buy ◆")
        await ui.press("end", "up", "down", "enter", "home", ")")  # its own [EoS] again is no new branch
        await ui.press("}")
        await ui.sees("branch 2 of 2", "I buy▌", "▸ buy")
        await ui.press("space")
        await ui.until(
            lambda: ui.session.stream.paused and "I buy" in ui.session.stream.history.sentences[-1].text
        )
        await ui.sees("branch 2 of 2", "[EoS]")
        assert ui.app.screen.stream.chosen.sentence.text.startswith("I buy")
        await ui.press("}")
        assert ui.app.screen.stream.chosen.sentence.text == "I have a pen."
        await ui.press("escape")
        await ui.until(lambda: ui.app.screen.stream.selected is None)


async def test_moving_through_a_long_text(write):
    async with playground(write("cat.txt", LOOPING), context=1, temperature=0, max_tokens=500) as ui:
        ui.session.stream.step(500)
        await ui.press("tab", "up", "enter")
        await ui.sees("token 6/500")
        for key, place in (("end", 500), ("pagedown", 500), ("home", 1), (")", 6), ("pageup", 1)):
            await ui.press(key)
            await ui.sees(f"token {place}/500")
        await ui.press("pagedown")
        await ui.until(lambda: re.search(r"token [12]\d/500", ui.text()))


async def test_all_of_a_tall_text_can_be_read(write):
    numbers = [f"w{number}" for number in range(150)]
    async with playground(write("long.txt", " ".join(numbers) + "."), size=(80, 24), context=1) as ui:
        pane = ui.app.screen.stream

        def shown():
            return set(
                re.findall(r"w\d+", "".join(text for line in pane.paint(*pane.size) for text, _ in line))
            )

        ui.session.stream.step(140)
        await ui.press("tab", "up")
        seen = shown()
        ui.session.stream.step(30)
        assert "w0" in seen and shown() == seen and pane.selected is ui.session.stream.history.items[0]
        while pane.selected:
            seen |= shown()
            await ui.press("pagedown")
        assert seen == set(numbers)


async def test_the_sweep_takes_any_setting_and_turns_it(write):
    async with playground(write("cat.txt", LOOPING), context=1, temperature=0, max_tokens=23) as ui:
        await ui.press("s")
        await ui.sees("repetition 75%", "finished 0%")
        await choose(ui, "repeat_penalty")
        await ui.sees("▲ repeat-penalty off", "repetition 75%")
        await ui.until(lambda: not ui.session.jobs.running("sweep"))
        curves = ui.session.sweep.result
        await ui.press(*["right"] * 9)
        await ui.sees("▲ repeat-penalty 10", "finished 100%")
        assert ui.session.sweep.result is curves
        await ui.press("up", "escape")
        assert not ui.session.jobs.running("sweep")


async def test_a_temperature_key_never_runs_a_chat_model(chat, passes):
    async with playground(chat, max_tokens=12, bias={"[EoS]": -50}) as ui:

        async def turning_is_free():
            await ui.until(lambda: ui.session.stream.is_ready and not ui.session.jobs.running("sweep"))
            count = len(passes)
            await ui.press("+", "+", "-")
            assert len(passes) == count and not ui.session.jobs.running("sweep")

        await ui.sees("no reply yet", "paused")
        await finish(ui)
        await ui.sees("cut at 12 tokens", "0 ended")
        await ui.press("tab", "up", "enter", "end")
        await ui.sees("a finished reply")
        await ui.sees_no("computing")
        await turning_is_free()
        await ui.press("s")
        await turning_is_free()
        await choose(ui, "top_k")
        await turning_is_free()
        await ui.sees("enter samples again")
        await ui.press("enter")
        await ui.sees("up to 12 tokens")
        assert set(passes) == {"inference", "sweep"}


async def test_at_zero_the_stream_rests_on_its_one_reply(chat):
    async with playground(chat, max_tokens=6, temperature=0, bias={"[EoS]": -50}) as ui:
        stream = ui.session.stream
        await ui.sees("reply:")
        await ui.press("space")
        await ui.sees("every reply would be the same", "step 6")
        assert not stream.is_running() and "▌" not in ui.text().split("Stream")[1]
        await ui.press("i")
        await ui.sees("a finished reply", "the model's own figures")
        pane, (reply,) = ui.app.focused, stream.history.items
        figures = "".join(text for text, _ in pane.paint(*pane.size)[1]).split()
        own = [math.exp(step.taken.before) for step in reply.steps]
        assert [float(each.strip("↻")) for each in figures] == pytest.approx(own, rel=0.35)
        await ui.press("escape", "space")
        ui.session.set_sampling(repeat_penalty=1.5)
        await ui.until(lambda: stream.history.count == 2 and stream.is_resting)
        ui.session.set_sampling(temperature=1)
        await ui.until(lambda: stream.history.count > 3)


async def test_a_narrow_stream_keeps_the_ends_of_both_sides_in_sight(write):
    text = " ".join(f"w{number}" for number in range(150)) + "."
    async with playground(write("long.txt", text), size=(80, 24), context=1) as ui:
        await ui.press("v")
        ui.session.stream.step(140)
        pane = ui.app.screen.stream
        lines = ["".join(text for text, _ in line) for line in pane.paint(*pane.size)[:-2]]
        assert "".join(lines).count("w139▌") == 2 and "".join(line[0] for line in lines).split() == ["A", "B"]


async def test_the_sweep_offers_first_what_the_runtime_has():
    async with playground(runtime="ollama") as ui:
        await ui.press("s", "down")
        await ui.sees("Sweep · repeat-penalty")
        await ui.press("right", "k")
        await ui.sees("▸ repeat penalty")


def test_nor_does_it_start_a_search_for_texts_that_fit(chat):
    with headless(chat, max_tokens=3, constraints=Constraints(unique=True)) as session:
        session.write(1)
        session.set_sampling(temperature=2)
        assert not session.jobs.running("prefetch")
        session.stream.step()
        assert len(session.write(2)) == 2


@pytest.mark.parametrize("source", ["lighthouse", "chat"])
async def test_random_keys_break_neither_branches_nor_the_sweep(source, request):
    keys = "a d k k K J v i i i i i i s s s enter enter enter g g g space } } { ) pagedown pageup "
    source = request.getfixturevalue(source) if source == "chat" else source
    async with playground(source, paused=False, max_tokens=10) as ui:
        await shake(ui, random.Random(1), keys * 4, steps=50)
