"""Damaged bytes, quotes in tables, layouts of benchmarks, and very long runs."""

import codecs
import csv
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.benchmarks import benchmark_items
from tui_textgen.engine.text.cleaning import clean
from tui_textgen.engine.text.decoding import decode
from tui_textgen.engine.text.loading import load_document
from tui_textgen.engine.text.pairs import lines_of, read_pairs
from tui_textgen.engine.text.readers.tables import delimited_rows
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.tokens import split_chunks
from tui_textgen.engine.vectors.vectors import Vectors

TEXTS = {
    "en": "“It’s a fine day,” said Zoë. “We’ll walk to the café.”\n",
    "fr": "L'été dernier, nous étions à la forêt. Le garçon a déjà mangé sa crème brûlée.\n",
    "ru": "Вечером мы пошли к реке. Над водой поднимался густой туман, и было очень тихо.\n",
    "ja": "雨が降っているので、今日は家で本を読みます。明日は晴れるでしょう。\n",
}
BOOKS = [
    ("alice.txt", "utf-8-sig", "cp1252"),
    ("fr_tour_du_monde.latin1.txt", "cp1252", "cp1252"),
    ("sherlock.latin1.txt", "cp1252", "cp1252"),
    ("ru_otcy_i_deti.txt", "utf-8", "cp1251"),
    ("ja_wagahai.txt", "utf-8-sig", "cp932"),
]


def opened(path, **options):
    return load_document([str(path)], ReadOptions(**options))


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("stray", [b"\xe9", b"\xff", b"\x92"])
@pytest.mark.parametrize(("before", "after"), [(0, 1), (1, 1), (300, 0)])
def test_a_stray_byte_is_named_and_the_rest_is_read(write, language, stray, before, after):
    line = TEXTS[language]
    path = write("a.txt", line.encode() * before + stray + line.encode() * after)
    with pytest.warns(UserWarning, match=f"1 byte .*0x{stray.hex().upper()} on line {before + 1}\\b"):
        corpus = tt.read(path)
    assert list(corpus.items()) == list(tt.parse(line * (before + after)).items())


@pytest.mark.parametrize("text", [*TEXTS.values(), "No accent is here. "])
@pytest.mark.parametrize("tail", ["”".encode()[:2], "😀".encode()[:3]])
def test_a_file_cut_in_mid_character(text, tail):
    decoded = decode("a.txt", text.encode() * 40 + tail, None)
    assert clean(str(decoded.text)) == text * 40
    assert f"{len(tail)} bytes" in decoded.notices[0]


def test_cut_utf16_names_the_byte():
    with pytest.raises(tt.TextgenError, match="near byte 20,000"):
        decode("a.txt", ("word " * 2000).encode("utf-16")[:-1], None)


@pytest.mark.parametrize(("name", "stored", "legacy"), BOOKS)
def test_real_books(data, name, stored, legacy):
    text = (data / "books" / name).read_bytes().decode(stored)
    sound, middle = decode(name, text.encode(), None), len(text) // 2
    damaged = decode(name, text[:middle].encode() + b"\xe9" + text[middle:].encode(), None)
    assert str(damaged.text) == f"{text[:middle]}\udce9{text[middle:]}"
    assert damaged.language == sound.language
    for encoding in (legacy, "utf-16"):
        old = decode(name, content := text.encode(encoding, "ignore"), None)
        assert (str(old.text), old.notices) == (content.decode(encoding), ())


def test_a_file_in_two_encodings_gets_a_notice():
    assert decode("a.txt", TEXTS["fr"].encode("cp1252") * 300 + TEXTS["fr"].encode() * 100, None).notices


def test_a_named_encoding_reads_past_bad_bytes():
    decoded = decode("a.txt", b"one\r\ncaf\xe9 cr\xe8me", "utf-8")
    assert clean(str(decoded.text)) == "one\r\ncaf crme"
    assert "2 bytes" in decoded.notices[0] and "0xE9 on line 2" in decoded.notices[0]


def test_every_damaged_file_is_told_of(write):
    for name in "abcde":
        write(f"texts/{name}.txt", TEXTS["fr"].encode() + b"\xff")
    assert all(f"{name}.txt" in " ".join(opened("texts").notices) for name in "abcde")
    pairs = read_pairs([str(write("pairs.txt", "summer\tété\nforest\tforêt".encode() + b"\xff\n"))])
    assert pairs.targets == ["été", "forêt"] and "0xFF on line 2" in pairs.notices[0]


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_saving_keeps_stray_bytes(write, tmp_path, mark):
    content = TEXTS["en"].encode() + b"The na\xefve cat sat.\n"
    path = write("a.txt", mark + content)
    document = opened(path)
    edited = replace(document, text=Rope(str(document.text).replace("cat", "dog")))
    edited.save().save_as(tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_bytes() == content.replace(b"cat", b"dog")
    assert path.read_bytes() == mark + content.replace(b"cat", b"dog")


@pytest.mark.parametrize(
    "line",
    [
        "use ~{name~} in format strings\n",
        "a +AGkAaQ- b\n",
        "+/v8-hi\n",
        '<meta charset="shift_jis_2004"> \\ ~\n',
    ],
)
def test_plain_ascii_is_as_typed(line):
    decoded = decode("a.txt", line.encode() * 3, None)
    assert (str(decoded.text), decoded.encoding) == (line * 3, "utf-8")


@pytest.mark.parametrize("name", ["a.npz", "a.ARPA", "a.arpa.gz", "a.lm", "a.vec", "a.bin", "a.tgz", "a.csv"])
def test_text_is_not_saved_under_a_misleading_name(tmp_path, name):
    with pytest.raises(tt.TextgenError, match="would mislead"):
        opened("pen").save_as(tmp_path / name)
    assert not (tmp_path / name).exists()


def test_text_replaces_only_text(write):
    content = np.arange(1000, dtype=np.float32).tobytes()
    with pytest.raises(tt.TextgenError, match="not plain text"):
        opened("pen").save_as(path := write("weights", content))
    assert path.read_bytes() == content
    for old in ("", "Old words."):
        opened("pen").save_as(path := write("notes", old))
        assert "I have a pen" in path.read_text()


@pytest.mark.parametrize(
    ("suffix", "text", "cells"),
    [
        (
            ".tsv",
            'id\ttext\n1\t"Well, I said so.\n2\tIt was late.\n3\tGo home."\n4\t"Yes"\n',
            ['"Well, I said so.', "It was late.", 'Go home."', '"Yes"'],
        ),
        (".tsv", 'id\ttext\tn\r\n1\t"Go.\t5\r\n2\tNow."\t6\r\n', ['"Go.', 'Now."']),
        (
            ".tsv",
            'id\ttext\tn\n1\t"Two\nlines"\t5\n2\t"A\ttab\nand a line"\t6\n',
            ["Two\nlines", "A\ttab\nand a line"],
        ),
        (
            ".csv",
            'id,text\r\n1,"He said ""hi"" , then left"\r\n2,"She said ""no"" \r\nand went"\r\n',
            ['He said "hi" , then left', 'She said "no" \r\nand went'],
        ),
        (".csv", 'id,text,n\n1, "A ""b"" , c" ,5\n2,"d"  ,6\n', ['A "b" , c', "d"]),
    ],
)
@pytest.mark.parametrize("keep_spaces", [False, True])
def test_cells_are_as_written(suffix, text, cells, keep_spaces):
    text = text.replace(', "A', ',"A') if keep_spaces else text
    assert [row[1] for row in delimited_rows("a", suffix, text, keep_spaces)[0][1:]] == cells


def test_the_csv_limit_is_left_as_it_was(write):
    limit = csv.field_size_limit()
    assert tt.read(write("a.csv", "id,text\n1," + "word " * limit)).token_count == limit
    with pytest.raises(tt.TextgenError, match="double quote"):
        tt.read(write("b.csv", 'id,text\n1,a\n2,"' + "word " * limit))
    assert csv.field_size_limit() == limit


PAIRS = [["KING", "QUEEN", "8.5"], ["MAN", "WOMAN", "8.3"], ["KING", "BOY", "2.25"]]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{a} {b} {score}"),
        ("Word 1 Word 2 Human (mean)\n", "{a}  {b}\t{score}"),
        (",word1,word2,similarity\n", "{n},{a},{b},{score}"),
        ("", "{n}\t{a}\t{b}\t{score}"),
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)\n", "{a}\t{b}\tN\t{score}\t4.1\t0.4"),
        ("", "{a}\t{b}\tV\t{score}\tsynonyms"),
        ("POS,word1,word2,count,score\n", "N,{a},{b},{n},{score}"),
        ("score,first,second\n", "{score},{a},{b}"),
        ("sep=;\nMy pairs;;\n;;\nfirst;second;rating\n", "{a};{b};{comma};"),
        ("first, second, rating\n", '"{a}", "{b}", "{comma}"'),
    ],
)
def test_layouts_of_word_pairs(header, row):
    rows = [
        row.format(n=n, a=a.lower(), b=b, score=score, comma=score.replace(".", ","))
        for n, (a, b, score) in enumerate(PAIRS)
    ]
    assert benchmark_items("a", (header + "\n".join(rows)).encode()) == PAIRS


def test_a_phrase_is_an_item_without_a_vector(write):
    vectors = Vectors(["the", "of", "and", "to"], np.array([[1, 0], [0, 1], [1, 1], [9, 1]], np.float32))
    (result,) = tt.evaluate(
        vectors, write("a.tsv", "the\tof\t1\nthe\tand\t2\nthe\tto\t3\nnew york\tcity\t7.5\n")
    )
    assert (result.measure, result.score, result.covered, result.items) == (
        "spearman",
        pytest.approx(1),
        3,
        4,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("word1\tword2\tscore\nking\tqueen\tn/a\nman\twoman\t8.3\nboy\tgirl\t7.9\n", "Line 2 "),
        ("a,b,rating\nking,queen,high\nman,woman,8.3\nboy,girl,7.9\nboy,man,5\n", "Line 2 "),
        ("king\tqueen\tn/a\nman\twoman\t8.3\nboy\tgirl\t7.9\n", "Line 1 "),
        ("king\tqueen\t\nman\twoman\t8.3\nboy\tgirl\t7.9\n", "Line 1 "),
        ("man woman 8.3\nnew york city 7.5\nboy girl 7.9\n", "Line 2 "),
        ("a b c d\ne f g\nh i j k\n", "Line 2 "),
        ("king,queen,8,5\nman,woman,8,3\n", "which column"),
        ("a,b,score\nking,queen,8,5\nman,woman,8,3\n", "which column"),
        ("", "no benchmark"),
    ],
)
def test_a_bad_benchmark_names_its_cause(text, cause):
    with pytest.raises(tt.TextgenError, match=cause):
        benchmark_items("a", text.encode())


@given(st.text('ab12 ,;\t\n"#:.', max_size=40))
def test_any_benchmark_gives_items_of_one_kind_or_a_message(text):
    try:
        items = benchmark_items("a", text.encode())
    except tt.TextgenError as error:
        assert str(error).endswith(".")
    else:
        assert {len(item) for item in items} in ({3}, {4})


@given(st.text("🇦🇧\u0301\u200d\u0600a😀", max_size=12))
def test_flags_are_paired_as_unicode_says(text):
    assert split_chunks(text, "chars") == regex.findall(r"\X", text)


@pytest.mark.parametrize("tokens", ["words", "chars"])
def test_a_long_run_of_flag_letters(tokens):
    assert list(tt.parse("🇦" * 80_001, tokens=tokens).items()) == [["🇦🇦"] * 40_000 + ["🇦"]]


def test_only_a_long_run_of_accents_is_left_as_typed():
    short, long = "e" + "\u0301\u0316" * 15, "\u0301\u0316" * 40_000
    assert clean(f"{short} x{long} e\u0301") == f"{unicodedata.normalize('NFC', short)} x{long} é"


def test_line_ends():
    assert lines_of("a\r\r\nb\r\rc\n\nd\r\n") == ["a", "b", "", "c", "", "d"]


def test_a_list_in_a_folder_of_prose_stays_a_list(write):
    write("texts/a.txt", "I have a pen. I have a dog.\n" * 400)
    write("texts/b.txt", "emma\nolivia\nava\n")
    corpus = tt.read("texts", "pen")
    assert list(corpus.items())[800:803] == [["emma"], ["olivia"], ["ava"]]
    assert corpus.sections == (803, 3)


def test_a_short_text_has_its_own_abbreviations(write):
    sentences = [
        "Wir kaufen Äpfel bzw. Birnen für den Kuchen.",
        "Am 3. Mai kommt er zu uns nach Hause und bleibt eine Woche.",
    ]
    assert list(tt.read(write("a.txt", " ".join(sentences))).texts()) == sentences
