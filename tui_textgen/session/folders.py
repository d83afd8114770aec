"""Where the playground keeps things between runs."""

import os
from pathlib import Path

from platformdirs import user_state_path


def state_folder() -> Path:
    chosen = os.environ.get("TEXTGEN_TUI_STATE")
    return Path(chosen) if chosen else user_state_path("textgen-tui", appauthor=False)
