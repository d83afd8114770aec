"""The playground on War and Peace at 120×36: start-up, repaints, idle CPU and quitting."""

import os
import random
import statistics
import sys
from collections.abc import Callable

from common import PROGRAM, SCRATCH, data, header, row
from terminal import Terminal

BOOK = [*PROGRAM, str(data("books/war_and_peace.txt"))]
BARE = """
import numpy
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("bare frame")
Bare().run()
"""
F8, F9, WHEEL_DOWN, WHEEL_UP = "\x1b[19~", "\x1b[20~", "\x1b[<65;80;10M", "\x1b[<64;80;10M"
LEFT, RIGHT = "\x1b[D", "\x1b[C"
# Each control is two keys that undo each other, with the text that shows each has been drawn.
Control = tuple[tuple[str, str], tuple[str, str]]
TEMPERATURE: Control = (F9, "T = 1.25"), (F8, "T = 1.00")
SCROLL: Control = (WHEEL_DOWN, "row 4/"), (WHEEL_UP, "row 1/")
PRESSES = 100


def start_up() -> None:
    bare, first, heatmap = [], [], []
    for _ in range(15):
        with Terminal([sys.executable, "-c", BARE]) as terminal:
            bare.append(terminal.wait_for("bare frame") - terminal.started)
        with Terminal(BOOK) as terminal:
            frame = terminal.wait_for("T = 1.00")
            first.append(frame - terminal.started)
            heatmap.append(terminal.wait_for("seen ") - frame)
    ours, peer = statistics.median(first), statistics.median(bare)
    header("Start-up (median of 15)", "Time")
    row("A bare Textual app that imports numpy", f"{peer * 1000:.0f} ms")
    row("First frame", f"{ours * 1000:.0f} ms ({ours / peer:.2f}×)")
    row("The book's heatmap, after that", f"{statistics.median(heatmap) * 1000:.0f} ms")


def repaint(terminal: Terminal, control: Control, before: Callable[[], object] = lambda: None) -> str:
    """The 95th percentile from key to frame."""
    times = []
    for _ in range(PRESSES // 2):
        before()
        for key, shown in control:
            terminal.idle(random.uniform(0.02, 0.05))
            sent = terminal.send(key)
            times.append(terminal.wait_for(shown) - sent)
    return f"{statistics.quantiles(times, n=20)[-1] * 1000:.0f} ms"


def repaints() -> None:
    header("Repaint, 95th percentile", "Temperature key", "Scroll")
    with Terminal([*BOOK, "--epochs", "10000"]) as terminal:
        terminal.wait_for("seen ")
        row("Streaming", repaint(terminal, TEMPERATURE), repaint(terminal, SCROLL))
        terminal.send("t")
        terminal.wait_for("epoch")
        row("While training", repaint(terminal, TEMPERATURE), repaint(terminal, SCROLL))
        terminal.send("te")
        terminal.idle(0.2)

        def edit() -> None:
            terminal.send("x")
            terminal.wait_for("Finding")

        row("While rebuilding", repaint(terminal, TEMPERATURE, edit), repaint(terminal, SCROLL, edit))


def lab_repaints() -> None:
    header("Repaint in the sampling lab, 95th percentile", "Freezing", "Thermal")
    chain = ["--top-p=0.999", "--min-p=1e-9", "--typical=0.999", "--repeat-penalty=1.1", "--bias=the=1"]
    top_k: Control = (LEFT, " 100 "), (RIGHT, " 200 ")
    with_top_k = [*chain, "--top-k=200"]
    views = {
        "Temperature, heatmap, whole chain on": (chain, "", TEMPERATURE),
        "Top-k, stages shown": (with_top_k, "k", top_k),
        "Top-k, heatmap shown": (with_top_k, "kk", top_k),
        "Temperature, comparing": (chain, "v", TEMPERATURE),
        "Temperature, steering": (chain, "i", TEMPERATURE),
        "Temperature, sweep": ([], "s", TEMPERATURE),
        "Temperature, Rescale screen on a row of the book": ([], "2h", TEMPERATURE),
        "A weight on the Rescale screen": ([], "2e", ((RIGHT, " .57"), (LEFT, " .60"))),
    }
    for name, (options, keys, control) in views.items():
        times = []
        for method in ("freezing", "thermal"):
            with Terminal([*BOOK, "--method", method, *options]) as terminal:
                terminal.wait_for("seen ")
                for key in keys:
                    terminal.send(key)
                    terminal.idle(0.2)
                times.append(repaint(terminal, control))
        row(name, *times)


def other_repaints() -> None:
    header("Other repaints, 95th percentile", "Time")
    zoom: Control = ("z", "zoom 2×"), ("x", "zoom 1×")
    views = {
        "Temperature, Kneser-Ney": (["--smoothing", "kneser-ney"], [], TEMPERATURE),
        "Zooming the map while training": (["--epochs", "10000"], [("3t", "left")], zoom),
        "Temperature, vectors as model": (
            ["--next-word"],
            [("3t", "trained"), ("u", "guess")],
            TEMPERATURE,
        ),
    }
    for name, (options, steps, control) in views.items():
        with Terminal([*BOOK, *options]) as terminal:
            terminal.wait_for("seen ")
            for keys, shown in steps:
                for key in keys:
                    terminal.idle(0.3)
                    terminal.send(key)
                terminal.wait_for(shown)
            row(name, repaint(terminal, control))


def idle_and_quit() -> None:
    header("Other", "Result")
    with Terminal(BOOK) as terminal:
        terminal.wait_for("seen ")
        for name in ("CPU while streaming", "CPU while paused"):
            terminal.idle(1)
            before = terminal.cpu_seconds()
            terminal.idle(5)
            row(name, f"{(terminal.cpu_seconds() - before) / 5:.1%} of a core")
            terminal.send(" ")
    os.environ["NUMBA_CACHE_DIR"] = str(SCRATCH)  # so that it has to compile
    with Terminal(BOOK) as terminal:
        terminal.wait_for("seen ")
        terminal.send("t")
        terminal.wait_for("compiling")
        for name, key, ended in (
            ("Stopping", "t", lambda: terminal.wait_for("stopped")),
            ("Quitting", "q", terminal.exit_time),
        ):
            sent = terminal.send(key)
            row(f"{name} during the first compilation", f"{(ended() - sent) * 1000:.0f} ms")


if __name__ == "__main__":
    random.seed(1)
    start_up()
    repaints()
    lab_repaints()
    other_repaints()
    idle_and_quit()
