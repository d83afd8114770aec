"""Small e-books, Word documents and PDF files, built in code."""

import hashlib
import io
import zipfile

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
CONTAINER = '<container><rootfiles><rootfile full-path="book/content.opf"/></rootfiles></container>'


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(result := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return result.getvalue()


def epub(pages, spine=None, guide="", others=None):
    """`pages` has each page's body, by its address. One named nav.xhtml is the navigation document."""
    ids = {address: f"p{number}" for number, address in enumerate(pages)}
    manifest = "".join(
        f'<item id="{ids[address]}" href="{address.replace(" ", "%20")}" media-type="application/xhtml+xml"'
        f' properties="{"nav" * (address == "nav.xhtml")}"/>'
        for address in pages
    )
    order = "".join(f'<itemref idref="{ids[address]}"/>' for address in spine or pages)
    head = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head>'
    package = f"<manifest>{manifest}</manifest><spine>{order}</spine><guide>{guide}</guide>"
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": CONTAINER,
            "book/content.opf": f'<package xmlns="http://www.idpf.org/2007/opf">{package}</package>',
            **{f"book/{address}": f"{head}<body>{body}</body></html>" for address, body in pages.items()},
            **(others or {}),
        }
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, style=None):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}{content if content.startswith('<') else run(content)}</w:p>"


def docx(*blocks, others=None):
    """With styles as a German Word names them."""
    styles = (
        '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="Kapitel"><w:name w:val="Kapitel"/><w:basedOn w:val="berschrift1"/></w:style>'
        '<w:style w:styleId="Verzeichnis1"><w:name w:val="toc 1"/></w:style>'
    )
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f"<w:document {WORD}><w:body>{''.join(blocks)}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {WORD}>{styles}</w:styles>",
            **(others or {}),
        }
    )


def line(text, y, x=72, size=10):
    """In Courier, whose letters are 0.6 of its size wide."""
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def column(*lines, top=700, x=72):
    """Leading spaces are an indent."""
    return "".join(
        line(text.lstrip(), top - 12 * row, x + 6 * (len(text) - len(text.lstrip())))
        for row, text in enumerate(lines)
        if text
    )


def stream(content, entries=""):
    return f"<<{entries} /Length {len(content)}>>\nstream\n{content}\nendstream"


def pdf(*pages, others=(), resources="", locked=False):
    """`others` are numbered from 3."""
    first = 3 + len(others)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>", *others]
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>>>"
    for content in pages:
        page = f"/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R/Resources<<{font}{resources}>>"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", stream(content)]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    key = hashlib.sha256(b"not the empty password").hexdigest()
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>" * locked
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + trailer).encode("cp1252")
