"""From a text file to ten sentences, against markovify; and chat exports against a plain book."""

import json
import random
import sys
import time
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from common import PROGRAM, SCRATCH, data, header, row, whole_process

import tui_textgen as tt

MARKOVIFY = """
import sys, markovify
model = markovify.Text(open(sys.argv[1], encoding="utf-8").read(), state_size=2)
for _ in range(10):
    print(model.make_sentence())
"""
MESSAGES = 200_000
SENDERS = ["Mira Holt", "Ben Osei", "Zoë Adler", "+1 202-555-0143"]


def messages() -> Iterator[tuple[datetime, str, str]]:
    """Tatoeba's English sentences, some with an emoji or a second line; "" is a photo."""
    with zipfile.ZipFile(data("parallel/fra-eng.zip")) as archive:
        lines = archive.read("fra.txt").decode().splitlines()
    sentences = [line.split("\t")[0] for line in lines]
    choose, sent = random.Random(0), datetime(2020, 1, 1)
    for _ in range(MESSAGES):
        sent += timedelta(seconds=choose.randrange(1200))
        text = choose.choice(sentences)
        forms = [text, f"{text} 😀", f"{text}\n{choose.choice(sentences)}", ""]
        yield sent, choose.choice(SENDERS), choose.choices(forms, [80, 10, 5, 5])[0]


def whatsapp() -> Path:
    path = SCRATCH / "whatsapp.txt"
    with path.open("w", encoding="utf-8") as file:
        for sent, sender, text in messages():
            file.write(f"{sent:%m/%d/%y, %I:%M}\u202f{sent:%p} - {sender}: {text or '<Media omitted>'}\n")
    return path


def telegram() -> Path:
    records = [
        {
            "id": number,
            "type": "message",
            "date": sent.isoformat(),
            "date_unixtime": f"{sent.timestamp():.0f}",
            "from": sender,
            "from_id": f"user{SENDERS.index(sender)}",
            "text": text,
            "text_entities": [{"type": "plain", "text": text}],
        }
        for number, (sent, sender, text) in enumerate(messages())
    ]
    path = SCRATCH / "telegram.json"
    with path.open("w", encoding="utf-8") as file:
        chat = {"name": "Plot", "type": "private_group", "id": 1, "messages": records}
        json.dump(chat, file, indent=1, ensure_ascii=False)
    return path


def reading_seconds(path: Path) -> float:
    began = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        tt.read(path)
    return time.process_time() - began


def chats() -> None:
    header("File to corpus (CPU time, best of 5)", "Size", "Time", "Rate", "In bytes", "In tokens")
    paths = [data("books/war_and_peace.txt"), whatsapp(), telegram()]
    rounds = [[reading_seconds(path) for path in paths] for _ in range(5)]
    costs = [(path.stat().st_size / 1e6, min(times)) for path, *times in zip(paths, *rounds, strict=True)]
    book_rate = costs[0][0] / costs[0][1]
    with warnings.catch_warnings(action="ignore"):
        token_rates = [tt.read(path).token_count / cost[1] for path, cost in zip(paths, costs, strict=True)]
    for path, (size, seconds), token_rate in zip(paths, costs, token_rates, strict=True):
        shares = f"{size / seconds / book_rate:.0%}", f"{token_rate / token_rates[0]:.0%}"
        row(path.name, f"{size:.1f} MB", f"{seconds:.2f} s", f"{size / seconds:.1f} MB/s", *shares)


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

    chats()  # last, as a child process's peak memory counts this one's
