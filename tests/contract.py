"""What every language model must do. Each check compares two of the model's own answers."""

import math
import warnings

import numpy as np
import pytest
from driver import headless

import tui_textgen as tt
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.remainder import remainder_of
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.text.vocabulary import EOS

OPTIONS = {"temperature": 0.8, "top_p": 0.95, "bias": {"a": -0.5}}


def check_contract(model, prompt="I"):
    warnings.filterwarnings("ignore", "Only the top")
    tokenizer, start = model.tokenizer, model.start(model.tokenizer.prompt(prompt).context)

    # Rows are distributions over the vocabulary, and do not depend on their batch.
    first = model.rows(np.array([start]))
    assert first.size == len(tokenizer.vocabulary)
    assert first.total(np.exp(first.logp)) + math.exp(remainder_of(first)) == pytest.approx([1], abs=1e-5)
    every = np.arange(first.size)
    tokens = np.array([token for token in np.argsort(-first.at(every)[0])[:3] if token != EOS])
    states = model.advance(np.full(len(tokens), start), tokens)
    together = model.batch_rows(states)(slice(None)).at(every)
    for state, token, row in zip(states, tokens, together, strict=True):
        assert model.rows(np.array([state])).at(every)[0] == pytest.approx(row, abs=1e-4)
        assert model.is_ready(int(state)) and model.context_of(int(state))[-1:] in ([token], [])
    assert not model.state_count or states.max() < model.state_count

    # Bulk generation, the stream and `next` agree.
    sentences = tt.generate(model, 3, prompt=prompt, seed=1, max_tokens=8, **OPTIONS)
    sequence = PartialSequence(model, tokenizer.prompt(prompt), 1, 2, 8)
    while not sequence.finished:
        sequence = sequence.step(Chain.of(**OPTIONS))
    assert sequence.sentence().tokens == sentences[2].tokens
    assert sequence.sentence().logprob == pytest.approx(sentences[2].logprob, abs=1e-3)
    shown = {each.token: each.after for each in tt.next_token(model, prompt, top=0, **OPTIONS).candidates}
    assert math.log(shown[sequence.steps[0].taken.word]) == pytest.approx(
        sequence.steps[0].taken.after, abs=1e-4
    )

    # A score uses the probabilities of the rows, which leave out only the unknown word's share.
    before = {each.token: each.before for each in tt.next_token(model, prompt, top=0).candidates}
    token = tokenizer.prompt(f"{prompt} have").tokens[len(tokenizer.prompt(prompt).ids)]
    scored = [each for each in tt.score(model, f"{prompt} have").by_token() if each.token == token][-1]
    assert 0.8 * before[token] < math.exp(scored.logprob) < 1.001 * before[token]

    # It writes passages.
    (passage,) = tt.generate(model, prompt=prompt, seed=1, sentences=2, max_tokens=2000, **OPTIONS)
    assert not passage.truncated and (tokenizer.is_endless or passage.tokens.count("[EoS]") == 1)

    # What it declares is there.
    assert (sentences[0].novel is None) == (model.corpus is None)
    if model.has_table:
        table = model.transitions()
        row, column = table.find(prompt)
        assert table.rows.ids[row] == start
        assert tokenizer.vocabulary.words[table.columns.ids[column]] == max(before, key=before.get)


def check_source(source, prompt="I"):
    check_contract(model := tt.load_model(source), prompt)
    with headless(source, prompt=prompt, max_tokens=8) as session:
        assert session.write(2) == tt.generate_texts(model, 2, prompt=prompt, seed=1, max_tokens=8)
