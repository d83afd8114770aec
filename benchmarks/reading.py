"""From a text file to ten sentences, as a whole process, against markovify."""

import sys

from common import PROGRAM, SCRATCH, data, header, row, whole_process

MARKOVIFY = """
import sys, markovify
model = markovify.Text(open(sys.argv[1], encoding="utf-8").read(), state_size=2)
for _ in range(10):
    print(model.make_sentence())
"""

if __name__ == "__main__":
    header("Text to ten sentences (best of 3)", "textgen-tui", "markovify", "Speed", "Memory")
    for path in (data("wiki/prose.txt.xz"), data("books/war_and_peace.txt")):
        ours = min(whole_process([*PROGRAM, "generate", path, "--context", "2"]) for _ in range(3))
        peer = min(whole_process([sys.executable, "-c", MARKOVIFY, path]) for _ in range(3))
        row(
            path.name,
            ours,
            peer,
            f"{peer.seconds / ours.seconds:.1f}×",
            f"{ours.megabytes / peer.megabytes:.0%}",
        )

    header("One line with no punctuation", "Cost")
    for megabytes in (3, 30):
        with data("wiki/words.txt.xz").open() as words, (SCRATCH / "line.txt").open("w") as line:
            line.writelines(words.read(10**6).replace("\n", " ") for _ in range(megabytes))
        row(f"{megabytes} MB", whole_process([*PROGRAM, "generate", SCRATCH / "line.txt"]))
