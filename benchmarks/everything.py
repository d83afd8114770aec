"""Every feature, through every interface, on a toy, a novel and ten times a novel.

Give words to run only the rows that have them: `everything.py Gumbel novel`, `start` or `neural`.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from common import PROGRAM, SCRATCH, Cost, data, header, row, whole_process
from features import FEATURES, Feature, Keys
from terminal import Terminal

from tui_textgen.engine.text.bundled import bundled_path

TIMED = """
import json, resource, sys, time, warnings
import tui_textgen as tt
warnings.simplefilter("ignore"); tt.read("pen")
text, test, made = sys.argv[1:4]
exec(sys.argv[4])
began = time.perf_counter()
exec(sys.argv[5])
print(json.dumps([time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
"""
SIZES = ("toy", "novel", "tenfold")
WORDS = [word for word in sys.argv[1:] if word not in SIZES]


def text_of(size: str) -> Path:
    if size != "tenfold":
        return bundled_path("pen") if size == "toy" else data("books/war_and_peace.txt")
    # Other text, and not ten copies, which would have the same vocabulary.
    with (path := SCRATCH / "tenfold.txt").open("wb") as whole:
        for name in ("wiki/prose.txt.xz", "books/tinyshakespeare.txt"):
            with data(name).open("rb") as part:
                shutil.copyfileobj(part, whole)  # in pieces: a child's peak memory starts from its parent's
    return path


def in_library(places: dict[str, str], first: str, timed: str) -> Cost:
    return Cost(
        *json.loads(
            subprocess.check_output(
                [sys.executable, "-c", TIMED, *places.values(), first, timed]
            ).splitlines()[-1]
        )
    )


def on_screen(command: list[str], ready: str, keys: Keys) -> Cost:
    """The time for the last keys or, with none, from the start until it is ready."""
    with Terminal([*PROGRAM, *command]) as terminal:
        seconds = terminal.wait_for(ready, 300) - terminal.started
        for key, shown in keys:
            terminal.idle(0.3)
            sent = terminal.send(key)
            seconds = terminal.wait_for(shown, 300) - sent
        return Cost(seconds, terminal.megabytes("VmHWM"))


def measure(feature: Feature, size: str, places: dict[str, str]) -> None:
    def filled(words: list[str]) -> list[str]:
        return [word.format(**places) for word in words]

    command = whole_process([*PROGRAM, *filled(feature.command)]) if feature.command else ""
    library = in_library(places, *feature.library) if feature.library[1] else None
    screen = peer = ""
    if feature.screen:
        options, keys = feature.screen
        source = [] if options[:1] and not options[0].startswith("-") else [places["text"]]
        screen = on_screen(
            [*source, *filled(options)], "type a word" if "--vectors" in "".join(options) else "seen ", keys
        )
    if feature.peer and library:
        theirs = in_library(places, *feature.peer[1:])
        peer = (
            f"{feature.peer[0]} {theirs.seconds / library.seconds:.2g}×"
            if theirs.seconds < 100 * library.seconds
            else f"{feature.peer[0]} {theirs.seconds / library.seconds:,.0f}×"
        )
    row(feature.name, size, screen, command, library or "", peer)


def start_ups() -> None:
    """Each command's smallest job, so nearly all of it is starting."""
    made = str(SCRATCH)
    (SCRATCH / "pairs.tsv").write_text("pen dog 1\nhave buy 2\nI a 3\n")
    header("The smallest job", "Whole process (best of 3)")
    for line in (
        "--help", "rescale 1 2", "next pen", "generate pen", "score pen --test pen", "build pen -o {}/m.npz",
        "embed pen -o {}/v.npz", "similar {}/v.npz pen", "evaluate {}/v.npz {}/pairs.tsv",
    ):  # fmt: skip
        words = [word.replace("{}", made) for word in line.split()]
        row(f"`{words[0]}`", min(whole_process([*PROGRAM, *words]) for _ in range(3)))


def neural() -> None:
    """These take no corpus, so they have a small job and a large one of their own."""
    from PIL import Image

    os.environ["TEXTGEN_TUI_CACHE"] = str(SCRATCH / "cache")
    places = {"text": str(SCRATCH / "lines.txt"), "test": str(SCRATCH / "0.png"), "made": str(SCRATCH)}
    english = [line.partition("\t")[0] for line in bundled_path("phrasebook").read_text().splitlines()]
    Path(places["text"]).write_text("\n".join(english))
    for number in range(67):  # the last three are new to each interface's captioner
        Image.effect_noise((640, 480), 20 + number).save(SCRATCH / f"{number}.png")
    (SCRATCH / "captions.tsv").write_text(
        "".join(f"{number}.png\tGrey noise {number % 2}\n" for number in range(64))
    )
    header("Neural", "Screen", "Command line", "Library")

    def command(line: str, stdin: str | None = None) -> Cost:
        return whole_process(
            [*PROGRAM, *(word.format(**places) for word in line.split())], stdin and Path(stdin)
        )

    gpt, translator = "hf:distilbert/distilgpt2", "model = tt.load_translator(made + '/translator')"
    row(
        "Training on `phrasebook`",
        on_screen(["phrasebook"], "trained", []),
        command("train-translator phrasebook -o {made}/translator"),
        in_library(places, "import torch", "tt.train_translator('phrasebook')"),
    )
    row(
        "One translation",
        on_screen([f"{SCRATCH}/translator"], "type a sentence", [("e", "done"), ("cat", "looks at")]),
        command("translate {made}/translator cat"),
        in_library(places, translator, "tt.translate(model, 'cat')"),
    )
    row(
        "2,400 translations",
        "",
        command("translate {made}/translator", places["text"]),
        in_library(places, translator, "tt.translate(model, open(text).readlines())"),
    )
    row(
        "The same, sampled",
        "",
        command("translate {made}/translator -T 0.8", places["text"]),
        in_library(places, translator, "tt.translate(model, open(text).readlines(), temperature=0.8)"),
    )
    row(
        "Training on 64 new images",
        "",
        command("train-captioner {made} {made}/captions.tsv -o {made}/captioner"),
        "",
    )
    row(
        "Opening a captioner, and a caption",
        on_screen([f"{SCRATCH}/captioner", f"{SCRATCH}/64.png"], "(image)", []),
        command("caption {made}/captioner {made}/65.png"),
        in_library(places, "", "tt.caption(tt.load_captioner(made + '/captioner'), made + '/66.png')"),
    )
    row(
        "Opening distilgpt2",
        on_screen([gpt], "▸", []),
        command(f"next {gpt}"),
        in_library(places, "", f"tt.load_model({gpt!r})"),
    )
    opened = f"model = tt.load_model({gpt!r})"
    turn = [(" ", "paused"), ("\x1b[20~", "T = 1.25")]
    for name, options, keywords in (("", [], ""), (", top-p", ["--top-p=0.9"], "top_p=0.9")):
        row(
            f"20 of its texts{name}",
            on_screen([gpt, *options], "step 30", turn),
            command(f"generate {gpt} -n 20 {' '.join(options)}"),
            in_library(places, opened, f"tt.generate(model, 20, {keywords})"),
        )
    row(
        "Scoring `lighthouse` with it",
        on_screen([gpt], "▸", [("l", "sentence to score"), ("a", "perplexity")]),
        command(f"score {gpt} --test lighthouse"),
        in_library(places, opened, "tt.score(model, ' '.join(tt.read('lighthouse').texts()))"),
    )


if __name__ == "__main__":
    chosen = [feature for feature in FEATURES if not WORDS or any(word in feature.name for word in WORDS)]
    if chosen:
        header("Feature", "Corpus", "Screen", "Command line", "Library", "Library against the peer")
    for size in ([size for size in SIZES if size in sys.argv] or SIZES) if chosen else ():
        test = data("books/alice.txt")
        for feature in chosen:
            measure(feature, size, {"text": str(text_of(size)), "test": str(test), "made": str(SCRATCH)})
    if not WORDS or "start" in WORDS:
        start_ups()
    if (not WORDS or "neural" in WORDS) and find_spec("torch"):
        neural()
