import gzip

import numpy as np
import pytest
from test_unpacking import tarred, zipped

import tui_textgen as tt
from tui_textgen.engine.text import fields, sources
from tui_textgen.engine.vectors import word2vec_reader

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
        "2 2\nowl 1 2\nbat 3 4\n".encode("utf-16"),
        b"2 2\rowl 1 2\r  bat  3  4\r",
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
        (b"2 2\nowl 1 2\nbat 3\n", "damaged: line 3 is not a word and 2 numbers"),
        (b"2 2\nowl 1 2\n\nbat 3 4,5\n", "line 4 has “4,5”"),
        (b"owl 1 2\nbat 0.3 0.4 0.5\n", "line 2 has more than 2 numbers"),
        (b"1 2\nowl 1 2\nbat 3 4\n", "has more from line 3"),
        (b"1 1\nowl \0\0\0\0\nbat \0\0\0\0\n", "goes on after"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText"),
        (b"9999999 300\nowl \0\0\0\0", "truncated or damaged"),
        (b"999999999 300\nowl \0\0\0\0", "past the limit"),
        (b"owl 1 nan\n", "not finite"),
    ],
)
def test_bad_files(write, content, cause):
    with pytest.raises(tt.TextgenError, match=cause):
        tt.load_vectors(write("a.bin", content))


@pytest.mark.parametrize("word", [" ", ". . .", "at name@domain.com", "\xa0", "Apollo 11"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_word_may_be_a_space_or_hold_some(write, word, place):
    words = ["boat", "quay"]
    words.insert(place, word)
    vectors = tt.load_vectors(
        write("a.vec", "3 2\n" + "".join(f"{each} 0.5 {n}\n" for n, each in enumerate(words)))
    )
    assert (vectors.words, vectors.matrix.tolist()) == (words, [[0.5, 0], [0.5, 1], [0.5, 2]])


@pytest.mark.parametrize("name", ["a.txt", "a.bin"])
@pytest.mark.parametrize("number", [0, 0.7, 1e-40])
def test_odd_words_come_back_or_are_refused(name, number):
    words = ["1", "\xa0", "a\u3000b", "\ufeff", "#", "\\xff"]
    tt.Vectors(words, matrix := np.full((6, 1), number, np.float32)).save(name)
    assert tt.load_vectors(name).words == words and np.array_equal(tt.load_vectors(name).matrix, matrix)
    for word in ("", " ", "a b", "a\tb", "a\n", "\r", "\x1a", "\ud800"):
        with pytest.raises(tt.TextgenError, match="cannot hold"):
            tt.Vectors([word], matrix[:1]).save(name)


def test_a_format_that_cannot_hold_the_words_is_refused_before_training(cli, monkeypatch):
    monkeypatch.delattr("tui_textgen.engine.vectors.trainer.VectorTrainer._epochs")
    result = cli("embed", "pen", "--tokens", "chars", "--next-word", "-o", "x.txt")
    assert result.status == 1 and "cannot hold ' '" in result.err


MANY = tt.Vectors(
    [f"w{n}" for n in range(3000)], np.random.default_rng(1).standard_normal((3000, 20), np.float32)
)


@pytest.mark.parametrize("name", ["a.txt", "a.bin"])
@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lambda data: zipped({"v": data}), lambda data: tarred({"v": data})]
)
def test_a_file_of_many_blocks(write, monkeypatch, tmp_path, name, pack):
    monkeypatch.setattr(fields, "_BLOCK", 10_000)
    monkeypatch.setattr(word2vec_reader, "BLOCK", 997)
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    MANY.save(name)
    path, shares = write("packed", pack((tmp_path / name).read_bytes())), []
    again = tt.load_vectors(path, progress=lambda _, done: shares.append(done))
    assert again.words == MANY.words and np.array_equal(again.matrix, MANY.matrix)
    assert shares == sorted(shares) and shares[0] < 0.9 < shares[-1] <= 1
    monkeypatch.setattr(sources, "MAX_MODEL_BYTES", 200_000)
    with pytest.raises(tt.TextgenError, match="past the limit"):
        tt.load_vectors(path)
    assert tt.load_vectors(path, limit=100).words == MANY.words[:100]


@pytest.mark.parametrize("name", ["a.txt", "a.bin", "a.npz"])
def test_a_limit_reads_the_first_words_and_no_further(write, tmp_path, name):
    MANY.save(name)
    assert len(tt.load_vectors(name, limit=3001)) == len(tt.load_vectors(name, limit=3000)) == 3000
    data = (tmp_path / name).read_bytes()
    write(name, data[:-5000] + b"\x7f" * 2000 + data[-3000:])
    first = tt.load_vectors(name, limit=2000)
    assert first.words == MANY.words[:2000] and np.array_equal(first.matrix, MANY.matrix[:2000])
    with pytest.raises(tt.TextgenError, match="damaged"):
        tt.load_vectors(name)
    with pytest.raises(tt.TextgenError, match="1 or more"):
        tt.load_vectors(name, limit=0)


def test_the_commands_take_a_limit(cli, write):
    write("v.txt", "owl 1 0\nbat 0 1\ncrow 1 0.1\nbroken\n")
    assert [each["word"] for each in cli("similar", "v.txt", "owl", "--limit", 2, "--json").json[0]] == [
        "bat"
    ]
    write("pairs.txt", "owl bat 1\nowl crow 9\n")
    assert cli("evaluate", "v.txt", "pairs.txt", "--limit", 2, "--json").json[0][0]["covered"] == 1


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_of_several_files_names_them(write, pack):
    with pytest.raises(tt.TextgenError, match=r"several files.*50d\.txt.*100d\.txt"):
        tt.load_vectors(write("glove", pack({"50d.txt": b"a 1\n", "100d.txt": b"a 1 2\n"})))


def test_lack_of_memory_is_not_called_damage(monkeypatch):
    def no_memory(*_, **__):
        raise MemoryError

    SMALL.save("v.npz")
    tt.save_model(tt.NgramModel(tt.read("pen")), "m.npz")
    monkeypatch.setattr(np.lib.format, "read_array", no_memory)
    for load, name in ((tt.load_vectors, "v.npz"), (tt.load_model, "m.npz")):
        with pytest.raises(MemoryError):
            load(name)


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
