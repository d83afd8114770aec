"""Web pages, e-books, Word documents, PDF, RTF, Markdown and subtitles."""

import gzip
import html
import io
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest
from documents import WORD, column, docx, epub, line, paragraph, pdf, run, stream, zipped

import tui_textgen as tt
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text import sources
from tui_textgen.engine.text.loading import load_document
from tui_textgen.engine.text.readers.documents import SUFFIXES, read_document
from tui_textgen.engine.text.readers.documents import pdf as pdf_reader
from tui_textgen.engine.text.readers.file import File

INPUTS = Path(__file__).parents[1] / "inputs" / "documents"
FERRY, GULL = "The ferry left before dawn.", "A gull followed it as far as the point."
VERSE = "The tide is out\nThe sand is bare"
BOTH = {
    "html": f"<!-- saved -->\n<!DOCTYPE html><h1>Boats</h1><p>{FERRY}<p>{GULL}".encode(),
    "md": f"# Boats\n\n{FERRY}\n\n{GULL}\n".encode(),
    "rtf": rf"{{\rtf1\ansi {FERRY}\par {GULL}\par}}".encode(),
    "srt": f"1\n0:00:01,000 --> 0:00:02,000\n{FERRY}\n\n2\n0:00:03,000 --> 0:00:04,000\n{GULL}\n".encode(),
    "vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n{FERRY}\n\n00:03.000 --> 00:04.000\n{GULL}\n".encode(),
    "epub": epub({"a.xhtml": f"<h1>Boats</h1><p>{FERRY}</p>", "b.xhtml": f"<p>{GULL}</p>"}),
    "docx": docx(paragraph("Boats", "berschrift1"), paragraph(FERRY), paragraph(GULL)),
    "pdf": pdf(line("Boats", 730, size=18) + column(FERRY, "", GULL)),
}
BINARY = ("epub", "docx", "pdf")


def extract(name, content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_document(File(sources.Part(name, data, None, named=True), ReadOptions(**options)))


def texts(name, content, **options):
    return extract(name, content, **options).texts


def learnt(path, **options):
    return list(tt.read(path, **options).texts())


@pytest.mark.parametrize(
    ("name", "items"),
    [
        ("page.html", [FERRY, "Nobody on the quay waved.", GULL, "Then the fog came down & hid them both."]),
        (
            "notes.md",
            [
                FERRY,
                "Nobody on the quay waved.",
                "The first boat is at six.",
                "The last boat is at ten.",
                "It is never on time.",
            ],
        ),
        ("note.rtf", [FERRY, "It didn’t come back."]),
        ("entities.vtt", ["Tom & Jerry ran >> far.", "漢 is it"]),
        ("rolling.vtt", ["hello there friends", "today we cook", "some rice"]),
        ("untidy.vtt", ["first cue", "second cue", "third cue"]),
        ("angles.srt", ["Hello there", "if 1 < 2 and 3 > 2"]),
    ],
)
@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_samples(write, name, items, line_end, encoding):
    content = (INPUTS / name).read_text(encoding="utf-8").replace("\n", line_end).encode(encoding)
    assert learnt(write(name, content)) == items


@pytest.mark.parametrize("suffix", BOTH)
def test_every_format_gives_the_same_and_prints_nothing(write, capfd, caplog, suffix):
    assert learnt(write(f"a.{suffix.upper()}", BOTH[suffix])) == [FERRY, GULL]
    assert learnt(write(f"a.{suffix}.gz", gzip.compress(BOTH[suffix]))) == [FERRY, GULL]
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


@pytest.mark.parametrize("suffix", sorted(BOTH.keys() - {"md"}))
def test_a_pipe_or_a_misnamed_file_is_known_by_its_signature(write, suffix):
    piped = load_document(["-"], ReadOptions(), stdin=io.BytesIO(BOTH[suffix]))
    assert str(piped.text).split() == f"{FERRY} {GULL}".split()
    assert learnt(write("a.doc", BOTH[suffix])) == [FERRY, GULL]


@pytest.mark.parametrize(
    "text",
    ["<b>Bold</b> is a tag.", "A PDF opens with %PDF-1.4", "WEBVTTs are files.", "1\n10:30 --> lunch"],
)
def test_plain_text_that_only_mentions_a_format(text):
    assert extract("a.txt", text) is None


@pytest.mark.parametrize("suffix", BOTH)
def test_verbatim(suffix):
    found = extract(f"a.{suffix}", BOTH[suffix], verbatim=True)
    if suffix in BINARY:
        assert "\n".join(found.texts).split("\n") == ["Boats", FERRY, GULL] and not +found.left_out
    else:
        assert found is None


@pytest.mark.parametrize("suffix", BOTH)
def test_saving_never_overwrites_a_document(write, suffix):
    for name in (f"a.{suffix}", *["a.txt"] * (suffix != "md")):
        document = load_document([str(path := write(name, BOTH[suffix]))], ReadOptions())
        with pytest.raises(tt.TextgenError, match="was taken from"):
            document.save()
        with pytest.raises(tt.TextgenError, match=r"would mislead|would be lost"):
            document.save_as(path)
        assert path.read_bytes() == BOTH[suffix] and f".{suffix}" in SUFFIXES


def test_plain_text_loads_no_reader(write):
    code = "import sys, tui_textgen; tui_textgen.read('a.txt'); print(*sys.modules)"
    write("a.txt", FERRY)
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not any(
        name in modules for name in ("selectolax", "markdown_it", "striprtf", "pdfium", "documents.")
    )


def test_a_document_without_text_is_skipped_in_a_folder(write):
    write("texts/a.docx", BOTH["docx"]), write("texts/scan.pdf", pdf(""))
    with pytest.warns(UserWarning, match=r"Skipped .*scan\.pdf"):
        assert learnt("texts") == [FERRY, GULL]


@pytest.mark.parametrize(
    ("markup", "noun"),
    [
        ("<nav><p>Go to the next page now.</p></nav>", "menu"),
        ('<div role="navigation">Next</div>', "menu"),
        ('<div class="wide Sidebar">Read our other stories.</div>', "sidebar"),
        ("<header><p>The Harbour Times</p></header>", "header"),
        ('<div id="footer">All rights are reserved.</div>', "footer"),
        ("<h2>What happened <i>next</i>?</h2>", "heading"),
        ('<ul><li><a href="/">Home</a> | <a href="/b">Boats</a></ul>', "link"),
        ("<pre><code>print the timetable for the day.</code></pre>", "code block"),
        ("<pre>ferry --list</pre>", "code block"),
        ("<pre>cd ferry\nmake\nmake test\nmake install</pre>", "code block"),
        ("<table><tr><th>Day<th>Note<tr><td>Monday<td>The boat is always late.</table>", "table"),
        ("<table><tr><td>Monday<td>4<tr><td>Friday<td>2</table>", "table"),
        ("<figure><img src=a.png alt=Boat><figcaption>A boat.</figcaption></figure>", "caption"),
        ('<p style="DISPLAY: none">You cannot see this.</p>', "hidden element"),
        ('<section epub:type="endnotes"><p>It was a Monday.</p></section>', "footnote"),
        ('<section class="pg-boilerplate"><p>This book is for anyone.</p></section>', "licence"),
        (
            "<script>if (a < b) write('<p>No.</p>')</script><!-- <p>No.</p> --><svg><text>No</text></svg>",
            None,
        ),
    ],
)
def test_what_a_page_leaves_out(markup, noun):
    found = extract("a.html", f'<body class="sidebar"><div class="has-sidebar">{FERRY}{markup}<p>{GULL}')
    assert (found.texts, +found.left_out) == ([FERRY, GULL], {noun: 1} if noun else {})


@pytest.mark.parametrize(
    ("markup", "paragraphs"),
    [
        ('<p>The <b>fer</b>ry\n  <a href="x" title="a > b">left</a>&nbsp;before dawn.', [FERRY]),
        (f'<p><a href="/story">{FERRY}</a>', [FERRY]),
        ('A<sup><a href="#n">1</a></sup> b<a href="n#2"><sup>2</sup></a> c<sup>[3]</sup>.', ["A b c."]),
        ('On the 2<sup>nd</sup>, 4 m<sup>2</sup>: see <a href="#p">9</a>.', ["On the 2nd, 4 m2: see 9."]),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>字を\n書く。", ["漢字を書く。"]),
        ("<p>The tide is out<br>\nThe sand is bare<br> <br>We walk", [VERSE, "We walk"]),
        ('<div class="stanza"><p>The tide is out<br></p> <p>The sand is bare</p></div>', [VERSE]),
        (f"<pre>{VERSE}\n\nThe ferry left\n  before dawn.</pre>", [VERSE, FERRY]),
        (f"<div>Log in</div><main><p>{FERRY}</p></main>", [FERRY]),
        (f"<table><tr><td>News<br>Links<td><p>{FERRY}<p>Yes.</table>", [FERRY, "Yes."]),
        (f"<table><tr><td>{FERRY}<table><tr><th>Day<tr><td>4</table><td>News</table>", [FERRY]),
        (f'<title/><script src="a.js"/><p><a id="one"/>{FERRY}</p>', [FERRY]),
        ("Type <code>ls</code> now.", ["Type ls now."]),
        ("<frameset><frame src=a.html></frameset>", []),
    ],
)
def test_what_a_page_keeps(markup, paragraphs):
    assert texts("a.html", markup) == paragraphs


def test_a_page_in_a_legacy_encoding():
    text = "Вечером мы пошли к реке."
    assert texts("a.htm", f'<meta charset="windows-1251"><p>{text}'.encode("cp1251")) == [text]


def test_a_deep_or_unclosed_page():
    assert texts("a.html", "<div>" * 2000 + FERRY) == [FERRY]
    sloppy = "".join(f"<p><font size={size}><ruby>a<rt>b</ruby>" for size in range(5000))
    assert texts("a.html", sloppy) == ["a"] * 5000
    for tags in ("<div>", "<ul><li>", "<div><!--</div>-->", '<div id="</div>">'):
        with pytest.raises(tt.TextgenError, match="nested too deeply"):
            texts("a.html", tags * 100_000)


@pytest.mark.parametrize(
    ("source", "paragraphs"),
    [
        ("The **ferry** [left](http://a.b/c_(d)) _before_\n`dawn`.", [FERRY]),
        (f'+++\ntitle = "Boats"\n+++\nBoats\n=====\n{FERRY}', [FERRY]),
        (f"---\n\n{FERRY}\n\n---\n\n{GULL}", [FERRY, GULL]),
        (f"{FERRY}[^1]\n\n[^1]: Or so\n    they say.\n\n{GULL}", [FERRY, GULL]),
        (f"- [x] {FERRY}\n  ```\n  code\n  ```\n  {GULL}\n- [Top](#top)\n\nA | B\n-|-\n1 | 2", [FERRY, GULL]),
        ("The [[Boats|ferry]] [left][1] before [[dawn]].![[a.png]]\n\n[1]: http://a.b", [FERRY]),
        (f"<div align=center><h1>Boats</h1></div>\n\n<!-- no -->\n\n    code\n\n{FERRY}", [FERRY]),
        (f"> [!NOTE]\n> {FERRY}\n\n$$\nx^2\n$$\n\n{GULL}", [FERRY, GULL]),
        (f"Use a <script> tag.\n\n{FERRY}", ["Use a <script> tag.", FERRY]),
        (r"2 * 3 < 7 &amp; snake_case\*", ["2 * 3 < 7 & snake_case*"]),
        (
            f"{VERSE}\n\nemma\nolivia\n\nOne line  \nand another",
            [VERSE, "emma\nolivia", "One line\nand another"],
        ),
    ],
)
def test_markdown(source, paragraphs):
    assert texts("a.md", source) == paragraphs


def test_an_e_book_is_read_in_the_order_of_its_spine():
    pages = {
        "text/b é.xhtml": f"<p>{GULL}</p>",
        "z.xhtml": f'<p>{FERRY}<a epub:type="noteref" href="n.xhtml">1</a></p>',
        "nav.xhtml": "<p>Contents</p>",
        "cover.xhtml": "<p>Boats, by Nobody</p>",
        "unused.xhtml": "<p>A draft.</p>",
    }
    spine = ["cover.xhtml", "nav.xhtml", "z.xhtml", "text/b é.xhtml", "z.xhtml"]
    found = extract("a.epub", epub(pages, spine, '<reference type="cover" href="cover.xhtml"/>'))
    assert found.texts == [FERRY, GULL]
    assert found.left_out == {"title page": 1, "contents page": 1, "footnote mark": 1}


def test_an_older_gutenberg_e_book_loses_its_licence(write):
    start, end = (f"*** {edge} OF THIS PROJECT GUTENBERG EBOOK BOATS ***" for edge in ("START", "END"))
    pages = {
        "a": f"<pre>A Gutenberg book.\n\n{start}</pre><p>{FERRY}</p>",
        "b": f"<pre>{end}\n\nShare it.</pre>",
    }
    assert learnt(write("a.epub", epub(pages))) == [FERRY]


def test_drm_is_told_from_an_obfuscated_font():
    def book(locked):
        listed = f'<encryption><enc:CipherReference URI="book/{locked}"/></encryption>'
        return epub({"a.xhtml": FERRY}, others={"META-INF/encryption.xml": listed})

    assert texts("a.epub", book("font.otf")) == [FERRY]
    with pytest.raises(tt.TextgenError, match="DRM"):
        texts("a.epub", book("a.xhtml"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.epub", epub({"a": "word " * 30_000})),
        ("a.epub", epub({"a": "word " * 1000}, ["a"] * 30)),
        ("a.docx", docx(paragraph("word " * 30_000))),
        (
            "a.pdf",
            pdf(
                *["/X Do"] * 100,
                resources="/XObject<</X 3 0 R>>",
                others=[stream(column(*[GULL] * 50), "/Subtype/Form/BBox[0 0 612 792]")],
            ),
        ),
    ],
    ids=["epub", "spine", "docx", "pdf"],
)
def test_the_limit_on_size_holds_inside(write, monkeypatch, name, content):
    monkeypatch.setattr(sources, "MAX_BYTES", 100_000)
    assert len(content) < 50_000
    with pytest.raises(tt.TextgenError, match="past the limit"):
        tt.read(write(name, content))


def test_a_word_document():
    old = "<w:del><w:r><w:delText>train </w:delText></w:r></w:del><w:moveFrom>" + run("at ") + "</w:moveFrom>"
    changed = f"{run('The ')}{old}<w:ins>{run('ferry ')}</w:ins><w:hyperlink>{run('left ')}</w:hyperlink>"
    content = docx(
        paragraph("Boats 3", "Verzeichnis1"),
        paragraph("Boats", "berschrift1"),
        paragraph("Ferries", "Kapitel"),
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{changed}</w:p>",
        paragraph(
            run("secretly ", "<w:vanish/>") + run("before dawn.") + "<w:r><w:footnoteReference/></w:r>"
        ),
        f"<w:tbl><w:tr><w:tc>{paragraph('Monday')}</w:tc></w:tr></w:tbl>",
        f"<w:sdt>{paragraph('<w:r><w:instrText>REF a</w:instrText></w:r>' + run(GULL))}</w:sdt>",
        paragraph(f"<w:ruby><w:rt>{run('かん')}</w:rt><w:rubyBase>{run('漢')}</w:rubyBase></w:ruby>"),
        paragraph(f"{run('The tide is out')}<w:r><w:br/></w:r>{run('The sand is bare')}"),
        others={"word/footnotes.xml": f"<w:footnotes {WORD}>{paragraph('A note.')}</w:footnotes>"},
    )
    found = extract("a.docx", content)
    assert found.texts == [FERRY, GULL, "漢", VERSE]
    once = ("contents line", "tracked deletion", "hidden passage", "footnote", "table", "ruby reading")
    assert found.left_out == {"heading": 2, **dict.fromkeys(once, 1)}
    everything = " ".join(texts("a.docx", content, verbatim=True))
    assert all(each in everything for each in ("Ferries", "Monday", "A note.")) and "train" not in everything


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent>{paragraph(FERRY)}</w:txbxContent>"
    choices = f'<m:AlternateContent xmlns:m="m"><m:Choice>{box}</m:Choice><m:Fallback>{box}</m:Fallback>'
    assert texts("a.docx", docx(paragraph(f"{run(GULL)}{choices}</m:AlternateContent>"))) == [FERRY, GULL]


def test_verse_typed_as_paragraphs_keeps_its_stanzas():
    lines = f"{VERSE}\n\n{VERSE}".split("\n")
    assert texts("a.docx", docx(*map(paragraph, lines))) == [VERSE, VERSE]
    assert texts("a.rtf", r"{\rtf1 " + r"\par ".join(lines) + "}") == [VERSE, VERSE]
    assert texts("a.pdf", pdf(column(*lines))) == [VERSE, VERSE]


@pytest.mark.parametrize(
    ("source", "paragraphs"),
    [
        (r"{\stylesheet{\s0 Normal;}{\s2\b heading 1;}}\pard\s2 Boats\par\pard\s0 It left.", ["It left."]),
        (r"\pard\intbl Day\par of week\cell 4\cell\row\pard It left | late.", ["It left | late."]),
        (r'See {\field{\*\fldinst{HYPERLINK "http://a.b"}}{\fldrslt{\ul this}}}.', ["See this."]),
        (r"{\listtext 1.\tab}It {\deleted sank }left.{\footnote Late.}", ["It left."]),
        (r"{\fonttbl{\f0 A;}{\f1\fcharset204 B;}}\f0 \'e9 \f1 \'e4\'e0", ["é да"]),
        (r"\u-10179?\u-8704? C:\\cell\line b", ["😀 C:\\cell\nb"]),
        ("A{\\pict\\bin3 }\0\1} boat.", ["A boat."]),
    ],
)
def test_rtf(source, paragraphs):
    assert texts("a.rtf", f"{{\\rtf1\\ansi {source}}}\r\n\0") == paragraphs


def test_paragraphs_run_across_lines_and_pages():
    def page(number, head, *lines):
        return line(head, 750, size=8) + column(*lines) + line(f"- {number} -", 40, 300)

    first = ("  The ferry left before dawn, and the pas-", "sengers slept until they had come to Great")
    second = ("Sound. No passengers woke, not even Ann.", "  A gull followed it as far as the point.")
    third = ("  Then the fog came down and hid them, as", "it always did.")
    found = extract("a.pdf", pdf(page(1, "BOATS", *first), page(2, "BOATS", *second), page(3, "FOG", *third)))
    assert found.texts == [
        "The ferry left before dawn, and the passengers slept until they had come to Great Sound. "
        "No passengers woke, not even Ann.",
        GULL,
        "Then the fog came down and hid them, as it always did.",
    ]
    assert +found.left_out == {"page number": 3, "running head": 3}


def test_a_figure_is_not_always_a_footnotes_mark():
    body = ["It cost $1 to board (1) the ferry, whose", "number was A1, and nobody paid it."]
    assert texts("a.pdf", pdf(column(*body) + line("1 It was a Monday.", 80, size=8))) == [" ".join(body)]


def test_columns_and_footnotes():
    left = (
        column("The ferry left before dawn,")
        + line("1", 704, 234, 6)
        + line("and nobody on the quay but", 688)
    )
    right = column("Ann was there to wave at it", "as it went.", x=320)
    found = extract("a.pdf", pdf(left + line("1 It was a Monday.", 80, size=8) + right))
    whole = "The ferry left before dawn, and nobody on the quay but Ann was there to wave at it as it went."
    assert (found.texts, +found.left_out) == ([whole], {"footnote": 1, "footnote mark": 1})


def test_dashes_at_the_ends_of_lines():
    rows = (
        "--It left at dawn, or nearly",
        "--five, said Ann, or at six--",
        "and nobody was there to wave.",
        "--So?",
    )
    whole = "--It left at dawn, or nearly--five, said Ann, or at six--and nobody was there to wave."
    assert texts("a.pdf", pdf(column(*rows))) == [whole, "--So?"]


def test_a_sentence_that_opens_every_page_is_no_running_head():
    pages = [column(f"It was day {day}.", "", FERRY, "", GULL) for day in range(4)]
    assert " ".join(texts("a.pdf", pdf(*pages))).count(".") == 12


def test_a_small_pdf_cannot_take_long(monkeypatch):
    """Each form draws the next ten times over."""
    monkeypatch.setattr(pdf_reader, "_SECONDS", 0.5)
    entries = "/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X {} 0 R>>>>"
    forms = [stream("/X Do " * 10, entries.format(4 + depth)) for depth in range(12)]
    with pytest.raises(tt.TextgenError, match="more time or memory"):
        texts("a.pdf", pdf("/X Do", others=[*forms, stream("")], resources="/XObject<</X 3 0 R>>"))


@pytest.mark.parametrize("suffix", BINARY)
def test_reading_can_be_cancelled(suffix):
    def cancel(activity, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_document(File(sources.Part("a", BOTH[suffix], None, named=True), ReadOptions(), progress=cancel))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf("0 0 9 9 re f", ""), "probably scanned.*OCR"),
        ("locked.pdf", pdf(column(FERRY), locked=True), "encrypted.*password"),
        ("cut.pdf", BOTH["pdf"][:60], "damaged"),
        ("cut.epub", BOTH["epub"][:-30], "damaged"),
        ("cut.docx", BOTH["docx"][:-30], "damaged"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "password"),
        ("other.docx", zipped({"a.txt": FERRY}), "lacks word/document.xml"),
        ("open.docx", docx("<w:p>"), "damaged.*mismatched tag"),
        ("entities.docx", zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "damaged"),
        ("bzip.docx", zipped({"word/document.xml": "<a/>"}, zipfile.ZIP_BZIP2), "method"),
        ("scrambled.epub", epub({"a": ""}, others={"book/a": bytes(range(256)) * 9}), "DRM"),
        ("font.rtf", rb"{\rtf1{\fonttbl{\f0\fcharset79 A;}}\uc a}", "damaged"),
        ("app.html", b"<div id=root></div><script>start()</script>", "no text.*verbatim"),
        ("notes.srt", FERRY.encode(), "no text.*verbatim"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_documents_name_their_cause(write, name, content, cause):
    with pytest.raises(tt.TextgenError, match=cause):
        tt.read(write(name, content))


def subrip(*cues, step=2):
    times = [
        f"00:00:{step * number:02},000 --> 00:00:{step * number + 2:02},000" for number in range(len(cues))
    ]
    return "".join(f"{number + 1}\n{times[number]}\n{cue}\n\n" for number, cue in enumerate(cues))


@pytest.mark.parametrize(
    ("cues", "spoken"),
    [
        (["The ferry\nleft", "before dawn.", "Ask Mr.", "Lee."], [FERRY, "Ask Mr. Lee."]),
        (["The ferry left...", "...before dawn.", "Well...", "Go."], [FERRY, "Well...", "Go."]),
        (
            ["- Is it late?\n- No, but the", "tide is out.", "I--", "Go."],
            ["Is it late?", "No, but the tide is out.", "I--", "Go."],
        ),
        (["[horn blows]", "ANN: (SIGHS) It left (at six).", "-(laughs) Yes."], ["It left (at six).", "Yes."]),
        (["♪ Row the boat ♪", "♪ Row it home ♪", "Stop."], ["Row the boat", "Row it home", "Stop."]),
        (["No.", "No.", "1984", "I <3 R&D &copy it"], ["No.", "No.", "1984 I <3 R&D &copy it"]),
        (["we cook", "we cook\nsome rice", "some rice\nsome rice"], ["we cook", "some rice", "some rice"]),
        (["we", "we cook", "we cook rice"], ["we", "cook", "rice"]),
        (["雨が降って", "いる。"], ["雨が降っている。"]),
    ],
)
def test_subtitles(cues, spoken):
    assert texts("a.srt", subrip(*cues)) == spoken


def test_a_sentence_does_not_outlast_a_long_pause():
    assert texts("a.srt", subrip("TEN YEARS LATER", FERRY, step=20)) == ["TEN YEARS LATER", FERRY]


def test_names_and_notes_between_cues_are_not_speech():
    cues = "one\n00:01.000 --> 00:02.000\nwe row\n\nNOTE too\nfast\n\ntwo\n00:02.000 --> 00:03.000\n\nwe rest"
    assert texts("a.vtt", f"WEBVTT - a film\n\n{cues}") == ["we row", "we rest"]


def test_substation():
    events = [
        r"Dialogue: 0,0:00:03.00,0:00:04.00,Main,,0,0,0,,Well, {\i1}yes{\i0}.{check this}",
        r"Dialogue: 1,0:00:03.00,0:00:04.00,Glow,,0,0,0,,{\blur2}Well, yes.",
        r"Comment: 0,0:00:00.00,0:00:01.00,Main,,0,0,0,,Timed by Ann.",
        r"Dialogue: 0,0:00:00.00,0:00:01.00,Sign,,0,0,0,,{\p1}m 0 0 l 9 9",
        r"Dialogue: 0,0:00:01.00,0:00:02.00,Main,Ann,0,0,0,,The ferry\Nleft before\hdawn.",
    ]
    assert texts("a.ass", "\n".join(["[Script Info]", "[Events]", *events])) == [FERRY, "Well, yes."]


@pytest.mark.parametrize("cue", ["<v {}>{}</v>", "{}: {}"])
def test_a_speaker_can_be_chosen(write, cue):
    said = [("Ann Lee", "The ferry left"), ("Ann Lee", "before dawn."), ("Ben", GULL)]
    path = write("a.vtt", "WEBVTT\n\n" + subrip(*(cue.format(*each) for each in said)).replace(",", "."))
    assert learnt(path) == [FERRY, GULL]
    assert learnt(path, author="Ben") == [GULL]


@pytest.mark.parametrize("suffix", ["html", *BINARY])
def test_a_real_book_gives_the_sentences_of_its_plain_text(data, write, suffix):
    book = (data / "books" / "sherlock.latin1.txt").read_text(encoding="cp1252")
    plain = [" ".join(each.split()) for each in book.split("\n\n")[100:500] if each.strip()]
    page = "".join(f"<p>{html.escape(each)}</p>" for each in plain)
    rows = [
        row for each in plain for row in textwrap.wrap(each, 70, initial_indent="   ", break_on_hyphens=False)
    ]
    escaped = [row.replace("(", r"\(").replace(")", r"\)") for row in rows]
    leaves = [column(*escaped[at : at + 45]) + line(at // 45, 40) for at in range(0, len(rows), 45)]
    content = {
        "html": page,
        "epub": epub({"a": page}),
        "docx": docx(*(paragraph(html.escape(each)) for each in plain)),
        "pdf": pdf(*leaves),
    }[suffix]
    assert learnt(write(f"a.{suffix}", content)) == learnt(write("a.txt", "\n\n".join(plain)))
