"""A keyword of the library does what its option does on the command line, or is refused."""

import math

import pytest

import tui_textgen as tt

TEST = "I buy a dog. I have a cat."


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, []),
        ({"add_k": 0.1}, ["--add-k", "0.1"]),
        ({"smoothing": "witten-bell", "context": 2}, ["--smoothing", "witten-bell", "--context", "2"]),
        ({"weights": [1, 3]}, ["--weights", "1,3"]),
    ],
)
def test_scores_and_arpa_files_agree_with_the_commands(cli, write, keywords, options):
    sources = "pen", write("more.txt", "You buy a cat.")
    model = tt.NgramModel(tt.read(*sources), **keywords)
    (printed,) = cli("score", *sources, "--test", write("test.txt", TEST), "--json", *options).json
    tt.save_model(model, ours := write("ours.arpa", ""))
    assert tt.score(tt.load_model(ours), TEST).perplexity == pytest.approx(printed["perplexity"], rel=1e-5)
    cli("build", *sources, "-o", theirs := write("theirs.arpa", ""), *options)
    assert ours.read_text() == theirs.read_text()
    assert (
        tt.generate_texts(model, 20, seed=1)
        == cli("generate", *sources, "-n", 20, "--seed", 1, *options).lines
    )


def test_add_k_alone_smooths():
    # The outcomes are six words, [EoS] and the unknown word.
    score = tt.score(tt.NgramModel(tt.read("pen"), add_k=0.1), "I have")
    assert math.exp(score.by_token()[1].logprob) == pytest.approx((2 + 0.1) / (3 + 0.8))
    with pytest.raises(tt.TextgenError, match="`add_k` is for `smoothing` add-k"):
        tt.NgramModel(tt.read("pen"), add_k=0.1, smoothing="kneser-ney")


def test_an_infinite_score_comes_with_advice():
    with pytest.warns(UserWarning, match="Build it with `smoothing` kneser-ney"):
        assert tt.score(tt.NgramModel(tt.read("pen")), TEST).perplexity == math.inf


def test_a_column_of_a_string():
    table = "a,b\nI have a pen.,I buy a dog.\n"
    assert (
        list(tt.parse(table, column="b").texts())
        == list(tt.parse(table, column=2).texts())
        == ["I buy a dog."]
    )
    model = tt.NgramModel(tt.read("pen"), add_k=1)
    assert tt.score(model, table, column="b").perplexity == tt.score(model, "I buy a dog.").perplexity


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda model: tt.score(model, TEST, lower=True), "`lower`"),
        (lambda model: tt.score(model, TEST, split="lines"), "`split`"),
        (lambda model: tt.parse(TEST, encoding="cp1252"), "`encoding`"),
        (lambda model: tt.rescale([1, 2], repeat_penalty=2), "`repeat_penalty`"),
        (lambda model: tt.generate(model, top_p=2), "`top_p` must be from 0 to 1"),
        (lambda model: tt.generate(model, -1), "`n` must be"),
        (lambda model: tt.generate(model, novel=True, temperature=0), "Lower `context`"),
        (lambda model: tt.save_model(model, "pen.arpa") or tt.read("pen.arpa"), "is a model"),
    ],
)
def test_a_refusal_names_the_keyword(call, named):
    with pytest.raises(tt.TextgenError, match=named) as refusal:
        call(tt.NgramModel(tt.read("pen")))
    assert "--" not in str(refusal.value)


def test_the_advice_for_a_saved_model_without_smoothing_works(cli, write):
    write("test.txt", TEST)
    cli("build", "pen", "-o", "pen.npz")
    assert (
        "build it again from its text with --smoothing kneser-ney"
        in cli("score", "pen.npz", "--test", "test.txt").err
    )
    cli("build", "pen", "-o", "pen.npz", "--smoothing", "kneser-ney")
    assert cli("score", "pen.npz", "--test", "test.txt", "--json").json[0]["perplexity"] < 20


def test_a_string_is_read_as_a_file_of_it_is(cli, write):
    chat = "3/9/24, 9:10 AM - Ann Lee: I have a pen\n3/9/24, 9:11 AM - Bo Roy: I buy a dog\n"
    with pytest.warns(UserWarning, match="WhatsApp"):
        assert list(tt.parse(chat, author="bo").texts()) == ["I buy a dog"]
    assert list(tt.parse("<html><h1>Pens</h1><p>I have a pen.</p></html>").texts()) == ["I have a pen."]
    assert list(tt.parse("We met at 9:10. It rained.").texts()) == ["We met at 9:10.", "It rained."]
    result = cli("score", "pen", "--test", write("chat.txt", chat), "--json")
    assert "WhatsApp" in result.err and result.json[0]["tokens"] == 10
