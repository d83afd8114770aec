"""Which elements of a page are not its text, by their tags, roles and classes."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode


def _nouns(**names: str) -> dict[str, str]:
    return {name: noun.replace("_", " ") for noun, listed in names.items() for name in listed.split()}


_BY_TAG = _nouns(
    heading="h1 h2 h3 h4 h5 h6 hgroup summary",
    menu="nav menu",
    header="header",
    footer="footer address",
    sidebar="aside dialog",
    caption="figcaption caption",
    form_field="button label legend select textarea",
    ruby_reading="rt",
    formula="math",
)
# ARIA's roles and EPUB's types
_BY_ROLE = _nouns(
    heading="heading title subtitle fulltitle halftitle",
    menu="navigation menu menubar search toolbar toc landmarks page-list loi lot index",
    header="banner",
    footer="contentinfo",
    sidebar="complementary dialog alertdialog",
    footnote="footnote footnotes endnote endnotes rearnote rearnotes bibliography",
    footnote_mark="noteref backlink",
    page_number="pagebreak",
    title_page="cover titlepage halftitlepage imprint colophon copyright-page",
)
# Only whole names count, since "has-sidebar" may be the article itself.
_BY_CLASS = _nouns(
    menu="nav navbar navigation navbox menu breadcrumb breadcrumbs pagination toc catlinks mw-editsection "
    "mw-jump mw-jump-link skip-link hatnote",
    header="header site-header masthead sitesub",
    footer="footer site-footer printfooter",
    sidebar="sidebar cookie-banner cookie-notice cookie-consent advertisement infobox",
    caption="caption wp-caption-text thumbcaption gallerytext",
    footnote="footnote footnotes references reflist",
    footnote_mark="fnanchor footnote-ref",
    page_number="pagenum pageno x-ebookmaker-pageno",
    line_number="linenum lnum",
    title_page="x-ebookmaker-cover",
    licence="pg-boilerplate pg-header pg-footer pgheader pgfooter",
    hidden_element="sr-only visually-hidden screen-reader-text",
)
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_MARK = re.compile(r"\[[^\[\]]{1,20}\]|[\[({]?(?:\d{1,4}|[*†‡§]{1,3})[\])}]?")
_MOST_TAGS_OF_MARK = 10
_STANZA = {"stanza", "linegroup", "lg"}


def left_out_as(node: LexborNode, tag: str) -> str | None:
    """What to call an element that is not the text, or None for one that is."""
    attributes = node.attributes
    if noun := _BY_TAG.get(tag):
        return "licence" if "pg-boilerplate" in _classes(attributes) else noun
    if tag in ("a", "sup") and _is_footnote_mark(node, tag):
        return "footnote mark"
    if not attributes:
        return None
    for role in f"{attributes.get('role') or ''} {attributes.get('epub:type') or ''}".split():
        noun = _BY_ROLE.get(role.removeprefix("doc-"))
        if noun and (noun, tag) != ("heading", "span"):  # a poem's first line may be its title
            return noun
    if tag in ("body", "main", "article"):
        return None
    if "hidden" in attributes or _HIDDEN.search(attributes.get("style") or ""):
        return "hidden element"
    # A section's id is often made from its title, which may be "Navigation".
    names = _classes(attributes) + [(attributes.get("id") or "").lower()] * (tag != "section")
    return next(filter(None, map(_BY_CLASS.get, names)), None)


def is_stanza(node: LexborNode) -> bool:
    """Whether each block inside is a line of verse."""
    return not _STANZA.isdisjoint(_classes(node.attributes))


def _classes(attributes: dict[str, str | None]) -> list[str]:
    return (attributes.get("class") or "").lower().split()


def _is_footnote_mark(node: LexborNode, tag: str) -> bool:
    """Two of: raised, linked, in brackets. A power is only raised, and a page reference only linked."""
    if tag == "a" and "#" not in (node.attributes.get("href") or ""):
        return False
    tags = [each.tag for each in islice(node.traverse(), _MOST_TAGS_OF_MARK)]
    text = node.text().strip() if len(tags) < _MOST_TAGS_OF_MARK else ""
    return bool(_MARK.fullmatch(text)) and ({"a", "sup"} <= set(tags) or not text.isdigit())
