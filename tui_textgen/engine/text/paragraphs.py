"""Lines to paragraphs or stanzas, with hard wraps undone."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, takewhile

from tui_textgen.engine.text.layout import UNSPACED, Layout, is_closed, is_wrapped

_USUAL_LINES = 200  # a paragraph of more is not held whole, as it may be the whole file


def paragraphs(lines: Iterable[str], layout: Layout) -> Iterator[str]:
    """Lines joined again where only wrapping had parted them. With `--split lines`, just the lines."""
    if layout.split == "lines":
        yield from filter(None, lines)
        return
    full = 0 if layout.split == "paragraphs" else 0.6 * layout.wrap if layout.wrap else float("inf")
    join = _join_chars if layout.tokens == "chars" else " ".join
    remaining = iter(lines)
    for first in filter(None, remaining):
        rest = takewhile(bool, remaining)
        own = [first, *islice(rest, _USUAL_LINES)]
        if len(own) == 1:
            yield first
        elif layout.split == "stanzas":
            own += rest
            yield join(own) if is_wrapped(own, layout.wrap) else "\n".join(own)
        elif len(own) <= _USUAL_LINES and min(map(len, own[:-1])) >= full:
            yield join(own)
        else:
            yield from map(join, _runs(chain(own, rest), full, bool(layout.wrap)))


def _runs(lines: Iterable[str], full: float, is_wrapped_text: bool) -> Iterator[list[str]]:
    """A line runs on if it is full, or if the next begins in lower case."""
    held: list[str] = []
    for line in lines:
        if (
            held
            and len(held[-1]) < full
            and not (line[0].islower() and (is_wrapped_text or not is_closed(held[-1])))
        ):
            yield held
            held = []
        held.append(line)
    yield held


def _join_chars(lines: Iterable[str]) -> str:
    """With no space in a script that has none, even where a quote or a digit stands at the break."""
    pieces = []
    for above, line in pairwise(chain([""], lines)):
        is_spaced = above and not UNSPACED.search(above[-2:] + line[:2])
        pieces.append(f" {line}" if is_spaced else line)
    return "".join(pieces)
