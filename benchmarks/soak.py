"""Streams for ten minutes, turning the temperature each second, and prints the memory in use each minute."""

import time
from contextlib import ExitStack
from importlib.util import find_spec

from common import PROGRAM, data, header, row
from terminal import Terminal

SOURCES = {"War and Peace, 60 tokens/s": str(data("books/war_and_peace.txt"))}
if find_spec("torch"):
    SOURCES["distilgpt2, up to 30 tokens/s"] = "hf:distilbert/distilgpt2"

if __name__ == "__main__":
    header("Minute", *SOURCES)
    with ExitStack() as stack:
        terminals = []
        for source in SOURCES.values():
            terminals.append(terminal := stack.enter_context(Terminal([*PROGRAM, source])))
            terminal.wait_for(" bits")
            terminal.send(">>")
        began = time.monotonic()
        for second in range(1, 601):
            for terminal in terminals:
                terminal.send("+-"[second % 2])
            while time.monotonic() < began + second:
                for terminal in terminals:
                    terminal.idle(0.01)
            if second % 60 == 0:
                row(second // 60, *(f"{terminal.megabytes('VmRSS'):,.0f} MB" for terminal in terminals))
