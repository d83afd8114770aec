"""Every worker thread.

They are daemon threads and not Textual's workers, because quitting waits for those, and compiling a kernel
cannot be interrupted.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from textual.message import Message

from tui_textgen.engine.errors import TextgenError

Result = TypeVar("Result")

_REPORT_EVERY = 0.1
_LONGEST_WAIT = 0.05


class _CancelledError(BaseException):
    """Not an Exception, so that no library on the way out mistakes it for its own failure."""


@dataclass
class JobNews(Message):
    """A call to make on the interface's thread, unless the job has been superseded by then."""

    job: "Job"
    call: Callable[[], object]
    is_last: bool = False


class Job:
    """What a running piece of work can do."""

    def __init__(self, name: str, post: Callable[[Message], object], clear_road: threading.Event) -> None:
        self.name = name
        self.cancelled = threading.Event()
        self._post, self._clear_road = post, clear_road
        self._reported = time.monotonic()

    def give_way(self) -> None:
        """Leave the interpreter to the interface while it answers a key."""
        if not self._clear_road.wait(_LONGEST_WAIT):
            self._clear_road.set()  # the key changed nothing on screen

    def checkpoint(self) -> None:
        """Give way, and stop here if cancelled."""
        self.give_way()
        if self.cancelled.is_set():
            raise _CancelledError

    def due(self) -> bool:
        """True a few times a second."""
        if time.monotonic() - self._reported < _REPORT_EVERY:
            return False
        self._reported = time.monotonic()
        return True

    def tell(self, call: Callable[..., object], *arguments: Any, is_last: bool = False) -> None:
        self._post(JobNews(self, partial(call, *arguments), is_last))


class Jobs:
    """At most one job of each name counts; starting another cancels it."""

    def __init__(self, post: Callable[[Message], object]) -> None:
        self._post = post
        self._current: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._clear_road = threading.Event()
        self._clear_road.set()

    def start(
        self,
        name: str,
        work: Callable[[Job], Result],
        done: Callable[[Result], object],
        failed: Callable[[TextgenError], object],
    ) -> None:
        def run() -> None:
            try:
                job.tell(done, work(job), is_last=True)
            except _CancelledError:
                pass
            except TextgenError as error:
                job.tell(failed, error, is_last=True)
            except MemoryError:
                job.tell(failed, TextgenError("Out of memory. Use less text or less context."), is_last=True)
            except Exception as error:
                job.tell(_raise, error, is_last=True)

        self.cancel(name)
        job = self._current[name] = Job(name, self._post, self._clear_road)
        thread = threading.Thread(target=run, name=name, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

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

    def deliver(self, news: JobNews) -> None:
        if self._current.get(news.job.name) is news.job:
            if news.is_last:
                del self._current[news.job.name]
            news.call()

    def hold(self) -> None:
        """Have jobs wait at their next checkpoint, briefly, until `release`."""
        self._clear_road.clear()

    def release(self) -> None:
        self._clear_road.set()


def _raise(error: Exception) -> None:
    raise error
