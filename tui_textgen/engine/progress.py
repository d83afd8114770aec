"""The callback by which slow work reports its progress."""

from collections.abc import Callable

# Called every few milliseconds with an activity and the share of it that is done. It may raise, to cancel.
Progress = Callable[[str, float], None]
COMPILING = "Compiling, first time only"


def silent(activity: str, done: float) -> None:
    """The default: report to nobody."""
