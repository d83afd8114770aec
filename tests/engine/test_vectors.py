import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine import archive
from tui_textgen.engine.vectors import lexicon


@pytest.fixture(scope="module")
def kingdom():
    return tt.embed(tt.read("kingdom"), seed=1)


def test_the_toy_world_has_analogies_and_clusters(kingdom):
    assert kingdom.similar("king - man + woman")[0].word == "queen"
    assert kingdom.similar("prince-boy+girl")[0].word == "princess"
    assert {each.word for each in kingdom.similar("owl", 5)} == {"crow", "swan", "hawk", "robin", "sparrow"}


def test_similarity_is_the_cosine(kingdom):
    (nearest,) = kingdom.similar("cow", 1)
    a, b = kingdom["cow"], kingdom[nearest.word]
    assert nearest.similarity == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-5)


def test_an_unknown_word_gets_near_spellings(kingdom):
    with pytest.raises(tt.TextgenError, match=r"“quen”.*Did you mean queen"):
        kingdom.similar("quen")


def test_two_lines_are_enough():
    corpus = tt.parse("owls hunt mice\nbats hunt moths")
    vectors = tt.embed(corpus, seed=1)
    assert vectors.losses[-1] < 0.8 * vectors.losses[0]
    with pytest.raises(tt.TextgenError, match="`min_count` is 5"):
        tt.embed(corpus, min_count=5)


def test_the_loss_is_a_mean_for_each_pair():
    losses = tt.embed(tt.parse("owls hunt mice\n" * 60), epochs=30, seed=1).losses
    assert len(losses) == 30 and losses[-1] < losses[0] < 6 * np.log(2)


def test_no_line_is_cut_short():
    corpus = tt.parse("filler " * 10_000 + "owl moth " * 20, split="lines")
    still, trained = (tt.embed(corpus, dim=16, seed=1, learning_rate=rate) for rate in (1e-6, 0.025))
    assert np.linalg.norm(trained["owl"]) > 3 * np.linalg.norm(still["owl"])


def test_punctuation_gets_no_vector_and_a_seed_repeats():
    corpus = tt.parse("Owls, bats and cats hunt; mice hide!")
    first, second = (tt.embed(corpus, seed=7) for _ in range(2))
    assert sorted(first.words) == ["Owls", "and", "bats", "cats", "hide", "hunt", "mice"]
    assert np.array_equal(first.matrix, second.matrix)


def test_two_threads_learn_too():
    assert tt.embed(tt.read("kingdom"), threads=2).similar("king - man + woman")[0].word == "queen"


def test_divergence_is_reported():
    with pytest.raises(tt.TextgenError, match="diverged"):
        tt.embed(tt.read("kingdom"), learning_rate=10, seed=1)


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=20))
def test_the_alias_table_gives_counts_to_the_three_quarters(counts):
    keep_chance, alias = lexicon.alias_table(lexicon.noise_probabilities(np.array(counts)))
    shares = (keep_chance + np.bincount(alias, 1 - keep_chance, len(counts))) / len(counts)
    assert shares == pytest.approx([count**0.75 / sum(c**0.75 for c in counts) for count in counts])


def test_subsampling():
    kept = lexicon.keep_probabilities(np.array([900, 99, 1]), 0.001)
    assert kept == pytest.approx([(1 / 900) ** 0.5 + 1 / 900, (1 / 99) ** 0.5 + 1 / 99, 1])


def test_files(kingdom, tmp_path):
    for name in ("a.npz", "a.vec", "a.bin"):
        kingdom.save(name)
    again = tt.load_vectors("a.npz")
    assert (again.words, again.losses) == (kingdom.words, kingdom.losses)
    assert np.array_equal(again.matrix, kingdom.matrix)
    header, first, *_ = (tmp_path / "a.vec").read_text().splitlines()
    assert header == f"{len(kingdom)} {kingdom.dim}"
    assert np.array_equal(np.array(first.split()[1:], np.float32), kingdom[first.split()[0]])
    assert (tmp_path / "a.bin").read_bytes().startswith(f"{header}\nThe ".encode() + kingdom["The"].tobytes())


def test_a_word_with_a_space_is_refused_before_writing(tmp_path):
    with pytest.raises(tt.TextgenError, match="cannot hold 'new york'"):
        tt.Vectors(["new york"], np.ones((1, 2), np.float32)).save("a.txt")
    assert not list(tmp_path.iterdir())


def test_bad_vector_files(kingdom, tmp_path, write):
    kingdom.save("a.npz")
    write("cut.npz", (tmp_path / "a.npz").read_bytes()[:-100])
    np.savez("foreign.npz", x=[1])
    archive.write(tmp_path / "newer.npz", archive.Format("word vectors", 99), {}, {})
    for name, cause in [
        ("cut", "truncated"),
        ("foreign", "not a file that textgen-tui saved"),
        ("newer", "newer"),
    ]:
        with pytest.raises(tt.TextgenError, match=cause):
            tt.load_vectors(f"{name}.npz")
