"""The stream's sentences: the one under way, its twin under pinned settings, and those that are finished."""

import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from tui_textgen.engine.sampling.constraints import Sieve
from tui_textgen.engine.sampling.drawn import Sentence
from tui_textgen.engine.sampling.generate import Request
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.stream import Step, Unfolding
from tui_textgen.engine.settings import Sampling
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt

HISTORY = 500
_TALLIED = 100
_PLAN_AHEAD = 5


@dataclass(frozen=True, eq=False, repr=False)
class Entry:
    """A sentence as the stream shows it. It holds its model weakly, so that an old one can be freed."""

    pieces: list[tuple[str, float | None]]
    sentence: Sentence | None  # once it is finished
    copied: range  # the tokens of its longest run from the corpus
    steps: tuple[Step, ...]
    prompt: Prompt
    number: int
    vocabulary_size: int
    model: "weakref.ref[LanguageModel]"
    twin: "Entry | None"  # the same draws under the pinned settings

    @classmethod
    def of(cls, live: Unfolding, pinned: Unfolding | None = None) -> "Entry":
        return cls(
            live.pieces(),
            live.sentence() if live.finished else None,
            _longest_run(live),
            live.steps,
            live.prompt,
            live.number,
            len(live.model.corpus.vocabulary),
            weakref.ref(live.model),
            cls.of(pinned) if pinned else None,
        )


def _longest_run(live: Unfolding) -> range:
    if not (live.finished and live.model.corpus.has_text):
        return range(0)
    (start,), (length,) = live.model.corpus.runs.longest_runs(live.drawn.ids, live.drawn.offsets)
    return range(start, start + length)


class Feed:
    """Under constraints it plays only the sentence numbers that a scout has planned for it."""

    def __init__(self, seed: int, max_tokens: int | None) -> None:
        self.seed, self.chosen_max_tokens = seed, max_tokens
        self.entries: deque[Entry] = deque(maxlen=HISTORY)
        self.tally: deque[Sentence] = deque(maxlen=_TALLIED)
        self.pinned_tally: deque[Sentence] = deque(maxlen=_TALLIED)
        self.live: Unfolding | None = None
        self.pinned: Sampling | None = None
        self.prompt = NO_PROMPT
        self.count = 0  # of sentences finished
        self.problem = ""  # why no sentence satisfies the constraints
        self.waiting = False  # for a plan
        self._number = 0  # the first that has not been played or passed over
        self._planned: deque[int] | None = None
        self._guided: LanguageModel | None = None
        self._sieve: Sieve | None = None
        self._plain: LanguageModel | None = None
        self._twin: Unfolding | None = None
        self._owed: Callable[[], object] | None = None  # what the user asked for before the model was ready

    @property
    def max_tokens(self) -> int:
        return self.chosen_max_tokens or (self._plain or LanguageModel).usual_max_tokens

    @property
    def sentences(self) -> list[Sentence]:
        return [entry.sentence for entry in self.entries if entry.sentence]

    @property
    def under_way(self) -> Entry | None:
        return Entry.of(self.live, self._twin) if self.live and not self.waiting else None

    @property
    def unready(self) -> list[Unfolding]:
        """The lanes whose next distribution is yet to be computed."""
        return [lane for lane in (self.live, self._twin) if lane and not lane.is_ready]

    def catch_up(self) -> bool:
        """Do what had to wait for the model, if it now can be done."""
        if self._owed is None or self.unready:
            return False
        owed, self._owed = self._owed, None
        owed()
        return True

    def restart(self, model: LanguageModel | None, prompt: Prompt = NO_PROMPT, clear: bool = False) -> None:
        """Drop the sentence under way, and go on with another model or prompt."""
        if clear:
            self.entries.clear()
            self.count = self._number = 0
        self.prompt, self._plain = prompt, model
        self.tally.clear()
        self.pinned_tally.clear()
        self._begin(Unfolding(model, prompt, self.seed, self._number, self.max_tokens) if model else None)
        self.expect(waits=self._planned is not None)

    def expect(self, waits: bool) -> None:
        """Forget the plan. A sentence that has begun goes on, and is dropped if it does not fit."""
        self._planned, self._guided, self.problem = deque() if waits else None, None, ""
        self._sieve = self._sieve if waits else None
        if self.live and not self.live.steps:
            self._begin_next()

    def plan(self, guided: LanguageModel, numbers: list[int], request: Request) -> None:
        assert self._planned is not None
        self._planned.extend(number for number in numbers if number >= self._number)
        self._guided, self._sieve = (
            guided,
            Sieve(guided.corpus, request.constraints, request.prompt, request.max_tokens),
        )
        if self.waiting:
            self._begin_next()

    @property
    def needs_more(self) -> bool:
        return self._planned is not None and len(self._planned) < _PLAN_AHEAD and not self.problem

    @property
    def first_unplanned(self) -> int:
        under_way = self.live.number + 1 if self.live and not self.waiting else 0
        return self._planned[-1] + 1 if self._planned else max(self._number, under_way)

    def pin(self, sampling: Sampling | None) -> None:
        self.pinned = sampling
        self.restart(self._plain, self.prompt)

    def step(self, sampling: Sampling, by_hand: bool = False) -> Step | None:
        """Draw a token in each lane. Returns the live one's, or None while that waits for the other."""
        if self.live is None or self.waiting:
            return None
        if self.unready:
            self._owed = partial(self.step, sampling) if by_hand else self._owed
            return None
        drew = not self.live.finished
        if drew:
            self.live = self.live.step(sampling)
        if self.pinned and self._twin and not self._twin.finished:
            self._twin = self._twin.step(self.pinned)
        step = self.live.steps[-1]
        self._file_if_finished()
        return step if drew else None

    def can_rewind(self, entry: Entry) -> bool:
        return self.live is not None and entry.model() is self.live.model

    def rewind(self, entry: Entry, length: int) -> None:
        """Go on from the first `length` tokens of a sentence of the present model."""
        assert self.live
        self._begin(replace(self.live, prompt=entry.prompt, number=entry.number, steps=entry.steps[:length]))

    def pick(self, sampling: Sampling, token: int) -> None:
        assert self.live
        if self.unready:
            self._owed = partial(self.pick, sampling, token)
            return
        self._begin(self.live.step(sampling, token))
        self._file_if_finished()

    def _begin(self, unfolding: Unfolding | None) -> None:
        self.live, self._twin = unfolding, unfolding if self.pinned else None
        self.waiting, self._owed = False, None

    def _begin_next(self) -> None:
        assert self._plain
        waiting = self._planned is not None and not self._planned
        number = self._planned.popleft() if self._planned else self._number
        self._begin(Unfolding(self._guided or self._plain, self.prompt, self.seed, number, self.max_tokens))
        self.waiting = waiting

    def _file_if_finished(self) -> None:
        live = self.live
        if live is None or not live.finished or (self._twin and not self._twin.finished):
            return
        steered = any(step.by_hand for step in live.steps)
        if steered or self._planned is None or (self._sieve and len(self._sieve.passing(live.drawn))):
            entry = Entry.of(live, self._twin)
            self.entries.append(entry)
            self.count += 1
            for tally, lane in ((self.tally, entry), (self.pinned_tally, entry.twin)):
                if lane and lane.sentence:
                    tally.append(lane.sentence)
        self._number = max(self._number, live.number + 1)
        self._begin_next()
