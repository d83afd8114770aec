"""The sweep, against what `generate` gives."""

import math
from collections import Counter
from itertools import pairwise
from statistics import fmean

import pytest
from top_five import TopFive

import tui_textgen as tt
from tui_textgen.engine.sampling import sweep as sweeping
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.sweep import Sweep, settings

LOOPING = "x a b a b a b a b c."


@pytest.fixture
def sampled(monkeypatch):
    """The number of texts and their greatest length, for each call of `generate`."""
    calls, generate = [], sweeping.generate

    def counting(model, count, request, *others):
        calls.append((count, request.max_tokens))
        return generate(model, count, request, *others)

    monkeypatch.setattr(sweeping, "generate", counting)
    return calls


def test_the_temperature_on_pen():
    cold, hot = tt.sweep(tt.NgramModel(tt.read("pen")), "temperature", [0.1, 10], seed=1)
    assert (cold.new, cold.diversity, cold.likelihood) == pytest.approx((0, 5, (4 / 9) ** 0.2), rel=0.03)
    assert (hot.new, hot.diversity, hot.likelihood) == pytest.approx((0.23, 8.7, 0.745), abs=0.07)


@pytest.mark.parametrize("option", ["top-p", "top_p", "--top-p"])
def test_the_command_measures_what_generate_writes(cli, option):
    common = "lighthouse", "-n", 30, "--seed", 3, "--context", 1, "--max-tokens", 25, "-T", 0.7, "--json"
    (points,) = cli("sweep", *common, "--vary", option, "--values", "0.9,0.3").json
    assert [list(point) for point in points] == [
        ["value", "repetition", "diversity", "likelihood", "finished"]
    ] * 2
    for point, value in zip(points, (0.9, 0.3), strict=True):
        texts = cli("generate", *common, "--top-p", value).json
        pairs = Counter(pair for each in texts for pair in pairwise(["[SoS]", *each["tokens"], "[EoS]"]))
        entropy = -sum(count / pairs.total() * math.log2(count / pairs.total()) for count in pairs.values())
        assert (point["value"], point["diversity"]) == pytest.approx((value, 2**entropy))
        assert point["repetition"] == pytest.approx(fmean(each["repetition"] for each in texts))
        assert point["finished"] == pytest.approx(fmean(not each["truncated"] for each in texts))


def test_the_table_and_an_infinite_value(cli):
    lines = cli("sweep", "pen", "--vary", "T", "--values", "0,inf").lines
    assert lines[0].split() == ["temperature", "repetition", "diversity", "likelihood", "finished", "new"]
    assert lines[1].split() == ["0", "0.0%", "5.0", "0.85", "100%", "0%"]
    assert (
        cli("sweep", "pen", "--vary", "temperature", "--values", "inf", "--json").json[0][0]["value"] is None
    )


@pytest.mark.filterwarnings("ignore:.*does nothing without")
@pytest.mark.parametrize("name", settings())
def test_every_number_has_default_values(name):
    values = [point.value for point in tt.sweep(tt.NgramModel(tt.read("pen")), name, n=2, max_tokens=6)]
    assert len(set(values)) == len(values) > 2 and (settings()[name].default or 0) in values


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vary", "method"], "Choose from"),
        (["--vary", "top-p", "--values", "0.5,2"], "--top-p must be from 0 to 1"),
        (["--vary", "top-k", "--values", "1.5"], "--top-k must be"),
        (["--vary", "top-p", "--values", "0.5,x"], "not a number"),
        (["--vary", "top-p", "--values", "nan"], "--top-p must be"),
        (["--vary", "top-p", "--values", ","], "--values is empty"),
        (["--vary", "top-p", "-n", 0], "-n must be"),
        (["--vary", "top-p", "--max-tokens", 0], "--max-tokens must be"),
    ],
)
def test_mistakes_are_refused_before_the_source_is_opened(cli, options, message):
    assert message in cli("sweep", "absent.txt", *options).err


def test_a_certain_text_is_sampled_once_at_the_requests_length(sampled):
    (point,) = tt.sweep(tt.NgramModel(tt.parse(LOOPING), 1), "temperature", [0], max_tokens=103)
    assert sampled == [(1, 103)] and (point.repetition, point.finished) == (0.97, 0)


def test_ties_at_zero_are_still_sampled():
    (point,) = tt.sweep(tt.NgramModel(tt.parse("Owls hunt. Bats hunt."), 1), "temperature", [0], seed=1)
    assert point.likelihood == pytest.approx(0.5 ** (1 / 3)) and point.diversity > 4


def test_a_parameter_of_a_sampler_that_is_off_is_named_and_costs_one_sampling(sampled):
    with pytest.warns(UserWarning, match="does nothing without `dry`"):
        tt.sweep(tt.NgramModel(tt.read("pen")), "dry_base", [1.5, 2, 3])
    assert len(sampled) == 1


def test_values_that_the_model_refuses():
    model = TopFive("lighthouse")
    with pytest.raises(tt.TextgenError, match="needs the logits"):
        tt.sweep(model, "repeat_penalty", [1, 1.2], n=1)
    with pytest.warns(UserWarning, match="cannot be tried: .*needs the logits"):
        assert [point.value for point in tt.sweep(model, "repeat_penalty", n=1, top_k=5)] == [1]


@pytest.mark.parametrize("is_slow", [False, True])
def test_refining_begins_coarse_and_ends_with_the_commands_figures(sampled, is_slow):
    model = tt.NgramModel(tt.parse(LOOPING + " x b c. x a c."), 1)
    model.is_slow, request = is_slow, Request(Chain(), 1, max_tokens=128)
    drafts = Sweep(model, request, "temperature").refining()
    first, _ = next(drafts), next(drafts)
    assert sum(count * length for count, length in sampled) <= (16 if is_slow else 40 * 128)
    *_, last = drafts
    assert (first.length, last.length, last.is_final) == (8 if is_slow else 128, 128, True)
    assert last.points == Sweep(model, request, "temperature").points()
