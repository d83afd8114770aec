"""Parsing HTML and XHTML at a cost in proportion to their length."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

from tui_textgen.engine.text.decoding import NotTextError

# HTML's rules search all open elements at each tag, and all of a tag's attributes at each attribute.
_MAX_DEPTH = 3000
_MAX_ATTRIBUTES_LENGTH = 5000
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b[^<>]*+(?<!/)>.*?(?:</\1\s*>|\Z)"
    r"""|<(/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?""",
    re.DOTALL | re.IGNORECASE,
)
# Left open, these are copied into every later paragraph. They do not change the words.
_FORMATTING = {"b", "big", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_CLOSED_BY_THE_NEXT = {"a", "dd", "dt", "li", "option", "p", "td", "th", "tr"}


def parse(name: str, markup: str) -> LexborHTMLParser:
    """Comments, scripts and style sheets are gone, and `<code>` has become `<samp>`."""
    open_tags: Counter[str] = Counter()
    depth = 0

    def rewritten(found: re.Match[str]) -> str:
        nonlocal depth
        slash, tag, attributes = found[2], (found[3] or "").lower(), found[4]
        if not tag or tag in _FORMATTING:
            return ""
        tag = "samp" if tag == "code" else tag  # the same, but not a formatting element
        is_empty = attributes.endswith(('"/', "'/", " /")) or attributes == "/"
        if tag == "ruby":  # whose parts need no end tags
            depth -= sum(open_tags.pop(part, 0) for part in ("rb", "rp", "rt"))
        if not (is_empty or tag in _VOID or tag in _CLOSED_BY_THE_NEXT):
            step = -min(1, open_tags[tag]) if slash else 1
            open_tags[tag] += step
            depth += step
            if depth > _MAX_DEPTH:
                raise NotTextError(f"{name} is nested too deeply to read. Save it as plain text.")
        written = f"<{slash}{tag}{attributes if len(attributes) < _MAX_ATTRIBUTES_LENGTH else ''}>"
        # To HTML, XHTML's <title/> is never closed, and swallows the page.
        return f"{written}</{tag}>" if is_empty and tag not in _VOID else written

    return LexborHTMLParser(_TAG.sub(rewritten, markup).encode("utf-8", "ignore"))
