"""Writes corpora/kingdom.txt, a synthetic world whose words have a known structure.

Each person has a sex and a station, and each of the two brings its own sentences. So people differ along two
independent directions, which is what makes king - man + woman land on queen.
"""

import random
from pathlib import Path

STATIONS = {
    ("king", "queen"): [
        "rules the realm",
        "wears a golden crown",
        "sits on the throne",
        "signs a royal decree",
    ],
    ("prince", "princess"): [
        "studies with tutors",
        "dances at balls",
        "awaits an inheritance",
        "rides ponies",
    ],
    ("man", "woman"): ["works for wages", "pays the rent", "walks to market", "mends a cottage roof"],
    ("boy", "girl"): ["plays with marbles", "runs to school", "climbs tall trees", "flies a paper kite"],
    ("wizard", "witch"): ["casts a spell", "brews green potions", "waves a wand", "reads secret runes"],
}
SEXES = [
    ["says he is a son", "smiles to himself", "tips his hat", "is a good brother", "asks us to follow him"],
    [
        "says she is a daughter",
        "smiles to herself",
        "tips her hat",
        "is a good sister",
        "asks us to follow her",
    ],
]
KINDS = {
    "cow goat sheep horse pig donkey": ["grazes in the meadow", "sleeps in the barn", "chews dry hay"],
    "owl crow swan hawk robin sparrow": ["builds a nest", "spreads both wings", "lays speckled eggs"],
    "trout salmon pike eel carp perch": ["swims up the river", "slips through the net", "has silver scales"],
    "bread cheese soup pie cake stew": ["tastes good at supper", "comes from the kitchen", "fills a dish"],
    "hammer axe saw spade chisel knife": ["hangs in the workshop", "has an iron edge", "needs a new handle"],
    "rain snow hail fog wind frost": [
        "arrives with winter clouds",
        "chills the night air",
        "covers the hills",
    ],
}


def main() -> None:
    rng = random.Random(1)
    lines = []
    for pair, deeds in STATIONS.items():
        for person, rules in zip(pair, SEXES, strict=True):
            for deed in deeds:
                for habit in rules:
                    lines += [f"The {person} {deed}.", f"The {person} {habit}."]
    for members, facts in KINDS.items():
        lines += [f"The {member} {fact}." for member in members.split() for fact in facts for _ in range(4)]
    rng.shuffle(lines)
    (Path(__file__).parents[1] / "corpora" / "kingdom.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
