"""The stream's finished texts, with their tally and the favourites among them."""

from collections import deque

from tui_textgen.engine.sampling.batch import Sentence, plain_output
from tui_textgen.session.events import EventBus, StreamChanged
from tui_textgen.session.items import StreamItem

HISTORY = 500
_TALLIED = 100


class History:
    def __init__(self, events: EventBus) -> None:
        self._events = events
        self.items: deque[StreamItem] = deque(maxlen=HISTORY)
        self.count = 0  # of all, including those that `items` has dropped
        self.given: set[str] = set()  # every text so far, while they are to be unique
        self.tally: deque[Sentence] = deque(maxlen=_TALLIED)  # sampled wholly under the present settings
        self.pinned_tally: deque[Sentence] = deque(maxlen=_TALLIED)
        self.favourites: list[StreamItem] = []  # they outlive the items, and the model
        self.has_unsaved_favourites = False

    @property
    def sentences(self) -> list[Sentence]:
        return [item.sentence for item in self.items if item.sentence]

    @property
    def newest(self) -> StreamItem | None:
        return next(reversed(self.items), None)

    def newest_of(self, branches: object) -> StreamItem | None:
        """The last of these branches to have been finished."""
        return next((item for item in reversed(self.items) if item.branches is branches), None)

    def add(self, item: StreamItem, is_tallied: bool, is_unique: bool) -> None:
        self.items.append(item)
        self.count += 1
        if item.sentence and is_unique:
            self.given.add(item.sentence.text)
        for tally, each in ((self.tally, item), (self.pinned_tally, item.pinned)):
            if each and each.sentence and is_tallied:
                tally.append(each.sentence)

    def clear(self) -> None:
        self.items.clear()
        self.given.clear()
        self.count = 0

    def clear_tallies(self) -> None:
        self.tally.clear()
        self.pinned_tally.clear()

    def toggle_favourite(self, item: StreamItem) -> None:
        if item in self.favourites:
            self.favourites.remove(item)
        else:
            self.favourites.append(item)
        self.has_unsaved_favourites = bool(self.favourites)
        self._events.emit(StreamChanged())

    def written(self, favourites: bool) -> str:
        """The finished texts, or just the favourites, as `generate` would print them."""
        items = self.favourites if favourites else self.items
        texts = [item.sentence.text for item in items if item.sentence]
        return plain_output(texts, any(item.has_line_ends for item in items)) + "\n" * bool(texts)
