"""A server's address, as the user gives it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from tui_textgen.engine.errors import TextgenError

KEY_VARIABLE = "TEXTGEN_TUI_API_KEY"

# People copy the address that they give to an OpenAI client, or that of one of its endpoints.
_API_PATH = re.compile(r"(/v1(/models|/completions|/chat/completions)?)?/*$")


@dataclass(frozen=True)
class Address:
    url: str  # of the server's root, with no slash at its end
    name: str  # the same, without its scheme

    @classmethod
    def parse(cls, text: str) -> "Address":
        """A refusal never repeats the text, which may hold a secret."""
        if "@" in text or "?" in text:
            raise TextgenError(
                "A server's address cannot hold a name, a password or a query, because it is shown and "
                f"copied. Put the key in the environment variable {KEY_VARIABLE}."
            )
        try:
            parts = urlsplit(text.strip())
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or not text.isprintable() or " " in text.strip():
            raise TextgenError("That is not a server's address. Write one like http://localhost:8080.")
        name = parts.netloc + _API_PATH.sub("", parts.path, count=1)
        return cls(f"{parts.scheme}://{name}", name)
