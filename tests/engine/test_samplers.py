"""The samplers of language models' runtimes, their order and their scope."""

import math
import random
import shlex
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.cli import options as cli_options
from tui_textgen.engine.sampling.chain import Chain, parameters
from tui_textgen.engine.sampling.generate import generate
from tui_textgen.engine.sampling.groups import Groups
from tui_textgen.engine.sampling.logits import rows_of_logits
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.noise import seed_keys
from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.prediction import rows_of_weights
from tui_textgen.engine.sampling.request import Request
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.runtimes import RUNTIMES
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.sampling.stage import STAGES, StepContext
from tui_textgen.engine.text.prompt import NO_PROMPT

Z = np.array([3.0, 2, 1, 0, -1])
Q = np.exp(Z) / np.exp(Z).sum()
NUMBERS = {name: each for name, each in parameters().items() if isinstance(each, Number)}
chains = st.fixed_dictionaries(
    {},
    optional={name: st.sampled_from(each.steps) for name, each in NUMBERS.items()}
    | {
        "runtime": st.sampled_from(list(RUNTIMES)),
        "order": st.lists(st.sampled_from([stage.keyword for stage in STAGES]), unique=True),
        "temperature_last": st.booleans(),
    },
)


def ids(letters):
    return ["ABCDE".find(letter) for letter in letters]


def after(rows, history=(), prompt_length=0, **options):
    """Every token's probability. `history` is one for all rows, or one for each."""
    history = np.broadcast_to(np.array(history, int), (len(rows), np.shape(history)[-1]))
    context = StepContext("ABCDE".find, seed_keys(1, np.zeros(len(rows), int)), history, prompt_length)
    chain, tokens, scores = Chain.of(**options), np.arange(rows.size), rows.scores.copy()
    shown = chain.run(rows, context)[-1][1].at(tokens)
    assert np.array_equal(chain.apply(rows, context)[1].at(tokens), shown)
    assert np.array_equal(rows.scores, scores)
    return np.exp(shown)


def on_logits(history="", prompt_length=0, **options):
    return after(rows_of_logits(Z[None].astype(np.float32)), ids(history), prompt_length, **options)[0]


def softmax(z):
    return np.exp(z) / np.exp(z).sum()


def grouped(table):
    """Rows that list only tokens 1, 3 and 5. In `table`, token 4 must equal 0, and 6 must equal 2."""
    groups, listed = Groups.from_labels(np.array([0, 1, 1, 0, 0, 1, 1])), [1, 3, 5]
    lengths, tokens = np.full(len(table), 3), np.tile(listed, len(table))
    return Rows.of(lengths, tokens, table[:, listed].ravel(), groups, table[:, [0, 2]])


@pytest.mark.parametrize(
    ("history", "options", "expected"),
    [
        ("AAE", {"repeat_penalty": 1.2}, [0.516, 0.313, 0.115, 0.042, 0.013]),
        ("AAE", {"repeat_penalty": 1.2, "penalty_window": 1}, [0.638, 0.235, 0.086, 0.032, 0.010]),
        ("AAE", {"frequency_penalty": 0.3, "presence_penalty": 0.5}, [0.372, 0.411, 0.151, 0.056, 0.009]),
        ("BCDAEBCD", {"dry": 0.8}, [0.301, 0.450, 0.165, 0.061, 0.022]),
        ("BCDAEBCD", {"no_repeat_ngram": 3}, [0, 0.644, 0.237, 0.087, 0.032]),
        ("", {"xtc": 1}, [0, 0.644, 0.237, 0.087, 0.032]),
        ("", {"xtc": 1, "xtc_threshold": 0.08}, [0, 0, 0.665, 0.245, 0.090]),
        ("", {"top_n_sigma": 1}, [0.731, 0.269, 0, 0, 0]),
        ("", {"dynatemp": 0.5}, [0.597, 0.245, 0.100, 0.041, 0.017]),
        ("", {"mirostat": 1.5}, [0.731, 0.269, 0, 0, 0]),
        ("", {"mirostat": 0.1}, [1, 0, 0, 0, 0]),
        ("ABCDE", {"no_repeat_ngram": 1}, Q),
    ],
)
def test_worked_values(history, options, expected):
    assert on_logits(history, **options) == pytest.approx(expected, abs=6e-4)
    if "repeat_penalty" not in options:  # which alone depends on more than the probabilities
        assert after(rows_of_weights(Q), ids(history), **options)[0] == pytest.approx(expected, abs=6e-4)


def test_the_repeat_penalty_sees_the_logits_that_earlier_stages_left():
    options = {"temperature": 2, "top_k": 4, "bias": {"B": -4}, "repeat_penalty": 2}
    ours = on_logits("ABE", order="temperature,top-k,bias", **options)
    assert ours == pytest.approx(softmax(np.array([1.5 / 2, (1 - 4) * 2, 0.5, 0, -np.inf])), abs=1e-6)


def test_each_runtime_s_penalties_see_their_own_part_of_the_text():
    history, options = "A" + "B" * 64 + "C", {"presence_penalty": 1, "repeat_penalty": 2}
    for scope, logits in [
        ({}, [0.5, 0, -0.5]),
        ({"runtime": "llama.cpp"}, [3, 0, -0.5]),
        ({"runtime": "ollama", "penalty_window": 0}, [0.5, 0, -0.5]),
        ({"runtime": "vllm"}, [1.5, 1, -0.5]),
    ]:
        expected = softmax(np.array([*logits, 0, -1]))
        assert on_logits(history, 65, **options, **scope) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({}, "dry temperature top_k top_p min_p typical xtc"),
        ({"temperature_last": True, "mirostat": 5}, "dry top_k top_p min_p typical xtc temperature mirostat"),
        ({"order": "min-p, Top_K"}, "min_p top_k dry temperature top_p typical xtc"),
        ({"runtime": "llama.cpp"}, "dry top_k typical top_p min_p xtc temperature"),
        ({"runtime": "llama.cpp", "order": ["temperature"]}, "temperature dry top_k typical top_p min_p xtc"),
        ({"runtime": "llama.cpp", "mirostat": 5}, "temperature mirostat"),
        ({"runtime": "vllm"}, "dry temperature min_p top_k top_p typical xtc"),
    ],
)
def test_the_order(options, order):
    chain = Chain.of(dry=1, top_k=3, top_p=0.9, min_p=0.1, typical=0.9, xtc=1, **options)
    assert [stage.keyword for stage in chain.active] == order.split()


def test_llama_cpp_s_mirostat_has_a_plain_temperature():
    ours = on_logits(runtime="llama.cpp", mirostat=20, dynatemp=1, temperature=2, top_k=1)
    assert ours == pytest.approx(softmax(Z / 2), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "top-q"}, "no stage 'top-q'. The stages are bias, repeat-penalty"),
        ({"order": "penalties,repeat-penalty"}, "names repeat-penalty twice"),
        ({"runtime": "kobold"}, "one of llama.cpp, ollama"),
        ({"penalty_window": -1}, "must be from 0"),
        ({"dry_base": 0.5}, "must be from 1"),
    ],
)
def test_a_bad_value_is_told_what_would_do(options, message):
    with pytest.raises(tt.TextgenError, match=message):
        Chain.of(**options)


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ("--dry-base 2", "--dry-base does nothing without --dry."),
        ("--penalty-window 8 --dry 1", "--penalty-window does nothing without --repeat-penalty or"),
        ("--runtime llama.cpp --mirostat 5 --top-k 3", "mirostat takes the place of --top-k."),
        ("--runtime ollama --dry 1", "What ollama lacks applies only here: --dry."),
        ("--xtc 1 --xtc-threshold 0.6", "XTC does nothing."),
        ("--order temperature --temperature-last", "--temperature-last does nothing."),
    ],
)
def test_a_setting_without_effect_is_named(cli, options, notice):
    assert notice in " ".join(cli("next", "pen", *shlex.split(options)).err.split())


@given(chains)
def test_the_arguments_give_the_same_chain(options):
    chain = Chain.of(**options)
    command = cli_options.sampling(lambda **given: None)
    command = cli_options.Command("x", params=command.__click_params__)
    assert cli_options.chain(command.make_context("x", chain.arguments()).params) == chain


def repeat_lengths(history):
    """For each token, the longest ending of the text that it has followed. An unknown token matches none."""
    lengths = {}
    for place, token in enumerate(history):
        n = 0
        while n < place and history[place - n - 1] == history[-n - 1] >= 0:
            n += 1
        lengths[token] = max(lengths.get(token, 0), n)
    return np.array([lengths.get(token, -1) for token in range(7)])


@pytest.mark.parametrize("length", [0, 1, 2, 3, 9, 40, 300])
def test_dry_and_no_repeat_against_brute_force(length):
    chance = random.Random(length)
    histories = []
    for _ in range(40):
        loop = chance.choices([-1, 0, 1, 2, 4], [1, 9, 9, 5, 5], k=chance.randint(1, 12))
        histories.append(
            [chance.choice([0, 1]) if chance.random() < 0.03 else each for each in loop * length]
        )
    histories = np.array([each[:length] for each in histories], int)
    table = np.random.default_rng(0).uniform(0.1, 1, (40, 7))
    table[:, 4], table[:, 6] = table[:, 0], table[:, 2]
    n = np.array([repeat_lengths(each) for each in histories.tolist()])
    for rows in (grouped(table), rows_of_logits(np.log(table))):
        for allowed, base in [(1, 1.02), (2, 1.75), (4, 1)]:
            weights = table * np.exp(-0.3 * (n >= allowed) * float(base) ** (n - allowed))
            ours = after(rows, histories, dry=0.3, dry_base=base, dry_allowed=allowed)
            assert ours == pytest.approx(weights / weights.sum(axis=1, keepdims=True), rel=1e-9)
        for size in (1, 2, 3, 7):
            weights = table * (n < size - 1)
            ours = after(rows, histories, no_repeat_ngram=size)
            assert ours == pytest.approx(weights / weights.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("prompt", "token", "repeated"),
    [
        ("a b c d x a b c", "d", 3),
        ("a: b c d x a: b c", "d", 2),
        ('x a "b c d" x a "b c', "d", 2),
        ("a b: c d x a b: c", "d", 0),
        ("a b c: x a b c", ":", 0),
    ],
)
def test_dry_stops_at_a_breaker_and_spares_one(prompt, token, repeated):
    model = tt.NgramModel(tt.parse('He said: "a b c d x y" then.'), 0)
    shown = {c.token: c.after / c.before for c in tt.next_token(model, prompt, top=0, dry=1).candidates}
    assert math.log(shown["y"] / shown[token]) == pytest.approx(repeated and 1.75 ** (repeated - 2))


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=7, max_size=7), min_size=1, max_size=3),
    st.lists(st.integers(-1, 6), max_size=9),
    chains,
    st.permutations(range(7)),
)
def test_any_chain_gives_one_distribution_in_any_layout_and_vocabulary_order(table, history, options, order):
    table = np.array(table, float)
    table[:, 4], table[:, 6], table[:, 1] = table[:, 0], table[:, 2], table[:, 1] + 1
    ours = after(grouped(table), history, **options)
    assert ours.sum(axis=1) == pytest.approx(1) and not ours[table == 0].any()
    renamed = [order.index(token) if token >= 0 else token for token in history]
    for row, expected in zip(table, ours, strict=True):
        shuffled = after(rows_of_weights(row[order]), renamed, **options)[0]
        assert shuffled == pytest.approx(expected[order], abs=1e-7)
    if "repeat_penalty" not in options:
        with np.errstate(divide="ignore"):
            logits = np.log(table) + 2
        assert after(rows_of_logits(logits), history, **options) == pytest.approx(ours, abs=1e-7)


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 40, "top_p": 0.9, "min_p": 0.05, "temperature": 0.8, "dynatemp": 0.3},
        {"typical": 0.9},
        {"typical": 0.2, "temperature": 3},
        {"top_n_sigma": 2, "xtc": 1, "xtc_threshold": 0.02},
    ],
)
def test_a_long_row_in_single_precision(options):
    logits = np.random.default_rng(0).normal(0, 3, (2, 5000)).astype(np.float32)
    exact = [after(rows_of_weights(softmax(row.astype(float))), **options)[0] for row in logits]
    assert after(rows_of_logits(logits), **options) == pytest.approx(np.array(exact), rel=1e-4)


@pytest.mark.parametrize("p", [0.1, 0.6, 0.99])
def test_typical_on_a_row_long_enough_to_skip_its_tail(p):
    q = softmax(np.random.default_rng(0).normal(0, 4, 5000))
    order = np.argsort(abs(-np.log(q) - (-q * np.log(q)).sum()))
    kept = order[: 1 + np.searchsorted(q[order].cumsum(), p)]
    assert set(np.flatnonzero(tt.rescale(q, typical=p).after)) == set(kept)


def test_end_tokens_stay_apart_through_the_chain():
    rows = rows_of_logits(np.log([[0.05, 0.2, 0.35, 0.3, 0.1]]), ends=(1, 3))
    assert after(rows)[0] == pytest.approx([0.05, 0.5, 0.35, 0, 0.1])
    assert after(rows, temperature=0)[0] == pytest.approx([0, 0, 1, 0, 0])
    assert after(rows, top_k=2)[0] == pytest.approx([0, 0.3 / 0.65, 0.35 / 0.65, 0, 0])
    assert after(rows, bias={"B": -math.inf})[0] == pytest.approx([0.1, 0, 0.7, 0, 0.2])
    assert after(rows, [3], presence_penalty=math.log(3))[0] == pytest.approx(np.array([1, 6, 7, 0, 2]) / 16)


def test_xtc_acts_with_its_chance_and_shares_a_tie():
    assert tt.rescale([4, 2, 2, 1, 1], xtc=1, xtc_threshold=0.2).after == pytest.approx([0, *[0.25] * 4])
    model = tt.NgramModel(tt.parse("a\na\na\nb"))
    firsts = Counter(each.tokens[0] for each in tt.generate(model, 20_000, seed=1, xtc=0.4))
    assert firsts["a"] / 20_000 == pytest.approx(0.6 * 0.75, abs=0.015)


def test_mirostat_follows_its_rule_and_is_rewound_with_the_text():
    model, chain = tt.NgramModel(tt.read("cookbook"), 1, smoothing="kneser-ney"), Chain.of(mirostat=3)
    text, mu, sizes = PartialSequence(model, NO_PROMPT, 1, 0), 6.0, []
    chain = chain.with_options(bias={"[EoS]": -math.inf})
    for _ in range(60):
        *_, (_, q), (_, p) = text.stages(chain)
        kept = (-q.logp / math.log(2) <= mu) | (q.logp == q.logp.max())
        assert np.array_equal(np.isfinite(p.logp), kept & (q.multiplicity > 0))
        sizes.append(p.possible()[0])
        text = text.step(chain)
        mu -= 0.1 * (-text.steps[-1].taken.after / math.log(2) - 3)
    rewound = replace(text, steps=text.steps[:30])
    assert rewound.stages(chain)[-1][1].possible()[0] == sizes[30]
    assert rewound.step(chain).steps == text.steps[:31]
    by_hand = rewound.step(chain, model.tokenizer.token_of("[EoS]"))  # whose surprise is infinite
    assert by_hand.steps[-1].memory == rewound.steps[-1].memory


@pytest.mark.parametrize(
    "options",
    [
        {"mirostat": 3},
        {"xtc": 0.5, "dynatemp": 0.5, "top_n_sigma": 4},
        {"dry": 2, "dry_allowed": 1, "no_repeat_ngram": 3, "temperature": 0.3},
        {"presence_penalty": 2, "frequency_penalty": 1, "runtime": "vllm", "mirostat": 4},
        {"repeat_penalty": 2, "penalty_window": 3, "top_k": 5, "order": "top-k"},
    ],
)
@pytest.mark.filterwarnings("ignore:What vllm lacks")
def test_bulk_and_the_stream_agree(options):
    model, chain = tt.NgramModel(tt.read("cookbook"), 1, smoothing="kneser-ney"), Chain.of(**options)
    bulk = tt.generate(model, 150, prompt="Stir the", seed=1, max_tokens=25, **options)
    for number in (0, 1, 77, 149):
        text = PartialSequence(model, model.tokenizer.prompt("Stir the"), 1, number, 25)
        while not text.finished:
            text = text.step(chain)
        assert text.sentence() == bulk[number]


@pytest.mark.parametrize("runtime", [None, "llama.cpp"])
@pytest.mark.parametrize("mirostat", [0, 3])
def test_bulk_and_the_stream_agree_on_logits(runtime, mirostat):
    class Network(LanguageModel):
        """A state is the last token."""

        tokenizer = tt.read("cookbook").tokenizer
        logits = np.random.default_rng(0).normal(0, 2, (len(tokenizer.vocabulary),) * 2).astype(np.float32)

        def start(self, prompt):
            return 0

        def rows(self, states):
            return rows_of_logits(self.logits[states], ends=(1, 5))

        def advance(self, states, tokens):
            return tokens

        def context_of(self, state):
            return [state]

    model, options = Network(), {"runtime": runtime, "mirostat": mirostat, "bias": {"[EoS]": 4}}
    options |= {"repeat_penalty": 1.3, "dry": 1, "top_k": 40, "typical": 0.9, "xtc": 0.5, "dynatemp": 0.3}
    chain = Chain.of(**options)
    (bulk,) = generate(model, 8, Request(chain, 1, NO_PROMPT, 30, wants_likelihood=True))
    assert bulk.ended.sum() > 0
    for number, sentence in enumerate(bulk.sentences()):
        text = PartialSequence(model, NO_PROMPT, 1, number, 30)
        while not text.finished:
            text = text.step(chain)
        assert text.sentence() == sentence and text.batch.model_logprobs == bulk.model_logprobs[number]
