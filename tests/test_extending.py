"""A sampler or a model that is defined here, and nowhere else, works in every interface."""

import math
import re
import shlex
from collections import Counter
from dataclasses import fields

import numpy as np
import pytest
from driver import playground
from top_five import KIND

import tui_textgen as tt
from tui_textgen.api import keywords
from tui_textgen.engine.registry import KINDS
from tui_textgen.engine.sampling.chain import parameters
from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.stage import STAGES, Needs, Stage
from tui_textgen.engine.settings import Constraints, EmbeddingOptions, ReadOptions

TEXT = "a a a b\na b b a\nb a a"


@pytest.fixture
def no_stutter():
    class NoStutter(Stage):
        name, position, needs = "no stutter", 25, Needs.HISTORY

        stutter: float = Number(
            default=1.0, low=0, high=1, steps=(0, 0.5, 1), help="Scale the last token."
        ).field()

        def apply(self, rows, context):
            shares = np.ones(len(rows.logp))
            if context.history.shape[1]:
                shares[rows.entries_of(np.arange(len(rows)), context.history[:, -1])] = self.stutter
            return rows.keeping(shares)

    yield
    STAGES.remove(NoStutter)


@pytest.fixture
def top_five():
    KINDS.append(KIND)
    yield
    KINDS.remove(KIND)


def stutters(texts):
    return sum(bool(re.search(r"a a|b b", text)) for text in texts)


def test_a_new_sampler_in_the_library_and_in_bulk(no_stutter):
    model = tt.NgramModel(tt.parse(TEXT))
    # After a come a three times, b twice and the end twice.
    after = {each.token: each.after for each in tt.next_token(model, "a", stutter=0.5).candidates}
    assert after == pytest.approx({"a": 1.5 / 5.5, "b": 2 / 5.5, "[EoS]": 2 / 5.5})
    assert (
        stutters(tt.generate_texts(model, 5000, seed=1, stutter=0))
        == 0
        < stutters(tt.generate_texts(model, 50, seed=1))
    )
    with pytest.raises(tt.TextgenError, match="`stutter` must be from 0 to 1"):
        tt.generate(model, stutter=2)


def test_a_new_sampler_among_the_options(no_stutter, cli, write):
    write("a.txt", TEXT)
    assert "Scale the last token." in cli("generate", "--help").out
    assert "--stutter" not in cli("rescale", "--help").out  # bare weights have no history
    assert "no stutter 0.5" in cli("next", "a.txt", "--stutter", 0.5).out
    lines = cli("generate", "a.txt", "--stutter", 0, "-n", 100).lines
    assert len(lines) == 100 and not stutters(lines)


async def test_a_new_sampler_in_the_chain_pane_the_stream_and_the_command(no_stutter, cli, write):
    async with playground(write("a.txt", TEXT)) as ui:
        await ui.press("k", *["up"] * 5)
        await ui.sees("▸ stutter", "Scale the last token.")
        await ui.press("left", "left", ".")
        await ui.sees("+ no stutter 0", "✕")
        ui.session.stream.step(200)
        await ui.press("y")
        streamed = [sentence.text for sentence in ui.session.stream.history.sentences]
    assert "--stutter 0" in ui.app.clipboard and not stutters(streamed)
    assert cli(*shlex.split(ui.app.clipboard)[1:]).lines == streamed


def test_a_need_that_was_not_declared_fails_and_never_passes_in_silence():
    class Forgetful(Stage):
        name, position = "forgetful", 25

        forget: float = Number(default=0, low=0, steps=(0, 1), help="").field()

        def apply(self, rows, context):
            return rows.listing(*context.history_pairs())

    try:
        with pytest.raises(AssertionError, match=r"Needs\.HISTORY"):
            tt.generate(tt.NgramModel(tt.read("pen")), forget=1, repeat_penalty=2)
    finally:
        STAGES.remove(Forgetful)


def test_the_typed_keywords_are_the_declared_ones():
    def names(*kinds):
        return {field.name for kind in kinds for field in fields(kind)}

    assert keywords.RescaleKeywords.__optional_keys__ == set(parameters(sentences=False))
    assert keywords.GenerateKeywords.__optional_keys__ == {*parameters(), *names(Constraints)}
    assert keywords.ReadKeywords.__optional_keys__ == names(ReadOptions)
    assert keywords.EmbedKeywords.__optional_keys__ == names(EmbeddingOptions)


def test_a_model_of_five_tokens_in_the_commands(top_five, cli, write):
    items = list(tt.read("lighthouse").items())
    first = Counter(item[0] for item in items).most_common(5)
    (shown,) = cli("next", "top5:lighthouse", "--top", 0, "--json").json
    expected = {word: count / len(items) for word, count in first}
    assert {each["token"]: each["before"] for each in shown["candidates"]} == pytest.approx(expected)
    written = cli("generate", "top5:lighthouse", "-n", 200, "--seed", 1, "--json").json
    assert {each["tokens"][0] for each in written} == set(expected)
    # On pen no row has more than five tokens, so it is the bigram model: 1 × ⅓ × 1 × ⅔ × 1.
    (score,) = cli("score", "top5:pen", "--test", write("t.txt", "I buy a pen."), "--json").json
    assert score["perplexity"] == pytest.approx(math.pow(9 / 2, 1 / 5))
    assert "needs the logits" in cli("generate", "top5:pen", "--repeat-penalty", 2).err


async def test_a_model_of_five_tokens_in_the_playground(top_five):
    async with playground("top5:pen", prompt="I") as ui:
        await ui.sees("Prompt", "Candidates", "I → have", ".667 → .667")
        await ui.press(*"....+")
        await ui.sees("• I ", "T = 1.25")
        await ui.press("i")
        await ui.sees("Steer", "before → after")
        await ui.press("s")
        await ui.sees("diversity")
        await ui.press("l", *"I buy a pen.")
        await ui.sees("perplexity 1.35")
        await ui.press("escape", "k", *["down"] * 7, "right")
        await ui.sees("needs the logits", "repeat penalty ✕")
        await ui.press("0", ".")
        await ui.sees("Stages · after")
        await ui.sees_no("needs the logits")
