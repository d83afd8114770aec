import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine import archive
from tui_textgen.engine.settings import SMOOTHINGS

B = "bees hum\nbees sting"
sentences = st.lists(st.sampled_from("abcd"), min_size=1, max_size=6)
corpora = st.lists(sentences, min_size=1, max_size=12)


def model_of(items, context, smoothing, **options):
    corpus = tt.parse("\n".join(map(" ".join, items)), split="lines", tokens="spaces")
    return tt.NgramModel(corpus, context, smoothing=smoothing, **options)


def textbook(items, context, smoothing, k=0.5):
    """p(word | history), straight from the definitions."""
    padded = [("[SoS]", *item, "[EoS]") for item in items]
    grams = Counter(
        s[a:b] for s in padded for b in range(2, len(s) + 1) for a in range(max(0, b - context - 1), b)
    )
    outcomes = len({word for item in items for word in item}) + 2
    counts = grams
    if smoothing == "kneser-ney":
        predecessors = Counter(gram[1:] for gram in grams)
        counts = {g: c if len(g) > context or g[0] == "[SoS]" else predecessors[g] for g, c in grams.items()}

    def discounts(length):
        n = Counter(count for gram, count in counts.items() if len(gram) == length)
        if n[1] and n[2] and n[3] and n[4]:
            found = [j - (j + 1) * n[1] / (n[1] + 2 * n[2]) * n[j + 1] / n[j] for j in (1, 2, 3)]
            if min(found) > 0 and 1 - found[0] < 2 - found[1] < 3 - found[2]:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def p(word, history):
        row = {gram[-1]: count for gram, count in counts.items() if gram[:-1] == history}
        total, own = sum(row.values()), row.get(word, 0)
        if smoothing == "add-k":
            return (own + k) / (total + k * outcomes)
        lower = p(word, history[1:]) if history else 1 / outcomes
        if not row:
            return lower
        if smoothing == "none":
            return own / total
        if smoothing == "witten-bell":
            return (own + len(row) * lower) / (total + len(row))
        d = discounts(len(history) + 1)
        return (own - d[min(own, 3)] + sum(d[min(count, 3)] for count in row.values()) * lower) / total

    return lambda word, history: p(word, history[max(0, len(history) - context) :])


@given(
    corpora,
    st.integers(0, 4),
    st.sampled_from(SMOOTHINGS),
    st.lists(st.sampled_from("abcdx"), min_size=1, max_size=6),
)
def test_scores_and_rows_match_the_textbook(items, context, smoothing, test):
    model, p = (
        model_of(items, context, smoothing, add_k=0.5 if smoothing == "add-k" else None),
        textbook(items, context, smoothing),
    )
    tokens = ("[SoS]", *test, "[EoS]")
    scored = [math.exp(each.logprob) for each in tt.score(model, " ".join(test)).by_token()]
    assert scored == pytest.approx([p(tokens[end], tokens[:end]) for end in range(1, len(tokens))])

    vocabulary = model.tokenizer.vocabulary
    states = np.array([model.start(list(map(vocabulary.id_of, test[:end]))) for end in range(len(test) + 1)])
    shown = np.exp(model.rows(states).at(np.arange(len(vocabulary))))
    for end, row in enumerate(shown, 1):
        expected = np.array([0, *(p(word, tokens[:end]) for word in vocabulary.words[1:])])
        assert expected.sum() + p("x", tokens[:end]) == pytest.approx(1)
        assert row == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize("context", [1, 2])
def test_worked_perplexities(context):
    assert tt.score(tt.NgramModel(tt.parse(B), context), "bees hum").perplexity == pytest.approx(1.259921)
    assert tt.score(tt.NgramModel(tt.parse(B), context), "bees dance").perplexity == math.inf
    score = tt.score(tt.NgramModel(tt.parse(B), context, smoothing="kneser-ney"), "bees dance\nbees hum")
    assert math.isfinite(score.perplexity) and (score.tokens, score.unknown) == (6, 1)
    assert [(s.text, s.unknown) for s in score.sentences()] == [("bees dance", 1), ("bees hum", 0)]
    assert [each.context for each in score.by_token()] == [1, 0, 0, 1, context, context]


def test_kneser_ney_is_sensible_on_three_sentences():
    model = tt.NgramModel(tt.read("pen"), smoothing="kneser-ney")
    assert tt.generate_texts(model, temperature=0) == ["I have a pen."]


@pytest.mark.parametrize(
    "options", [{}, {"temperature": 0.5, "top_p": 0.9}, {"method": "thermal", "temperature": 0.2}]
)
@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_sampling_follows_the_row_and_never_gives_the_unknown_word(smoothing, options):
    model = model_of([["bees", "hum"], ["bees", "sting", "<unk>"], ["<unk>", "hum", "on"]], 2, smoothing)
    for prompt in ("sting bees", "bees sting"):
        shown = {c.token: c.after for c in tt.next_token(model, prompt, top=0, **options).candidates}
        sampled = tt.generate(model, 10_000, prompt=prompt, max_tokens=1, seed=1, **options)
        counts = Counter([*sentence.tokens, "[EoS]"][2] for sentence in sampled)
        assert sum(shown.values()) == pytest.approx(1) and "<unk>" not in shown | counts
        assert {token: counts[token] / 10_000 for token in shown} == pytest.approx(shown, abs=0.02)


def test_the_samples_do_not_depend_on_how_many_rows_are_cached(monkeypatch):
    model = tt.NgramModel(tt.read("cookbook"), smoothing="kneser-ney")
    expected = tt.generate(model, 100, seed=1)
    monkeypatch.setattr("tui_textgen.engine.sampling.sampler._CACHED_ENTRIES", 500)
    monkeypatch.setattr("tui_textgen.engine.sampling.sampler._ENTRY_BATCH", 300)
    assert tt.generate(model, 100, seed=1) == expected


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_weights_blend_whatever_the_sizes(write, smoothing):
    corpus = tt.read(write("tea.txt", "tea please\n" * 99), write("rum.txt", "rum please"))
    first = {
        c.token: c.after
        for c in tt.next_token(tt.NgramModel(corpus, smoothing=smoothing, weights=[1, 1])).candidates
    }
    if smoothing == "none":
        assert first == {"tea": 0.5, "rum": 0.5}
        assert tt.next_token(tt.NgramModel(corpus, weights=[1, 3])).candidates[0].after == pytest.approx(0.75)
    assert first["rum"] == pytest.approx(first["tea"], rel=0.5) and first["rum"] > 0.25
    with pytest.raises(tt.TextgenError, match="3 numbers for 2 sources"):
        tt.NgramModel(corpus, weights=[1, 1, 1])


@pytest.mark.parametrize(("context", "perplexity"), [(1, 185.70), (2, 148.28), (3, 142.72), (4, 141.19)])
def test_kenlms_figures_on_the_penn_treebank(data, context, perplexity):
    model = tt.NgramModel(
        tt.read(data / "ptb/ptb.train.txt", split="lines", tokens="spaces"), context, smoothing="kneser-ney"
    )
    score = tt.score(model, (data / "ptb/ptb.test.txt").read_text())
    assert (score.perplexity, score.tokens) == (pytest.approx(perplexity, rel=1e-4), 82_430)


TEST = 'The fog came in, and I said "go home". Zebras never do.'


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize(("context", "tokens"), [(0, "words"), (2, "words"), (4, "chars")])
def test_saved_models_behave_the_same(smoothing, context, tokens):
    model = tt.NgramModel(tt.read("detective", tokens=tokens, lower=True), context, smoothing=smoothing)
    for name in ("a.npz", "a.arpa"):
        tt.save_model(model, name)
    assert tt.generate(tt.load_model("a.npz"), 20, seed=1, prompt="The") == tt.generate(
        model, 20, seed=1, prompt="The"
    )
    expected = np.exp(tt.score(model, TEST).logp)
    for name in ("a.npz", "a.arpa"):
        assert np.exp(tt.score(tt.load_model(name), TEST).logp) == pytest.approx(expected, rel=1e-5)


def test_our_arpa_files_still_write_properly():
    tt.save_model(tt.NgramModel(tt.parse('He said "go, now" twice.'), 2, smoothing="none"), "a.arpa")
    (sentence,) = tt.generate(model := tt.load_model("a.arpa"))
    assert (sentence.text, sentence.novel) == ('He said "go, now" twice.', None)
    with pytest.raises(tt.TextgenError, match="no text to compare"):
        tt.generate(model, novel=True)
    with pytest.raises(tt.TextgenError, match="cannot hold the token '<s>'"):
        tt.save_model(model_of([["<s>"]], 1, "none"), "b.arpa")


@pytest.mark.parametrize("smoothing", SMOOTHINGS[1:])
@pytest.mark.parametrize("context", [0, 1, 3])
def test_kenlm_loads_our_files_and_agrees(smoothing, context):
    kenlm = pytest.importorskip("kenlm")
    model = tt.NgramModel(tt.read("lighthouse"), context, smoothing=smoothing)
    tt.save_model(model, "a.arpa")
    score, theirs = tt.score(model, TEST), kenlm.Model("a.arpa")
    expected = [log for item in score.test.items() for log, _, _ in theirs.full_scores(" ".join(item))]
    assert [each.logprob / math.log(10) for each in score.by_token()] == pytest.approx(expected, abs=1e-4)


def test_kenlms_own_expected_scores(data):
    model = tt.load_model(data / "formats/kenlm_test.arpa")
    for case in json.loads((data / "formats/kenlm_expected.json").read_text())["cases"]:
        # Every line starts with <s>; a word with no n-grams and no backoff weight hides it.
        words = case["context"][1:] if case["context"][:1] == ["<s>"] else ["baz", *case["context"]]
        ends = case["word"] == "</s>"
        found = tt.score(model, " ".join(words + [case["word"]] * (not ends))).by_token()[-1 if ends else -2]
        assert found.logprob / math.log(10) == pytest.approx(case["log10_prob"], rel=1e-5), case
        assert found.context + 1 == case["ngram_length"], case
    assert all(sentence.tokens for sentence in tt.generate(model, 20, seed=1, top_k=3))


def test_bad_model_files_say_what_is_wrong(write, tmp_path):
    for name in ("a.npz", "a.arpa"):
        tt.save_model(tt.NgramModel(tt.read("pen"), smoothing="kneser-ney"), name)
    npz, arpa = (tmp_path / "a.npz").read_bytes(), (tmp_path / "a.arpa").read_text()
    archive.write(tmp_path / "newer.npz", archive.Format("n-gram model", 2), {}, {})
    tt.Vectors(["a"], np.ones((1, 2))).save("vectors.npz")
    with np.load("a.npz") as arrays:
        np.savez("loop.npz", **{**arrays, "suffixes": np.arange(len(arrays["suffixes"]), dtype=np.int32)})
    for path, cause in [
        (write("cut.npz", npz[:-50]), "truncated"),
        (write("text.npz", "hello"), "not a file that textgen-tui saved"),
        ("newer.npz", "newer"),
        ("vectors.npz", "word vectors"),
        ("loop.npz", "damaged"),
        (write("cut.arpa", arpa[:-50]), "truncated"),
        (write("text.arpa", "hello"), "not an ARPA file"),
        (write("newer.arpa", arpa.replace('"version": 2', '"version": 3')), "newer"),
        (write("count.arpa", arpa.replace("ngram 2=9", "ngram 2=999999900")), "fewer 2-grams"),
        (write("word.arpa", arpa.replace("a pen", "a quill")), "quill is not among"),
    ]:
        with pytest.raises(tt.TextgenError, match=cause):
            tt.load_model(path)
    windows = write("windows.arpa", "\ufeff" + arpa.replace("\n", "\r\n").replace("\t", " "))
    assert (
        tt.score(tt.load_model(windows), "I buy").perplexity
        == tt.score(tt.load_model("a.arpa"), "I buy").perplexity
    )
