import bz2
import codecs
import csv
import errno
import gzip
import io
import json
import lzma
import os
import zipfile
from dataclasses import replace

import pytest

import tui_textgen as tt
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text import sources
from tui_textgen.engine.text.loading import load_document
from tui_textgen.engine.text.rope import Rope

PEN = "I have a pen.\nI have a dog.\nI buy a pen.\n"
PEN_ITEMS = [line[:-1].split() for line in PEN.splitlines()]
FRENCH = (
    "L'été dernier, nous étions à la forêt. Le garçon a déjà mangé sa crème brûlée près du château.\n" * 3
)
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def items(*names, **options):
    return list(tt.read(*names, **options).items())


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def table(delimiter=",", header=("id", "who", "said")):
    rows = [(number, "kim", line) for number, line in enumerate(PEN.splitlines())]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([header, *rows] if header else rows)
    return buffer.getvalue()


RECORDS = [{"id": number, "from": "Kim Lee", "text": line} for number, line in enumerate(PEN.splitlines())]
FRAGMENTS = [{"text": ["I have a ", {"type": "bold", "text": "pen"}, "."]}, *RECORDS[1:]]
SAME_AS_PEN = {
    "one-line.txt": PEN.replace("\n", " "),
    "crlf.txt": PEN.replace("\n", "\r\n"),
    "cr.txt": PEN.replace("\n", "\r"),
    "bom.txt": PEN.encode("utf-8-sig"),
    "utf16.txt": PEN.encode("utf-16"),
    "utf16be.txt": PEN.encode("utf-16-be"),
    "spaces.txt": "\n\n" + PEN.replace("\n", "  \n\n").replace("a ", "a\u00a0"),
    "colours.log": PEN.replace("pen", "\x1b[1;32mpen\x1b[0m"),
    "tput.log": PEN.replace("pen", "\x1b[32mpen\x1b(B\x1b[m"),
    "dos.txt": PEN + "\x1a",
    "pen.txt.gz": gzip.compress(PEN.encode()),
    "pen.txt.bz2": bz2.compress(PEN.encode()),
    "pen.xz": lzma.compress(PEN.encode()),
    "pen.zip": zipped({"b/2.txt": PEN[14:], "a.txt": PEN[:14], "__MACOSX/._a.txt": "junk"}),
    "commas.csv": table(),
    "semicolons.csv": table(";"),
    "declared.csv": "sep=;\n" + table(";"),
    "titled.csv": "Things that were said,,\n,,\n" + table() + ",,\n",
    "bare.csv": table(header=None),
    "tabs.tsv": table("\t"),
    "excel.csv": table("\t").encode("utf-16"),
    "single.csv": "text\n" + PEN,
    "single-bare.csv": PEN,
    "table.csv.gz": gzip.compress(table().encode()),
    "film.srt": "".join(
        f"{n}\r\n00:00:0{n},000 --> 00:00:0{n},900\r\n<i>I</i>\r\n{line[2:]}\r\n\r\n"
        for n, line in enumerate(PEN.splitlines(), 1)
    ),
    "notes.md": "I **have** a [pen](http://a.b/c).\nI *have a* `dog`.\nI buy a pen.\n",
    "strings.json": json.dumps(PEN.splitlines()),
    "records.json": json.dumps(RECORDS, indent=1),
    "export.json": json.dumps({"name": "Our chat about pens", "messages": RECORDS}),
    "telegram.json": json.dumps({"name": "Pens", "type": "personal_chat", "messages": FRAGMENTS}),
    "by-id.json": json.dumps(dict(enumerate(RECORDS))),
    "records.jsonl": "\n".join(map(json.dumps, RECORDS)) + "\n\n",
}


@pytest.mark.parametrize("name", SAME_AS_PEN)
def test_every_form_gives_the_same_model(write, name):
    assert items(write(name, SAME_AS_PEN[name])) == PEN_ITEMS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FRENCH, "cp1252"),
        ("Вечером мы пошли к реке. Над водой поднимался густой туман, и было очень тихо.\n" * 3, "cp1251"),
        ("雨が降っているので、今日は家で本を読みます。明日は晴れるでしょう。\n" * 3, "shift_jis"),
        ("雨が降っているので、今日は家で本を読みます。\n", "iso2022_jp"),
    ],
)
def test_legacy_encodings(write, text, encoding):
    assert items(write("old.txt", text.encode(encoding))) == list(tt.parse(text).items())


def test_a_late_accent_decides_the_encoding(write):
    assert items(write("late.txt", PEN * 8000 + "Un café.\n"))[-1] == ["Un", "café"]


def test_files_and_folders_are_joined_in_order(write):
    write("texts/b.txt", "I buy a pen")
    write("texts/a/deep.txt", PEN[:28])
    write("texts/.hidden", "Secret words.")
    write("texts/photo.png", PNG)
    write("texts/settings.json", '{"a": 1}')
    write("texts/logo.svg", "<svg><text>Logo</text></svg>")
    with pytest.warns(UserWarning, match=r"photo\.png"):
        assert items("texts") == PEN_ITEMS
    assert items("texts/a", "texts/b.txt") == PEN_ITEMS


def test_a_file_wins_over_a_bundled_name(write):
    write("pen", "Mine.")
    assert items("pen") == [["Mine"]]


def test_choosing_a_column(write):
    path = write("qa.csv", 'question,answer\nWho is at the door?,"Nobody, as far as I know."\n')
    with pytest.raises(tt.TextgenError, match=r": question \(Who.*answer \(Nobody"):
        tt.read(path)
    assert (
        items(path, column="ANSWER")
        == items(path, column="2")
        == [["Nobody", ",", "as", "far", "as", "I", "know"]]
    )
    with pytest.raises(tt.TextgenError, match=r"no column named reply.*question"):
        tt.read(path, column="reply")


def test_cells_may_hold_commas_quotes_and_line_ends(write):
    path = write("a.csv", 'id,text\n1,"He said ""go"" , twice,\nand left."\n')
    assert items(path) == [["He", "said", "“", "go", "”", ",", "twice", ",", "and", "left"]]
    assert items(write("b.csv", "text\nWell, yes.\nNo, no.\n")) == [["Well", ",", "yes"], ["No", ",", "no"]]
    assert len(items(write("c.tsv", 'id\ttext\n1\t"Go," he said.\n2\t"Stay.\n3\tWe left.\n'))) == 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.txt", " \n", "is empty"),
        ("photo.png", PNG, "not text .*image/png.*encoding"),
        ("folder/photo.png", PNG, "no text file"),
        ("cut.gz", gzip.compress(PEN.encode())[:-12], "damaged"),
        ("cut.zip", zipped({"a.txt": PEN})[:-30], "damaged"),
        ("letter.docx", zipped({"word/document.xml": "<w/>"}), "no text"),
        ("broken.json", '[{"text": "a"},\n{"text": }]', "not valid JSON.*line 2"),
        ("deep.json", "[" * 100_000, "nested too deeply"),
        ("blank.csv", "who,message\nKim,\nLee,\n", "column message of .* is empty"),
        ("numbers.csv", "a,b\n1,2\n3,4\n", "no column of text"),
        ("quote.csv", 'id,text\n1,"Open and never closed.\n2,We left.\n', "double quote"),
        ("ragged.csv", "id,text\n1,We left.\n2,Well, yes.\n3,We slept.\n", "more cells than its header"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_files_name_their_cause(write, name, content, cause):
    write(name, content)
    with pytest.raises(tt.TextgenError, match=cause):
        tt.read(name.split("/")[0])


def test_a_wrong_encoding_is_named(write):
    with pytest.warns(UserWarning, match="utf-8 cannot read, first 0xE9 on line 1"):
        tt.read(write("old.txt", FRENCH.encode("cp1252")), encoding="utf-8")


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: zipped({"a": data})]
)
def test_the_limit_holds_after_decompression(write, monkeypatch, pack):
    monkeypatch.setattr(sources, "MAX_BYTES", 1_500_000)
    path = write("big", pack(b"word " * 200_000))
    assert tt.read(path).token_count == 200_000
    with pytest.raises(tt.TextgenError, match="past the limit"):
        tt.read(path, path)


def opened(path, **options):
    return load_document([str(path)], ReadOptions(**options))


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    ],
)
def test_saving_changes_only_the_edit(write, encode):
    text = FRENCH.replace("\n", "\r\n", 1) + "\x0c\x1b[0m"
    path = write("a.txt", encode(text))
    path.chmod(0o640)
    link = path.with_name("link.txt")
    link.symlink_to(path)
    document = opened(link)
    for word in ("mer", "plage"):
        document = replace(document, text=Rope(text.replace("forêt", word))).save()
        assert path.read_bytes() == encode(text.replace("forêt", word))
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640


def test_saving_is_refused_where_it_would_harm(write):
    path = write("a.txt", FRENCH.encode("cp1252"))
    document = opened(path)
    with pytest.raises(tt.TextgenError, match="has no “雨”"):
        replace(document, text=Rope("雨")).save()
    path.write_text("Someone else's work.")
    with pytest.raises(tt.TextgenError, match="changed on disk"):
        document.save()
    for name, why in [("commas.csv", "table"), ("pen.txt.gz", "archive"), ("pen.zip", "several files")]:
        with pytest.raises(tt.TextgenError, match=why):
            opened(write(name, SAME_AS_PEN[name])).save()
    with pytest.raises(tt.TextgenError, match="bundled"):
        opened("pen").save()


def test_a_full_disk_keeps_the_old_file(write, monkeypatch, tmp_path):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = write("a.txt", PEN)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tt.TextgenError, match="no space left"):
        replace(opened(path), text=Rope("New.")).save()
    assert path.read_text() == PEN and list(tmp_path.iterdir()) == [path]
