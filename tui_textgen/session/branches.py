"""The ways in which one text has been continued."""

from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from tui_textgen.engine.sampling.sequence import Step


class HasSteps(Protocol):
    @property
    def steps(self) -> tuple[Step, ...]: ...


Text = TypeVar("Text", bound=HasSteps)


def shared_length(one: Sequence[Step], other: Sequence[Step]) -> int:
    """How many tokens two texts have in common before they part."""
    differing = (
        place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a.taken.token != b.taken.token
    )
    return next(differing, min(len(one), len(other)))


class Branches(Generic[Text]):
    """They stand in the order in which they were begun, and none is merely the start of another."""

    def __init__(self) -> None:
        self._kept: list[Text] = []

    def keep(self, text: Text) -> None:
        self._kept = self.including(text)

    def including(self, text: Text) -> list[Text]:
        """This text takes the place of the one that it continues or equals."""
        for place, other in enumerate(self._kept):
            if shared_length(other.steps, text.steps) == len(other.steps):
                return [*self._kept[:place], text, *self._kept[place + 1 :]]
        if any(shared_length(other.steps, text.steps) == len(text.steps) for other in self._kept):
            return self._kept
        return [*self._kept, text]
