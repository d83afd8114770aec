"""The one exception that a user's mistake raises."""

import re

_OPTION = re.compile(r"(?<![^\s(])(?:--(?P<name>[a-z]+(?:-[a-z]+)*)|-(?P<letter>n)(?= must))")


class TextgenError(ValueError):
    """Bad input or a bad setting. The message names the cause and the remedy, and is fit to show."""

    @property
    def message(self) -> str:
        """With options spelt as on the command line. `str` spells them as the library's keywords."""
        return super().__str__()

    def __str__(self) -> str:
        return with_keywords(self.message)


class KeywordError(TextgenError, TypeError):
    """A keyword that is unknown, or would have no effect."""


class ExhaustedError(TextgenError):
    """`--unique` has given all that there is. What came before it stands."""


def with_keywords(message: str) -> str:
    """--top-p becomes `top_p`."""
    return _OPTION.sub(lambda found: f"`{(found['name'] or found['letter']).replace('-', '_')}`", message)


def reason(error: BaseException) -> str:
    """The system's words for a failure, without its error number and path."""
    words = (isinstance(error, OSError) and error.strerror) or str(error) or type(error).__name__
    return words[0].lower() + words[1:]
