import heapq
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.embedding import vector_trainer
from tui_textgen.engine.progress import silent
from tui_textgen.engine.settings import OBJECTIVES, EmbeddingOptions
from tui_textgen.engine.vectors import glove
from tui_textgen.engine.vectors.cooccurrence import by_document, cooccurrence, ppmi
from tui_textgen.engine.vectors.huffman import huffman_paths
from tui_textgen.engine.vectors.kernel import one_step
from tui_textgen.engine.vectors.lexicon import build_lexicon
from tui_textgen.engine.vectors.model import VectorModel
from tui_textgen.engine.vectors.projection import project
from tui_textgen.engine.vectors.simd import aligned_zeros
from tui_textgen.engine.vectors.update import next_update

WORD2VEC = [
    {"algorithm": algorithm, "objective": each} for algorithm in ("skipgram", "cbow") for each in OBJECTIVES
]
METHODS = [*WORD2VEC, {"algorithm": "glove"}, {"algorithm": "svd"}, {"algorithm": "lsa"}]


def name(options):
    return "-".join(options.values())


def trained(corpus, **options):
    trainer = vector_trainer(corpus, EmbeddingOptions(seed=1, **options))
    list(trainer.train())
    return trainer


def numerical_gradient(loss, matrix):
    gradient = np.zeros_like(matrix)
    for place in np.ndindex(matrix.shape):
        nudge = np.zeros_like(matrix)
        nudge[place] = 1e-5
        gradient[place] = (loss(matrix + nudge) - loss(matrix - nudge)) / 2e-5
    return gradient


@pytest.mark.parametrize("options", METHODS, ids=name)
def test_every_method_solves_the_toy_world(options):
    vectors = tt.embed(tt.read("kingdom"), seed=1, **options)
    assert vectors.similar("king - man + woman")[0].word == "queen"
    assert {each.word for each in vectors.similar("owl", 5)} == {"crow", "swan", "hawk", "robin", "sparrow"}


@pytest.mark.parametrize("options", METHODS, ids=name)
def test_every_method_works_on_two_lines(options):
    vectors = tt.embed(tt.parse("owls hunt mice\nbats hunt moths"), seed=1, **options)
    # GloVe's biases alone fit so few counts.
    assert np.abs(vectors.matrix).max() > 0.1 or options["algorithm"] == "glove"
    assert len(vectors.losses) == 1 or vectors.losses[-1] < 0.8 * vectors.losses[0]


@pytest.mark.parametrize("options", WORD2VEC, ids=name)
def test_an_update_follows_the_numerical_gradient(options):
    trainer = vector_trainer(tt.parse("a b c d e f a b c a b a"), EmbeddingOptions(dim=16, **options))
    weights, scratch, window, rate = trainer.weights, trainer.scratch(), [1, 2, 4, 1], 0.01
    random = np.random.default_rng(1)
    weights.rows[:6], weights.targets[:6] = random.normal(0, 0.4, (2, 6, 16))
    u, v = weights.rows[:6].astype(float), weights.targets[:6].astype(float)
    scratch.inputs[:4] = window
    count = one_step(weights, trainer.rules, scratch, 3, 4, rate, 7)
    targets, signs = scratch.targets[0, :count], scratch.signs[0, :count]
    if options["objective"] == "negative":
        assert targets[0] == 3 and signs.tolist() == [1] + [-1] * (count - 1) and 3 not in targets[1:]

    def loss(u, v):
        inputs = u[window].mean(axis=0, keepdims=True) if options["algorithm"] == "cbow" else u[window]
        if options["objective"] == "softmax":
            return (np.logaddexp.reduce(inputs @ v.T, axis=1) - inputs @ v[3]).sum()
        return np.logaddexp(0, -signs * (inputs @ v[targets].T)).sum()

    whole_change = len(window) if options["algorithm"] == "cbow" else 1  # word2vec's rule for a mean
    assert (u - weights.rows[:6]) / rate == pytest.approx(
        whole_change * numerical_gradient(lambda x: loss(x, v), u), abs=5e-3
    )
    assert (v - weights.targets[:6]) / rate == pytest.approx(
        numerical_gradient(lambda x: loss(u, x), v), abs=5e-3
    )


def test_a_glove_update_follows_the_numerical_gradient():
    vectors, extras = aligned_zeros(2, (0,)), np.array([[0.2, 1, 1, 0], [-0.1, 1, 1, 0]], np.float32)
    vectors[:] = np.random.default_rng(1).normal(0, 0.4, (2, 16))
    before = np.hstack([vectors, extras[:, :1]]).astype(float)
    pair = np.array([[0, 1, 0, 0]], np.int32)
    pair.view(np.float32)[0, 2:] = math.log(3), 0.4

    def loss(x):
        return 0.5 * 0.4 * (x[0, :16] @ x[1, :16] + x[0, 16] + x[1, 16] - math.log(3)) ** 2

    assert glove.train_pairs(pair, pair.view(np.float32), vectors, extras, (0,), 16, 0.05) == pytest.approx(
        loss(before)
    )
    moved = (before - np.hstack([vectors, extras[:, :1]])) / ([0.05] * 16 + [1])
    assert moved == pytest.approx(numerical_gradient(loss, before), abs=1e-4)


def test_glove_with_a_huge_rate_is_finite_or_says_so():
    try:
        vectors = tt.embed(tt.parse("tick tock\n" * 500), algorithm="glove", learning_rate=1e5, seed=1)
    except tt.TextgenError as error:
        assert "diverged" in str(error)
    else:
        assert np.isfinite(vectors.matrix).all()


@given(st.lists(st.integers(1, 50), min_size=2, max_size=12))
def test_huffman_paths_are_an_optimal_code(counts):
    paths, heap, cost = huffman_paths(np.array(counts)), sorted(counts), 0
    while len(heap) > 1:
        heapq.heappush(heap, merged := heapq.heappop(heap) + heapq.heappop(heap))
        cost += merged
    assert np.diff(paths.starts) @ counts == cost
    chances = np.random.default_rng(1).random(len(counts))[paths.nodes]
    assert np.multiply.reduceat(
        np.where(paths.signs > 0, chances, 1 - chances), paths.starts[:-1]
    ).sum() == pytest.approx(1)


@given(
    st.lists(st.lists(st.sampled_from("abcd"), min_size=2, max_size=7), min_size=1, max_size=5),
    st.integers(1, 4),
    st.booleans(),
)
def test_counts_and_ppmi_match_brute_force(items, window, by_distance):
    lexicon = build_lexicon(tt.parse("\n".join(map(" ".join, items)), split="lines"), EmbeddingOptions())
    pairs = Counter()
    for item in items:
        for i, j in np.ndindex(len(item), len(item)):
            if 0 < abs(i - j) <= window:
                pairs[item[i], item[j]] += 1 / abs(i - j) if by_distance else 1
    words, every = lexicon.words, range(len(lexicon.words))
    expected = np.array([[pairs[a, b] for b in words] for a in words], float)
    counts = cooccurrence(lexicon, window, by_distance, silent)
    assert counts.block(every, every) == pytest.approx(expected)
    chance = np.outer(expected.sum(1), expected.sum(0)) / expected.sum()
    assert ppmi(counts).block(every, every) == pytest.approx(
        np.log(np.maximum(expected / chance, 1)), abs=1e-5
    )
    assert by_document(lexicon).block(every, range(len(items))).tolist() == [
        [item.count(w) for item in items] for w in words
    ]


@pytest.mark.parametrize("algorithm", ["svd", "lsa"])
def test_the_sparse_svd_matches_a_dense_one(algorithm, monkeypatch):
    monkeypatch.setattr("tui_textgen.engine.vectors.svd._DENSE_CELLS", 0)
    trainer = trained(tt.read("cookbook"), algorithm=algorithm, dim=10)
    x = ppmi(
        by_document(trainer.lexicon)
        if algorithm == "lsa"
        else cooccurrence(trainer.lexicon, 5, False, silent)
    )
    u, s, _ = np.linalg.svd(x.block(range(len(x.starts) - 1), range(x.width)), full_matrices=False)
    assert trainer.singular_values == pytest.approx(s[:10], rel=1e-4)
    assert trainer.matrix() @ trainer.matrix().T == pytest.approx(u[:, :10] * s[:10] @ u[:, :10].T, abs=5e-3)
    assert trainer.losses == pytest.approx([(s[10:] ** 2).sum() / (s**2).sum()], rel=1e-4)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_next_word_vectors_approach_the_counts(objective):
    corpus = tt.read("pen")
    model, counted = VectorModel(trained(corpus, next_word=True, objective=objective)), tt.NgramModel(corpus)
    for prompt in ("", "I", "I have", "I have a", "I have a dog"):
        ours, theirs = (
            {c.token: c.after for c in tt.next_token(m, prompt, top=0).candidates} for m in (model, counted)
        )
        assert ours == pytest.approx(dict.fromkeys(ours, 0) | theirs, abs=0.06)
    assert tt.generate_texts(model, temperature=0) == ["I have a pen."]


@pytest.mark.parametrize("options", WORD2VEC, ids=name)
def test_a_shown_update_improves_the_prediction_and_leaves_the_run_alone(options):
    trainer = trained(tt.read("kingdom"), epochs=3, subsample=1e-3, **options)
    before, place, roles, gain = trainer.matrix(), -1, Counter(), 0
    for _ in range(15):
        update = next_update(trainer, place, 1, silent)
        place = update.position
        roles += Counter(role for _, role in update.words)
        for each in update.targets:
            gain += math.log(
                each.after / each.before if each.is_positive else (1 - each.after) / (1 - each.before)
            )
    assert gain > 0 and roles["centre"] == 15 and roles["window"] >= 15 and roles["dropped"]
    assert np.array_equal(trainer.matrix(), before)


def test_the_map_does_not_flip():
    matrix = tt.embed(tt.read("kingdom"), seed=1).matrix
    first = project(matrix)
    assert project(-matrix[:, ::-1], first).points == pytest.approx(first.points, abs=0.05)
    assert first.transform(matrix) == pytest.approx(first.points, abs=1e-4)


def test_limits_are_stated():
    with pytest.raises(tt.TextgenError, match="at most 2,000 words"):
        tt.embed(tt.parse(" ".join(f"w{number}" for number in range(2001))), objective="softmax")
    with pytest.raises(tt.TextgenError, match="several documents"):
        tt.embed(tt.parse("owls hunt mice"), algorithm="lsa")
    with pytest.raises(tt.TextgenError, match="are for `algorithm` skipgram"):
        tt.embed(tt.read("pen"), algorithm="glove", objective="softmax")


def test_threads_with_their_own_copies_of_the_trees_top_learn_the_same(monkeypatch):
    monkeypatch.setattr("tui_textgen.engine.vectors.word2vec._HOT_NODES", 16)
    vectors = tt.embed(tt.read("kingdom"), threads=2, objective="hierarchical")
    assert vectors.similar("king - man + woman")[0].word == "queen"
