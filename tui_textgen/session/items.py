"""A sentence as the stream shows it."""

import weakref
from dataclasses import dataclass

from tui_textgen.engine.sampling.batch import Sentence
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.sequence import PartialSequence, Step
from tui_textgen.engine.text.prompt import Prompt


@dataclass(frozen=True, eq=False, repr=False)
class StreamItem:
    pieces: list[tuple[str, float | None]]
    sentence: Sentence | None  # once it is finished
    copied: range  # the tokens of its longest run from the corpus
    steps: tuple[Step, ...]
    prompt: Prompt
    number: int
    vocabulary_size: int
    model: "weakref.ref[LanguageModel]"  # weak, so that an old model can be freed
    pinned: "StreamItem | None"  # from the same random numbers, under the pinned chain
    has_line_ends: bool  # it is meant to have several lines, even while it has one

    @classmethod
    def of(
        cls, live: PartialSequence, pinned: PartialSequence | None = None, has_line_ends: bool = False
    ) -> "StreamItem":
        return cls(
            live.pieces(),
            live.sentence() if live.finished else None,
            _longest_run(live),
            live.steps,
            live.prompt,
            live.number,
            len(live.model.tokenizer.vocabulary),
            weakref.ref(live.model),
            cls.of(pinned) if pinned else None,
            has_line_ends,
        )


def _longest_run(live: PartialSequence) -> range:
    if not live.finished or live.model.corpus is None:
        return range(0)
    (start,), (length,) = live.model.corpus.runs.longest_runs(live.batch.ids, live.batch.offsets)
    return range(start, start + length)
