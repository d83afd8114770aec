"""The one exception that a user's mistake raises."""


class TextgenError(ValueError):
    """Bad input or a bad setting. The message names the cause and the remedy, and is fit to show."""


def reason(error: Exception) -> str:
    """The system's words for a failure, without its error number and path."""
    words = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return words[0].lower() + words[1:]
