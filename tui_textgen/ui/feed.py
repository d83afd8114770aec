"""The stream's sentences: the one under way, its twin under pinned settings, and those that are finished."""

import weakref
from collections import deque
from dataclasses import dataclass, replace

from tui_textgen.engine.sampling.generate import Sentence
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.stream import Step, Unfolding
from tui_textgen.engine.settings import Sampling
from tui_textgen.engine.text.prompt import NO_PROMPT, Prompt

HISTORY = 500
_TALLIED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Entry:
    """A sentence as the stream shows it. It holds its model weakly, so that an old one can be freed."""

    pieces: list[tuple[str, float | None]]
    sentence: Sentence | None  # once it is finished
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
            live.steps,
            live.prompt,
            live.number,
            len(live.model.corpus.vocabulary),
            weakref.ref(live.model),
            cls.of(pinned) if pinned else None,
        )


class Feed:
    def __init__(self, seed: int, max_tokens: int) -> None:
        self.seed, self.max_tokens = seed, max_tokens
        self.entries: deque[Entry] = deque(maxlen=HISTORY)
        self.tally: deque[Sentence] = deque(maxlen=_TALLIED)
        self.pinned_tally: deque[Sentence] = deque(maxlen=_TALLIED)
        self.live: Unfolding | None = None
        self.pinned: Sampling | None = None
        self.prompt = NO_PROMPT
        self.count = 0  # of sentences begun and finished
        self._twin: Unfolding | None = None

    @property
    def sentences(self) -> list[Sentence]:
        return [entry.sentence for entry in self.entries if entry.sentence]

    @property
    def under_way(self) -> Entry | None:
        return Entry.of(self.live, self._twin) if self.live else None

    def restart(self, model: LanguageModel | None, prompt: Prompt = NO_PROMPT, clear: bool = False) -> None:
        """Drop the sentence under way, and go on with another model or prompt."""
        if clear:
            self.entries.clear()
            self.count = 0
        self.prompt = prompt
        self.tally.clear()
        self.pinned_tally.clear()
        self._begin(Unfolding(model, prompt, self.seed, self.count, self.max_tokens) if model else None)

    def pin(self, sampling: Sampling | None) -> None:
        self.pinned = sampling
        self.restart(self.live.model if self.live else None, self.prompt)

    def step(self, sampling: Sampling) -> Step | None:
        """Draw a token in each lane. Returns the live one's, or None while that waits for the other."""
        if self.live is None:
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
        self._begin(self.live.step(sampling, token))
        self._file_if_finished()

    def _begin(self, unfolding: Unfolding | None) -> None:
        self.live, self._twin = unfolding, unfolding if self.pinned else None

    def _file_if_finished(self) -> None:
        if self.live and self.live.finished and (self._twin is None or self._twin.finished):
            entry = Entry.of(self.live, self._twin)
            self.entries.append(entry)
            for tally, lane in ((self.tally, entry), (self.pinned_tally, entry.twin)):
                if lane and lane.sentence:
                    tally.append(lane.sentence)
            self.count = max(self.count, entry.number + 1)
            self._begin(replace(self.live, prompt=self.prompt, number=self.count, steps=()))
