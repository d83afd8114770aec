"""The paragraphs of a web page, a chapter of an e-book, or rendered Markdown."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from tui_textgen.engine.text.layout import is_closed
from tui_textgen.engine.text.readers.documents.html_roles import is_stanza, left_out_as
from tui_textgen.engine.text.readers.documents.html_tree import parse
from tui_textgen.engine.text.readers.documents.lines import are_wrapped, joined, width
from tui_textgen.engine.text.readers.file import Extract, File

_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl"),
    *("dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "hr"),
    *("header", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_UNSEEN = {"audio", "canvas", "iframe", "noembed", "noframes", "noscript", "rp", "svg", "title", "video"}
_LETTER = re.compile(r"[^\W\d_]")
_CODE_SIGN = re.compile(r"[{}=<>$\\|#_]|\w[(\[]|\w\.[a-z]| --?[a-z]")
_SHORTEST_PROSE, _SURELY_PROSE, _PAGE = 20, 200, 1500  # in columns
_ELEMENTS_A_STEP = 2000


def read(file: File) -> Extract:
    extract = Extract("a web page")
    add_page(extract, file, file.text)
    return extract


def add_page(extract: Extract, file: File, markup: str, done: float = 0) -> None:
    tree = parse(file.name, markup)
    if tree.body is None:  # a set of frames
        return
    page = _Page(extract.left_out, file.reading.verbatim)
    mains = [] if page.verbatim else tree.css("main, [role=main]")
    root = mains[0] if len(mains) == 1 and mains[0].text().strip() else tree.body
    if root.tag != "body" and len(root.text(strip=True)) < len(tree.body.text(strip=True)):
        extract.left_out["page border"] += 1
    page.walk(root, lambda: file.progress("Reading", done))
    extract.texts += filter(None, page.paragraphs)


@dataclass
class _Table:
    cells: list[range] = field(default_factory=list)  # of paragraphs; empty for a cell that holds a table
    has_header: bool = False


class _Page:
    def __init__(self, left_out: Counter[str], verbatim: bool) -> None:
        self.left_out, self.verbatim = left_out, verbatim
        self.paragraphs: list[str] = []
        self._lines: list[list[str]] = [[]]  # of the open paragraph, each in pieces
        self._has_unlinked_words = self._has_link = False
        self._open_links = self._open_stanzas = self._tables_seen = 0
        self._tables = [_Table()]

    def walk(self, root: LexborNode, report: Callable[[], None]) -> None:
        """With a stack of its own, as a page may be deeper than Python's."""
        stack, count = [iter([root])], 0
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
            elif (tag := node.tag or "-") == "-text":
                self._add(node.text_content or "")
            elif tag == "br":
                self._lines.append([])
            elif tag[0] != "-" and tag not in _UNSEEN:
                stack.append(self._element(node, tag))
                if (count := count + 1) % _ELEMENTS_A_STEP == 0:
                    report()
        self._end_paragraph()

    def _element(self, node: LexborNode, tag: str) -> Iterator[LexborNode]:
        """Yields its children, and ends the element once they have been walked."""
        if tag in _BLOCKS:
            self._end_block()
        if tag in ("th", "caption"):
            self._tables[-1].has_header = True
        if not self.verbatim and (noun := left_out_as(node, tag)):
            if node.text().strip():
                self.left_out[noun] += 1
            return
        children = node.iter(include_text=True)
        if tag == "pre":
            self._preformatted(node)
        elif tag == "table" and not self.verbatim:
            self._tables.append(_Table())
            yield from children
            self._keep_prose(self._tables.pop())
            self._tables_seen += 1
        elif tag in ("td", "th"):
            start, tables_seen = len(self.paragraphs), self._tables_seen
            yield from children
            self._end_block()
            end = len(self.paragraphs) if tables_seen == self._tables_seen else start
            self._tables[-1].cells.append(range(start, end))
        elif tag == "a" and "href" in node.attributes:
            self._open_links += 1
            yield from children
            self._open_links -= 1
        elif tag in _BLOCKS and is_stanza(node):
            self._end_paragraph()
            self._open_stanzas += 1
            yield from children
            self._open_stanzas -= 1
            self._end_paragraph()
        else:
            yield from children
        if tag in _BLOCKS:
            self._end_block()

    def _add(self, text: str) -> None:
        if self._lines[-1] or text.strip():
            self._lines[-1].append(text)
        if self._open_links:
            self._has_link = True
        elif not self._has_unlinked_words:
            self._has_unlinked_words = bool(_LETTER.search(text))

    def _end_block(self) -> None:
        if not self._open_stanzas:
            self._end_paragraph()
        elif self._lines[-1]:
            self._lines.append([])

    def _end_paragraph(self) -> None:
        if self._lines != [[]]:
            lines = (joined(map(_spaced, "".join(pieces).split("\n"))) for pieces in self._lines)
            text = "\n".join(lines).strip()
            is_link = self._has_link and not (self._has_unlinked_words or self.verbatim or _is_prose(text))
            if text and is_link:
                self.left_out["link"] += 1
            else:
                self.paragraphs += re.split(r"\n\n+", text)
        self._lines, self._has_unlinked_words, self._has_link = [[]], False, False

    def _preformatted(self, node: LexborNode) -> None:
        """It holds code, unless it reads as verse or as a plain text file."""
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        text = node.text()
        # Project Gutenberg's header is removed later, and is how its licence is found.
        if not (self.verbatim or "PROJECT GUTENBERG" in text) and _is_code(node, text):
            self.left_out["code block"] += bool(text.strip())
            return
        for paragraph in re.split(r"\n\n+", "\n".join(map(_spaced, text.split("\n"))).strip()):
            lines = paragraph.split("\n")
            self.paragraphs.append(joined(lines) if are_wrapped(lines) else paragraph)

    def _keep_prose(self, table: _Table) -> None:
        """A table that lays a page out has prose in some cells. One with headers is data, short of a page."""
        dropped = False
        for cell in table.cells:
            texts = self.paragraphs[cell.start : cell.stop]
            if table.has_header:
                is_kept = len(texts) > 1 and sum(map(width, texts)) >= _PAGE
            else:
                is_kept = len(table.cells) == 1 or any(map(_is_prose, texts))
            if any(texts) and not is_kept:
                self.paragraphs[cell.start : cell.stop] = [""] * len(cell)
                dropped = True
        if dropped:
            self.left_out["table"] += 1


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _is_prose(text: str) -> bool:
    return width(text) >= _SHORTEST_PROSE and (is_closed(text) or width(text) >= _SURELY_PROSE)


def _is_code(node: LexborNode, text: str) -> bool:
    is_marked = node.css_first("samp, kbd, span[class]") is not None and len(text) < 20 * _PAGE
    has_signs = len(_CODE_SIGN.findall(text)) * 100 > len(text)
    initials = [found[0] for line in text.split("\n") if (found := _LETTER.search(line))]
    is_verse = sum(not initial.islower() for initial in initials) > max(1, len(initials) / 2)
    return is_marked or has_signs or not (is_verse or _is_prose(text.strip()))
