"""Lines to paragraphs or stanzas, with hard wraps undone."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from tui_textgen.engine.text.layout import UNSPACED, Layout, is_closed


def paragraphs(lines: Iterable[str], layout: Layout) -> Iterator[str]:
    """Lines joined again where only wrapping had parted them. With `--split lines`, just the lines."""
    if layout.split == "lines":
        yield from filter(None, lines)
        return
    if layout.split == "stanzas":
        yield from ("\n".join(stanza) for filled, stanza in groupby(lines, bool) if filled)
        return
    full = 0.6 * layout.wrap if layout.wrap else float("inf")
    if layout.split == "paragraphs":
        full = 0
    held: list[str] = []
    for line in lines:
        if held:
            last = held[-1]
            if line and (len(last) >= full or (line[0].islower() and (layout.wrap or not is_closed(last)))):
                if not (layout.tokens == "chars" and UNSPACED.match(line) and UNSPACED.match(last[-1])):
                    held.append(" ")
            else:
                yield "".join(held)
                held = []
        if line:
            held.append(line)
    if held:
        yield "".join(held)
