import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.sampling.categorical import sample_rows
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.noise import seed_keys
from tui_textgen.engine.sampling.prediction import rows_of_weights
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.sampling.stage import StepContext
from tui_textgen.engine.settings import METHODS
from tui_textgen.engine.text.prompt import NO_PROMPT

q = [0.6, 0.3, 0.1]
weights = st.lists(st.integers(0, 4), min_size=2, max_size=7).filter(any)
shares = st.sampled_from([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])
chains = st.fixed_dictionaries(
    {"method": st.sampled_from(METHODS), "temperature": st.sampled_from([0, 1e-3, 0.3, 1, 4, math.inf])},
    optional={
        "top_k": st.integers(0, 5),
        "top_p": shares,
        "min_p": shares,
        "typical": shares,
        "temperature_last": st.booleans(),
        "bias": st.dictionaries(st.sampled_from("12"), st.sampled_from([-math.inf, -2, 3])),
    },
)
KEY = seed_keys(1, np.array([0]))


def through(rows, used=(), **options):
    keys, history = np.repeat(KEY, len(rows)), np.tile(np.array(used, int), (len(rows), 1))
    return Chain.of(**options).run(rows, StepContext(lambda name: int(name) - 1, keys, history))[-1][1]


def dense(rows):
    return np.exp(rows.at(np.arange(rows.size)))


@pytest.mark.parametrize(
    ("row", "options", "expected"),
    [
        (q, {"bias": {"3": 2}}, [0.366098, 0.183049, 0.450853]),
        ([0.5, 0.25, 0.125, 0.125], {"top_p": 0.75}, [2 / 3, 1 / 3, 0, 0]),
        (q, {"top_p": 0.9}, [2 / 3, 1 / 3, 0]),
        ([0.4, 0.2, 0.2, 0.2], {"top_k": 2}, [2 / 3, 1 / 9, 1 / 9, 1 / 9]),
        ([0.4, 0.2, 0.2, 0.2], {"top_p": 0.7}, [0.5, 1 / 6, 1 / 6, 1 / 6]),
        (q, {"top_p": 0}, [1, 0, 0]),
        (q, {"top_p": 1}, q),
        (q, {"temperature": 2, "min_p": 0.25}, [0.472734, 0.334273, 0.192993]),
        (q, {"temperature": 2, "min_p": 0.25, "temperature_last": True}, [0.585786, 0.414214, 0]),
        (q, {"min_p": 0.5}, [2 / 3, 1 / 3, 0]),
        ([0.4, 0.2, 0.2, 0.2], {"typical": 0.5}, [0, 1 / 3, 1 / 3, 1 / 3]),
        (
            [*q, 0],
            {"top_k": 2, "method": "thermal", "temperature": math.inf, "temperature_last": True},
            [0.5, 0.5, 0, 0],
        ),
        (
            [*q, 0],
            {"bias": {1: -math.inf}, "method": "thermal", "temperature": math.inf},
            [0, 1 / 3, 1 / 3, 1 / 3],
        ),
        ([1, 0], {"bias": {"1": -math.inf}}, [1, 0]),
    ],
)
def test_worked_values(row, options, expected):
    assert tt.rescale(row, **options).after == pytest.approx(expected, abs=1e-6)


def test_the_repeat_penalty_counts_a_token_once():
    after = through(rows_of_weights(q), used=[0, 0], repeat_penalty=2)
    assert dense(after)[0] == pytest.approx([0.473684, 0.394737, 0.131579], abs=1e-6)


@given(weights, chains, st.randoms())
def test_every_chain_gives_a_distribution_whatever_the_order(row, options, random):
    after = tt.rescale(row, seed=1, **options).after
    assert sum(after) == pytest.approx(1)
    if options["method"] != "thermal":
        assert all(p == 0 for p, weight in zip(after, row, strict=True) if not weight)
    if options["method"] != "gumbel":
        order = random.sample(range(len(row)), len(row))
        bias = {str(order.index(int(name) - 1) + 1): gain for name, gain in options.get("bias", {}).items()}
        shuffled = tt.rescale([row[index] for index in order], **(options | {"bias": bias})).after
        assert shuffled == pytest.approx([after[index] for index in order], abs=1e-9)


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=7, max_size=7).filter(any), min_size=1, max_size=3), chains
)
def test_grouped_rows_in_a_batch_behave_as_full_rows_alone(table, options):
    table = np.array(table, float)
    table[:, 4], table[:, 6] = table[:, 0], table[:, 2]
    table[:, 1] += 1
    groups, listed = Groups.from_labels(np.array([0, 1, 1, 0, 0, 1, 1])), [1, 3, 5]
    rows = Rows.of(
        np.full(len(table), 3),
        np.tile(listed, len(table)),
        table[:, listed].ravel(),
        groups,
        table[:, [0, 2]],
    )
    after = through(rows, used=[4], repeat_penalty=1.5, **options)
    alone = [
        dense(through(rows_of_weights(row), used=[4], repeat_penalty=1.5, **options))[0] for row in table
    ]
    assert dense(after) == pytest.approx(np.array(alone), abs=1e-9)

    count, last = 4000, len(table) - 1
    tokens = sample_rows(after, np.full(count, last), seed_keys(2, np.arange(count)))[1]
    assert np.bincount(tokens, minlength=7) / count == pytest.approx(alone[last], abs=0.035)
    assert np.all(np.isfinite(after.at(np.unique(tokens))[last]))


def test_generate_next_and_the_stream_share_the_chain():
    model = tt.NgramModel(tt.read("cookbook"), 1)
    options = {"temperature": 1.5, "top_k": 12, "min_p": 0.05, "repeat_penalty": 1.4, "bias": {"oven": 1}}
    shown = {
        c.token: c.after for c in tt.next_token(model, "Stir the moon into the", top=0, **options).candidates
    }
    sampled = tt.generate(model, 20_000, prompt="Stir the moon into the", max_tokens=1, seed=1, **options)
    counts = Counter(sentence.tokens[-1] for sentence in sampled)
    assert {token: counts[token] / 20_000 for token in shown} == pytest.approx(shown, abs=0.01)
    assert all(math.exp(s.logprob) == pytest.approx(shown[s.tokens[-1]]) for s in sampled[:50])

    sequence = PartialSequence(model, NO_PROMPT, 1, 7)
    while not sequence.finished:
        sequence = sequence.step(Chain.of(**options))
    assert sequence.sentence() == tt.generate(model, 8, seed=1, **options)[7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top_p": 1.5}, "must be from 0 to 1"),
        ({"min_p": -1}, "must be from 0 to 1"),
        ({"typical": math.nan}, "must be from 0 to 1"),
        ({"top_k": -1}, "must be from 0"),
        ({"top_k": 1.5}, "whole number"),
        ({"bias": {"1": math.inf}}, "from -100 to 100"),
        ({"bias": {"4": 1}}, "from 1 to 3"),
    ],
)
def test_a_value_out_of_range_is_told_the_range(options, message):
    with pytest.raises(tt.TextgenError, match=message):
        tt.rescale(q, **options)


def test_a_repeat_penalty_out_of_range_is_told_the_range():
    with pytest.raises(tt.TextgenError, match=r"from 0\.1 to 10"):
        Chain.of(repeat_penalty=0)


def test_against_transformers():
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    random = np.random.default_rng(1)
    for case in range(300):
        row = random.dirichlet(np.ones(30) * 0.5)
        temperature, penalty, k = random.uniform(0.3, 3), random.uniform(1, 2), int(random.integers(1, 30))
        top_p, min_p, typical = random.uniform(0.3, 1), random.uniform(0, 0.2), random.uniform(0.3, 1)
        used, last = random.integers(30, size=4).tolist(), case % 2 == 1
        heat = [transformers.TemperatureLogitsWarper(temperature)]
        cuts = [
            transformers.TopKLogitsWarper(k),
            transformers.TopPLogitsWarper(top_p),
            transformers.MinPLogitsWarper(min_p),
            transformers.TypicalLogitsWarper(typical),
        ]
        scores = torch.tensor(np.log(row))[None]
        for stage in [
            transformers.RepetitionPenaltyLogitsProcessor(penalty),
            *(cuts + heat if last else heat + cuts),
        ]:
            scores = stage(torch.tensor([used]), scores)
        options = {"top_k": k, "top_p": top_p, "min_p": min_p, "typical": typical, "temperature_last": last}
        ours = through(rows_of_weights(row), used, temperature=temperature, repeat_penalty=penalty, **options)
        assert dense(ours)[0] == pytest.approx(scores.softmax(-1)[0].numpy(), abs=1e-9)


@pytest.mark.parametrize("options", [{"top_k": 1}, {"top_k": 700}, {"top_p": 0.5}, {"top_p": 0.999}])
def test_filters_on_a_row_long_enough_to_skip_its_tail(options):
    weights = np.random.default_rng(0).lognormal(0, 4, 5000)
    order = np.argsort(-weights)
    kept = options.get("top_k") or 1 + np.searchsorted(
        np.cumsum(weights[order]), options["top_p"] * weights.sum()
    )
    assert set(np.flatnonzero(tt.rescale(weights, **options).after)) == set(order[:kept])
