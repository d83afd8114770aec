"""The same contract, for every kind of model. The pretrained ones are with the neural tests."""

import pytest
from contract import check_contract, check_source
from top_five import TopFive

import tui_textgen as tt
from tui_textgen.engine.embedding import vector_trainer
from tui_textgen.engine.settings import OBJECTIVES, SMOOTHINGS, EmbeddingOptions
from tui_textgen.engine.vectors.model import VectorModel


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_counted_models(smoothing):
    check_contract(tt.NgramModel(tt.read("pen"), 1, smoothing=smoothing))


@pytest.mark.parametrize("name", ["m.npz", "m.arpa"])
def test_saved_models(name):
    tt.save_model(tt.NgramModel(tt.read("pen"), 1), name)
    check_source(name)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_word_vectors(objective):
    trainer = vector_trainer(tt.read("pen"), EmbeddingOptions(objective=objective, next_word=True, seed=1))
    list(trainer.train())
    check_contract(VectorModel(trainer))


def test_a_model_of_five_tokens():
    check_contract(TopFive("pen"))


def test_scoring_from_rows_equals_the_ngram_models_own_way():
    text = "I buy a pen. I have a dog.\n\nI have a pen."
    assert tt.score(TopFive("pen"), text).logp == pytest.approx(
        tt.score(tt.NgramModel(tt.read("pen")), text).logp
    )
