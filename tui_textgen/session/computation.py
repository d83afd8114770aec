"""A value that a view asks for, computed in the background."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Concatenate, Generic, ParamSpec, TypeVar

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress
from tui_textgen.session.events import Computed
from tui_textgen.session.jobs import Job
from tui_textgen.session.store import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Computation(Generic[Arguments, Result]):
    """`compute` yields its result, perhaps after partial ones. The last one stays until another comes."""

    def __init__(
        self,
        store: Store,
        name: str,
        compute: Callable[Concatenate[Progress, Arguments], Iterable[Result]],
        queued: bool = False,
    ) -> None:
        """A new request cancels the one under way or, if `queued`, waits for it."""
        self._store, self.name, self._compute, self._queued = store, name, compute, queued
        self._request: object = None
        self._waiting: Callable[[Progress], Iterable[Result]] | None = None
        self.result: Result | None = None
        self.is_current = False  # the result, or the problem, is that of the latest request
        self.problem = self.activity = ""

    def request(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        """Does nothing if this is the latest request again."""
        if (args, kwargs) != self._request:
            self._request, self.is_current = (args, kwargs), False
            self._waiting = lambda progress: self._compute(progress, *args, **kwargs)
            if not (self._queued and self._store.jobs.running(self.name)):
                self._start()

    def clear(self) -> None:
        self._store.jobs.cancel(self.name)
        self._request = self._waiting = self.result = None
        self.is_current, self.problem = False, ""

    def _start(self) -> None:
        if compute := self._waiting:
            self._waiting = None
            self._store.jobs.start(self.name, partial(self._work, compute), self._finish, self._fail)

    def _work(self, compute: Callable[[Progress], Iterable[Result]], job: Job) -> Result | None:
        def progress(activity: str, _: float) -> None:
            job.checkpoint()
            if job.due():
                job.post(self._show_activity, activity)

        result = None
        for result in compute(progress):
            job.post(self._show, result)
        return result

    def _show_activity(self, activity: str) -> None:
        self.activity = activity
        self._store.events.emit(Computed(self.name))

    def _show(self, result: Result | None, problem: str = "") -> None:
        if result is None or result is not self.result or not self.is_current:
            self.result, self.problem, self.is_current = result, problem, self._waiting is None
            self._show_activity("")

    def _finish(self, result: Result | None) -> None:
        self._show(result)
        self._start()

    def _fail(self, error: TextgenError) -> None:
        self._show(None, error.message)
        self._start()
