"""What the chat readers share: the messages found so far, and where an export keeps its other files."""

import re
from collections import Counter
from dataclasses import dataclass, field

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.cleaning import one_line
from tui_textgen.engine.text.readers.file import Extract, File

SYSTEM, ATTACHMENT, DELETED = "system line", "attachment", "deleted message"
BOT, FORWARDED, DIRECT = "bot message", "forwarded message", "direct message"
OTHER_FILE = "other file"

# What stands in a server's log where a chat has its sender.
LOG_SOURCE = re.compile(
    r"(?<![^\W\d])(?:trace|debug|info|notice|warn(?:ing)?|err(?:or)?|crit(?:ical)?|fatal|severe|verbose"
    r"|main|thread|worker|server|client|system|kernel|daemon|database|stdout|stderr)(?![^\W\d])",
    re.IGNORECASE,
)


@dataclass(eq=False, repr=False)
class Chat:
    kind: str
    root: str = ""  # the export's folder
    own_files: str | None = None  # a pattern for the start of its other files' paths, from `root`
    attached: set[str] = field(default_factory=set)  # more of those paths, in full
    names_senders: bool = True  # a personal archive does not repeat its owner's name
    texts: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def add(self, author: str, text: str) -> None:
        if text.strip():
            self.texts.append(text)
            self.authors.append(author.strip())
        else:
            self.left_out[ATTACHMENT] += 1

    def skip(self, noun: str, count: int = 1) -> None:
        self.left_out[noun] += count

    def owns(self, name: str) -> bool:
        """For a name that begins with `root`."""
        if self.own_files is None:
            return False
        path = name[len(self.root) :].replace("\\", "/")
        return path in self.attached or bool(re.match(self.own_files, path, re.IGNORECASE))

    def extract(self) -> Extract:
        cleaned = {author: one_line(author) for author in set(self.authors)}
        authors = [cleaned[author] for author in self.authors] if any(cleaned.values()) else []
        headers = Counter({"timestamp": len(self.texts), "sender name": len(self.texts) * self.names_senders})
        return Extract(self.kind, "messages", self.texts, authors, headers + self.left_out)


def folder_of(name: str, levels: int = 1) -> str:
    """`a/b/` for `a/b/c.txt`, and `a/` at two levels."""
    for _ in range(levels):
        name = name[: max(name.rfind("/", 0, -1), name.rfind("\\", 0, -1)) + 1]
    return name


def both_names(shown: str | None, handle: str | None) -> str:
    """`Mira Holt @mira`, so that `--author` finds either."""
    if shown and handle and shown.casefold() != handle.casefold():
        return f"{shown} @{handle}"
    return shown or handle or ""


def damaged(file: File, kind: str, problem: str = "it is cut short") -> TextgenError:
    return TextgenError(f"{file.name} looks like {kind}, but {problem}. Mend it, or export it again.")
