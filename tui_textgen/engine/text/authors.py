"""Which speakers `--author` means."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.formatting import some_of
from tui_textgen.engine.text.cleaning import one_line

_LISTED = 20


def named_authors(wanted: Sequence[str], authors: Mapping[str, int]) -> set[str]:
    """Each name is an author's or their @handle, in any case, or whole words of just one author's."""
    return {author for name in wanted for author in _matches(name, authors)}


def check_authors(source: str, wanted: Sequence[str], authors: Mapping[str, int]) -> None:
    for name in wanted:
        if not _matches(name, authors):
            raise TextgenError(
                f"{source} has no author named {name}. Choose with --author: {_listed(authors, authors)}."
            )


def _matches(name: str, authors: Mapping[str, int]) -> list[str]:
    key = _key(name)
    if exact := [author for author in authors if key in (_key(author), _key(author).partition(" @")[2])]:
        return exact
    words = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)")
    partial = [author for author in authors if words.search(_key(author))]
    if len(set(map(_key, partial))) > 1:
        raise TextgenError(
            f"Several authors could be {name}. Give --author one of: {_listed(partial, authors)}."
        )
    return partial


def _key(name: str) -> str:
    return one_line(name).casefold().lstrip("@~ ") or name


def _listed(names: Collection[str], counts: Mapping[str, int]) -> str:
    ranked = Counter({name: counts[name] for name in names}).most_common()
    return some_of([f"{name} ({count:,})" for name, count in ranked], _LISTED)
