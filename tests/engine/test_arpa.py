import bz2
import gzip
import lzma
import math
import os
import random
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from test_unpacking import tarred, zipped

import tui_textgen as tt
from tui_textgen.engine.ngram import arpa_tree
from tui_textgen.engine.settings import MAX_CONTEXT, SMOOTHINGS
from tui_textgen.engine.text import fields, sources
from tui_textgen.engine.text.sources import is_ngram_file

pytestmark = pytest.mark.filterwarnings("ignore:.*no chance")

MODEL = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-1\t</s>
-99\t<s>\t-0.3
-0.5\ta\t-0.2
-0.6\tb\t0

\\2-grams:
-0.2\t<s> a
-0.1\ta b

\\end\\
"""
FORMS = {
    "model.lm": MODEL,
    "model": MODEL.rstrip(),
    "model.txt": "Made by a toolkit.\nBeginning of data mark: \\data\\\nngram 1=nr\n\n" + MODEL,
    "windows.lm": MODEL.replace("\n", "\r\n").encode("utf-16"),
    "mac.lm": MODEL.replace("\n", "\r"),
    "irstlm.lm": "\n" + MODEL.replace("ngram 1=", "ngram  1=     ").replace("-99", "-inf"),
    "model.lm.gz": gzip.compress(MODEL.encode()),
    "model.bz2": bz2.compress(MODEL.encode()),
    "model.xz": lzma.compress(MODEL.encode()),
    "model.zip": zipped({"model.lm": MODEL}),
    "model.tgz": gzip.compress(tarred({"model.lm": MODEL.encode()})),
}


def log10s(model, text):
    return [each.logprob / math.log(10) for each in tt.score(model, text).by_token()]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(fields, "_BLOCK", 200)
    monkeypatch.setattr(arpa_tree, "_PIECE", 7)


@pytest.mark.parametrize("name", FORMS)
def test_a_model_opens_under_any_name(write, cli, name):
    path = write(name, FORMS[name])
    assert log10s(tt.load_model(path), "a b") == pytest.approx([-0.2, -0.1, -1])
    assert cli("generate", path, "--temperature", 0, "--max-tokens", 2, "-n", 1).lines[0].startswith("a b")


def test_prose_about_the_format_is_prose(write):
    assert not is_ngram_file(str(write("a.txt", "A model starts with\n\\data\\\nand then its counts.\n")))
    assert not is_ngram_file(str(write("b.md", f"For example:\n\n{MODEL}\nEach line is an n-gram.\n")))
    assert not is_ngram_file(str(write("cut.gz", FORMS["model.lm.gz"][:30])))


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no names here")  # noqa: PTH112
def test_looking_for_a_model_leaves_a_pipe_unread():
    outlet, inlet = os.pipe()
    os.write(inlet, MODEL.encode())
    os.close(inlet)
    with os.fdopen(outlet) as pipe:
        assert not is_ngram_file(f"/dev/fd/{outlet}") and pipe.read() == MODEL


def test_a_model_in_a_pipe_is_not_learnt_as_prose(cli):
    result = cli("generate", "-", stdin=MODEL.encode())
    assert result.status == 1 and "is an ARPA model" in result.err


def test_looking_for_a_model_imports_no_numpy(write):
    code = (
        "from tui_textgen.engine.text.sources import *; print(is_ngram_file('m.gz'), 'numpy' in sys.modules)"
    )
    write("m.gz", FORMS["model.lm.gz"])
    assert subprocess.check_output([sys.executable, "-c", f"import sys; {code}"]).split() == [
        b"True",
        b"False",
    ]


def test_a_capital_unk_is_the_unknown_word_only_in_other_programs_files(write):
    assert log10s(tt.load_model(write("a.arpa", MODEL.replace("b", "<UNK>"))), "a z") == pytest.approx(
        [-0.2, -0.1, -1]
    )
    tt.save_model(
        tt.NgramModel(tt.parse("the <UNK> sat\nthe dog ran\n", tokens="spaces"), smoothing="none"), "b.arpa"
    )
    assert np.exp(tt.score(tt.load_model("b.arpa"), "the <UNK> sat").logp).prod() == pytest.approx(0.5)


MARKUP = r"<UNK> <unk> <space> [SoS] [EoS] \data\ \end\ \2-grams: # ngram -99 nan 1e5 \xff"
SPELLINGS = "the The don't don’t é e\u0301 \u0301 猫 👩\u200d👧 🇦 “go” (a) a. , ... \ufffd ␀"
INVISIBLE = "\xa0\u2003\u3000\u2028\x85\x0b\x0c\x1a\x1c\x1f\0\x7f\t\r\ufeff\u200d\u180e\ud800"
ODD = [*MARKUP.split(), *SPELLINGS.split(), *(f"a{each}b" for each in INVISIBLE)]


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("tokens", ["words", "spaces", "chars"])
def test_whatever_we_write_we_read(tokens, smoothing):
    rng = random.Random(tokens + smoothing)
    for context in range(MAX_CONTEXT + 1):
        words = rng.sample(ODD, 16)
        lines = [" ".join(rng.choices(words, k=rng.randint(1, 7))) for _ in range(16)]
        split, lower = rng.choice(["lines", "sentences", "paragraphs"]), rng.random() < 0.3
        corpus = tt.parse("\n".join(lines[:12]), tokens=tokens, split=split, lower=lower)
        model, test = tt.NgramModel(corpus, context, smoothing=smoothing), "\n".join([*lines, "Zq <unk>"])
        tt.save_model(model, "a.arpa")
        tt.save_model(tt.load_model("a.arpa"), "b.arpa")
        for name in ("a.arpa", "b.arpa"):
            assert tt.score(tt.load_model(name), test).logp == pytest.approx(
                tt.score(model, test).logp, abs=1e-4
            )


def test_what_could_not_be_read_is_not_written(write, monkeypatch, tmp_path):
    for text in ("a </s>", "a" * 2_000_000):
        with pytest.raises(tt.TextgenError, match="cannot hold the token"):
            tt.save_model(tt.NgramModel(tt.parse(text, tokens="spaces")), "a.arpa")
    monkeypatch.setattr(sources, "MAX_MODEL_BYTES", 300)
    with pytest.raises(tt.TextgenError, match=r"past the limit.*\.npz"):
        tt.save_model(tt.NgramModel(tt.read("pen")), "a.arpa")
    assert not list(tmp_path.iterdir())


def test_a_model_without_unk_is_saved_without_it(write):
    tt.save_model(tt.load_model(write("a.arpa", MODEL)), "b.arpa")
    assert log10s(tt.load_model("b.arpa"), "z")[0] == pytest.approx(-100.3)


@pytest.mark.parametrize("seed", range(12))
def test_pruned_files_in_any_order_score_by_the_definition(write, small_blocks, seed):
    rng, words = random.Random(seed), list("abcd")
    levels = [[(word,) for word in ("<s>", "</s>", *words)]]
    for length in range(2, 6):
        choices = [["<s>", *words], *[words] * (length - 2), [*words, "</s>"]]
        levels.append(sorted({tuple(map(rng.choice, choices)) for _ in range(rng.choice([0, 5, 60]))}))
    levels[-1].append(tuple("aaaaa"))
    table = {gram: (-rng.random(), -rng.random() * (len(gram) < 5)) for level in levels for gram in level}
    text = "\\data\\\n" + "".join(f"ngram {n}={len(level)}\n" for n, level in enumerate(levels, 1))
    for length, level in enumerate(levels, 1):
        rng.shuffle(level)
        text += f"\\{length}-grams:\n" + "".join(
            f"{table[g][0]} {' '.join(g)} {table[g][1]}\n" for g in level
        )

    def log10(gram):
        return table[gram][0] if gram in table else table.get(gram[:-1], (0, 0))[1] + log10(gram[1:])

    items = [("<s>", *rng.choices(words, k=rng.randint(1, 12)), "</s>") for _ in range(100)]
    expected = [log10(item[max(0, end - 5) : end]) for item in items for end in range(2, len(item) + 1)]
    model = tt.load_model(write("a.arpa", text + "\\end\\\n"))
    assert log10s(model, "\n".join(" ".join(item[1:-1]) for item in items)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("sound", "damaged", "cause"),
    [
        ("-0.1\ta b", "-0.1\ta", "line 313 is not a 2-gram"),
        ("-0.1\ta b", "-0.1\ta c", "line 313, c is not among"),
        ("-0.1", "-0,1", "line 313, -0,1 is not"),
        ("a\t-0.2", "a\tnan", "line 308, nan is not"),
        ("ngram 2=2", "ngram 2=1", "line 313 it has more 2-grams"),
        ("ngram 2=2\n", "", "more lengths"),
        ("ngram 2=2", "ngram 2=9999999999", "past the limit"),
        (" b\n\n\\end\\\n", "", "truncated"),
    ],
)
def test_damage_is_named(write, small_blocks, sound, damaged, cause):
    with pytest.raises(tt.TextgenError, match=cause):
        tt.load_model(write("a.arpa", "#\n" * 300 + MODEL.replace(sound, damaged)))


def test_a_model_has_its_own_limit(write, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    monkeypatch.setattr(sources, "MAX_MODEL_BYTES", 1000)
    for pack in (bytes, gzip.compress):
        assert tt.load_model(write("a.arpa", pack(MODEL.encode()))).context == 1
        with pytest.raises(tt.TextgenError, match="past the limit"):
            tt.load_model(write("a.arpa", pack(b"\n" * 1000 + MODEL.encode())))


def test_the_file_is_never_all_in_memory(write):
    path = write(
        "a.arpa.gz", gzip.compress(MODEL.replace("-0.1", (" " * 999 + "\n") * 40_000 + "-0.1").encode(), 1)
    )
    tt.load_model(write("b.arpa", MODEL))
    tracemalloc.start()
    try:
        assert tt.load_model(path).context == 1 and tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
