import json
import textwrap
import unicodedata
import warnings
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.arrays import offsets_of
from tui_textgen.engine.settings import SPLITS, TOKENS
from tui_textgen.engine.text.bundled import BUNDLED, bundled_path
from tui_textgen.engine.text.numbering import ChunkNumbering
from tui_textgen.engine.text.rope import Rope
from tui_textgen.engine.text.sentences import sentences


def items(text, **options):
    return list(tt.parse(text, **options).items())


def written(corpus, sampled=None):
    """These token lists as text; by default, the corpus's own."""
    sampled = sampled or list(corpus.items())
    ids = np.array([corpus.vocabulary.id_of(token) for tokens in sampled for token in tokens])
    return corpus.tokenizer.detokenizer.write(
        ids, offsets_of(np.array(list(map(len, sampled)))), np.ones(len(sampled), bool)
    )


def is_balanced(text):
    waiting = []
    for character in text:
        if waiting and character == waiting[-1]:
            waiting.pop()
        elif character in '"“«([「':
            waiting.append('"”»)]」'['"“«([「'.index(character)])
        elif character in "”»)]」":
            return False
    return not waiting


@pytest.mark.parametrize(
    "expected",
    [
        ['The sign said "keep out" again.', "We left (quietly) anyway."],
        ['"Who is it?" she asked.'],
        ["the tap drips.", "nobody minds."],
        ["who is it?", "nobody knows."],
        ["Oh! said the cook.", "It fell."],
        ["кот спит.", "пёс лает."],
        ["– Кто там? – спросил он.", "Тишина."],
        ["Dr. Vale has a Ph.D. in moss.", "It cost 3.50 euros."],
        ["It rained—hard.", "We ran—fast.", "Nobody slipped."],
        ["He told me.", "No.", "See No. 5 first."],
        ["She has a Ph.D.", "He has none."],
        ["He paused... and went on.", "(It was late.)", "We slept."],
        ["It costs $5, or 10% of 1,000.", "Write to kim@example.org.", "See www.example.org/a."],
        ["« Quoi ? » dit M. Fogg.", "Rien !"],
        ["„Wer da?“ fragte sie.", "Niemand kam."],
        ["'Tis the dogs' bone, isn't it?", "It is."],
        ["बिल्ली सोती है।", "कुत्ता भौंकता है।"],
    ],
    ids=lambda expected: expected[0][:20],
)
def test_sentences_come_out_as_they_went_in(expected):
    assert written(tt.parse(" ".join(expected))) == expected


def test_a_quotation_is_split_and_its_quotes_are_matched():
    corpus = tt.parse('"It was late. I slept. Nobody came," he said.')
    assert written(corpus) == ['"It was late."', "I slept.", '"Nobody came," he said.']


def test_japanese_is_read_by_character():
    corpus = tt.parse("雨が降る。風が吹く。「寒い。」と言った。")
    assert corpus.tokenizer.layout.tokens == "chars"
    assert written(corpus) == ["雨が降る。", "風が吹く。", "「寒い。」と言った。"]


@pytest.mark.parametrize(
    "word",
    [
        *("don't", "well-known", "3.50", "1,000", "10:02", "$5", "10%", "C++", "@kim", "#moss", "R&D"),
        *("https://example.org/a?b=1", "kim.lee+x@example.org", ":)", "👨‍👩‍👧", "🇳🇴", "👍🏽", "1️⃣"),
        *("बिल्ली", "می‌خواهم", "naïve", "[EoS]", "'tis", "'s", "-5", "6'2\""),
    ],
)
def test_words_stay_whole(word):
    assert items(f"we saw {word} and {word}, then left.") == [
        ["we", "saw", word, "and", word, ",", "then", "left"]
    ]


def test_spellings_of_one_word_are_merged():
    corpus = tt.parse(f"café {unicodedata.normalize('NFD', 'café')} don’t don't don’t a\u00a0b ca\u00adfé.")
    assert list(corpus.items()) == [["café", "café", "don’t", "don’t", "don’t", "a", "b", "café"]]


def test_markers_in_the_text_are_ordinary_words():
    corpus = tt.parse("[EoS] x [SoS]", tokens="spaces")
    assert len(corpus) == 1 and len(corpus.vocabulary) == 5
    assert tt.generate(tt.NgramModel(corpus))[0].text == "[EoS] x [SoS]"


def test_terminal_codes_are_not_learnt():
    assert items("\x1b[1;31mred\x1b[0m \x1b]0;title\x07sky\x1b \x9bnow\x00.") == [["red", "sky", "now"]]


VERSE = "The kettle hums a tune,\nThe window keeps the rain,\nAnd every waiting spoon\nGoes home again.\n\n"
CHAT = (
    "[10:02] kim: see https://example.org/a?b=1 :)\n[10:03] lee: ok. on my way\n[10:09] kim: where are you?\n"
)


@pytest.mark.parametrize(
    ("text", "split", "tokens", "count"),
    [
        ("ada\nben\ncleo\nmary ann\n", "lines", "chars", 4),
        ("CC(=O)O\nc1ccccc1\n[Na+].[Cl-]\n", "lines", "chars", 3),
        ("bees hum\nbees sting", "lines", "words", 2),
        (CHAT, "lines", "words", 3),
        (VERSE * 3, "lines", "words", 12),
        ("hey there\nhow are you?\nfine thanks\nand you?\nall good here\n", "lines", "words", 5),
        ("I have a\npen. I have\na dog.", "sentences", "words", 2),
        ("A Title\nIt rained. We left.\nNobody came. We slept.\n", "sentences", "words", 5),
    ],
)
def test_what_auto_chooses(text, split, tokens, count):
    corpus = tt.parse(text)
    assert (corpus.tokenizer.layout.split, corpus.tokenizer.layout.tokens, len(corpus)) == (
        split,
        tokens,
        count,
    )


def test_lines_keep_their_inner_stops():
    corpus = tt.parse(CHAT)
    assert written(corpus) == CHAT.splitlines()
    assert list(corpus.items())[1][5:7] == ["ok", "."]


@pytest.mark.parametrize("width", [30, 50, 72, 100])
@pytest.mark.parametrize("name", ["lighthouse", "detective", "cookbook"])
def test_hard_wraps_are_undone(name, width):
    text = bundled_path(name).read_text()
    wrapped = "\n\n".join(textwrap.fill(part, width, break_on_hyphens=False) for part in text.split("\n\n"))
    assert items(wrapped) == items(text)


def test_other_splits_and_tokens():
    text = "One two. Three\nfour.\n\nFive, Six."
    assert written(tt.parse(text, split="paragraphs")) == ["One two. Three four.", "Five, Six."]
    assert items(text, split="lines", tokens="spaces", lower=True)[2] == ["five,", "six."]
    assert items("a b. c", split="lines", tokens="chars") == [["a", " ", "b", ".", " ", "c"]]


def test_gutenberg_boilerplate_is_not_learnt():
    book = (
        "The Project Gutenberg eBook of Moss\n\n*** START OF THE PROJECT GUTENBERG EBOOK MOSS ***\n\n"
        "Produced by a volunteer\n\nMoss is _very_ soft.\n\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK MOSS ***\nTerms.\n"
    )
    assert items(book + book) == [["Moss", "is", "very", "soft"]] * 2


def test_one_huge_line_loses_nothing():
    assert len(tt.parse('A stray " and ( here. ' + "The tap drips on. " * 5000)) == 5001
    assert tt.parse("word " * 50_000, split="sentences").token_count == 50_000


@pytest.mark.parametrize("tokens", ["words", "chars"])
@pytest.mark.parametrize("temperature", [1, 5])
def test_no_output_has_an_unmatched_quote_or_bracket(tokens, temperature):
    text = 'She said "go home now" twice. We go home early. We left (at "last") and [so] did she.'
    for context in (0, 1):
        model = tt.NgramModel(tt.parse(text, tokens=tokens), context)
        for sentence in tt.generate(model, 300, temperature=temperature, seed=1, max_tokens=20):
            assert is_balanced(sentence.text), sentence
            assert tokens == "chars" or "  " not in sentence.text


def test_a_quote_opened_by_the_prompt_is_closed():
    model = tt.NgramModel(tt.parse("We go home early."))
    with pytest.warns(UserWarning):
        assert tt.generate(model, prompt='"We go')[0].text == '"We go home early."'


awkward = st.text(
    st.sampled_from(
        [
            *"ab AB .!?,'\"“”()\n\r\t-—。雨\x00\x1b\u0301\u200d😀",
        ]
    )
    | st.characters()
)


@given(awkward, st.sampled_from(SPLITS), st.sampled_from(TOKENS), awkward)
def test_any_text_is_learnt_whole(text, split, tokens, prompt):
    from tui_textgen.engine.text.cleaning import clean

    corpus = tt.parse(text, split=split, tokens=tokens)
    learnt = "".join(token for item in corpus.items() for token in item)
    letters = lambda text: [c for c in text if c.isalnum() and c != "ʼ"]  # noqa: E731
    assert letters(learnt) == letters(clean(text))
    assert all(corpus.items())
    if len(corpus):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            sampled = tt.generate(
                tt.NgramModel(corpus), 5, prompt=prompt, method="thermal", max_tokens=8, seed=1
            )
        barred = "\x1b\r\x00" + ("" if corpus.tokenizer.layout.keeps_line_ends else "\n")
        assert not any(c in s.text for s in sampled for c in barred)


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_corpora(name):
    corpus = tt.read(name)
    assert (corpus.tokenizer.layout.split, corpus.tokenizer.layout.tokens) == (
        ("lines", "chars") if name == "names" else ("sentences", "words")
    )


REAL = {
    "books/alice.txt": ("sentences", "words"),
    "books/alice_new_header.txt": ("sentences", "words"),
    "books/fr_tour_du_monde.latin1.txt": ("sentences", "words"),
    "books/ja_wagahai.txt": ("sentences", "chars"),
    "books/ru_otcy_i_deti.txt": ("sentences", "words"),
    "books/sherlock.latin1.txt": ("sentences", "words"),
    "books/tinyshakespeare.txt": ("paragraphs", "words"),
    "books/war_and_peace.txt": ("sentences", "words"),
    "lines/dickinson_poems.txt": ("lines", "words"),
    "lines/names.txt": ("lines", "chars"),
    "lines/smiles_hiv.txt": ("lines", "chars"),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files(data, name):
    corpus = tt.read(data / name)
    assert (corpus.tokenizer.layout.split, corpus.tokenizer.layout.tokens) == REAL[name]
    assert not {"Gutenberg", "Gutenberg-tm", "eBook", "\ufffd"} & set(corpus.vocabulary.words)
    if "books" in name:
        assert all(
            is_balanced(s.text) or "„" in s.text for s in tt.generate(tt.NgramModel(corpus), 2000, seed=1)
        )


def test_golden_rules(data):
    rules = json.loads((data / "formats/golden_rules_en.json").read_text())
    right = [list(sentences(" ".join(rule["input"].split()), "en")) == rule["expected"] for rule in rules]
    assert sum(right) >= 42


@given(st.lists(st.lists(st.text("ab\0é", min_size=1, max_size=20), max_size=30), max_size=4))
def test_chunks_are_numbered_as_a_dictionary_would(blocks):
    numbering, expected = ChunkNumbering(), {}
    for block in [*blocks, map(str, range(5000)), *blocks]:
        chunks = list(block)
        numbers = [expected.setdefault(chunk, len(expected)) for chunk in chunks]
        assert numbering.number("  ".join(chunks)).tolist() == numbers
    assert "".join(numbering.chunks).split(" ")[:-1] == list(expected)


@given(st.lists(st.text("a\r\n", max_size=5)), st.integers(0, 20), st.integers(0, 20))
def test_a_rope_reads_as_one_string(pieces, start, length):
    text = "".join(pieces)
    with mock.patch("tui_textgen.engine.text.rope._PIECE", 3):
        assert Rope(pieces).excerpt(start, length) == text[start : start + length]
        assert [
            line for block in Rope(pieces).line_blocks() for line in block.splitlines()
        ] == text.splitlines()
