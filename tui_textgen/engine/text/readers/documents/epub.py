"""EPUB: a zip of pages, in the order of its spine."""

import posixpath
import unicodedata
import zipfile
from collections import defaultdict
from urllib.parse import unquote

from tui_textgen.engine.text.decoding import NotTextError, decode
from tui_textgen.engine.text.readers.documents.html import add_page
from tui_textgen.engine.text.readers.documents.html_tree import parse
from tui_textgen.engine.text.readers.documents.zipped import blocks
from tui_textgen.engine.text.readers.file import Extract, File

_ENCRYPTION = "META-INF/encryption.xml"
_UTF8_NAME = 1 << 11
# The types in EPUB 2's guide that are not the text. EPUB 3 marks the pages themselves.
_GUIDE = {
    **dict.fromkeys(("cover", "title-page", "copyright-page", "colophon"), "title page"),
    **dict.fromkeys(("toc", "loi", "lot", "index"), "contents page"),
}
_LONGEST_FRONT_PAGE = 3000  # characters of text; a longer one holds a chapter as well

_Elements = dict[str, list[dict[str, str]]]  # the attributes of each, by tag


def read(file: File) -> Extract:
    extract, archive = Extract("an e-book"), file.unzipped()
    spine, front_pages = _spine(file, archive)
    locked = (
        _elements(file, archive, _ENCRYPTION)["cipherreference"] if _ENCRYPTION in archive.NameToInfo else []
    )
    if {_path("", each.get("uri", "")) for each in locked}.intersection(spine):  # fonts often are
        raise NotTextError(f"{file.name} is locked by DRM. Use a copy without it.")
    members = {_name(member): member for member in archive.infolist()}
    if missing := [path for path in spine if path not in members]:
        raise NotTextError(f"{file.name} is damaged: it lacks {missing[0]}. Download or export it again.")
    pages = {path: members[path] for path in spine}
    sizes = [members[path].file_size for path in spine]
    file.count_unpacked(file.name, sum(sizes) - sum(member.file_size for member in pages.values()))
    for index, (path, member) in enumerate(pages.items()):
        file.progress("Reading", index / len(pages))
        page = Extract(extract.kind)
        add_page(page, file, _text(file, archive, member.filename), index / len(pages))
        is_front = path in front_pages and sum(map(len, page.texts)) < _LONGEST_FRONT_PAGE
        if is_front and not file.reading.verbatim:
            extract.left_out[front_pages[path]] += 1
        else:
            extract.texts += page.texts
            extract.left_out.update(page.left_out)
    return extract


def _spine(file: File, archive: zipfile.ZipFile) -> tuple[list[str], dict[str, str]]:
    """The pages in order, and what to call those that are not the text."""
    roots = _elements(file, archive, "META-INF/container.xml")["rootfile"]
    root = roots[0].get("full-path", "") if roots else "content.opf"
    package, folder = _elements(file, archive, root), posixpath.dirname(root)
    items = {item.get("id"): item for item in package["item"]}
    listed = [items[each.get("idref")] for each in package["itemref"] if each.get("idref") in items]
    spine = [
        _path(folder, item.get("href", "")) for item in listed if "html" in item.get("media-type", "html")
    ]
    front_pages = {
        _path(folder, each.get("href", "")): _GUIDE[each["type"]]
        for each in package["reference"]
        if each.get("type") in _GUIDE and "#" not in each.get("href", "")
    }
    for item in listed:
        if "nav" in item.get("properties", "").split():
            front_pages[_path(folder, item.get("href", ""))] = "contents page"
    return spine, front_pages


def _name(member: zipfile.ZipInfo) -> str:
    """Names are UTF-8, though many zip programs do not say so, and zipfile then takes them for CP437."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        name = name.encode("cp437", "replace").decode("utf-8", "replace")
    return unicodedata.normalize("NFC", name)


def _path(folder: str, address: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, unquote(address.partition("#")[0])))
    return unicodedata.normalize("NFC", path.lstrip("/"))


def _text(file: File, archive: zipfile.ZipFile, member: str) -> str:
    data = b"".join(blocks(file.name, archive, member))
    try:
        return str(decode(f"{file.name}/{member}", data, None).text)
    except NotTextError:
        raise NotTextError(f"{file.name} is damaged or locked by DRM: {member} is not text.") from None


def _elements(file: File, archive: zipfile.ZipFile, member: str) -> _Elements:
    """By HTML's rules, which forgive the faults that e-book readers forgive."""
    elements: _Elements = defaultdict(list)
    for node in parse(file.name, _text(file, archive, member)).css("*"):
        attributes = {key: value or "" for key, value in node.attributes.items()}
        elements[(node.tag or "").rpartition(":")[2]].append(attributes)
    return elements
