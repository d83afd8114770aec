"""Stanzas, running text, passages and unique texts."""

import math
from collections import Counter

import pytest

import tui_textgen as tt

VERSE = """The tide comes in,
The gulls go out.
The boats lie still

The wind comes in,
The lamps go out.
The town lies still
And waits for day.

The fog comes down,
The bells ring out.
"""
PLAY = "ANN:\nThe boat is  late.\n  I am cold!\n\nBO:\nThen sit (and wait.\n"
ROUND = "Ann woke early. Bo made tea. Cy fed hens. Di dug beds. Ann woke early."


def model_of(text, context=None, smoothing=None, **reading):
    return tt.NgramModel(tt.parse(text, **reading), context, smoothing=smoothing)


@pytest.mark.parametrize("tokens", ["words", "chars", "spaces"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \r"])
def test_a_stanza_comes_back_with_its_line_ends(tokens, line_end):
    corpus = tt.parse(VERSE.replace("\n", line_end), split="stanzas", tokens=tokens)
    assert list(corpus.texts()) == VERSE.strip().split("\n\n")
    assert [item.count("\n") for item in corpus.items()] == [2, 3, 1]


def test_running_text_is_one_item_with_every_character():
    corpus = tt.parse(PLAY.replace("\n", "\r\n"), split="none", tokens="chars")
    assert list(corpus.items()) == [list(PLAY)]
    assert tt.generate_texts(tt.NgramModel(corpus, 6)) == [PLAY.strip()]
    assert tt.generate_texts(tt.NgramModel(corpus, 6), prompt="BO:\n") == ["BO:\nThen sit (and wait."]


def test_a_long_running_text_is_taken_up_at_any_paragraph():
    text = "".join(f"{name}:\nline one\nand more\n\n" for name in ["ANN", "BO", "CY"] * 10)
    model = model_of(text, 5, split="none", tokens="chars")
    tt.save_model(model, "a.npz")
    for each in (model, tt.load_model("a.npz")):
        assert set(tt.generate_texts(each, 50, lines=2)) == {
            f"{name}:\nline one" for name in ("ANN", "BO", "CY")
        }
    with pytest.raises(tt.TextgenError, match="`max_chars` needs `sentences` or `lines`"):
        tt.generate(model, max_chars=50)


def test_a_title_ends_no_sentence_of_a_running_text():
    model = model_of("We met Mr. Finch. He ran. We met\nhim. He hid. " * 3, 4, split="none", tokens="chars")
    for text in tt.generate_texts(model, 30, sentences=2, seed=1):
        assert text.replace("Mr.", "").count(".") == 2 and not text.endswith("Mr.")


@pytest.mark.parametrize("tokens", ["words", "chars"])
def test_a_running_text_is_not_cut_inside_its_last_sentence(tokens):
    text = "We met Mr. Finch.\n\nIt cost 1.5 pounds.\n\nHe ran.\n\n" * 10
    found = set(tt.generate_texts(model_of(text, 4, split="none", tokens=tokens), 50, sentences=1, seed=1))
    assert "He ran." in found and found <= set(text.split("\n\n"))


def test_a_running_text_may_end_without_a_stop():
    assert tt.generate_texts(model_of("bees hum", split="none"), sentences=1) == ["bees hum"]


def test_a_passage_that_cannot_be_had_is_told_to_be_shorter():
    with pytest.raises(tt.TextgenError, match=r"too long.*Or ask for fewer `sentences`"):
        tt.generate(model_of(ROUND), sentences=500, max_chars=20)


@pytest.mark.parametrize("name", ["a.npz", "a.arpa"])
@pytest.mark.parametrize("tokens", ["words", "chars"])
def test_line_ends_are_saved(name, tokens):
    model = model_of(VERSE, 3, "kneser-ney", split="stanzas", tokens=tokens)
    tt.save_model(model, name)
    opened = tt.load_model(name)
    assert tt.score(opened, VERSE).perplexity == pytest.approx(tt.score(model, VERSE).perplexity, rel=1e-4)
    (text,) = tt.generate_texts(opened, prompt="The tide comes in,\nThe gulls", temperature=0, max_tokens=9)
    assert text.startswith("The tide comes in,\nThe gulls go out")


def test_quatrains_end_as_stanzas_do(cli, write):
    result = cli("generate", write("verse.txt", VERSE), "--split", "stanzas", "--lines", 4, "-n", 30)
    stanzas = result.out.rstrip("\n").split("\n\n")
    assert [stanza.count("\n") for stanza in stanzas] == [3] * 30
    assert all(stanza.endswith(("still", "day.", "out.")) for stanza in stanzas)


@pytest.mark.parametrize("context", [1, 2, 4])
def test_each_sentence_goes_on_from_the_last(context):
    text = "Ann woke early. Bo made tea. Cy fed hens. Di dug beds."
    found = set(tt.generate_texts(model_of(ROUND, context), 60, sentences=3, seed=1))
    cycle = f"{text} {text}".replace(". ", ".|").split("|")
    assert found == {" ".join(cycle[start : start + 3]) for start in range(4)}


def test_an_opening_has_its_share_of_those_after_that_ending():
    model = model_of("Go home. Ann ran. Go home. Ann ran. Go home. Bo sat. Stay in. Bo sat.", 1)
    sampled = tt.generate(model, 3000, prompt="Go", sentences=2, seed=1)
    assert Counter(each.text for each in sampled)["Go home. Ann ran."] == pytest.approx(2000, abs=100)
    assert {each.text: round(math.exp(each.logprob), 4) for each in sampled} == {
        "Go home. Ann ran.": 0.6667,
        "Go home. Bo sat.": 0.3333,
    }
    assert sampled[0].tokens[:3] == ["Go", "home", "[EoS]"]


@pytest.mark.parametrize("smoothing", [None, "kneser-ney"])
def test_no_opening_has_the_unknown_word(smoothing):
    model = model_of("a b\n<unk> c\nd <unk>\na e\nd b\n", 2, smoothing, tokens="spaces", split="lines")
    assert not any("<unk>" in text for text in tt.generate_texts(model, 200, lines=3, seed=1))


@pytest.mark.parametrize("smoothing", ["add-k", "witten-bell", "kneser-ney"])
def test_a_ban_holds_in_an_opening(smoothing):
    model = model_of(ROUND, 2, smoothing)
    texts = tt.generate_texts(model, 50, prompt="Ann woke", sentences=2, bias={"Bo": -math.inf}, seed=1)
    assert not any("Bo" in text for text in texts)


def test_constraints_hold_for_a_whole_passage():
    model = tt.NgramModel(tt.read("lighthouse"), 1)
    known = set(model.corpus.texts())
    for each in tt.generate(model, 20, sentences=3, max_chars=200, novel=True, seed=1):
        assert len(each.text) <= 200 and each.tokens.count("[EoS]") == 2 and each.novel
        assert not any(sentence in each.text for sentence in known if len(sentence) > 20)


def test_required_words_go_in_the_first_sentence_or_the_last():
    model = model_of(ROUND, 1)
    assert set(tt.generate_texts(model, 9, sentences=2, contains="fed")) == {"Cy fed hens. Di dug beds."}
    texts = tt.generate_texts(model, 9, sentences=3, prompt="Bo", ends_with="early")
    assert set(texts) == {"Bo made tea. Cy fed hens. Ann woke early."}


def test_the_items_of_a_list_stay_on_lines_of_their_own(cli, write):
    source = write("a.txt", "good morning\nhow are you\nfine thanks\n")
    result = cli("generate", source, "--prompt", "good", "--lines", 3, "-n", 2)
    assert result.out == "good morning\nhow are you\nfine thanks\n\ngood morning\nhow are you\nfine thanks\n"
    assert "not both" in cli("generate", source, "--lines", 2, "--sentences", 2).err


def test_unique_gives_each_text_once_and_says_when_there_are_no_more(cli):
    result = cli("generate", "pen", "--unique", "-n", 100)
    assert sorted(result.lines) == ["I buy a dog.", "I buy a pen.", "I have a dog.", "I have a pen."]
    assert result.status == 0 and "no more after 4 different texts: no other is possible" in result.err
    with pytest.warns(UserWarning, match="no more after 2 different texts"):
        texts = tt.generate_texts(tt.NgramModel(tt.read("pen")), 5, unique=True, max_chars=12)
    assert sorted(texts) == ["I buy a dog.", "I buy a pen."]


def test_unique_keeps_the_order_of_first_sight():
    model = tt.NgramModel(tt.read("names"))
    distinct = list(dict.fromkeys(tt.generate_texts(model, 5000, seed=1)))
    assert tt.generate_texts(model, 300, unique=True, seed=1) == distinct[:300]


def test_a_running_text_is_cut_at_the_stop_of_any_script():
    model = model_of("नाव आई। हम घर गए। " * 5, 3, split="none", tokens="spaces", language="hi")
    assert tt.generate_texts(model, sentences=3) == ["नाव आई। हम घर गए। नाव आई।"]
