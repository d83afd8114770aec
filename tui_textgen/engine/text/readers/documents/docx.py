"""Word documents. Their XML is many times the size of their text, so it is streamed and never held."""

import posixpath
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from xml.etree.ElementTree import ParseError, XMLParser

from tui_textgen.engine.text.decoding import NotTextError
from tui_textgen.engine.text.readers.documents.lines import typed_paragraphs
from tui_textgen.engine.text.readers.documents.zipped import blocks
from tui_textgen.engine.text.readers.file import Extract, File

# Built-in styles keep these names in every language; only their ids are translated.
_STYLES = {"heading": "heading", "title": "heading", "subtitle": "heading", "toc heading": "heading"}
_STYLES |= {
    "toc": "contents line",
    "contents": "contents line",
    **dict.fromkeys(("caption", "table caption", "image caption"), "caption"),
    "source code": "code block",
}
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# A fallback repeats what stands before it, and the others hold what was there before a tracked change.
_NEVER_READ = {"Fallback", "moveFrom", "del", "pPrChange", "rPrChange", "tabs"}
_LEFT_OUT = {"tbl": "table", "rt": "ruby reading", "oMath": "formula"}
_LEFT_OUT |= {"footnoteReference": "footnote", "endnoteReference": "footnote", "commentReference": "comment"}
_OTHER_TEXT = re.compile(r"word/(footnotes|endnotes|comments|header\d*|footer\d*)\.xml")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_OFF = ("0", "false", "off")
_MAX_DEPTH = 1000
_MAX_ELEMENT_BYTES = 10_000_000


def read(file: File) -> Extract:
    if file.part.data.startswith(_COMPOUND_FILE):
        raise NotTextError(f"{file.name} has a password, or is an old .doc. Save it as a .docx without one.")
    archive, verbatim = file.unzipped(), file.reading.verbatim
    package, styles = _Package(), _Styles()
    _parse(file, archive, "_rels/.rels", package, required=False)
    _parse(
        file, archive, posixpath.join(posixpath.dirname(package.main), "styles.xml"), styles, required=False
    )
    body = _Body({} if verbatim else styles.nouns, verbatim)
    for member in [package.main, *filter(_OTHER_TEXT.fullmatch, archive.NameToInfo if verbatim else ())]:
        _parse(file, archive, member, body)
    return Extract("a Word document", "text", list(typed_paragraphs(body.lines)), left_out=body.left_out)


class _Target:
    """What `XMLParser` calls, with the names freed of their namespaces, of which Word has two sets."""

    depth = 0
    unparsed = 0  # bytes since the last tag, which expat may scan again for each block

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth, self.unparsed = self.depth + 1, 0
        if self.depth > _MAX_DEPTH:
            raise ParseError("nested too deeply")
        self.opened(
            tag.rpartition("}")[2], {key.rpartition("}")[2]: each for key, each in attributes.items()}
        )

    def end(self, tag: str) -> None:
        self.closed(tag.rpartition("}")[2])
        self.depth -= 1

    def doctype(self, *declaration: str) -> None:
        raise ParseError("a document type is declared")  # whose entities could multiply the text

    def opened(self, tag: str, attributes: dict[str, str]) -> None: ...

    def closed(self, tag: str) -> None: ...


def _parse(file: File, archive: zipfile.ZipFile, member: str, target: _Target, required: bool = True) -> None:
    if not required and member not in archive.NameToInfo:
        return
    parser, done = XMLParser(target=target), 0
    try:
        for block in blocks(file.name, archive, member):
            file.progress("Reading", done / archive.getinfo(member).file_size)
            parser.feed(block)
            done, target.unparsed = done + len(block), target.unparsed + len(block)
            if target.unparsed > _MAX_ELEMENT_BYTES:
                raise ParseError("an element is too long")
        parser.close()
    except (ParseError, LookupError, UnicodeError) as error:  # the last two for its encoding
        raise NotTextError(f"{file.name} is damaged ({error}). Open it in Word and save it again.") from error


class _Package(_Target):
    main = "word/document.xml"

    def opened(self, tag: str, attributes: dict[str, str]) -> None:
        if attributes.get("Type", "").endswith("/officeDocument"):
            self.main = attributes.get("Target", "").lstrip("/")


class _Styles(_Target):
    def __init__(self) -> None:
        self.nouns: dict[str, str] = {}  # of the styles that are left out, by id
        self._id = ""

    def opened(self, tag: str, attributes: dict[str, str]) -> None:
        value = attributes.get("val", "")
        if tag == "style":
            self._id = attributes.get("styleId", "")
        elif tag == "name" and (noun := _STYLES.get(value.lower().rstrip(" 0123456789"))):
            self.nouns[self._id] = noun
        elif tag == "basedOn" and self.nouns.get(value) == "heading":
            self.nouns.setdefault(self._id, "heading")


@dataclass
class _Paragraph:
    pieces: list[str] = field(default_factory=list)
    noun: str | None = None  # if it is left out
    runs_on: bool = False  # its end is a tracked deletion


class _Body(_Target):
    def __init__(self, styles: dict[str, str], verbatim: bool) -> None:
        self.lines: list[str] = []
        self.left_out: Counter[str] = Counter()
        self._styles, self._verbatim = styles, verbatim
        self._paragraphs = [_Paragraph()]  # a text box has paragraphs within a paragraph
        self._carried: list[str] = []
        self._skipped_depth = 0  # of the element that is being passed over
        self._in_text = self._in_properties = False

    def opened(self, tag: str, attributes: dict[str, str]) -> None:
        if self._skipped_depth:
            return
        paragraph, value = self._paragraphs[-1], attributes.get("val", "")
        if tag == "t":
            self._in_text = True
        elif tag == "p":
            self._paragraphs.append(_Paragraph(self._carried))
            self._carried = []
        elif tag == "pPr":
            self._in_properties = True
        elif tag in _CHARACTERS:
            paragraph.pieces.append(_CHARACTERS[tag])
        elif tag in ("del", "moveFrom") and self._in_properties:
            paragraph.runs_on = True
        elif tag in _NEVER_READ:
            self._skip(self.depth, "tracked deletion" if tag == "del" else None)
        elif self._verbatim:
            return
        elif tag in _LEFT_OUT:
            self._skip(self.depth, _LEFT_OUT[tag])
        elif tag == "vanish" and value not in _OFF and not self._in_properties:
            self._skip(self.depth - 2, "hidden passage")  # the run whose property it is
        elif tag == "pStyle":
            # Without a list of styles, Word goes by the id.
            paragraph.noun = self._styles.get(value) or _STYLES.get(value.lower().rstrip("0123456789"))
        elif tag == "outlineLvl" and value != "9":
            paragraph.noun = paragraph.noun or "heading"

    def data(self, text: str) -> None:
        if self._in_text:
            self._paragraphs[-1].pieces.append(text)

    def closed(self, tag: str) -> None:
        self._in_text = False
        if self._skipped_depth:
            if self.depth <= self._skipped_depth:
                self._skipped_depth = 0
        elif tag == "pPr":
            self._in_properties = False
        elif tag == "p" and len(self._paragraphs) > 1:
            self._end(self._paragraphs.pop())

    def _skip(self, depth: int, noun: str | None) -> None:
        self._skipped_depth = depth
        if noun:
            self.left_out[noun] += 1

    def _end(self, paragraph: _Paragraph) -> None:
        if paragraph.runs_on:
            self._carried = paragraph.pieces
        elif (text := "".join(paragraph.pieces)).strip() and paragraph.noun:
            self.left_out[paragraph.noun] += 1
        else:
            self.lines.append(text)
