import itertools
import json
import math
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import tui_textgen as tt
from tui_textgen.engine.neural.seq2seq import search
from tui_textgen.engine.neural.seq2seq.loss import cross_entropy_backward
from tui_textgen.engine.neural.seq2seq.model import decoder_inputs
from tui_textgen.engine.neural.seq2seq.network import Network, NetworkConfig
from tui_textgen.engine.neural.seq2seq.trainer import Seq2SeqTrainer, corpus_bleu
from tui_textgen.engine.neural.seq2seq.translation_dataset import TranslationDataset
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.stage import StepContext
from tui_textgen.engine.settings import ARCHITECTURES, ReadOptions
from tui_textgen.engine.text.pairs import Pairs

SENTENCE, FRENCH = "The small black cat sees a red car.", "Le petit chat noir voit une voiture rouge."
TINY = "I see a cat.\tJe vois un chat.\nI see a dog.\tJe vois un chien.\nYou have a cat.\tTu as un chat.\n"


def network(architecture="attention", targets=6):
    torch.manual_seed(3)
    return Network(NetworkConfig(architecture, False, 9, targets, 8, 16, 0.0)).eval()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_learns_three_sentences_and_survives_saving(write, architecture):
    tt.train_translator(write("p.tsv", TINY), output="m", architecture=architecture, seed=1)
    sources, targets = zip(*(line.split("\t") for line in TINY.splitlines()), strict=True)
    model = tt.load_translator("m")
    assert tt.translate(model, sources) == list(targets)
    assert "Zorblax" in tt.translate(model, "I see a Zorblax.")[0]
    assert (tt.attend(model, sources[0])[0].attention is None) == (architecture in ("plain", "bidirectional"))
    assert sorted(path.name for path in Path("m").iterdir()) == ["model.safetensors", "textgen.json"]


def test_adjectives_change_sides_and_attention_follows(translator):
    (output,) = tt.attend(tt.load_translator(translator), SENTENCE)
    aligned = dict(
        zip(output.tokens, np.array(output.source.labels)[output.attention.argmax(1)], strict=True)
    )
    assert output.text == FRENCH and np.allclose(output.attention.sum(1), 1)
    assert [aligned[word] for word in ("chat", "noir", "voiture", "rouge")] == ["cat", "black", "car", "red"]


def test_unknown_words_are_copied_to_their_positions(translator):
    (text,) = tt.translate(tt.load_translator(translator), "The Zorblax sees a red Quux.")
    assert text.split()[1::3] == ["Zorblax", "Quux"] and text.endswith("Quux rouge.")


@given(
    st.lists(
        st.text(max_size=30) | st.sampled_from([".", "*", "[EoS]", "\x00", "a\nb", "word " * 250]), max_size=4
    )
)
def test_any_text_gives_one_line_and_no_marker(translator, texts):
    results = tt.translate(tt.load_translator(translator), texts, temperature=3, method="thermal", seed=1)
    assert len(results) == len(texts)
    assert not any(mark in result for result in results for mark in ("\n", "<unk>", "[SoS]", "\x1b"))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@torch.inference_mode()
def test_a_wide_beam_finds_what_brute_force_finds(architecture):
    net, sources = network(architecture), torch.tensor([[3, 4, 1], [5, 2, 1], [7, 7, 1]])
    found = search.beam_search(net, search.SourceBatch(sources, torch.zeros(3), 3), 50)

    def mean_logp(source, sentence):
        tokens = decoder_inputs([np.array(sentence)])
        outputs = net(source[None], tokens, torch.arange(1))[0]
        steps = (
            search.next_logits(net, outputs[:, i], tokens[:, : i + 1], torch.zeros(1)).log_softmax(1)
            for i in range(len(sentence))
        )
        return sum(float(logp[0, token]) for logp, token in zip(steps, sentence, strict=True)) / len(sentence)

    words = (2, 3, 4)
    every = [(*body, 1) for n in (1, 2) for body in itertools.product(words, repeat=n)]
    every += itertools.product(words, repeat=3)
    for source, result in zip(sources, found, strict=True):
        assert tuple(result) == max(every, key=lambda sentence: mean_logp(source, sentence))


def test_the_written_out_gradient_is_torch_s():
    net, targets = network(targets=7), torch.randint(7, (700,))
    sources, tokens = torch.randint(9, (100, 4)), torch.randint(7, (100, 7))

    def outputs():
        net.zero_grad()
        return net(sources, tokens, torch.arange(100))[0].flatten(0, 1)

    loss = cross_entropy_backward(net.decoder, outputs(), targets)
    ours = [weight.grad.clone() for weight in net.parameters()]
    scores = net.decoder.scores(outputs())
    torch.nn.functional.cross_entropy(scores, targets, label_smoothing=0.1, reduction="sum").backward()
    assert loss == pytest.approx(torch.nn.functional.cross_entropy(scores, targets).item(), rel=1e-5)
    for mine, weight in zip(ours, net.parameters(), strict=True):
        torch.testing.assert_close(mine, weight.grad, atol=1e-3, rtol=1e-3)


def test_sampling_follows_the_chain(translator):
    model = tt.load_translator(translator)
    assert tt.translate(model, SENTENCE, temperature=0) == tt.translate(model, SENTENCE, beam=1) == [FRENCH]
    assert "rouge" not in tt.translate(model, SENTENCE, bias={"rouge": -math.inf}, seed=1)[0]
    hot = tt.translate(model, [SENTENCE] * 600, temperature=2, seed=1)
    assert hot[:5] == tt.translate(model, [SENTENCE] * 5, temperature=2, seed=1)
    first = np.exp(model.rows_along(tt.attend(model, SENTENCE)[0])[0].logp / 2)
    expected = first[model.target.token_of("Le")] / first.sum()
    assert 0.2 < expected < 0.9
    assert Counter(text.split()[0] for text in hot)["Le"] / 600 == pytest.approx(expected, abs=0.07)


def test_held_out_pairs_share_no_source_with_training():
    sources = [form.format(f"w{n} x{n % 7}") for n in range(200) for form in ("{}.", "{}!", "{}")]
    sources[::3] = map(str.capitalize, sources[::3])
    dataset = TranslationDataset(
        Pairs(sources, [f"t{n} u" for n in range(600)]), None, ReadOptions(), "attention"
    )
    assert dataset.size == 570 and [len(own) for own in dataset.validation.references] == [3] * 10
    vocabulary = set(dataset.model.source.words)
    assert not any(source.labels[0].lower() in vocabulary for source in dataset.validation.sources)


def test_validation_pairs_are_taken_out_of_training():
    pairs, valid = Pairs(["a b", "c d", "e f"], ["A B", "C D", "E F"]), Pairs(["C d."], ["x y"])
    assert TranslationDataset(pairs, valid, ReadOptions(), "plain").size == 2


def test_pairs_that_are_too_long_are_counted_or_leave_nothing():
    long = "word " * 201
    dataset = TranslationDataset(Pairs(["a b", "c"], ["A B", long]), None, ReadOptions(), "plain")
    assert (dataset.size, dataset.notices) == (1, ["Skipped 1 pair of more than 200 tokens."])
    with pytest.raises(tt.TextgenError, match="No pair is left"):
        TranslationDataset(Pairs([long], ["A"]), None, ReadOptions(), "plain")


def test_bleu_by_hand():
    # 5/6, 3/5, 2/4 and 1/3 of the n-grams match; the second reference adds nothing, but has the same length.
    answer, references = list("abcdxf"), [list("abcdefg"), list("zzzzzz")]
    assert corpus_bleu([answer], [references]) == pytest.approx(100 * (5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25)


def test_the_budget_ends_a_run(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(
        "tui_textgen.engine.neural.seq2seq.trainer.time", type("Clock", (), {"monotonic": ticks.__next__})
    )
    trainer = Seq2SeqTrainer(TranslationDataset(Pairs(["a b"], ["c d"]), None, ReadOptions(), "plain"), 1, 0)
    reports = list(trainer.train())
    assert 55 <= trainer.seconds <= 60 and reports[-1].done == 1 and reports[-1].validation.is_new


def test_the_command_line(cli, translator):
    piped = f"{SENTENCE}\r\n\nwe want this blue hat\nI see the dog. You see a cat.".encode("utf-16")
    expected = [FRENCH, "", "Nous voulons ce chapeau bleu.", "Je vois le chien. Tu vois un chat."]
    assert cli("translate", translator, stdin=piped).lines == expected
    assert cli("translate", translator, stdin=b"").lines == []
    assert cli("translate", translator, SENTENCE, "--beam", "2").lines == [FRENCH]
    assert cli("translate", translator, SENTENCE, "-T", "50", "--seed", "1").lines != [FRENCH]
    assert "one of the two" in cli("translate", translator, "x", "-T", "1", "--beam", "2").err
    assert "holds a translator" in cli("caption", translator, "x.png").err
    assert "textgen.json" in cli("translate", ".", "x").err
    assert "translate" in cli("generate", translator).err


def interrupt_after(monkeypatch, steps):
    step = Seq2SeqTrainer._step

    def stopping(self, *arguments):
        if self.steps == steps:
            raise KeyboardInterrupt
        return step(self, *arguments)

    monkeypatch.setattr(Seq2SeqTrainer, "_step", stopping)


@pytest.mark.parametrize("steps", [2, 120])
def test_an_interrupted_run_keeps_its_model(cli, write, monkeypatch, steps):
    interrupt_after(monkeypatch, steps)
    result = cli("train-translator", write("p.tsv", TINY), "-o", "m")
    assert result.status == 130 and "is in m." in result.err
    assert len(cli("translate", "m", "I see a cat.").lines) == 1


def test_an_interrupt_keeps_the_training_since_the_last_validation(cli, write, monkeypatch):
    # Only the first validation is run.
    monkeypatch.setattr("tui_textgen.engine.neural.seq2seq.trainer._VALIDATION_SHARE", 0)
    interrupt_after(monkeypatch, 200)
    cli("train-translator", write("p.tsv", TINY), "-o", "m", "--seed", "1")
    assert cli("translate", "m", "You have a cat.").lines == ["Tu as un chat."]


def test_only_a_finished_run_replaces_a_model(cli, write, monkeypatch, translator):
    shutil.copytree(translator, "m")
    with monkeypatch.context() as patch:
        interrupt_after(patch, 60)
        assert "m-unfinished" in cli("train-translator", write("p.tsv", TINY), "-o", "m").err
    assert cli("translate", "m", SENTENCE).lines == [FRENCH]
    result = cli("train-translator", "p.tsv", "-o", "m", "--json")
    assert result.json[0]["examples"] == 3 and "loss" in result.err and "BLEU" in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["m", "m-unfinished", "p.tsv"]
    assert len(tt.load_translator("m").target) < 20


def test_other_people_s_files_are_not_overwritten(cli, write):
    write("theirs/model.safetensors", b"precious")
    assert "other program" in cli("train-translator", "phrasebook", "-o", "theirs").err
    assert "is a file" in cli("train-translator", "phrasebook", "-o", write("file", "x")).err


def test_a_damaged_mixed_or_newer_model_is_refused(cli, translator):
    shutil.copytree(translator, "m")
    details = json.loads(Path("m/textgen.json").read_text())
    words = details["target"]["words"]
    words[5], words[6] = words[6], words[5]
    Path("m/textgen.json").write_text(json.dumps(details))
    assert "damaged" in cli("translate", "m", "x").err
    Path("m/textgen.json").write_text(json.dumps(details | {"version": 2}))
    assert "newer" in cli("translate", "m", "x").err


def test_the_repeat_penalty_acts_on_the_decoder_s_logits():
    logits, used = torch.tensor([[3.0, 2, 1, 0.5, -0.5]]) + torch.tensor([[0.0], [-4]]), [[0, 0, 4]] * 2
    context = StepContext(int, history=np.array(used))
    after = Chain.of(repeat_penalty=1.5).run(search.rows_of(logits), context)[-1][1]
    expected = transformers.RepetitionPenaltyLogitsProcessor(1.5)(torch.tensor(used), logits).softmax(1)
    assert np.exp(after.at(np.arange(5))) == pytest.approx(expected.numpy(), abs=0.003)  # less what is faded
