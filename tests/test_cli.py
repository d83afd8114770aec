import gzip
import math
import os
import signal
import subprocess
import sys
from functools import partial

import pytest

import tui_textgen as tt

COMMAND = [sys.executable, "-m", "tui_textgen"]


def test_generate(cli):
    assert cli("generate", "pen", "-n", 2, "-T", 0).lines == ["I have a pen."] * 2
    assert cli("generate", "pen", "-n", 1, "-T", 0, "--prompt", "I buy", "--json").json == [
        {
            "text": "I buy a pen.",
            "tokens": ["I", "buy", "a", "pen"],
            "logprob": 0,
            "novel": False,
            "truncated": False,
            "repetition": 0,
        }
    ]


def test_the_library_and_the_command_agree(cli):
    sampled = tt.generate(tt.NgramModel(tt.read("cookbook")), 10, seed=4, temperature=1.5)
    assert cli("generate", "cookbook", "--seed", 4, "-T", 1.5).lines == [
        sentence.text for sentence in sampled
    ]


def test_notices_go_to_standard_error(cli):
    result = cli("generate", "pen", "--prompt", "-dash", "--max-tokens", 1, "--seed", 1)
    assert all(line.startswith("-dash") for line in result.lines)
    assert "“dash”" in result.err and "truncated" in result.err


def test_next(cli):
    (result,) = cli("next", "pen", "--prompt", "I", "-T", 2, "--json").json
    assert result["context"] == ["I"]
    assert result["candidates"] == [
        {"token": "have", "before": pytest.approx(2 / 3), "after": pytest.approx(2 - math.sqrt(2))},
        {"token": "buy", "before": pytest.approx(1 / 3), "after": pytest.approx(math.sqrt(2) - 1)},
    ]
    assert cli("next", "pen", "--top", 1).lines[2].split()[:3] == ["I", "1.000000", "1.000000"]


def test_rescale(cli):
    (result,) = cli("rescale", 2, 2, 1, "-T", 0, "--json").json
    assert result == {
        "before": pytest.approx([0.4, 0.4, 0.2]),
        "after": [0.5, 0.5, 0],
        "entropy": pytest.approx(1),
        "kl": {"original": None, "uniform": pytest.approx(math.log(1.5)), "one_hot": 0},
    }
    assert "0.333333" in cli("rescale", 2, 2, 1, "-T", "inf").out


def test_embed(cli, tmp_path):
    (result,) = cli("embed", "kingdom", "-o", "a.npz", "--epochs", 50, "--seed", 1, "--json").json
    assert (result["words"], result["dim"], len(result["losses"])) == (len(tt.load_vectors("a.npz")), 32, 50)
    assert cli("embed", "kingdom", "-o", "b.npz", "--epochs", 50, "--seed", 1).status == 0
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def test_standard_input(cli):
    assert cli("generate", "-", "-n", 1, stdin=gzip.compress(b"Owls hunt.")).lines == ["Owls hunt."]
    assert cli("generate", "-", "-n", 1, "--column", "b", stdin=b"a,b\nx,Bats fly.\n").lines == ["Bats fly."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("generate missing.txt", "no file or corpus named missing.txt"),
        ("generate lighthose", "Did you mean lighthouse?"),
        ("genrate pen", "Did you mean generate?"),
        ("--seed 1 generate pen", "command comes first"),
        ("generate", "Missing argument"),
        ("generate pen -T -1", "0 or more"),
        ("generate pen -T hot", "not a number"),
        ("generate pen --context 10", "from 0 to 9"),
        ("generate pen -n -1", "-n must be"),
        ("generate pen --max-tokens 0", "--max-tokens must be"),
        ("generate pen --seed -1", "--seed must be"),
        ("generate pen --method boil", "freezing"),
        ("generate pen --encoding klingon", "klingon is unknown"),
        ("generate pen --encoding base64", "base64 is unknown"),
        ("generate pen --temprature 1", "--temperature"),
        ("generate \x1b[2J", "␛[2J"),
        ("generate -", "standard input is empty"),
        ("rescale 1 -1", "not negative"),
        ("embed pen -o a.pdf", "names no format"),
        ("embed pen -o a.npz --dim 0", "--dim must be"),
        ("embed pen -o nowhere/a.npz", "no folder nowhere"),
        ("embed notes.txt -o ./notes.txt", "one of the inputs"),
        ("embed . -o notes.txt", "one of the inputs"),
        ("pen", "needs a terminal"),
    ],
)
def test_mistakes_get_one_plain_message(cli, write, arguments, cause):
    notes = write("notes.txt", "Owls hunt mice.")
    result = cli(*arguments.split())
    assert result.status != 0 and not result.out
    assert cause in result.err and len(result.err.splitlines()) == 1
    assert notes.read_text() == "Owls hunt mice."


def test_a_seed_gives_the_same_bytes_in_every_process():
    command = [*COMMAND, "generate", "detective", "--seed", "1", "--method", "gumbel", "--json"]
    outputs = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(outputs) == 1


@pytest.mark.parametrize("stop", [lambda run: run.stdout.close(), lambda run: run.send_signal(signal.SIGINT)])
def test_a_closed_pipe_and_an_interrupt_end_quietly(stop):
    command = [*COMMAND, "generate", "pen", "-n", "1000000000"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=listen) as run:
        run.stdout.readline()
        stop(run)
        if not run.stdout.closed:
            run.stdout.read()
        assert run.stderr.read() == b""
        assert run.wait() in (130, 141)


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("from tui_textgen.cli.main import run; run(['--help'])", {"numpy", "textual"}),
        ("import tui_textgen.ui.app", {"numba", "scipy", "torch", "chardet", "regex"}),
    ],
)
def test_heavy_imports_wait(code, heavy):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not heavy & set(loaded.split())


def test_build_then_use_the_model_in_every_command(cli, write):
    write("bees.txt", "Bees hum\nBees sting")
    write("test.txt", "bees hum\nbees dance")
    assert cli("build", "bees.txt", "-o", "m.npz", "--lower", "--context", 2).status == 0
    assert cli("generate", "m.npz", "-n", 1, "--ends-with", "Sting").lines == ["bees sting"]
    assert cli("next", "m.npz", "--prompt", "BEES", "--json").json[0]["context"] == ["[SoS]", "bees"]
    result = cli("score", "m.npz", "--test", "test.txt", "--by-sentence", "--json")
    assert result.json == [
        {"perplexity": pytest.approx(1.259921), "tokens": 3, "unknown": 0, "text": "bees hum"},
        {"perplexity": None, "tokens": 3, "unknown": 1, "text": "bees dance"},
    ]
    assert "--smoothing" in result.err
    assert "keeps its own --context" in cli("generate", "m.npz", "--context", 0).err
    assert "cannot be joined" in cli("generate", "m.npz", "pen").err


def test_a_saved_model_keeps_its_authors_but_its_test_has_its_own(cli, write):
    chat = write("chat.csv", "author,text\nAnn,the hens are out\nBo,shut the gate\n")
    cli("build", chat, "-o", "m.npz")
    assert "keeps its own --author" in cli("generate", "m.npz", "--author", "Bo").err
    assert "keeps its own --verbatim" in cli("next", "m.npz", "--verbatim").err
    assert cli("score", "m.npz", "--test", chat, "--author", "Bo", "--json").json[0]["tokens"] == 4


def test_score_and_arpa_default_to_kneser_ney(cli):
    cli("build", "pen", "-o", "m.arpa")
    expected = tt.score(tt.NgramModel(tt.read("pen"), smoothing="kneser-ney"), "I have a cat.").perplexity
    for source in ("pen", "m.arpa"):
        (result,) = cli("score", source, "--test", "-", "--json", stdin=b"I have a cat.").json
        assert result == {"perplexity": pytest.approx(expected, rel=1e-5), "tokens": 5, "unknown": 1}


def test_similar_and_evaluate_need_no_compiler(cli, write):
    cli("embed", "kingdom", "-o", "k.bin", "--algorithm", "cbow", "--seed", 1)
    (found,) = cli("similar", "k.bin", "-man + king + woman", "--top", 2, "--json").json
    assert [each["word"] for each in found][:1] == ["queen"] and len(found) == 2
    assert "Did you mean queen" in cli("similar", "k.bin", "quen").err
    write("q.txt", "man woman king queen\nman woman zebra mare\n")
    assert cli("evaluate", "k.bin", "q.txt").lines[1].split()[:6] == [
        "accuracy",
        "1.0000",
        "1",
        "of",
        "2",
        "(50%)",
    ]
    code = "from tui_textgen.cli.main import *; run(['similar', 'k.bin', 'owl']); print(*sys.modules)"
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_an_interrupt_keeps_what_was_learnt_beside_the_old_file(cli, write, monkeypatch):
    from tui_textgen.engine.vectors.word2vec import Word2Vec

    def interrupted(self, progress, train=Word2Vec.train):
        yield next(train(self, progress))
        raise KeyboardInterrupt

    monkeypatch.setattr(Word2Vec, "train", interrupted)
    old = write("v.npz", "precious")
    result = cli("embed", "kingdom", "-o", "v.npz")
    assert result.status == 130 and "v-2.npz" in result.err
    assert old.read_text() == "precious" and len(tt.load_vectors("v-2.npz")) == 169


@pytest.mark.parametrize(
    "arguments",
    [
        "train-translator phrasebook -o m",
        "translate m hello",
        "train-captioner . c.txt -o m",
        "caption m p.png",
        "generate hf:distilbert/distilgpt2",
        "hf:distilbert/distilgpt2",
        "phrasebook",
        "embed pen --images . -o v.npz",
    ],
)
def test_without_the_neural_extra_a_command_says_how_to_install_it(cli, monkeypatch, arguments):
    for name in [name for name in sys.modules if name.startswith("tui_textgen.engine.neural")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    result = cli(*arguments.split())
    assert result.status == 1 and 'pip install ".[neural]"' in result.err


def test_hints_for_common_slips(cli, write):
    assert "write hf:distilbert/distilgpt2" in cli("generate", "distilbert/distilgpt2").err
    assert "as CSV" in cli("generate", write("t.xlsx", b"PK\x03\x04" + bytes(range(256)))).err
    cities = write("c.txt", "New York\nSan Jose\nLos Angeles\nBoston\n")
    assert "--tokens chars" in cli("generate", cities, "--novel").err
    result = cli(
        "generate", write("n.txt", "mara\nbea\nleo\n"), "--prompt", "Ma", "--context", "2", "-n", "1"
    )
    assert (result.out, result.err) == ("Mara\n", "")
