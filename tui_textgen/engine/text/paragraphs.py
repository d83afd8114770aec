"""Lines to paragraphs or stanzas, with hard wraps undone."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from math import ceil

from tui_textgen.engine.text.layout import UNSPACED, Layout, is_closed, is_wrapped

_NEVER = 1 << 29  # no line is so long


def paragraphs(lines: Iterable[str], layout: Layout) -> Iterator[str]:
    """Lines joined again where only wrapping had parted them. With `--split lines`, just the lines."""
    if layout.split == "lines":
        yield from filter(None, lines)
        return
    join = _join_chars if layout.tokens == "chars" else " ".join
    if layout.split == "stanzas":  # a book of verse has prose too, in its preface and notes
        for stanza in (list(own) for filled, own in groupby(lines, bool) if filled):
            yield join(stanza) if is_wrapped(stanza, layout.wrap) else "\n".join(stanza)
        return
    full = 0 if layout.split == "paragraphs" else ceil(0.6 * layout.wrap) if layout.wrap else _NEVER
    held: list[str] = []
    last = ""
    for line in lines:
        if not line:
            if held:
                yield join(held)
                held = []
        elif len(last) >= full or not held or (line[0].islower() and (layout.wrap or not is_closed(last))):
            held.append(line)
        else:
            yield join(held)
            held = [line]
        last = line
    if held:
        yield join(held)


def _join_chars(lines: Iterable[str]) -> str:
    """With no space in a script that has none, even where a quote or a digit stands at the break."""
    pieces = []
    for above, line in pairwise(chain([""], lines)):
        is_spaced = above and not UNSPACED.search(above[-2:] + line[:2])
        pieces.append(f" {line}" if is_spaced else line)
    return "".join(pieces)
