"""The session, with no screen."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from driver import headless

import tui_textgen as tt
from tui_textgen.engine.settings import Constraints, EmbeddingOptions, NgramOptions, ReadOptions
from tui_textgen.session.command import generate_command
from tui_textgen.session.events import ModelChanged, StateChanged
from tui_textgen.session.folders import state_folder
from tui_textgen.session.history import HISTORY


def leftovers(session):
    session.until(lambda: not session.jobs.running("leftovers"))
    return session.leftovers


def train(session):
    session.toggle_vector_training()
    session.until(lambda: not session.vectors.active)
    return session.vectors.selected


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr("tui_textgen.session.vectors._SHORTEST_RUN", 0)


def test_it_loads_no_interface():
    code = (
        "import sys, tui_textgen.session.session; sys.exit('textual' in sys.modules or 'rich' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_command_gives_one_event_and_a_new_plain_state():
    with headless() as session:
        heard, before = [], session.state
        session.events.subscribe(StateChanged, heard.append)
        session.set_sampling(temperature=2)
        session.set_sampling(temperature=2)
        assert [(each.old, each.new) for each in heard] == [(before, session.state)]
        assert before.chain.temperature == 1
        assert '"temperature": 2' in json.dumps(asdict(session.state))
        assert not session.jobs.running("build")


def test_only_the_last_of_several_edits_becomes_the_model():
    with headless() as session:
        sizes = []
        session.events.follow(lambda: sizes.append(len(session.snapshot.model.corpus)), ModelChanged)
        session.until(lambda: not session.jobs.running("leftovers"))
        session.set_ngram(NgramOptions(2))
        finished = session.posted.get(timeout=30)  # the build is done, but has not been delivered
        session.type("Owls hunt. ")
        finished()
        session.settle()
        assert sizes == [4] and session.snapshot.model.context == 2


def test_the_stream_and_its_pinned_counterpart_are_what_generate_gives():
    model = tt.NgramModel(tt.read("cookbook"))
    with headless("cookbook") as session:
        session.toggle_pin()
        session.set_sampling(temperature=0.5)
        assert session.write(5) == tt.generate_texts(model, 5, seed=1, temperature=0.5)
        assert [item.pinned.sentence.text for item in session.stream.history.items] == tt.generate_texts(
            model, 5, seed=1
        )


def test_the_stream_under_constraints_and_its_command(cli):
    with headless("lighthouse", ngram=NgramOptions(add_k=0.5)) as session:
        session.update(replace(session.state, constraints=Constraints(contains="gull", max_chars=90)))
        assert session.write(30) == cli(*shlex.split(session.generate_command())[1:]).lines


def test_the_command_is_quoted_for_windows(monkeypatch):
    import mslex

    with headless(prompt='He said "a & b"') as session:
        state = replace(session.state, sources=("C:\\My texts\\it's.txt",))
    monkeypatch.setattr(sys, "platform", "win32")
    words = mslex.split(generate_command(state, 10, True))
    assert words[2:5] == [*state.sources, "--prompt", state.prompt]


def test_the_stream_keeps_a_bounded_history():
    with headless(prompt="I buy") as session:
        session.stream.step(4 * HISTORY)
        assert len(session.stream.history.items) == HISTORY < session.stream.history.count
        assert all(sentence.text.startswith("I buy a") for sentence in session.stream.history.sentences)


def test_steering_takes_the_token_and_pauses():
    with headless(temperature=0) as session:
        stream = session.stream
        assert session.write(1) == ["I have a pen."]
        assert session.steering.rewind(stream.history.items[0], 1) and stream.paused
        stream.pick(stream.model.tokenizer.token_of("buy"))
        assert session.write(2)[1] == "I buy a pen."


def test_a_draft_is_left_alone_while_its_owner_lives_and_keeps_its_reading(write):
    path = write("n.txt", "Owls hunt mice. Bats eat moths.")
    with headless(path, reading=ReadOptions(tokens="chars")) as first:
        first.type("Old ")
        first.until(lambda: not first.jobs.running("draft"))
        with headless() as second:
            assert leftovers(second) == []
    with headless() as session:
        session.document.restore(*leftovers(session))
        session.settle()
        assert next(session.snapshot.model.corpus.items())[:4] == list("Old ")
        asyncio.run(session.document.save())
    assert path.read_text().startswith("Old Owls") and not list(state_folder().glob("drafts/*"))


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("earlier_writes", [0, 1])
def test_a_kill_in_the_middle_of_a_draft_leaves_no_copy_behind(earlier_writes):
    code = f"""
import os
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.document import Document
from tui_textgen.session.drafts import Draft, Edits
draft, edits = Draft(), Edits(Document("a", None), ("private",), ReadOptions(), 1)
for _ in range({earlier_writes}):
    draft.write(edits)
os.fsync = lambda _: os.kill(os.getpid(), 9)
draft.write(edits)
"""
    subprocess.run([sys.executable, "-c", code])
    assert list(state_folder().glob("drafts/.*.tmp"))
    with headless() as session:
        assert len(leftovers(session)) == earlier_writes
        for each in session.leftovers:
            each.draft.clear()
            each.draft.release()
    assert not list((state_folder() / "drafts").iterdir())


def test_a_run_outlives_an_edit_whether_finished_or_not():
    with headless("kingdom") as session:
        run = train(session)
        assert run.losses[-1] < run.losses[0] / 2
        session.type("x")
        assert session.vectors.selected is run
        session.settle()
        session.toggle_vector_training()
        session.type("y")
        session.until(lambda: not session.vectors.active)
        assert session.vectors.selected.status == "trained"


def test_pausing_holds_a_run_and_stopping_ends_its_thread():
    with headless("kingdom", embedding=EmbeddingOptions(epochs=100_000)) as session:
        runs = session.vectors
        session.toggle_vector_training()
        session.until(lambda: runs.selected.model)
        runs.pause_or_resume()
        assert runs.paused
        done = runs.selected.done
        runs.pause_or_resume()
        session.until(lambda: runs.selected.done > done)
        runs.pause_or_resume()
        session.toggle_vector_training()
        assert runs.selected.status == "stopped" and "queen" in runs.selected.model
        for thread in threading.enumerate():
            if thread.name == "vectors":
                thread.join(30)
                assert not thread.is_alive()


def test_long_runs_are_never_dropped_from_the_list_or_lost_on_closing(monkeypatch):
    monkeypatch.setattr("tui_textgen.session.vectors._QUICK_RUN", 0)
    with headless(embedding=EmbeddingOptions(epochs=2)) as session:
        matrices = [train(session).model.matrix for _ in range(9)]
        assert len(session.vectors.unsaved) == 9
        asyncio.run(session.vectors.save(session.vectors.selected, Path("saved.npz")))
    with headless() as session:
        assert len(leftovers(session)) == 8
        asyncio.run(session.leftovers[0].move_to(Path("back.txt")))
    assert any((tt.load_vectors("back.txt").matrix == matrix).all() for matrix in matrices)
    assert len(list(state_folder().glob("unsaved/*"))) == 7


def test_only_the_first_words_of_a_vector_file_are_read():
    tt.embed(tt.read("pen"), epochs=1).save("v.vec")
    with headless(vectors="v.vec", limit=3) as session:
        session.until(lambda: session.vectors.selected)
        assert len(session.vectors.selected.model) == 3 and not session.has_unsaved_work


def test_a_limit_on_one_vector_file_does_not_cut_recovered_vectors_short(monkeypatch):
    monkeypatch.setattr("tui_textgen.session.vectors._QUICK_RUN", 0)
    with headless("kingdom", embedding=EmbeddingOptions(epochs=1)) as session:
        vectors = train(session).model
    vectors.save("v.vec")
    with headless(vectors="v.vec", limit=3) as session:
        asyncio.run(leftovers(session)[0].move_to(Path("back.npz")))
    assert tt.load_vectors("back.npz").words == vectors.words


def test_a_model_that_could_not_be_kept_is_not_offered_back(monkeypatch):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("tui_textgen.session.vectors._QUICK_RUN", 0)
    with headless(embedding=EmbeddingOptions(epochs=1)) as session:
        train(session)
        monkeypatch.setattr(session.vectors, "write", disk_full)
        assert "could not be kept" in session.close()[0]
    with headless() as session:
        assert leftovers(session) == []


async def test_a_text_that_is_opened_during_a_save_keeps_its_own_file(write):
    first, second = write("a.txt", "Owls hunt."), write("b.txt", "Bats fly.")
    with headless(first) as session:
        session.type("Old ")
        session.document.open((str(second),), ReadOptions())
        saving = asyncio.create_task(session.document.save())
        await asyncio.sleep(0)  # lets it begin
        session.settle()
        await saving
        assert not session.has_unsaved_work
        session.type("Young ")
        await session.document.save()
    assert (first.read_text(), second.read_text()) == ("Old Owls hunt.", "Young Bats fly.")


def test_the_stream_stops_if_the_model_refuses_the_pinned_chain(monkeypatch):
    monkeypatch.setattr(tt.NgramModel, "refusal", lambda _, chain: "Too hot." * (chain.temperature > 1))
    with headless(temperature=2) as session:
        session.toggle_pin()
        session.set_sampling(temperature=1)
        assert session.stream.live is None and session.stream.problem == "Too hot."
        session.toggle_pin()
        assert session.write(1)
