import math
from collections import Counter
from decimal import Decimal, getcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.formatting import probability_text, temperature_text

Q = [0.1, 0.05, 0.6, 0, 0.2, 0.05]
q = [0.6, 0.3, 0.1]
weights = st.lists(st.integers(0, 9), min_size=1, max_size=8).filter(any)


@pytest.mark.parametrize(
    ("row", "method", "temperature", "expected"),
    [
        (Q, "freezing", 0.2, [0.000128, 0.000004, 0.995766, 0, 0.004098, 0.000004]),
        (Q, "freezing", 2, [0.159289, 0.112634, 0.390176, 0, 0.225268, 0.112634]),
        (Q, "thermal", 0.05, [0.000045, 0.000017, 0.999580, 0.000006, 0.000335, 0.000017]),
        (Q, "thermal", 1, [0.152411, 0.144978, 0.251284, 0.137908, 0.168441, 0.144978]),
        (Q, "freezing", math.inf, [0.2, 0.2, 0.2, 0, 0.2, 0.2]),
        (Q, "gumbel", math.inf, [0.2, 0.2, 0.2, 0, 0.2, 0.2]),
        (Q, "thermal", math.inf, [1 / 6] * 6),
        *((q, m, t, [1, 0, 0]) for m in ("freezing", "thermal") for t in (1e-4, 1e-300, 5e-324, 0)),
        *(([0.4, 0.4, 0.2], m, 0, [0.5, 0.5, 0]) for m in ("freezing", "thermal")),
        ([1e308, 1e308, 0], "freezing", 1, [0.5, 0.5, 0]),
    ],
)
def test_worked_values(row, method, temperature, expected):
    assert tt.rescale(row, method=method, temperature=temperature).after == pytest.approx(expected, abs=1e-6)


@given(weights, st.sampled_from(["freezing", "thermal"]), st.floats(0.001, 1000))
def test_matches_exact_arithmetic(row, method, temperature):
    getcontext().prec = 40
    exact, t = [Decimal(weight) / sum(row) for weight in row], Decimal(temperature)
    scores = [p ** (1 / t) if method == "freezing" else (p / t).exp() for p in exact]
    expected = [float(score / sum(scores)) for score in scores]
    assert tt.rescale(row, method=method, temperature=temperature).after == pytest.approx(expected, abs=1e-10)


def test_divergences():
    assert tt.rescale(Q).kl.original == pytest.approx(0, abs=1e-12)
    assert tt.rescale(Q).kl.one_hot == pytest.approx(-math.log(0.6))
    assert tt.rescale(Q, temperature=math.inf).kl.uniform == pytest.approx(0.182322, abs=1e-6)
    assert tt.rescale(Q, temperature=0).kl.original == math.inf
    curve = {
        t: tt.rescale(Q, method="thermal", temperature=t).kl.original for t in np.arange(0.2, 0.3, 0.002)
    }
    assert min(curve, key=curve.get) == pytest.approx(0.238)
    assert min(curve.values()) == pytest.approx(0.0811, abs=1e-4)


def test_entropy_is_in_bits():
    assert tt.rescale([1, 1, 2, 0]).entropy == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("temperature", "shares"),
    [(0, q), (0.001, q), (1, [0.523, 0.327, 0.150]), (5, [0.388, 0.339, 0.273])],
)
def test_share_of_gumbel_samples(temperature, shares):
    model = tt.NgramModel(tt.parse("a\n" * 6 + "b\n" * 3 + "c\n"))
    sampled = Counter(
        s.text for s in tt.generate(model, 40_000, method="gumbel", temperature=temperature, seed=1)
    )
    assert [sampled[letter] / 40_000 for letter in "abc"] == pytest.approx(shares, abs=0.008)


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        (q, {"temperature": -1}, "`temperature` must be 0 or more"),
        (q, {"temperature": math.nan}, "not nan"),
        (q, {"method": "boiling"}, "one of freezing"),
        ([1, -1], {}, "-1 is not"),
        ([1, math.nan], {}, "nan is not"),
        ([0, 0], {}, "all zero"),
        ([], {}, "list of weights"),
    ],
)
def test_bad_values(row, options, cause):
    with pytest.raises(tt.TextgenError, match=cause):
        tt.rescale(row, **options)


def test_figures():
    assert [temperature_text(t) for t in (0, 0.001, 0.05, 0.1, 1, math.inf)] == [
        *("0", "0.0010", "0.050", "0.10", "1.00", "∞")
    ]
    logs = [-math.inf, -2000, *map(math.log, (2e-9, 0.004, 0.052, 0.586, 0.9999, 1))]
    assert list(map(probability_text, logs)) == ["0", "3e-869", "2e-9", ".004", ".052", ".59", ".99", "1.00"]
