"""The command as a process: signals, closed streams, an installation that cannot be written, and Windows."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tui_textgen as tt

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")


def run_with(setup, *arguments, **options):
    """Run the command in a process that `setup` has prepared."""
    code = f"import os, signal\n{setup}\nfrom tui_textgen.cli.main import main\nmain()"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)


_SIGNAL_IN_TRAINING = """
from tui_textgen.engine.vectors.word2vec import Word2Vec
train = Word2Vec.train
def interrupted(self, *arguments):
    for number, report in enumerate(train(self, *arguments)):
        if number == 3:
            os.kill(os.getpid(), signal.{name})
        yield report
Word2Vec.train = interrupted
"""


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_during_embed_saves_what_was_learnt(name):
    setup = "signal.signal(signal.SIGINT, signal.default_int_handler)" + _SIGNAL_IN_TRAINING.format(name=name)
    result = run_with(
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n" + setup, "embed", "kingdom", "-o", "v.npz"
    )
    assert result.returncode == 128 + getattr(signal, name)
    assert "queen" in tt.load_vectors("v.npz")


@posix
def test_nohup_is_respected():
    setup = "signal.signal(signal.SIGHUP, signal.SIG_IGN)" + _SIGNAL_IN_TRAINING.format(name="SIGHUP")
    assert run_with(setup, "embed", "kingdom", "-o", "v.npz").returncode == 0


@posix
def test_sigterm_while_writing_leaves_the_old_file_and_no_other(write):
    old = write("m.npz", "old")
    setup = "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM)"
    assert run_with(setup, "build", "pen", "-o", "m.npz").returncode == 128 + signal.SIGTERM
    assert list(old.parent.iterdir()) == [old] and old.read_text() == "old"


@posix
@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("generate pen >&-", 1, "Standard output is closed"),
        ("generate - <&-", 1, "is closed"),
        ("<&-", 1, "is closed"),
        ("generate pen --prompt You -n 1 2>&-", 0, ""),
    ],
)
def test_closed_streams(line, status, said):
    result = subprocess.run(
        f"{sys.executable} -m tui_textgen {line}", shell=True, capture_output=True, text=True
    )
    assert result.returncode == status and said in result.stderr
    assert "Traceback" not in result.stderr and "lacks" not in result.stdout


def test_vectors_train_where_no_cache_can_be_written():
    # numba tries each folder by making a temporary file there. Permissions would not stop root.
    setup = """
import tempfile
def refuse(*arguments, **options):
    raise PermissionError
tempfile.TemporaryFile = refuse
"""
    result = run_with(setup, "embed", "pen", "--algorithm", "svd", "-o", "v.npz")
    assert result.returncode == 0, result.stderr
    assert "dog" in tt.load_vectors("v.npz")


def test_a_file_with_a_second_hard_link_is_not_parted_from_it(cli, write):
    os.link(write("m.npz", "old"), "other.npz")
    assert "hard link" in cli("build", "pen", "-o", "m.npz").err
    assert Path("m.npz").samefile("other.npz") and Path("m.npz").read_text() == "old"


def test_patterns_are_expanded_on_windows(cli, write, monkeypatch):
    write("a [1].txt", "Owls hunt.")
    write("b.txt", "Bats hunt.")
    cli("generate", "pen")  # so that nothing is imported while the platform is feigned
    monkeypatch.setattr(sys, "platform", "win32")
    assert set(cli("generate", "*.txt", "-n", 30, "--seed", 1).lines) == {"Owls hunt.", "Bats hunt."}
    assert cli("generate", "a [1].*", "-n", 1).lines == ["Owls hunt."]
    assert "no file or corpus named *.md" in cli("generate", "*.md").err
