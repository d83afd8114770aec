"""The stream: the sentence under way, the same one under the pinned chain, and those that are finished."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.sampling.batch import Sentence, plain_output
from tui_textgen.engine.sampling.constraints import ConstraintFilter
from tui_textgen.engine.sampling.generate import request_for
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.sequence import PartialSequence, Step
from tui_textgen.engine.text.prompt import NO_PROMPT
from tui_textgen.session.branches import Branches
from tui_textgen.session.builder import ModelBuilder
from tui_textgen.session.events import ModelChanged, StateChanged, StreamChanged, TokenSampled
from tui_textgen.session.inference import InferenceWorker
from tui_textgen.session.items import StreamItem
from tui_textgen.session.prefetch import ConstraintPrefetcher
from tui_textgen.session.store import Store

HISTORY = 500
_TALLIED = 100


class Stream:
    """It has no clock: whoever shows it calls `step` while it is not paused."""

    def __init__(self, store: Store, builder: ModelBuilder) -> None:
        self._store, self._builder = store, builder
        self.inference = InferenceWorker(store.jobs, self._resume, self._fail)
        self.items: deque[StreamItem] = deque(maxlen=HISTORY)
        self.tally: deque[Sentence] = deque(
            maxlen=_TALLIED
        )  # those sampled wholly under the present settings
        self.pinned_tally: deque[Sentence] = deque(maxlen=_TALLIED)
        self.model: LanguageModel | None = None  # None if there is none that can write
        self.prompt = NO_PROMPT
        self.live: PartialSequence | None = None
        self.reopened: StreamItem | None = None  # the finished sentence that is being steered
        self.favourites: list[StreamItem] = []  # they outlive the history, and the model
        self._given: set[str] = set()  # every text so far, while they are to be unique
        self._planned: Request | None = None  # as at the last restart
        self.has_unsaved_favourites = False
        self.count = 0  # of sentences finished
        self.paused = False
        self.is_waiting = False  # for a sentence that satisfies the constraints
        self._pinned: PartialSequence | None = None
        self._branches: Branches[StreamItem] = Branches()  # of the live sentence
        self._is_tallied = True  # the live one is neither steered, nor begun under other settings
        self._shown: tuple[object, StreamItem] | None = None  # `under_way`, and what it was made of
        self._interrupted: StreamItem | None = None  # it goes on once the reopened one has ended
        self._inspected: PartialSequence | None = None
        self._reseeded = 0
        self._owed = 0  # steps that a slow model was not ready for
        self._number = 0  # of the first sentence that has not been played or skipped
        self._prefetcher: ConstraintPrefetcher | None = None
        self._problem = ""
        self._deferred: Callable[[], object] | None = None  # a command that came before the model was ready
        store.events.subscribe(ModelChanged, self._follow_model)
        store.events.subscribe(StateChanged, self._follow_state)

    @property
    def problem(self) -> str:
        """Why no sentence comes."""
        return self._prefetcher.problem if self._prefetcher else self._problem

    @property
    def sentences(self) -> list[Sentence]:
        return [item.sentence for item in self.items if item.sentence]

    @property
    def under_way(self) -> StreamItem | None:
        if self.live is None or self.is_waiting:
            return None
        if self._shown is None or self._shown[0] != (self.live, self._pinned):
            self._shown = (self.live, self._pinned), self._item(self.live)
        return self._shown[1]

    @property
    def noun(self) -> str:
        return "reply" if self.prompt.is_chat else "sentence"

    def counted(self, count: int) -> str:
        return f"{count:,} replies" if self.prompt.is_chat and count != 1 else counted(count, self.noun)

    def is_running(self) -> bool:
        return not self.paused

    @property
    def is_ready(self) -> bool:
        """Whether the model has the rows for the next step."""
        return all(each.is_ready for each in (self.live, self._pinned) if each)

    def pause(self, paused: bool = True) -> None:
        if paused != self.paused:
            self.paused, self._owed = paused, 0
            if not paused:
                self.inference.retry()
            self._store.events.emit(StreamChanged())

    def step(self, tokens: int = 1) -> None:
        self._owed = 0
        steps = [self._step() for _ in range(tokens)]
        self._keep_branch()
        self._request_ahead()
        self._store.events.emit(TokenSampled(steps[-1]))

    def reopen(self, item: StreamItem | None) -> None:
        if item is not self.reopened:
            self.reopened = item
            self._store.events.emit(StreamChanged())

    def start_of(self, item: StreamItem, length: int) -> PartialSequence | None:
        """The first `length` tokens of a sentence. None if that is of an earlier model."""
        if self.live is None or item.model() is not self.live.model:
            return None
        # The limit may have been lowered since, and every token of it must still be open.
        limit = max(self.live.max_tokens, len(item.steps) + (item.sentence is None))
        steps = item.steps[:length]
        return PartialSequence(
            self.live.model, item.prompt, item.seed, item.number, limit, steps, item.passage
        )

    def inspect(self, sequence: PartialSequence) -> None:
        """Ask for its next row. One waits at a time, so a cursor that runs along a reply queues nothing."""
        if self._inspected is None or self._inspected.is_ready:
            self._inspected = sequence
        self.inference.request(self._inspected.model, self._inspected.state)

    def rewind(self, item: StreamItem, length: int) -> bool:
        """Pause after the first `length` tokens of a sentence. What came after them stays as a branch."""
        if (sequence := self.start_of(item, length)) is None:
            self._store.tell(f"That {self.noun} came from an earlier model, so it can only be inspected.")
            return False
        left = self.under_way
        if left and left.number >= self._number and left.branches is not item.branches:
            self._interrupted = left
        self._begin(sequence, item.branches)
        self.paused = True
        self._changed()
        return True

    def resample(self, item: StreamItem, length: int) -> bool:
        """Go on after those tokens with fresh random numbers, as the old ones would give the same text."""
        self._reseeded += 1
        if rewound := self.rewind(replace(item, seed=self._store.state.seed + self._reseeded), length):
            self.pause(False)
        return rewound

    def pick(self, token: int) -> None:
        """Take this token in place of a sampled one."""
        if not self.is_ready:
            self._deferred = partial(self.pick, token)
        elif self.live:
            self._begin(self.live.step(self._store.state.chain, token), self._branches)
            self._finish_sentence()
            self._changed()

    def toggle_favourite(self, item: StreamItem) -> None:
        if item in self.favourites:
            self.favourites.remove(item)
        else:
            self.favourites.append(item)
        self.has_unsaved_favourites = bool(self.favourites)
        self._store.events.emit(StreamChanged())

    def written(self, favourites: bool) -> str:
        """The finished texts, or just the favourites, as `generate` would print them."""
        items = self.favourites if favourites else self.items
        texts = [item.sentence.text for item in items if item.sentence]
        return plain_output(texts, any(item.has_line_ends for item in items)) + "\n" * bool(texts)

    def restart(self, clear: bool = False, notify: bool = False) -> None:
        """Drop the sentence under way. With `clear`, drop the finished ones too, and count from 0 again."""
        self._interrupted = self._inspected = None
        if clear:
            self.items.clear()
            self._given.clear()
            self.count = self._number = 0
        self.tally.clear()
        self.pinned_tally.clear()
        snapshot, state = self._builder.snapshot, self._store.state
        self.model, self.prompt, self._problem = None, NO_PROMPT, self._refusal()
        if snapshot and snapshot.can_write and not self._problem:
            self.model = snapshot.model
            self.prompt = snapshot.prompt or self.model.tokenizer.prompt(state.prompt)
            self._store.tell(self.prompt.notice if notify else None)
            settings = state.chain, state.seed, self.prompt, state.max_tokens, state.constraints
            self._planned = request_for(self.model, *settings)
            if self.prompt.limit(self.request.max_tokens) < self.request.max_tokens:
                room = f"room for only {self.prompt.room} more"
                self._store.tell(f"The model's context window has {room}. Shorten the prompt.")
        self.inference.retry()
        self._search_anew(self.model)
        self._begin_next()
        self._changed()

    @property
    def request(self) -> Request:
        """Only while there is a model."""
        assert self._planned
        return replace(self._planned, chain=self._store.state.chain)

    def _refusal(self) -> str:
        """Why the model cannot write with these chains, if it cannot."""
        snapshot, state = self._builder.snapshot, self._store.state
        if snapshot is None:
            return ""
        pinned_refusal = snapshot.model.refusal(state.pinned) if state.pinned else ""
        return snapshot.problem or snapshot.model.refusal(state.chain) or pinned_refusal

    def _follow_model(self, change: ModelChanged) -> None:
        if change.other_text:
            self.inference.stop()
            self._report_unknown_bias()
        self.restart(clear=change.other_text, notify=change.other_text)

    def _follow_state(self, change: StateChanged) -> None:
        old, new = change.old, change.new
        if old.chain.options["bias"] != new.chain.options["bias"]:
            self._report_unknown_bias()
        restarts = (old.prompt, old.constraints, old.pinned) != (new.prompt, new.constraints, new.pinned)
        if restarts or old.max_tokens != new.max_tokens or self._problem != self._refusal():
            self.restart(notify=old.prompt != new.prompt)
        elif old.chain != new.chain:
            self.tally.clear()
            self._is_tallied = not (self.live and self.live.steps)
            if self._prefetcher and self.live:
                # With no words to plan for, it keeps its model, so that its texts can still be steered.
                has_words = new.constraints.contains or new.constraints.ends_with
                self._search_anew(self.model if has_words else self._prefetcher.model)
                if not self.live.steps:  # one that has begun goes on, and is dropped if it does not fit
                    self._begin_next()
                # A slow model searches at the next step, as a temperature key must not run it.
                self._store.events.emit(StreamChanged()) if self.live.model.is_slow else self._changed()

    def _report_unknown_bias(self) -> None:
        if snapshot := self._builder.snapshot:
            self._store.tell(self._store.state.chain.notice(snapshot.model.tokenizer.token_of))

    def _search_anew(self, model: LanguageModel | None) -> None:
        self._store.jobs.cancel("prefetch")
        self._prefetcher = None
        if model and self._store.state.constraints:
            if self._store.state.constraints.unique:
                self._given.update(sentence.text for sentence in self.sentences)
            jobs, given = self._store.jobs, set(self._given)
            self._prefetcher = ConstraintPrefetcher(jobs, model, self.request, given, self._resume)

    def _step(self) -> Step | None:
        """Returns the live sentence's step, or None if it has to wait."""
        state = self._store.state
        if self.live is None or self.is_waiting:
            return None
        if not self.is_ready:
            self._deferred = self.step if self.paused else self._deferred
            self._owed += not self.paused
            return None
        step = None
        if not self.live.finished:
            self.live = self.live.step(state.chain)
            step = self.live.steps[-1]
        if state.pinned and self._pinned and not self._pinned.finished:
            self._pinned = self._pinned.step(state.pinned)
        self._finish_sentence()
        return step

    def _keep_branch(self) -> None:
        """So that the sentence under way can be left at any moment."""
        if item := self.under_way:
            self._branches.keep(item)

    def _begin(self, sequence: PartialSequence | None, branches: Branches[StreamItem]) -> None:
        self.live, self._pinned = sequence, sequence if self._store.state.pinned else None
        self._branches, self._is_tallied = branches, not (sequence and sequence.steps)
        self.is_waiting, self._deferred, self._shown, self._owed = False, None, None, 0

    def _begin_next(self) -> None:
        item, self._interrupted = self._interrupted, None
        if item and item.number >= self._number and (begun := self.start_of(item, len(item.steps))):
            self._begin(begun, item.branches)
            return
        model, number, found = self.model, self._number, None
        if self._prefetcher:
            model, numbers = self._prefetcher.model, self._prefetcher.numbers
            while numbers and numbers[0] < number:
                numbers.popleft()
            found = numbers.popleft() if numbers else None
        number, sequence = number if found is None else found, None
        if model:
            request = self.request
            sequence = PartialSequence(
                model, self.prompt, request.seed, number, request.max_tokens, (), request.passage
            )
        self._begin(sequence, Branches())
        self.is_waiting = self._prefetcher is not None and found is None

    def _finish_sentence(self) -> None:
        live = self.live
        if live is None or not live.finished or (self._pinned and not self._pinned.finished):
            return
        self._branches.keep(item := self._item(live))
        if not self._prefetcher or any(step.by_hand for step in live.steps) or self._fits(live):
            self.items.append(item)
            self.count += 1
            if item.sentence and self.request.constraints.unique:
                self._given.add(item.sentence.text)
            for tally, each in ((self.tally, item), (self.pinned_tally, item.pinned)):
                if each and each.sentence and self._is_tallied:
                    tally.append(each.sentence)
        self._number = max(self._number, live.number + 1)
        self._begin_next()

    def _item(self, live: PartialSequence) -> StreamItem:
        return StreamItem.of(
            live, self._branches, self._pinned, self.request.has_line_ends(live.model.tokenizer)
        )

    def _fits(self, live: PartialSequence) -> bool:
        try:
            constraints = ConstraintFilter(live.model, self.request, self._given)
        except TextgenError:  # nothing could satisfy them, as the prefetcher reports
            return False
        return len(constraints.passing(live.batch)) > 0

    def _request_ahead(self) -> None:
        """Ask the workers for what the next steps will need."""
        if waiting := [each for each in (self.live, self._pinned) if each and not each.is_ready]:
            self.inference.request(waiting[0].model, *(each.state for each in waiting))
        if self._prefetcher and self.live:
            self._prefetcher.refill(max(self._number, 0 if self.is_waiting else self.live.number + 1))

    def _changed(self) -> None:
        self._keep_branch()
        self._request_ahead()
        self._store.events.emit(StreamChanged())

    def _resume(self) -> None:
        """Called when a worker has a result."""
        if self.is_waiting:
            self._begin_next()
        if self._deferred and self.is_ready:
            deferred, self._deferred = self._deferred, None
            deferred()
        elif (owed := self._owed) and self.is_ready and not self.paused:
            self.step()
            self._owed = owed - 1
        self._changed()

    def _fail(self, error: TextgenError) -> None:
        self.pause()
        self._store.warn(error)
