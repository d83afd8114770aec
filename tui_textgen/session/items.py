"""A sentence as the stream shows it."""

import weakref
from dataclasses import dataclass
from functools import cached_property

from tui_textgen.engine.llm.prefixes import shared_length
from tui_textgen.engine.sampling.batch import Sentence
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.passage import Passage
from tui_textgen.engine.sampling.repetition import loops
from tui_textgen.engine.sampling.sequence import PartialSequence, Step
from tui_textgen.engine.text.prompt import Prompt
from tui_textgen.session.branches import Branches


@dataclass(frozen=True, eq=False, repr=False)
class StreamItem:
    pieces: list[tuple[str, float | None]]
    sentence: Sentence | None  # once it is finished
    copied: range  # the tokens of its longest run from the corpus
    steps: tuple[Step, ...]
    prompt: Prompt
    passage: Passage | None
    seed: int
    number: int
    vocabulary_size: int
    model: "weakref.ref[LanguageModel]"  # weak, so that an old model can be freed
    pinned: "StreamItem | None"  # from the same random numbers, under the pinned chain
    has_line_ends: bool  # it is meant to have several lines, even while it has one
    branches: "Branches[StreamItem]"  # shared by all that were continued from the same text

    @classmethod
    def of(
        cls,
        live: PartialSequence,
        branches: "Branches[StreamItem]",
        pinned: PartialSequence | None = None,
        has_line_ends: bool = False,
    ) -> "StreamItem":
        return cls(
            live.pieces(),
            live.sentence() if live.finished else None,
            _longest_run(live),
            live.steps,
            live.prompt,
            live.passage,
            live.seed,
            live.number,
            len(live.model.tokenizer.vocabulary),
            weakref.ref(live.model),
            cls.of(pinned, Branches()) if pinned else None,
            has_line_ends,
            branches,
        )

    @cached_property
    def tokens(self) -> list[int]:
        return [step.taken.token for step in self.steps]

    @cached_property
    def is_greedy(self) -> bool:
        """Whether the chain left no choice, as at T = 0, where the model itself had one."""
        sampled = [step.taken for step in self.steps if not step.by_hand]
        return all(each.after == 0 for each in sampled) and any(each.before < 0 for each in sampled)

    @cached_property
    def loops(self) -> list[range]:
        """The places in `pieces` at which it loops. The prompt's own repeats are not the model's doing."""
        typed = len(self.prompt.ids)
        words = [*self.prompt.tokens, *(step.taken.word for step in self.steps)][: len(self.pieces)]
        tokens = [word.lstrip(" ") for word in words]  # a subword has no space at the start of a line
        found = loops(tokens, [*self.prompt.tokens, *(text for text, _ in self.pieces[typed:])])
        return [range(max(typed, loop.start), loop.stop) for loop in found if loop.stop > typed]

    @property
    def loop_starts(self) -> list[int]:
        """As places in `steps`."""
        return [loop.start - len(self.prompt.ids) for loop in self.loops]

    def forks(self) -> dict[int, set[int]]:
        """Each step at which other branches part from this one, and the tokens that they take there."""
        forks: dict[int, set[int]] = {}
        for other in self.branches.including(self):
            if (place := shared_length(other.tokens, self.tokens)) < len(other.steps):
                forks.setdefault(place, set()).add(other.tokens[place])
        return forks


def _longest_run(live: PartialSequence) -> range:
    if not live.finished or live.model.corpus is None:
        return range(0)
    (start,), (length,) = live.model.corpus.runs.longest_runs(live.batch.ids, live.batch.offsets)
    return range(start, start + length)
