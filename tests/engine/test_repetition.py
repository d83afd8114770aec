"""Repetition against brute force, and loops against texts that a reader can judge."""

import random

import numpy as np
import pytest

import tui_textgen as tt
from tui_textgen.engine.sampling.repetition import loops, repetition


def counted_by_hand(tokens):
    grams = [tuple(tokens[start : start + 4]) for start in range(len(tokens) - 3)]
    return 1 - len(set(grams)) / len(grams) if grams else 0


def test_repetition_is_each_texts_own():
    rng = random.Random(1)
    for _ in range(300):
        count = rng.choice([0, 1, 2, 3, 8, 9])
        texts = [rng.choices([-1, 0, 2**30], k=rng.choice([0, 1, 3, 4, 5, 40])) for _ in range(count)]
        ids = np.array([token for text in texts for token in text], np.int32)
        found = repetition(ids, np.cumsum([0, *map(len, texts)]))
        assert found.tolist() == pytest.approx(list(map(counted_by_hand, texts)))


@pytest.mark.parametrize(
    "options",
    [["-T", 0], ["--sentences", 9], ["--tokens", "chars"], ["--prompt", "q1 q2 q3 q4 q5 q1 q2 q3 q4 I"]],
)
def test_generate_gives_the_repetition_of_its_tokens(cli, write, options):
    source = write("loop.txt", "I have a pen and a pen and a pen and a dog. I buy a dog.")
    printed = cli("generate", source, "--context", 1, "--seed", 1, "--json", *options).json
    expected = [counted_by_hand(each["tokens"]) for each in printed]
    assert [each["repetition"] for each in printed] == pytest.approx(expected) and any(expected)


def test_the_librarys_sentence_has_it():
    model = tt.NgramModel(tt.parse("x a b a b a b a b c."), 1)
    (sentence,) = tt.generate(model, temperature=0, max_tokens=9)
    assert sentence.repetition == pytest.approx(3 / 6)  # xaba abab baba, and then three repeats


def marked(pieces):
    return ["".join(pieces[loop.start : loop.stop]).strip() for loop in loops(pieces, pieces)]


def words(text):
    return [f" {word}" for word in text.split()]


LONG = "she was always looking for a place where she could sleep in the warm sun"


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (words("and so " + "on and on " * 4 + "it went"), ["on and on " * 2 + "on and on"]),
        (words(f"Tom said {LONG} . Ann knew that {LONG} all day"), [LONG]),
        (list("He was " + "in the sea " * 4), ["in the sea " * 2 + "in the sea"]),
        (words("at the end of the day we left , and at the end of the day they came"), []),
        (words("it was very very very good"), []),
        (list("Mississippi bananarama hahahahahaha couscous"), []),
        (list("KING RICHARD III:\nSay on.\n\nKING RICHARD III:\nNo more."), []),
        (["-" * 32, "-" * 32, "-" * 32], []),
        ([], []),
    ],
)
def test_loops_and_innocent_repeats(pieces, expected):
    assert marked(pieces) == expected


def test_a_mark_once_made_stays_as_the_text_grows():
    rng = random.Random(2)
    for _ in range(40):
        phrases = [
            rng.choices(words("the cat sat on a mat and slept"), k=rng.randint(1, 9)) for _ in range(3)
        ]
        pieces, before = [word for phrase in rng.choices(phrases, k=14) for word in phrase], set()
        for end in range(len(pieces)):
            now = {place for loop in loops(pieces[:end], pieces[:end]) for place in loop}
            assert before <= now
            before = now
