"""Smileys, measures, apostrophes and marks come back as they were typed."""

import re
from pathlib import Path

import numpy as np
import pytest

import tui_textgen as tt

INPUTS = Path(__file__).parent.parent / "inputs"

PROSE = {
    "symbols/smileys-in-prose.txt": [
        "The food was great. :)",
        "We will come back.",
        "The staff were kind :) and quick.",
        "Thanks, Amy:-) The wait was long :( but fine.",
        "I love it <3 so much.",
    ],
    "symbols/wikitext-hyphen.txt": ["The ferry is a twin @-@ hulled boat .", "It carries 1 @,@ 200 people ."],
    "symbols/years.txt": [
        "We met in the summer of '89.",
        "It was hot.",
        "The '90s were better.",
        "That is James' boat.",
        "The boys' room is small.",
    ],
    "books/abbreviations.txt": [
        "She walked back to Eng. & Maint. through the rain.",
        "See section 2.1.4.3. of the rules today.",
        "It is long.",
    ],
}
LINES = [
    "I'm walkin' down the road",
    "'Cause it's rock 'n' roll, ol' pal",
    "'Round midnight we go 'round",
    "call handlers[0](event) and f(*args, **kwargs)",
    "it is *very* good, **so bold** and `x = f(y)`",
    "2 * 3 = 6 and 2*3 too",
    "* a bullet",
    "1) the first (really)",
    "a) the second",
    "std::vector::size is a[1:] or a[::2]",
    "thanks:) so tired-_- love<3 wink;) :):)",
    "a shelf of 5' 10\" at 12°30' N",
    "the file(s) came w/ a note...so read it",
    "''Come in,'' he said",
]


def by_lines(text):
    return tt.parse(text, split="lines", tokens="words")


def generated(corpus, context, **options):
    return [each.text for each in tt.generate(tt.NgramModel(corpus, context), 400, seed=1, **options)]


@pytest.mark.parametrize("name", ["discord-emoji", "measures", "shortcodes", "smileys"])
def test_lines_of_the_samples(name):
    path = INPUTS / "symbols" / f"{name}.txt"
    assert list(tt.read(path).texts()) == path.read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", PROSE)
def test_sentences_of_the_samples(name):
    assert list(tt.read(INPUTS / name).texts()) == PROSE[name]


@pytest.mark.parametrize("lines", [*([line] for line in LINES), LINES, ["привет)))", "как дела) (да)"]])
def test_lines_come_back_as_typed(lines):
    assert list(by_lines("\n".join(lines)).texts()) == lines


@pytest.mark.parametrize(
    "symbol",
    [
        *("(:", "):", ":'(", ">:(", "=]", ":3", "8-)", "</3", "-_-", ">.<", "\\o/", "(^_^)", "¯\\_(ツ)_/¯"),
        *(":thumbsup:", ":+1:", "<:bean:12>", "<a:wave:12>", "<@12>", "<@!12>", "<#12>", "<t:12:R>"),
        *("@-@", "@.@", "'89", "'n'", "'bout", "f*ck"),
    ],
)
def test_a_symbol_is_one_token(symbol):
    assert list(by_lines(f"so {symbol} it is {symbol}").items()) == [["so", symbol, "it", "is", symbol]]


@pytest.mark.parametrize(
    "text",
    ["*tea*", "||tea||", "`tea`", "tea:-)", "tea:cup:", "tea-_-", "tea(s)", "Hot tea. :)", "Hot tea. then"],
)
@pytest.mark.parametrize("split", ["sentences", "lines"])
def test_a_word_is_the_same_token_beside_any_symbol(text, split):
    assert "tea" in tt.parse(text, split=split, tokens="words").vocabulary.words


@pytest.mark.parametrize(
    "expected",
    [
        ["It rained. :(", "We left.", "It cleared. :)", "We came back."],
        ["We won! 😀😀", "They left. :wave:", "So it goes. ¯\\_(ツ)_/¯", "Good night. <3"],
        ["It is mine <3 truly.", "It is big.", "It is > 3."],
        ["It was fun. :) and short.", "We left. xD", "They stayed."],
        ["it was fun. :)", "we left.", "they stayed."],
        ["He is five ft. seven in. in height.", "iPhones are smaller."],
    ],
    ids=lambda expected: expected[0],
)
def test_where_sentences_end(expected):
    assert list(tt.parse(" ".join(expected), split="sentences").texts()) == expected


@pytest.mark.parametrize("context", [0, 1])
def test_generated_emphasis_is_closed(context):
    corpus = by_lines("we *go home* now\nthey go ||home early|| now\nwe go ~~out~~ early")
    texts = generated(corpus, context, max_tokens=12)
    for mark in ("*", "||", "~~"):
        assert any(mark in text for text in texts)
        assert all(text.count(mark) % 2 == 0 for text in texts)


def test_only_a_mark_that_the_corpus_leaves_unpaired_is_written_alone():
    corpus = by_lines('a screen 15" wide\nshe said "a screen" twice\nwe (the two) said so\n1) the screen')
    texts = generated(corpus, 1)
    assert 'a screen 15" wide' in texts and "1) the screen" in texts
    for text in generated(corpus, 0, max_tokens=12) + texts:
        if not re.search(r'15"|1\)', text):
            assert text.count('"') % 2 == 0 and text.count("(") == text.count(")"), text


def test_a_dropped_bracket_leaves_its_words_apart():
    corpus = by_lines("we (two)go")
    ids = np.array(corpus.vocabulary.ids_of(["we", "two", ")", "go"]))
    assert corpus.tokenizer.detokenizer.write(ids, np.array([0, 4]), np.ones(1, bool)) == ["we two go"]


def test_emphasis_opened_by_the_prompt_is_closed():
    model = tt.NgramModel(by_lines("we go **home early**"))
    assert tt.generate(model, prompt="we go **home")[0].text == "we go **home early**"


@pytest.mark.parametrize("suffix", ["npz", "arpa"])
def test_a_saved_model_writes_symbols_too(suffix):
    line = 'the file(s) on a 15" screen are **so** small'
    tt.save_model(tt.NgramModel(by_lines(line)), f"model.{suffix}")
    assert tt.generate(tt.load_model(f"model.{suffix}"), temperature=0)[0].text == line


@pytest.mark.parametrize("tokens", ["words", "chars"])
def test_running_text(tokens):
    text = 'He said "go home" (now), and *left*.\n"Why?" she asked. It is 15" wide :)\n\n- the file(s). Yes'
    assert list(tt.parse(text, split="none", tokens=tokens).texts()) == [text]


@pytest.mark.parametrize(
    "expected",
    [
        ["(It was very good.)", "The pipe broke.", "He ran (fast) home."],
        ["1) Open it.", "2) Shut it.", "The pipe broke.", "He ran."],
        ["He came (at last. Or so I heard) and sat.", "It ended."],
    ],
)
def test_a_bracket_hides_no_sentence_outside_its_pair(expected):
    assert list(tt.parse(" ".join(expected), split="sentences").texts()) == expected
