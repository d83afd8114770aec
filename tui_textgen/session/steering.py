"""Reopens a text of the stream at any token, to inspect it or to continue it another way."""

from dataclasses import replace

from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.session.events import ModelChanged, StreamChanged
from tui_textgen.session.items import StreamItem
from tui_textgen.session.store import Store
from tui_textgen.session.stream import Stream


class Steering:
    def __init__(self, store: Store, stream: Stream) -> None:
        self._store, self._stream = store, stream
        self.reopened: StreamItem | None = None  # the finished text that is being steered
        self._inspected: PartialSequence | None = None
        self._reseeded = 0
        store.events.subscribe(ModelChanged, self._follow_model)

    def reopen(self, item: StreamItem | None) -> None:
        if item is not self.reopened:
            self.reopened = item
            self._store.events.emit(StreamChanged())

    def start_of(self, item: StreamItem, length: int) -> PartialSequence | None:
        """The first `length` tokens of a text. None if that is of an earlier model."""
        live = self._stream.live
        if live is None or item.model() is not live.model:
            return None
        # The limit may have been lowered since, and every token of it must still be open.
        limit = max(live.max_tokens, len(item.steps) + (item.sentence is None))
        steps = item.steps[:length]
        return PartialSequence(live.model, item.prompt, item.seed, item.number, limit, steps, item.passage)

    def inspect(self, sequence: PartialSequence) -> None:
        """Ask for its next row. One waits at a time, so a cursor that runs along a reply queues nothing."""
        if self._inspected is None or self._inspected.is_ready or self._inspected.model is not sequence.model:
            self._inspected = sequence
        self._stream.inference.request(self._inspected.model, self._inspected.state)

    def rewind(self, item: StreamItem, length: int, seed: int | None = None) -> bool:
        """Pause after the first `length` tokens of a text. What came after them stays as a branch."""
        if (sequence := self.start_of(item, length)) is None:
            self._store.tell(
                f"That {self._stream.noun} came from an earlier model, so it can only be inspected."
            )
            return False
        item.branches.keep(item)
        self._stream.take_up(sequence if seed is None else replace(sequence, seed=seed), item.branches)
        return True

    def resample(self, item: StreamItem, length: int) -> bool:
        """Go on after those tokens with fresh random numbers, as the old ones would give the same text."""
        self._reseeded += 1
        if rewound := self.rewind(item, length, self._store.state.seed + self._reseeded):
            self._stream.pause(False)
        return rewound

    def _follow_model(self, _: ModelChanged) -> None:
        self._inspected = None  # so that the old model can be freed
