"""Markdown, read as the page that it renders to."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tui_textgen.engine.text.cleaning import with_line_feeds
from tui_textgen.engine.text.readers.documents.html import add_page
from tui_textgen.engine.text.readers.documents.lines import are_wrapped
from tui_textgen.engine.text.readers.file import Extract, File

# YAML or TOML. It opens with a key or a comment, which a text after a rule does not.
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=\s*(?:[\w\"' -]{1,80}[:=]|#))(?:.*\n)*?(?:\1|\.\.\.)[ \t]*$", re.MULTILINE
)
# In the middle of a sentence, such a tag is being talked about. As HTML it would hide the rest of the text.
_RAW_TEXT_TAG = re.compile(r"<(iframe|noembed|noframes|plaintext|script|style|textarea|title|xmp)\b", re.I)
# Common extensions. The plugin for footnotes takes quadratic time on unclosed brackets.
_FOOTNOTE_MARK = re.compile(r"\[\^[\w-]{1,40}\]")
_FOOTNOTE = re.compile(rf"^{_FOOTNOTE_MARK.pattern}:.*(?:\n\n?(?: {{2}}|\t).*|\n\w.*)*+", re.MULTILINE)
_BOX = re.compile(r"^\[[ xX]\] |^\[![A-Za-z]+\][-+]?")  # of a task or an alert
_WIKI_LINK = re.compile(r"!\[\[[^\[\]]*\]\]|\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]")


def read(file: File) -> Extract:
    extract = Extract("Markdown")
    text = with_line_feeds(file.text.replace("\0", ""))
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
        extract.left_out["front matter block"] += 1
    text, extract.left_out["footnote"] = _FOOTNOTE.subn("", text)
    parser = MarkdownIt("js-default", {"html": True})
    tokens = parser.parse(text)
    for token in tokens:
        if token.type in ("fence", "code_block") and token.content.strip():
            extract.left_out["code block"] += 1
            token.type, token.content = "html_block", "<hr>"
        elif token.type == "inline" and token.content.startswith("$$") and token.content.endswith("$$"):
            extract.left_out["formula"] += 1
            token.children = []
        elif token.children:
            _prepare_inline(token.children, token.content, extract.left_out)
    add_page(extract, file, parser.renderer.render(tokens, parser.options, {}))
    return extract


def _prepare_inline(tokens: list[Token], source: str, left_out: Counter[str]) -> None:
    """Many people write verse and lists with bare line ends, which Markdown would join."""
    keeps_lines = not are_wrapped([line.strip(' *_`[("“') for line in source.split("\n")])
    for token in tokens:
        if token.type == "softbreak" and keeps_lines:
            token.type = "hardbreak"
        elif token.type == "image":
            left_out["image"] += 1
            token.type, token.content = "text", ""
        elif token.type == "link_open":  # one long address may be referred to many times
            token.attrs = {"href": str(token.attrs["href"])[:1]}
        elif token.type == "html_inline" and _RAW_TEXT_TAG.match(token.content):
            token.type = "text"
        elif token.type == "text" and "[" in token.content:
            text, marks = _FOOTNOTE_MARK.subn("", _BOX.sub("", token.content))
            token.content = _WIKI_LINK.sub(r"\1", text)
            left_out["footnote mark"] += marks
