import gzip

import numpy as np
import pytest

import tui_textgen as tt

SMALL = tt.Vectors(["the", "café", "12", "The"], np.array([[1, 0.1], [0, 1], [-1, 1e-9], [3, 4]], np.float32))


@pytest.mark.parametrize("name", ["a.npz", "a.txt", "a.vec", "a.bin"])
def test_a_round_trip_is_exact(name):
    SMALL.save(name)
    again = tt.load_vectors(name)
    assert again.words == SMALL.words and np.array_equal(again.matrix, SMALL.matrix)


@pytest.mark.parametrize(
    "content",
    [
        b"owl 1 2\nbat 3 4\n",
        b"\xef\xbb\xbf2 2\r\nowl 1 2 \r\nbat 3 4 \r\n\r\n",
        b"owl\t1\t2\nbat\t3\t4",
        gzip.compress(b"owl 1.0 2e0\nbat 3 4\n"),
        "owl 1 2\nbat 3 4\n".encode("utf-16"),
    ],
)
def test_text_files_as_they_come(write, content):
    vectors = tt.load_vectors(write("glove.txt", content))
    assert (vectors.words, vectors.matrix.tolist()) == (["owl", "bat"], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a file of word vectors"),
        (b"Just some prose here.\n", "not a file of word vectors"),
        (b"3 2\nowl 1 2\n", "declares 3 words and has 1"),
        (b"2 2\nowl 1 2\nbat 3\n", "truncated or damaged"),
        (b"999999999 300\nowl \0\0\0\0", "truncated or damaged"),
        (b"owl 1 nan\n", "not finite"),
    ],
)
def test_bad_files(write, content, cause):
    with pytest.raises(tt.TextgenError, match=cause):
        tt.load_vectors(write("a.bin", content))


def test_evaluation_by_hand(write):
    pairs = write("pairs.csv", "Word 1,Word 2,Human\nTHE,café,5\nthe,12,1\ncafé,12,9\nthe,zebra,3\n")
    analogies = write("questions.txt", ": section\nthe café the 12\nthe café 12 zebra\n")
    results = [
        (each.measure, each.score, each.covered, each.items) for each in tt.evaluate(SMALL, pairs, analogies)
    ]
    assert results == [("spearman", pytest.approx(0.5), 3, 4), ("accuracy", 1, 1, 2)]
    with pytest.raises(tt.TextgenError, match="no benchmark"):
        tt.evaluate(SMALL, write("prose.txt", "Hello there.\n"))


@pytest.mark.parametrize("name", ["glove.txt", "word2vec_binary.bin", "word2vec_text_lee.vec"])
def test_gensim_reads_what_we_read_and_write(data, name):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    ours, path = tt.load_vectors(data / "formats" / name), str(data / "formats" / name)
    ours.save("a.bin")
    ours.save("a.txt")
    for theirs in (
        keyed.load_word2vec_format(path, binary=name.endswith(".bin"), no_header=name == "glove.txt"),
        keyed.load_word2vec_format("a.bin", binary=True),
        keyed.load_word2vec_format("a.txt"),
    ):
        assert theirs.index_to_key == ours.words and np.array_equal(theirs.vectors, ours.matrix)


def test_evaluation_gives_gensims_figures(data):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    ours = tt.embed(tt.read(data / "books/war_and_peace.txt"), dim=32, seed=1)
    ours.save("a.bin")
    theirs, folder = keyed.load_word2vec_format("a.bin", binary=True), data / "word-benchmarks"
    expected = [
        theirs.evaluate_word_pairs(str(folder / name))[1][0] for name in ("men3000.txt", "wordsim353.tsv")
    ]
    expected.insert(1, theirs.evaluate_word_analogies(str(folder / "questions-words.txt"))[0])
    assert [each.score for each in tt.evaluate(ours, folder)] == pytest.approx(expected, abs=1e-5)
