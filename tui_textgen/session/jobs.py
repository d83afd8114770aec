"""Background work. Jobs run on daemon threads, as quitting must not wait for a compiler that cannot stop."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from tui_textgen.engine.errors import TextgenError, reason

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
# Has a function called on the session's own thread. It is safe to use from any thread.
Post = Callable[[Callable[[], None]], object]
_Deliver = Callable[["Job", Callable[[], object]], object]

_REPORT_EVERY = 0.1
_LONGEST_WAIT = 0.05


class _CancelledError(BaseException):
    """Not an Exception, so that no library on the way out mistakes it for its own failure."""


class Job:
    """What a piece of work can do from its own thread."""

    def __init__(self, deliver: _Deliver, released: threading.Event) -> None:
        self.cancelled = threading.Event()
        self._deliver, self._released = deliver, released
        self._reported = time.monotonic()

    def give_way(self) -> None:
        """Leave the interpreter to the interface while it answers a key."""
        if not self._released.wait(_LONGEST_WAIT):
            self._released.set()  # the key changed nothing on screen

    def checkpoint(self, *_: object) -> None:
        """Give way, and stop here if cancelled. It can serve as a `Progress` that shows nothing."""
        self.give_way()
        if self.cancelled.is_set():
            raise _CancelledError

    def sleep(self, seconds: float) -> None:
        self.cancelled.wait(seconds)
        self.checkpoint()

    def due(self) -> bool:
        """True a few times a second."""
        if time.monotonic() - self._reported < _REPORT_EVERY:
            return False
        self._reported = time.monotonic()
        return True

    def post(
        self, call: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> None:
        """Make a call on the session's thread, unless this job has been cancelled by then."""
        self._deliver(self, partial(call, *args, **kwargs))


class Jobs:
    """There is at most one job of each name: starting another cancels it."""

    def __init__(self, post: Post, warn: Callable[[TextgenError], object]) -> None:
        self._post, self._warn = post, warn
        self._current: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._released = threading.Event()
        self._released.set()
        self.last_fault: BaseException | None = None  # a failure that no input explains

    def start(
        self,
        name: str,
        work: Callable[[Job], Result],
        done: Callable[[Result], object] = lambda _: None,
        failed: Callable[[TextgenError], object] | None = None,
    ) -> None:
        """`done` or `failed` is called on the session's thread. By default a failure is a warning."""

        def finish(call: Callable[[], object]) -> None:
            del self._current[name]
            call()

        def fail(error: BaseException) -> None:
            job.post(finish, partial(failed or self._warn, self._explained(error)))

        def run() -> None:
            try:
                job.post(finish, partial(done, work(job)))
            except _CancelledError:
                pass
            except BaseException as error:  # a panic in a Rust library is not an Exception
                fail(error)

        self.cancel(name)
        job = Job(lambda *args: self._post(partial(self._deliver, *args)), self._released)
        self._current[name] = job
        thread = threading.Thread(target=run, name=name, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        try:
            thread.start()
        except RuntimeError:  # the system has no room for another thread
            fail(MemoryError())

    def cancel(self, *names: str) -> None:
        for name in names:
            if job := self._current.pop(name, None):
                job.cancelled.set()

    def cancel_all(self) -> None:
        self.cancel(*self._current)

    def running(self, name: str) -> bool:
        return name in self._current

    @property
    def any_thread_alive(self) -> bool:
        return any(map(threading.Thread.is_alive, self._threads))

    def hold(self) -> None:
        """Have jobs wait at their next checkpoint, briefly, until `release`."""
        self._released.clear()

    def release(self) -> None:
        self._released.set()

    def report(self, error: Exception) -> None:
        """Warn of a failure, which must not end the session."""
        self._warn(self._explained(error))

    def _deliver(self, job: Job, call: Callable[[], object]) -> None:
        if job.cancelled.is_set():  # its result was already on its way
            return
        try:
            call()
        except Exception as error:
            self.report(error)

    def _explained(self, error: BaseException) -> TextgenError:
        if isinstance(error, TextgenError):
            return error
        if isinstance(error, MemoryError):
            return TextgenError("Out of memory. Use less text or less context.")
        self.last_fault = error
        return TextgenError(f"That failed unexpectedly ({type(error).__name__}: {reason(error)[:300]}).")
