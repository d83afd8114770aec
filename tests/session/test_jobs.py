"""Jobs, with the test's own thread as the session's."""

import threading
from queue import SimpleQueue

import pytest

from tui_textgen.engine.errors import TextgenError
from tui_textgen.session.computation import Computation
from tui_textgen.session.events import Event, EventBus, Notice
from tui_textgen.session.state import State
from tui_textgen.session.store import Store


@pytest.fixture
def store():
    posted = SimpleQueue()
    store = Store(State(seed=1), posted.put)
    store.next_call, store.warnings = lambda: posted.get(timeout=30), []
    store.events.subscribe(Notice, lambda notice: store.warnings.append(notice.message))
    return store


def test_a_superseded_result_is_dropped_even_if_it_is_already_on_its_way(store):
    results = []
    store.jobs.start("build", lambda _: "old", results.append)
    old = store.next_call()
    store.jobs.start("build", lambda _: "new", results.append)
    new = store.next_call()
    for deliver in (old, new, old):
        deliver()
    assert results == ["new"] and not store.jobs.running("build") and not store.warnings


def test_a_cancelled_job_stops_at_its_next_checkpoint(store):
    started, reached = threading.Event(), []

    def work(job):
        reached.append(threading.current_thread())
        started.set()
        job.cancelled.wait(30)
        job.checkpoint()
        reached.append("the end")

    store.jobs.start("build", work)
    started.wait(30)
    store.jobs.cancel("build")
    reached[0].join(30)
    assert len(reached) == 1 and not store.jobs.any_thread_alive


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (TextgenError("Lower --context."), "Lower --context."),
        (MemoryError(), "Out of memory"),
        (KeyError("x"), "KeyError"),
        (SystemExit(3), "SystemExit"),
    ],
)
def test_any_failure_becomes_a_warning(store, error, said):
    def work(_):
        raise error

    store.jobs.start("build", work)
    store.next_call()()
    assert len(store.warnings) == 1 and said in store.warnings[0] and not store.jobs.running("build")


def test_so_does_a_failure_in_using_the_result(store):
    store.jobs.start("build", lambda _: 0, lambda result: 1 / result)
    store.next_call()()
    assert "ZeroDivisionError" in store.warnings[0]


@pytest.mark.parametrize(("queued", "shown"), [(False, [9]), (True, [1, 9])])
def test_a_computation_ends_on_its_latest_request(store, queued, shown):
    square, results = Computation(store, "square", lambda _, x: [x * x], queued), []
    for x in (1, 2, 3, 3):
        square.request(x)
    while store.jobs.running("square"):
        store.next_call()()
        results.append(square.result)
    assert list(dict.fromkeys(filter(None, results))) == shown and square.is_current


def test_every_listener_hears_events_in_the_order_that_they_happened():
    class Cause(Event):
        pass

    class Effect(Event):
        pass

    events, heard = EventBus(), []
    events.follow(lambda: events.emit(Effect()), Cause)
    for kind in (Cause, Effect):
        events.subscribe(kind, lambda event: heard.append(type(event)))
    events.emit(Cause())
    assert heard == [Cause, Effect]
