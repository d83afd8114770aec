"""What is left out of books, plays and songs, and what must stay."""

import lzma
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.body import read_body
from tui_textgen.engine.text.bundled import BUNDLED
from tui_textgen.engine.text.cleaning import clean
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.items import items_of
from tui_textgen.engine.text.loading import load_document
from tui_textgen.engine.text.rope import Rope

INPUTS = Path(__file__).parents[1] / "inputs"
FIRST, SECOND = "The ferry left before dawn, and nobody waved.", "Then the fog came down and hid it."


def body_of(source, **options):
    reading = ReadOptions(**options)
    if isinstance(source, Path):
        return read_body(load_document([str(source)], reading), reading)
    return read_body(Document("x.txt", Rope(source)), reading)


def items(source, **options):
    return list(items_of(body_of(source, **options)))


def sample(name):
    return (INPUTS / name).read_text(encoding="utf-8")


SAMPLES = {
    "books/chapters.txt": [
        "The ferry left before dawn, and nobody on the quay waved to it as it went out.",
        "A gull followed the boat.",
        "The quay has since been rebuilt.",
        "Then the fog came down and hid them both, and we went home to a cold kitchen and made some tea.",
    ],
    "books/wiki-headings.txt": [
        "The ferry was built in 1931.",
        "It still runs.",
        "The pier was rebuilt in 1960.",
        "It is made of stone.",
    ],
    "books/wiki-footnotes.txt": [
        "The ferry was built in 1931.",
        "It is the oldest boat on the lake, and it still runs.",
        "Nobody knows who owns it.",
        "The pier is newer.",
    ],
    "books/lyrics.txt": [line for line in sample("books/lyrics.txt").splitlines() if line[:1] not in "["],
    "books/play.txt": [
        "The boat is late, and I am cold.",
        "'Tis always late. Come, sit by me.",
        "I will not sit. He has no coat.",
        "Then stand, and watch the fog come in.",
    ],
    "books/chinese-wrapped.txt": [
        "渡船在天亮以前就离开了码头，岸上没有一个人挥手。",
        "一只海鸥跟着船飞到了海角，后来雾气落下来，把它们都遮住了。",
        "我们回到冰冷的厨房里，烧了一壶茶，又把昨天剩下的饼分着吃了。",
        "到了下午，雾慢慢散开，码头上的人又多了起来。",
        "孩子们跑到岸边，等着看船什么时候回来。",
    ],
    "documents/copied-from-pdf.txt": [
        "The ferry left before dawn and nobody on the quay waved, for the morning was cold and the "
        "passengers were few.",
        "A gull followed the boat as far as the point, where it settled on a rock.",
        "The first officer went below to sleep for an hour or two.",
    ],
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n", "  \n"])
@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name, line_end):
    assert items(sample(name).replace("\n", line_end)) == SAMPLES[name]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("options", [{"verbatim": True}, {"split": "none"}])
def test_verbatim_and_running_text_lose_nothing(name, options):
    body = body_of(sample(name), **options)
    assert (str(body.parts[0][0]), body.notice) == (sample(name), None)


@pytest.mark.parametrize("content", ["cells", "messages"])
def test_cells_and_messages_are_not_searched(content):
    text = sample("books/chapters.txt")
    body = read_body(Document("x.csv", Rope(text), contents=(content,)), ReadOptions())
    assert str(body.parts[0][0]) == text


@pytest.mark.parametrize(
    ("name", "notice"),
    [
        ("chapters", "a book. Left out: 2 headings, the table of contents, 1 footnote mark, 1 row of stars"),
        ("lyrics", "verse. Left out: 4 section labels"),
        ("play", "a play, with 2 speakers. Left out: 4 speaker names, 4 stage directions, 2 headings"),
        ("wiki-footnotes", "prose. Left out: 4 footnote marks"),
    ],
)
def test_notices(name, notice):
    expected = f"{name}.txt was read as {notice} (--verbatim keeps them)."
    assert body_of(INPUTS / "books" / f"{name}.txt").notice == expected


def test_a_chats_notice_counts_messages_and_authors():
    left_out = {"timestamp": 3, "sender name": 3, "system line": 1}
    chat = Document("c.txt", Rope("hi\nho\nha"), contents=("messages",), kinds=("a chat",), left_out=left_out)
    chat = Document(**{**vars(chat), "authors": {"Mira": 2, "Ben": 1}})
    rest = "Left out: times, names, 1 system line (--verbatim keeps them)."
    assert (
        read_body(chat, ReadOptions()).notice == f"c.txt was read as a chat: 3 messages by 2 authors. {rest}"
    )
    assert "2 of 3 messages, by Mira. " in read_body(chat, ReadOptions(author=("mira",))).notice


def test_the_licence_is_counted_even_in_running_text():
    book = (
        "Gutenberg\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\nI\n*** END OF THE PROJECT GUTENBERG EBOOK"
    )
    assert items(book, split="none")[0].strip() == "I"
    assert "Left out: the Gutenberg licence" in body_of(book, split="none").notice
    assert "2 Gutenberg licences" in body_of(f"{book}\n{book}").notice


@pytest.mark.parametrize(
    "heading",
    [
        "CHAPTER II.",
        "Chapter Twenty-One",
        "Chapter 2: In which the fog comes down",
        "CHAPTER II.\nThe Fog",
        "CHAPTER II.\n\nTHE FOG, AND WHAT\nCAME OF IT",
        "Chapter 2\n\nThe Long Fog.",
        "BOOK TWO: 1805",
        "Chapitre deuxième",
        "PREMIÈRE PARTIE",
        "Zweites Kapitel.",
        "2. Kapitel",
        "Capítulo II. De la niebla que bajó sobre el puerto aquella mañana,\ncon otros sucesos",
        "Глава двадцать первая",
        "ЧАСТЬ II",
        "第二章 雾",
        "第２話　霧",
        "=== The fog ===",
        "## The fog",
        "# The fog",
        "The fog\n=======",
        "THE FOG",
        "Epilogue",
        "* * *",
        "⁂",
        "-----",
        "[Illustration: The quay\nat dawn.]",
        "Contents\n\nThe Quay . . . 1\nThe Fog . . . 9",
    ],
)
def test_headings_are_left_out(heading):
    assert items(f"{FIRST}\n\n{heading}\n\n{SECOND}\n") == [FIRST, SECOND]


@pytest.mark.parametrize(
    "numerals", [("I", "II"), ("I.", "II."), ("1", "2"), ("一", "二"), ("- 1 -", "- 2 -")]
)
def test_bare_numerals_that_count_up_are_headings(numerals):
    assert items(f"{numerals[0]}\n\n{FIRST}\n\n{numerals[1]}\n\n{SECOND}\n") == [FIRST, SECOND]


def test_headings_need_no_blank_lines():
    assert items(f"Chapter 1\n{FIRST}\nChapter 2\n{SECOND}\n") == [FIRST, SECOND]


@pytest.mark.parametrize(
    "opening", ["Silence.", "“Tom!”", "NO!", "He ran.", "He wrote:", "It rained and rained,"]
)
def test_a_short_first_sentence_is_no_title(opening):
    assert items(f"CHAPTER I\n\n{opening}\n\n{SECOND}\n") == [opening, SECOND]


@pytest.mark.parametrize(
    "paragraph",
    [
        "I",
        "I.",
        "42",
        "Chapter one was long.",
        "Chapter 3 describes the fog.",
        "Part 2: we went home.",
        "Act one way and think another.",
        "Book two rooms",
        "First act: Nobody laughed at it.",
        "The end.",
        "STOP!",
        "COME AT ONCE.",
        "“HELP”",
        "The sign said:\n\nNO BOATS",
        "Write a[1] or rows[2], and then f(x)[3].",
        "It “provide[s] a home”, as shown in [3] and in Smith [1969].",
        "It was *very* cold, and 2 * 3 is six. *Sigh.* So it goes.",
        "Delete notes.* and import java.util.* first.",
        "Bring these:\n\n* a rope\n* a lamp",
        "[He never came back.]",
        "# this comment ends here.",
        "#fog is trending",
        "他读了《红楼梦》。",
        "第三章写得很长。",
    ],
)
def test_what_only_looks_like_apparatus_stays(paragraph):
    text = f"{FIRST}\n\n{paragraph}\n\n{SECOND}\n"
    body = body_of(text)
    assert (str(body.parts[0][0]), body.notice) == (text, None)


@pytest.mark.parametrize(
    "text",
    [
        "I",
        "Chapter 1",
        "THE END.",
        "* * *",
        "Chapter one was long.",
        "I\nII\nIII\nIV\n",
        "1\n\n2\n\n3\n",
        "Chapter 27\nPart Two\nAlien\n[REC]\nThe End\n",
        "ANNA\n\nBEN\n\nCARL\n",
        "C[N+](C)(C)C.[Cl-]\nCC(=O)[O-].[K]\n",
        "# Add them up\n\ndef total(rows):\n    first = rows[1]\n    return first  # It is enough.\n",
        "[server]\nport = 80\n\n[bridge]\nname = br0\n",
        "mira: are you coming?\nben: Yes.\nmira: Good.\nben: OK\nmira: *waves*\n",
        "Mira: Are you coming?\nBen: Yes.\nMira: Good.\nBen: I am at the gate.\n",
        "Mira:\nAre you coming?\n\nBen:\nYes.\n\nMira:\nGood.\n",
        "are you coming?\n\nLOL\n\nno. i was just-\nwait\n\nOK\n\nsee you.\n",
        "INFO: Started.\nERROR: It broke.\nINFO: Stopped.\nERROR: It broke.\n",
        "Q: Is it free?\nA: Yes.\n\nQ: Can I stop?\nA: At any time.\n",
        "Yes. I know.\nNo. You don't.\nYes. I do.\nNo. Never.\n",
    ],
)
def test_lists_code_chats_and_short_texts_lose_nothing(text):
    body = body_of(text)
    assert (str(body.parts[0][0]), body.notice, body.authors) == (text, None, {})


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_corpora_lose_nothing(name):
    document = load_document([name], ReadOptions())
    body = read_body(document, ReadOptions())
    assert (str(body.parts[0][0]), body.notice) == (str(document.text), None)


def test_a_mark_after_a_word_goes_where_others_show_that_it_is_one():
    assert items("It sank.[1] The wreck[2] lies there.[note 3]") == ["It sank.", "The wreck lies there."]


def test_an_illustration_in_mid_sentence_leaves_no_gap():
    text = f"{FIRST} It went out past the\n\n[Illustration]\n\npoint and was gone.\n"
    assert items(text) == [FIRST, "It went out past the point and was gone."]


def test_aozora_markup():
    rule = "-" * 40
    text = (
        f"渡し船\n作者\n\n{rule}\n【テキスト中に現れる記号について】\n\n《》：ルビ\n{rule}\n\n"
        "［＃８字下げ］一［＃「一」は中見出し］\n\n"
        "　朝の｜渡船《とせん》は出た。霧《きり》がふかい［＃「ふかい」に傍点］。彼は《うみ》と書いた。\n\n"
        "底本：「船」\n入力：某\n青空文庫作成ファイル：\nこのファイルは作られました。\n"
    )
    for line_end in ("\n", "\r\n"):
        assert items(text.replace("\n", line_end)) == [
            "朝の渡船は出た。",
            "霧がふかい。",
            "彼は《うみ》と書いた。",
        ]


def test_wrapped_japanese_is_joined_even_at_a_quote():
    text = "　船は夜明け前に港を出て行ったが、\n誰も手を振らなかった。船長は低く\n"
    text += "“帰ろう”と言って、霧の中へと舵\nを切った。\n"
    assert items(text) == [
        "船は夜明け前に港を出て行ったが、誰も手を振らなかった。",
        "船長は低く“帰ろう”と言って、霧の中へと舵を切った。",
    ]


@pytest.mark.parametrize(
    ("broken", "elsewhere", "word"),
    [
        ("well-\nknown", "It is a well-known boat.", "well-known"),
        ("well-\nknown", "It is well built, and known to all.", "well-known"),
        ("be-\nfore", "It may be at the fore.", "before"),
        ("some-\nthing", "Some say a thing is something.", "something"),
        ("brother-in-\nlaw", "", "brother-in-law"),
        ("Anglo-\nSaxon", "He had been there since the year of the\nflood.", "Anglo-Saxon"),
        ("pre-\nand post-war", "", "pre- and post-war"),
        ("well\xad\nknown", "It is well built, and known to all.", "wellknown"),
        ("ofﬁ-\ncer", "", "officer"),
    ],
)
def test_a_broken_word_keeps_its_hyphen_where_the_text_shows_one(broken, elsewhere, word):
    text = f"The ferry left before dawn, with a gull behind and a {broken} man at its wheel. {elsewhere}\n"
    assert f" a {word} man at" in items(text)[0]


SPEECHES = ["The boat is late.", "It always is. Sit down.", "I will not.", "Then stand."]


@pytest.mark.parametrize(
    "layout",
    [
        "{NAME}:\n{speech}\n\n",
        "{NAME}.\n\n{speech}\n\n",
        "{NAME}\n{speech}\n\n",
        "{NAME}: {speech}\n",
        "{NAME}. {speech}\n\n",
        "{NAME}. [_Aside._] {speech} [Exit.\n\n",
        "{NAME}.\n(rising) {speech} (Sits.)\n\n",
        "{Name}.  {speech}\n\n",
        "  {Name}. {speech}\n",
        "{Name}:\n{speech}\n\nEnter a SAILOR.\n\n",
    ],
)
def test_layouts_of_plays(layout):
    names = ["Mira", "Mrs. Holt"] * 2
    turns = [
        layout.format(Name=name, NAME=name.upper(), speech=said)
        for name, said in zip(names, SPEECHES, strict=True)
    ]
    text = "ACT I\n\nA quay at dawn.\n\n" + "".join(turns)
    assert items(text) == SPEECHES
    assert sorted(body_of(text).authors.values()) == [2, 2]
    assert items(text, author="holt") == SPEECHES[1::2]


def test_a_transcript_needs_no_scenes():
    text = "HOST: Welcome back. (APPLAUSE)\nGUEST: Thank you (and I mean it).\nHOST: Shall we begin?\n"
    assert items(text) == ["Welcome back.", "Thank you (and I mean it).", "Shall we begin?"]
    assert body_of(text).authors == {"HOST": 2, "GUEST": 1}


def test_a_sentence_keeps_its_stop_after_a_stage_direction():
    text = "HOST: How?\nGUEST: By accident [laughs]. I fell in. [Sighs].\nHOST: Well [pause], go on.\n"
    assert items(text) == ["How?", "By accident. I fell in.", "Well, go on."]


def test_spoken_exits_and_entrances_stay():
    interview = "HOST: Why?\n\nGUEST: Hm.\n\nExit polls were wrong.\n\nHOST: So?\n\nGUEST: So.\n"
    assert "Exit polls were wrong." in items(interview)
    play = "ACT I\n\nMIRA. Exit now, or stay.\n\nBEN. I go.\nExit.\n"
    assert items(play) == ["Exit now, or stay.", "I go."]


def test_a_screenplays_scene_headings_are_left_out():
    scene = "\n\nMIRA\nIs it dry?\n\nBEN\nNo.\n\n"
    assert items(f"INT. SHED - DAY{scene}EXT. PLOT - NIGHT{scene}") == ["Is it dry?", "No."] * 2


@pytest.mark.parametrize("line", ["Hoofdstuk 5", "Rozdział VI", "#", "~"])
def test_more_ways_to_part_a_book(line):
    assert items(f"{FIRST}\n\n{line}\n\n{SECOND}\n") == [FIRST, SECOND]


def test_a_common_compound_keeps_its_hyphen_at_a_lines_end():
    text = (
        f"{FIRST} Its master was a well-\nknown man of the town, who had sailed her for twenty-\nfive years."
    )
    assert "well-known" in items(text)[1] and "twenty-five" in items(text)[1]


def test_the_notice_lists_kinds_and_names_the_chosen_speaker():
    play = Document("x", Rope(sample("books/play.txt")), kinds=("a chat", "RTF"))
    notice = read_body(play, ReadOptions(author=("mira",))).notice
    assert notice.startswith("x was read as a chat, RTF and a play, keeping MIRA out of 2 speakers. ")


def test_a_colour_code_is_no_stage_direction():
    play = sample("books/play.txt").replace("Then stand,", "\x1b[1mThen stand,\x1b[0m")
    assert items(play) == SAMPLES["books/play.txt"]


def test_asking_for_an_author_makes_a_pasted_chat_a_transcript():
    assert items("mira: coming?\nben: yes\nmira: good\nben: at the gate\n", author="ben") == [
        "yes",
        "at the gate",
    ]


def test_a_plays_preface_and_soliloquy_stay_but_are_nobodys():
    play = sample("books/play.txt").replace("Enter MIRA and BEN.", "How cold it is!")
    text = f"PREFACE\n\n{FIRST}\n\n{play}"
    assert items(text)[:3] == [FIRST, "How cold it is!", "The boat is late, and I am cold."]
    assert items(text, author="mira") == SAMPLES["books/play.txt"][::2]


def test_an_unknown_part_gets_the_list_of_parts():
    with pytest.raises(TextgenError, match=r"no author named Ada.*MIRA \(2\), BEN \(2\)"):
        body_of(INPUTS / "books/play.txt", author="Ada")


def test_stanzas_are_neither_split_nor_merged():
    text = (
        "I.\n\nTHE FERRY.\n\nThe ferry left at dawn,\n[Illustration]\nAnd nobody was there.\nII.\n\n"
        "The fog came on and on,\nAnd hung about the air.\n"
        "[Chorus]\nRow me home to bed,\n[Mira]\nRow me home, I said.\n\n"
        "Chorus:\nRow me home again,\nIn spite of all the rain.\n"
    )
    assert body_of(text).layout.is_verse
    assert items(text, split="stanzas") == [
        "The ferry left at dawn,\nAnd nobody was there.",
        "The fog came on and on,\nAnd hung about the air.",
        "Row me home to bed,\nRow me home, I said.",
        "Row me home again,\nIn spite of all the rain.",
    ]


def test_headings_are_found_wherever_the_text_is_cut_in_pieces():
    chapters = [
        f"CHAPTER {number}\n\nThe Fog\n\n{FIRST}[{number}] {SECOND * (number % 2)}"
        for number in range(1, 900)
    ]
    text = "\r\n\r\n".join(chapters * 5)
    assert set(items(text)) == {FIRST, SECOND}
    assert re.search("4,495 headings, 4,495 footnote marks", body_of(text).notice)


@given(st.lists(st.integers(0, 60_000), max_size=12), st.text("é猫x", max_size=3))
def test_cuts_in_a_rope_match_cuts_in_a_string(bounds, replacement):
    text, bounds = "añ_😀b" * 12_000, sorted(bounds)
    cuts = [
        (start, end, replacement)
        for start, end in zip(bounds[::2], bounds[1::2], strict=False)
        if start < end
    ]
    expected = text
    for start, end, _ in reversed(cuts):
        expected = expected[:start] + replacement + expected[end:]
    rope = Rope(text).replaced(cuts, without=b"_")
    assert (str(rope), len(rope)) == (expected.replace("_", ""), len(expected.replace("_", "")))


@given(
    st.lists(
        st.sampled_from(
            [*"\n\n\n\r *[]().:-=#I1一《》ﬁ", "MIRA", "BEN", "CHAPTER", "ACT I", "Contents", "a gull."]
        )
    )
)
def test_any_text_can_be_read_and_gains_no_letters(pieces):
    text = "".join(pieces)
    assert sum(map(str.isalpha, "".join(items(text)))) <= sum(map(str.isalpha, text)) + text.count("ﬁ")


def test_cleaning_composes_accents_in_any_script():
    assert clean("e\u0301 и\u0306 か\u3099 \u212b\xa0\u2000e\u200b\u0301") == "é й が Å  é"


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("alice.txt", ["14 headings", "9 rows of stars", "the Gutenberg licence"]),
        ("war_and_peace.txt", ["the table of contents"]),
        ("ru_otcy_i_deti.txt", ["155 footnote marks"]),
        ("ja_wagahai.txt", ["11 headings"]),
    ],
)
def test_real_books(data, name, counts):
    body = body_of(data / "books" / name)
    assert all(count in body.notice for count in counts)
    assert not [item for item in items_of(body) if re.search(r"^CHAPTER|^[IVX]+$|\[\d+\]|[《｜＃]", item)]


def test_tiny_shakespeare_loses_only_names_and_running_titles(data):
    path = data / "books/tinyshakespeare.txt"
    turns = [turn.strip().partition("\n") for turn in path.read_text().split("\n\n")]
    romeo = [" ".join(speech.split()) for name, _, speech in turns if name == "ROMEO:" and speech]
    assert items(path, author="romeo") == romeo
    spoken = " ".join(speech if name.endswith(":") else f"{name} {speech}" for name, _, speech in turns)
    learnt = " ".join(items(path)).replace("Ghosts of young Princes:", "")  # too like a sentence to go
    assert learnt.split() == spoken.replace("3 KING HENRY VI", "").split()


def test_dickinsons_stanzas_are_the_items_and_her_prefaces_are_unwrapped(data):
    path = data / "lines/dickinson_poems.txt"
    assert body_of(path).layout.is_verse
    stanzas = items(path, split="stanzas")
    assert stanzas[stanzas.index(next(s for s in stanzas if s.startswith("Success is"))) + 1].count("\n") == 3
    assert not [stanza for stanza in stanzas if re.search(r"\n[a-z]|^[IVXL]+\.$", stanza)]


@pytest.mark.parametrize("name", ["lines/names.txt", "lines/smiles_hiv.txt", "ptb/ptb.train.txt"])
def test_real_lists_lose_nothing(data, name):
    body = body_of(data / name)
    assert (len(body.parts[0][0]), body.notice) == (len((data / name).read_bytes()), None)


def test_an_encyclopedia_loses_next_to_nothing(data):
    text = lzma.decompress((data / "wiki/prose.txt.xz").read_bytes()).decode()
    assert 0 < len(text) - len(body_of(text).parts[0][0]) < 400


def test_a_file_of_one_item_a_line_keeps_every_line():
    lines = ["It was late.", "Chapter 2", "We went home.", "* * *", "Yours, Ann", "-----", "Nobody came."]
    assert list(tt.parse("\n".join(lines), split="lines").texts()) == lines
