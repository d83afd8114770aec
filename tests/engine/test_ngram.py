import math
from collections import Counter, defaultdict
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.arrays import offsets_of, sort_with_order
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.settings import METHODS

sentences = st.lists(st.sampled_from("abcd"), min_size=1, max_size=7)
corpora = st.lists(sentences, min_size=1, max_size=8)
PEN = ["I have a pen.", "I have a dog.", "I buy a pen.", "I buy a dog."]


def parse(items):
    return tt.parse("\n".join(map(" ".join, items)), split="lines", tokens="spaces")


def brute_force(items, context):
    rows = defaultdict(Counter)
    for item in items:
        tokens = ["[SoS]", *item, "[EoS]"]
        for end in range(1, len(tokens)):
            for start in range(max(0, end - context), end + 1):
                rows[tuple(tokens[start:end])][tokens[end]] += 1
    return rows


@given(corpora, st.integers(0, 9), st.lists(st.sampled_from("abcd"), max_size=6))
def test_counts_and_backoff_match_brute_force(items, context, prompt):
    with mock.patch("tui_textgen.engine.ngram.counts._BLOCK", 8):
        model, rows = tt.NgramModel(parse(items), context), brute_force(items, context)
    history = ("[SoS]", *prompt)
    used = next(history[start:] for start in range(len(history) + 1) if history[start:] in rows)
    state = model.start([model.tokenizer.vocabulary.id_of(word) for word in prompt])
    words, row = model.tokenizer.vocabulary.words, model.rows(np.array([state]))
    assert tuple(words[token] for token in model.context_of(state)) == used
    found = dict(zip((words[token] for token in row.tokens[:-1]), np.exp(row.logp), strict=False))
    assert found == pytest.approx({word: count / rows[used].total() for word, count in rows[used].items()})
    assert model.tree.counts[state] == rows[used].total()


@given(corpora, st.integers(0, 9))
def test_the_matrix_has_one_row_for_each_context_in_use(items, context):
    model = tt.NgramModel(parse(items), context)
    expected = {key for key in brute_force(items, context) if len(key) == context or key[:1] == ("[SoS]",)}
    rows, words = model.transitions().rows, model.tokenizer.vocabulary.words
    assert sorted(tuple(words[t] for t in model.context_of(state)) for state in rows.ids) == sorted(expected)
    assert [rows.place_of(state) for state in rows.ids] == list(range(len(rows)))


@given(corpora, st.lists(sentences, min_size=1, max_size=5))
def test_novelty_matches_brute_force(items, queries):
    corpus = parse(items)
    ids = np.array([corpus.vocabulary.id_of(word) for query in queries for word in query])
    novel = corpus.runs.is_novel(ids, offsets_of(np.array(list(map(len, queries)))))
    assert novel.tolist() == [not any("".join(query) in "".join(item) for item in items) for query in queries]


def test_a_name_is_new_unless_it_is_a_whole_item():
    corpus = tt.parse("anna\nhannah")
    ids = np.array([corpus.vocabulary.id_of(letter) for letter in "annanna"])
    assert corpus.runs.is_novel(ids, np.array([0, 3, 7, 7])).tolist() == [True, False, True]


@pytest.mark.parametrize("largest", [5, 2**62])
def test_sorting_small_and_huge_keys(largest):
    keys, order = sort_with_order(np.array([largest, 1, largest, 0]))
    assert (keys.tolist(), order.tolist()) == ([0, 1, largest, largest], [3, 1, 0, 2])


@pytest.mark.parametrize(
    ("temperature", "expected"),
    [
        (1, [4 / 9, 2 / 9, 2 / 9, 1 / 9]),
        (0.1, [0.998050, 0.000975, 0.000975, 0.000001]),
        (2, [0.343146, 0.242641, 0.242641, 0.171573]),
    ],
)
def test_pen_sentences(temperature, expected):
    sampled = tt.generate(tt.NgramModel(tt.read("pen")), 20_000, temperature=temperature, seed=3)
    counts, wanted = Counter(s.text for s in sampled), dict(zip(PEN, expected, strict=True))
    assert set(counts) <= set(PEN)
    assert [counts[text] / len(sampled) for text in PEN] == pytest.approx(expected, abs=0.012)
    for sentence in {s.text: s for s in sampled}.values():
        assert math.exp(sentence.logprob) == pytest.approx(wanted[sentence.text], abs=1e-6)
        assert sentence.novel == (sentence.text == "I buy a dog.")


def test_thermal_spreads_over_all_eight_states():
    model = tt.NgramModel(tt.read("pen"))
    others = dict.fromkeys(["[SoS]", "[EoS]", "I", "a", "pen", "dog"], 0.107028)
    expected = {"have": 0.208462, "buy": 0.149370, **others}
    found = {c.token: c.after for c in tt.next_token(model, "I", method="thermal", top=0).candidates}
    assert found == pytest.approx(expected, abs=1e-6)
    sampled = tt.generate(model, 30_000, prompt="I", method="thermal", max_tokens=1, seed=1)
    shares = Counter([*s.tokens, "[EoS]"][1] for s in sampled)
    assert {token: count / 30_000 for token, count in shares.items()} == pytest.approx(expected, abs=0.008)


def test_a_loop_is_truncated():
    model = tt.NgramModel(tt.parse("go go go go stop."))
    (sentence,) = tt.generate(model, temperature=0.05, seed=1)
    assert sentence.truncated and sentence.text == " ".join(["go"] * 200)


@pytest.mark.parametrize("context", [1, 3])
def test_prompts_are_kept_and_back_off(context):
    model = tt.NgramModel(tt.parse("Old owls hunt at night."), context)
    assert tt.generate(model, prompt="Old owls hunt")[0].text == "Old owls hunt at night."
    assert tt.generate(model, prompt="owls")[0].text == "owls hunt at night."
    assert tt.generate(model, prompt="Old owls hunt.")[0].text == "Old owls hunt. Old owls hunt at night."
    for prompt, unknown in [("old", "“old” \\(only “Old”\\)"), ("Old bats", "“bats”")]:
        with pytest.warns(UserWarning, match=unknown):
            sampled = tt.generate(model, 50, prompt=prompt, seed=1)
        assert all(s.text.startswith(prompt) and "[" not in s.text and s.novel for s in sampled)
        assert all(s.tokens[: len(prompt.split())] == prompt.split() for s in sampled)


@pytest.mark.parametrize("method", METHODS)
def test_the_stream_and_any_count_agree(method):
    model = tt.NgramModel(tt.read("detective"))
    options = {"method": method, "temperature": 0.7, "seed": 5, "max_tokens": 30, "prompt": "The"}
    many = tt.generate(model, 1500, **options)
    assert tt.generate(model, 3, **options) == many[:3]
    for number in (0, 1, 1499):
        sequence = PartialSequence(model, model.tokenizer.prompt("The"), 5, number, 30)
        while not sequence.finished:
            sequence = sequence.step(Chain.of(temperature=0.7, method=method))
        assert sequence.sentence() == many[number]
        assert "".join(text for text, _ in sequence.pieces()).strip() == many[number].text


def test_an_empty_corpus_has_a_model_but_no_sentences():
    model = tt.NgramModel(tt.parse(" \n"))
    assert len(model.transitions().rows) == 0
    with pytest.raises(tt.TextgenError, match="empty"):
        tt.generate(model)


@given(corpora, st.lists(sentences, min_size=1, max_size=4), st.sampled_from([2, 8]))
def test_the_longest_copied_run_matches_brute_force(items, queries, width):
    with mock.patch("tui_textgen.engine.text.novelty._WIDEST_KEY", width):
        corpus = parse(items)
        ids = np.array([corpus.vocabulary.id_of(word) for query in queries for word in query])
        offsets = offsets_of(np.array(list(map(len, queries))))
        found, novel = corpus.runs.longest_runs(ids, offsets), corpus.runs.is_novel(ids, offsets)
    for length in range(1, 7):
        assert corpus.runs.copies_run(ids, offsets, length).tolist() == (found[1] >= length).tolist()
    text = "|".join(map("".join, items))
    for query, start, length, is_novel in zip(map("".join, queries), *found, novel, strict=True):
        runs = [query[a:b] for a in range(len(query)) for b in range(a, len(query) + 1) if query[a:b] in text]
        assert query[start : start + length] == max(runs, key=len)
        assert is_novel == (length < len(query))
