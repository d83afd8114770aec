"""A chain on the top tokens alone, against the same chain on the whole distribution."""

import math
import os

import numpy as np
import pytest

from tui_textgen.engine.sampling import remainder
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.noise import seed_keys
from tui_textgen.engine.sampling.remainder import entropy_text, is_exact, remainder_of, run_on_top, top_rows
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.stage import StepContext

CHOICES = {
    "temperature": [0, 0.3, 0.8, 2, math.inf],
    "top_k": [1, 3, 10, 11, 30],
    "top_p": [0.3, 0.8, 0.99],
    "min_p": [0.001, 0.1, 0.5],
    "typical": [0.5],
    "presence_penalty": [-1, 0.5, 2],
    "frequency_penalty": [1],
    "no_repeat_ngram": [1, 2],
    "xtc": [1],
    "top_n_sigma": [1],
    "dynatemp": [0.5],
    "mirostat": [2, 6],
    "method": ["thermal", "gumbel"],
    "bias": [{"5": -math.inf}, {"7": 3}, {"9": -1}],
    "order": [["top-k"], ["top-p"]],
    "temperature_last": [True],
}


def after(history=(), **options):
    """Of 100 tokens, 2, 3 and 4 are known to have .5, .2 and .1."""
    rows = top_rows([(np.array([2, 3, 4]), np.log([0.5, 0.2, 0.1]))], 101, [False])
    return run_on_top(Chain.of(**options), rows, StepContext(int, None, np.array([history], int)))[-1][1]


@pytest.mark.parametrize(
    ("options", "expected", "unknown"),
    [
        ({}, [0.5, 0.2, 0.1], 0.2),
        ({"temperature": 0}, [1, 0, 0], 0),
        ({"top_k": 3}, [5 / 8, 2 / 8, 1 / 8], 0),
        ({"top_k": 2, "temperature": 0.5}, [25 / 29, 4 / 29, 0], 0),
        ({"top_p": 0.65}, [5 / 7, 2 / 7, 0], 0),
        ({"min_p": 0.2}, [5 / 8, 2 / 8, 1 / 8], 0),
        ({"bias": {"2": -math.inf}}, [0, 0.4, 0.2], 0.4),
    ],
)
def test_figures_that_the_remainder_cannot_change(options, expected, unknown):
    row = after(**options)
    assert is_exact(row) and np.exp(row.at(np.array([2, 3, 4]))[0]) == pytest.approx(expected)
    assert math.exp(remainder_of(row)) == pytest.approx(unknown)
    assert row.possible() == np.count_nonzero(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": 0.8},
        {"top_k": 4},
        {"top_p": 0.85},
        {"min_p": 0.1},
        {"top_p": 0.6, "temperature": 2},
        {"bias": {"50": -math.inf}},
        {"presence_penalty": 1, "history": [50]},
        {"presence_penalty": 1, "history": [4], "top_k": 3},
    ],
)
def test_figures_that_it_can(options):
    assert not is_exact(row := after(**options)) and entropy_text(row).startswith("≈")


def test_the_entropy_is_a_lower_bound_while_unknown_tokens_are_in():
    # At the least, the remainder is two more tokens of .1: ½ + .464 + 3 × .332.
    assert entropy_text(after()) == "≥1.96" and entropy_text(after(top_k=2)) == "0.86"


def test_a_chain_that_leaves_no_known_token_still_samples_one():
    row = after(bias=dict.fromkeys("234", -math.inf))
    assert not is_exact(row) and row.possible() == 3 and math.exp(remainder_of(row)) == pytest.approx(1)


def test_whatever_is_called_exact_equals_the_whole_distributions_figure():
    random, size, top, verdicts = np.random.default_rng(0), 60, 10, []
    for number in range(int(os.environ.get("TEXTGEN_FUZZ", "150")) * 4):
        names = random.choice(list(CHOICES), random.integers(1, 5), replace=False)
        chain = Chain.of(**{name: CHOICES[name][random.integers(len(CHOICES[name]))] for name in names})
        if remainder.refusal(chain, top):
            continue
        weights = np.exp(random.normal(0, random.choice([0.3, 1, 3]), size - 1))
        whole = Rows.of(np.array([size - 1]), np.arange(1, size), weights, Groups.single(size))
        known = np.sort(np.argsort(-weights)[:top]) + 1
        rows = top_rows([(known, whole.at(known)[0])], size, [False])
        context = StepContext(int, seed_keys(0, np.array([number])), random.integers(1, size, (1, 8)))
        for (_, ours), (_, true) in zip(run_on_top(chain, rows, context), chain.run(whole, context)):  # noqa: B905
            verdicts.append(is_exact(ours))
            assert set(ours.tokens[np.isfinite(ours.logp)]) <= set(known)
            if is_exact(ours):
                p = np.exp(true.at(known)[0])
                assert np.exp(ours.at(known)[0]) == pytest.approx(p, rel=1e-6), chain.texts
                assert math.exp(remainder_of(ours)) == pytest.approx(1 - p.sum(), abs=1e-6)
                assert ours.bits()[0] <= true.entropy()[0] + 1e-6, chain.texts
        assert is_exact(ours) or remainder.notice(chain, top), chain.texts
    assert 0.5 < np.mean(verdicts) < 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"typical": 0.5},
        {"top_n_sigma": 1},
        {"dynatemp": 1},
        {"method": "thermal"},
        {"bias": {"a": 1}},
        {"presence_penalty": -1},
    ],
)
def test_what_needs_the_tail_is_refused_unless_it_has_been_cut(options):
    assert "--top-k 20 or less" in remainder.refusal(Chain.of(**options), 20)
    assert remainder.refusal(Chain.of(**options, top_k=21, order=["top-k"]), 20)
    assert not remainder.refusal(Chain.of(**options, top_k=20, order=["top-k"]), 20)
    assert "logits" in remainder.refusal(Chain.of(repeat_penalty=1.1, top_k=20, order=["top-k"]), 20)
