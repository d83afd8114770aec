"""The real program on a real pseudo-terminal."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import tui_textgen as tt
from tui_textgen.session.folders import state_folder

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")


@contextmanager
def terminal(*arguments, piped=None, setup=""):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", f"{setup}\nimport tui_textgen.__main__", *map(str, arguments)]
    stdin = theirs if piped is None else subprocess.PIPE
    process = subprocess.Popen(command, stdin=stdin, stdout=theirs, stderr=theirs, start_new_session=True)
    process.device = os.ttyname(theirs)
    os.close(theirs)
    if piped is not None:
        process.stdin.write(piped)
        process.stdin.close()
    process.output = b""

    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, process.output[-2000:]
            if select.select([ours], [], [], 0.01)[0]:
                try:
                    process.output += os.read(ours, 1 << 16)
                except OSError:  # it has exited
                    process.wait()

    process.until = until
    process.sees = lambda text: until(lambda: text.encode() in process.output)
    process.type = lambda keys: os.write(ours, keys.encode())
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_keys_work_when_the_corpus_is_piped_in():
    with terminal("-", piped=b"Owls hunt \x1b]0;stolen\x07mice.") as app:
        app.sees("seen ")
        app.type("+")
        app.sees("T = 1.25")
        app.type("q")
        app.until(lambda: app.poll() is not None)
        assert app.returncode == 0 and b"\x1b]0;stolen" not in app.output


def test_quitting_prints_the_favourites_once_and_the_copied_command(write):
    with terminal(write("a.txt", "Owls hunt.")) as app:
        app.sees("copied")
        app.type("*y")
        app.sees("Copied")
        app.type("q")
        app.sees("Your favourites")
        app.until(lambda: b"--seed" in app.output.partition(b"Your favourites")[2])
        assert app.output.count(b"Your favourites") == 1


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGHUP])
def test_edits_survive_the_death_of_the_process(death):
    with terminal() as app:
        app.sees("seen ")
        app.type("eZ")
        app.sees("edited")
        if death == signal.SIGKILL:
            app.until(lambda: list(state_folder().glob("drafts/*.draft")))
        app.send_signal(death)
        app.until(lambda: app.poll() is not None)
    with terminal() as app:
        app.sees("never saved")
        app.type("r")
        app.sees("ZI")


def test_a_hang_up_ends_it_even_if_its_last_output_cannot_be_written():
    with terminal() as app:
        app.sees("seen ")
        with os.fdopen(os.open(app.device, os.O_WRONLY | os.O_NOCTTY), "wb") as device:
            termios.tcflow(device, termios.TCOOFF)
            app.send_signal(signal.SIGHUP)
            assert app.wait(15) == 1


def test_a_bad_file_ends_the_playground_with_a_message(write):
    with terminal(write("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0")) as app:
        app.sees("photo.png is not text")
        app.until(lambda: app.poll() is not None)
        assert app.returncode == 1 and b"Traceback" not in app.output


def test_a_burst_of_typing_saving_and_quitting_keeps_its_order(write):
    path = write("a.txt", "Owls hunt.")
    with terminal(path) as app:
        app.sees("seen ")
        app.type("eOld \x13\x11")
        app.until(lambda: app.poll() is not None)
    assert path.read_text() == "Old Owls hunt."
    with terminal(path) as app:
        app.sees("seen ")
        app.type("eABC\x11")
        app.sees("Unsaved edits")


def test_vectors_survive_sigterm_and_are_offered_at_the_next_start():
    setup = "import tui_textgen.session.vectors as runs; runs._QUICK_RUN = 0"
    with terminal("kingdom", "--epochs", 100_000, setup=setup) as app:
        app.sees("seen ")
        app.type("t")
        app.sees("epoch")
        app.terminate()
        app.sees("will be offered back")
    with terminal() as app:
        app.sees("Unsaved vectors")
        app.type("s")
        app.sees("Save the vectors")
        app.type("\r")
        app.sees("Map")
    assert "queen" in tt.load_vectors("vectors.npz") and not list(state_folder().glob("unsaved/*"))
