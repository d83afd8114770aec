import math
import random
import re

import numpy as np
import pytest

from tui_textgen.engine.text.fields import Fields


def numbers(spellings):
    return Fields(1, " ".join(spellings)).numbers(np.arange(len(spellings))).tolist()


@pytest.mark.parametrize("form", ["%.7g", "%.9g", "%.4f", "%+.5E", "%d"])
def test_numbers_are_exactly_pythons(form):
    rng = random.Random(1)
    spellings = [form % (rng.gauss(0, 1) * 10 ** rng.randint(-10, 8)) for _ in range(5000)]
    assert numbers(spellings) == list(map(float, spellings))


def test_what_is_no_number_is_nan():
    rng = random.Random(1)
    spellings = ["".join(rng.choices("0123456789..--+eE,x\0é", k=rng.randint(1, 6))) for _ in range(20_000)]
    spellings += ["-inf", "-Infinity", "nan", "0." + "3" * 60]
    number = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-inf.*", re.IGNORECASE)
    expected = [float(each) if number.fullmatch(each) else math.nan for each in spellings]
    np.testing.assert_allclose(
        np.clip(numbers(spellings), -1e99, 1e99), np.clip(expected, -1e99, 1e99), 1e-14, 1e-99
    )


def test_every_single_precision_number_comes_back():
    values = np.random.default_rng(1).integers(0, 0x7F000000, 20_000, np.uint32).view(np.float32)
    assert np.array_equal(np.float32(numbers([f"{value:.9g}" for value in values.tolist()])), values)
