"""Passages, unique texts and favourites in the stream, with no screen."""

import gc
import shlex
import threading
import weakref
from dataclasses import replace
from types import SimpleNamespace

import pytest
from driver import headless

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import Constraints, NgramOptions, ReadOptions
from tui_textgen.session import inference
from tui_textgen.session.folders import state_folder
from tui_textgen.session.history import HISTORY


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": Constraints(sentences=3, max_chars=250)},
        {"constraints": Constraints(sentences=2, ends_with="sea"), "ngram": NgramOptions(1, "kneser-ney")},
        {
            "constraints": Constraints(lines=2, unique=True),
            "chain": Chain.of(repeat_penalty=2),
            "prompt": "The",
        },
        {"constraints": Constraints(sentences=2), "reading": ReadOptions("none")},
        {"constraints": Constraints(lines=1), "reading": ReadOptions("none", "chars")},
    ],
)
def test_the_stream_gives_what_its_command_gives(cli, options):
    with headless("lighthouse", **options) as session:
        texts = session.write(4)
        printed = cli(*shlex.split(session.generate_command())[1:], "--json").json[:4]
        assert texts == [each["text"] for each in printed]
        assert [
            "".join(text for text, _ in item.pieces).strip() for item in session.stream.history.items
        ] == texts
        logprobs = [each.logprob for each in session.stream.history.sentences]
        assert logprobs == pytest.approx([each["logprob"] for each in printed])


def test_a_unique_stream_says_when_there_are_no_more_whatever_the_temperature_did():
    with headless(constraints=Constraints(unique=True)) as session:
        session.write(2)
        session.set_sampling(temperature=2)
        assert len(set(session.write(4))) == 4
        session.until(lambda: session.stream.problem)
        assert "no more after 4 different texts" in session.stream.problem


def test_favourites_outlive_the_history_and_are_printed_if_never_written():
    with headless() as session:
        stream, texts = session.stream, session.write(3)
        for item in (
            stream.history.items[2],
            stream.history.items[0],
            stream.history.items[1],
            stream.history.items[1],
        ):
            stream.history.toggle_favourite(item)
        while stream.history.count < HISTORY + 5:
            stream.step(100)
        assert stream.history.written(favourites=True) == f"{texts[2]}\n{texts[0]}\n"
        path = state_folder() / "favourites.txt"
        assert session.close() == [f"Your favourites, also kept in {path}:\n{texts[2]}\n{texts[0]}"]
        assert path.read_text() == f"{texts[2]}\n{texts[0]}\n\n"


def test_a_passage_can_be_steered_after_the_temperature_has_turned():
    with headless("lighthouse", constraints=Constraints(sentences=2)) as session:
        session.write(1)
        session.set_sampling(temperature=2)
        session.write(3)
        assert session.steering.rewind(session.stream.history.items[0], 2)


def test_a_text_that_is_taken_up_again_under_impossible_constraints_is_dropped():
    with headless("lighthouse", reading=ReadOptions("none"), max_tokens=5) as session:
        stream, _ = session.stream, session.write(1)
        session.update(replace(session.state, constraints=Constraints(max_chars=100)))
        assert session.steering.rewind(stream.history.items[0], 2)
        stream.step(5)
        session.until(lambda: stream.problem)
        assert len(stream.history.items) == 1 and "has no end" in stream.problem


def test_going_on_asks_a_silent_server_again(monkeypatch):
    monkeypatch.setattr(inference, "PATIENCE", 0)
    hung, answered = threading.Event(), threading.Event()
    answers = iter([hung.wait, answered.set])
    server = SimpleNamespace(top_tokens=20, rows=lambda states: next(answers)())
    with headless() as session:
        worker = session.stream.inference
        worker.request(server, 1)
        session.until(lambda: worker.status == "Waiting for the server…")
        session.stream.pause()
        session.stream.pause(False)
        worker.request(server, 1)
        assert answered.wait(10)
        hung.set()


def test_a_text_that_leaves_the_history_is_freed_without_the_cycle_collector():
    with headless("lighthouse") as session:
        session.write(2)
        first = weakref.ref(session.stream.history.items[0])
        gc.disable()
        try:
            session.stream.history.clear()
            assert first() is None
        finally:
            gc.enable()
