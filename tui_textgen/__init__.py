"""See how a language model turns probabilities into text.

>>> import tui_textgen as tt
>>> model = tt.NgramModel(tt.read("pen"))
>>> tt.generate(model, temperature=0)[0].text
'I have a pen.'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tui_textgen.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # The command line passes through this file too, and `--help` should not wait for numpy.
    if name == "__all__" or (not name.startswith("_") and name in __dir__()):
        return getattr(import_module("tui_textgen.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(import_module("tui_textgen.api").__all__)
