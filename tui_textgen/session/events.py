"""What a session tells its listeners. They read whatever else they need from the session."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.sampling.sequence import Step
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.session.state import State


class Event:
    pass


@dataclass(eq=False, repr=False)
class StateChanged(Event):
    old: State
    new: State


@dataclass(eq=False, repr=False)
class TextChanged(Event):
    """The text was edited, or another was opened."""

    opened: bool


class StatusChanged(Event):
    """The text was saved, or the activity that is shown beside it changed."""


@dataclass(eq=False, repr=False)
class ModelChanged(Event):
    other_text: bool  # it is not of the same document as the last one


@dataclass(eq=False, repr=False)
class TokenSampled(Event):
    step: Step | None  # None if the stream had to wait


class StreamChanged(Event):
    """In any way but by a step: it was restarted, steered or paused, or what it waited for has come."""


class RowSelected(Event):
    pass


class RunsChanged(Event):
    """A training run began, went on, ended or was selected."""


class VectorsOpened(Event):
    pass


@dataclass(eq=False, repr=False)
class Computed(Event):
    """A `Computation` has something new to show."""

    name: str


@dataclass(eq=False, repr=False)
class Notice(Event):
    message: str
    is_warning: bool = False


@dataclass(eq=False, repr=False)
class ColumnNeeded(Event):
    """A table could be opened if the user chose one of its columns."""

    sources: tuple[str, ...]
    reading: ReadOptions
    problem: str
    columns: dict[str, str]  # each heading, with an example of its cells


class LeftoversFound(Event):
    """An earlier session ended with work that was not saved."""


@dataclass(eq=False, repr=False)
class StartFailed(Event):
    """What the session was started with cannot be opened, and ending it now would lose nothing."""

    error: TextgenError


AnyEvent = TypeVar("AnyEvent", bound=Event)


class EventBus:
    def __init__(self) -> None:
        self._handlers: dict[type[Event], list[Callable[[Any], object]]] = defaultdict(list)
        self._queue: deque[Event] = deque()

    def subscribe(self, kind: type[AnyEvent], handler: Callable[[AnyEvent], object]) -> None:
        self._handlers[kind].append(handler)

    def follow(self, handler: Callable[[], object], *kinds: type[Event]) -> None:
        """For a handler that needs only to know that something has changed."""
        for kind in kinds:
            self.subscribe(kind, lambda _: handler())

    def emit(self, event: Event) -> None:
        """An event that a handler emits waits its turn, so every listener hears them in the same order."""
        self._queue.append(event)
        if len(self._queue) > 1:
            return
        try:
            while self._queue:
                for handler in list(self._handlers[type(self._queue[0])]):
                    handler(self._queue[0])
                self._queue.popleft()
        finally:
            self._queue.clear()

    def unsubscribe_all(self) -> None:
        self._handlers.clear()
