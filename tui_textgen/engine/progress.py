"""How long work reports on itself."""

from collections.abc import Callable

# Called every few milliseconds with a stage and the share of it that is done. It may raise, to cancel.
Progress = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    """The default: report to nobody."""
