"""The base class of trainers. Each works in short slices, so it can be watched and stopped."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from tui_textgen.engine.progress import Progress, silent

Model = TypeVar("Model", covariant=True)


@dataclass(frozen=True)
class Validation:
    name: str  # of the measure
    score: float  # the latest
    best: float
    is_new: bool  # it was measured in this slice


@dataclass(frozen=True)
class TrainingReport:
    done: float  # from 0 to 1
    steps: int  # slices so far
    epoch: int  # the one under way, from 1
    epochs: int | None  # None if the clock decides
    loss: float | None  # lately; None if the slice held nothing to learn from
    seconds_left: float
    words_per_second: float = 0
    validation: Validation | None = None

    @property
    def epoch_text(self) -> str:
        return f"epoch {self.epoch}/{self.epochs}" if self.epochs else f"epoch {self.epoch}"


class Trainer(ABC, Generic[Model]):
    notices: Sequence[str] = ()
    examples: Sequence[str] = ()  # inputs to try the model on
    seconds = 0.0  # spent in training. The caller's own time, as in a pause, is not counted

    @abstractmethod
    def train(self, progress: Progress = silent) -> Iterator[TrainingReport]:
        """A report after each slice. `progress` hears of the work before the first."""

    @abstractmethod
    def snapshot(self) -> Model | None:
        """A copy of the model as it is now, if anything has been learnt."""

    def result(self) -> Model:
        """The model to keep, once training has ended."""
        model = self.snapshot()
        assert model is not None
        return model
