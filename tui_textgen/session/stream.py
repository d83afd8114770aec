"""The stream: samples one text after another, a token at a time, under the present settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import counted
from tui_textgen.engine.sampling.constraints import ConstraintFilter
from tui_textgen.engine.sampling.generate import request_for
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.sequence import PartialSequence, Step
from tui_textgen.engine.sampling.stage import Needs
from tui_textgen.engine.text.prompt import NO_PROMPT
from tui_textgen.session.branches import Branches
from tui_textgen.session.builder import ModelBuilder
from tui_textgen.session.events import ModelChanged, StateChanged, StreamChanged, TokenSampled
from tui_textgen.session.history import History
from tui_textgen.session.inference import InferenceWorker
from tui_textgen.session.items import StreamItem
from tui_textgen.session.live import LiveText
from tui_textgen.session.prefetch import ConstraintPrefetcher
from tui_textgen.session.store import Store


class Stream:
    """It has no clock: whoever shows it calls `step` while it is running."""

    def __init__(self, store: Store, builder: ModelBuilder) -> None:
        self._store, self._builder = store, builder
        self.inference = InferenceWorker(store.jobs, self._resume, self.pause)
        self.history = History(store.events)
        self.model: LanguageModel | None = None  # None if there is none that can write
        self.prompt = NO_PROMPT
        self.paused = False
        self.is_waiting = False  # for a sentence that satisfies the constraints
        self._planned: Request | None = None  # as at the last restart
        self._text: LiveText | None = None
        self._interrupted: LiveText | None = None  # it goes on once the reopened one has ended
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
    def live(self) -> PartialSequence | None:
        return self._text.sequence if self._text else None

    @property
    def under_way(self) -> StreamItem | None:
        return self._text.item if self._text and not self.is_waiting else None

    @property
    def is_resting(self) -> bool:
        """Whether a slow model would only write its last text again, as at T = 0, until a setting changes."""
        live, state, history = self.live, self._store.state, self.history
        if live is None or live.steps or not live.model.is_slow:
            return False
        return all(
            tally and tally[-1].logprob == 0 and Needs.RANDOMNESS not in chain.needs
            for chain, tally in ((state.chain, history.tally), (state.pinned, history.pinned_tally))
            if chain
        )

    @property
    def noun(self) -> str:
        return "reply" if self.prompt.is_chat else "sentence"

    def counted(self, count: int) -> str:
        return f"{count:,} replies" if self.prompt.is_chat and count != 1 else counted(count, self.noun)

    def is_running(self) -> bool:
        return not (self.paused or self.is_resting)

    @property
    def is_ready(self) -> bool:
        """Whether the model has the rows for the next step."""
        return not (self._text and self._text.awaited)

    def pause(self, paused: bool = True) -> None:
        if paused != self.paused:
            self.paused, self._owed = paused, 0
            if not paused:
                self.inference.retry()
            self._store.events.emit(StreamChanged())

    def step(self, tokens: int = 1) -> None:
        self._owed = 0
        steps = [self._step(), *(self._step() for _ in range(tokens - 1) if not self.is_resting)]
        self._keep_branch()
        self._request_ahead()
        self._store.events.emit(TokenSampled(steps[-1]))
        if self.is_resting:
            self._store.events.emit(StreamChanged())

    def take_up(self, sequence: PartialSequence, branches: Branches[StreamItem]) -> None:
        """Pause at the end of this text, which is one of those branches, in place of the one under way."""
        left = None if self.is_waiting else self._text
        if left and left.sequence.number >= self._number and left.branches is not branches:
            self._interrupted = left
        self._begin(sequence, branches)
        self.paused = True
        self._changed()

    def pick(self, token: int) -> None:
        """Take this token in place of a sampled one."""
        if not self.is_ready:
            self._deferred = partial(self.pick, token)
        elif text := self._text:
            self._begin(text.sequence.step(self._store.state.chain, token), text.branches)
            self._finish_sentence()
            self._changed()

    def restart(self, clear: bool = False, notify: bool = False) -> None:
        """Drop the sentence under way. With `clear`, drop the finished ones too, and count from 0 again."""
        self._interrupted = None
        if clear:
            self.history.clear()
            self._number = 0
        self.history.clear_tallies()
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
            self.history.tally.clear()
            if self._text:
                self._text.is_tallied = not self._text.sequence.steps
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
                self.history.given.update(sentence.text for sentence in self.history.sentences)
            jobs, given = self._store.jobs, set(self.history.given)
            self._prefetcher = ConstraintPrefetcher(jobs, model, self.request, given, self._resume)

    def _step(self) -> Step | None:
        """Returns the live sentence's step, or None if it has to wait."""
        state = self._store.state
        if self._text is None or self.is_waiting:
            return None
        if not self.is_ready:
            self._deferred = self.step if self.paused else self._deferred
            self._owed += not self.paused
            return None
        step = self._text.step(state.chain, state.pinned)
        self._finish_sentence()
        return step

    def _keep_branch(self) -> None:
        if self._text and not self.is_waiting:
            self._text.keep()

    def _begin(self, sequence: PartialSequence | None, branches: Branches[StreamItem]) -> None:
        self._text, self.is_waiting, self._deferred, self._owed = None, False, None, 0
        if sequence:
            has_line_ends = self.request.has_line_ends(sequence.model.tokenizer)
            self._text = LiveText(sequence, branches, self._store.state.pinned is not None, has_line_ends)

    def _begin_next(self) -> None:
        left, self._interrupted = self._interrupted, None
        if (
            left
            and self.live
            and left.sequence.model is self.live.model
            and left.sequence.number >= self._number
        ):
            self._begin(left.sequence, left.branches)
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
        text = self._text
        if text is None or not text.finished:
            return
        text.keep()
        live = text.sequence
        if not self._prefetcher or any(step.by_hand for step in live.steps) or self._fits(live):
            self.history.add(text.item, text.is_tallied, self.request.constraints.unique)
        self._number = max(self._number, live.number + 1)
        self._begin_next()

    def _fits(self, live: PartialSequence) -> bool:
        try:
            constraints = ConstraintFilter(live.model, self.request, self.history.given)
        except TextgenError:  # nothing could satisfy them, as the prefetcher reports
            return False
        return len(constraints.passing(live.batch)) > 0

    def _request_ahead(self) -> None:
        """Ask the workers for what the next steps will need."""
        if self._text and (states := self._text.awaited):
            self.inference.request(self._text.sequence.model, *states)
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
        elif (owed := self._owed) and self.is_ready and self.is_running():
            self.step()
            self._owed = owed - 1
        self._changed()
