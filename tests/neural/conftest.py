"""Tiny networks and images, all made here, so that few tests need a download."""

import random

import pytest

import tui_textgen as tt

torch = pytest.importorskip("torch", reason="the neural extra is not installed")
transformers = pytest.importorskip("transformers", reason="the neural extra is not installed")

from drawing import COLOURS, SIDES, drawn  # noqa: E402


def byte_tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=["<end>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(tt.read("lighthouse").texts(), trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<end>", bos_token="<end>"
    )


@pytest.fixture(scope="session")
def causal(tmp_path_factory):
    """Makes a model of random weights, and gives its folder."""
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "vocab_size": 400, "initializer_range": 0.3}
    ends = {"bos_token_id": 0, "eos_token_id": 0}
    attention = {"num_attention_heads": 2, "max_position_embeddings": 64}
    extras = {
        "gpt2": attention,
        "openai-gpt": attention,
        "llama": attention | {"intermediate_size": 48},
        "mistral": attention | {"intermediate_size": 48, "num_key_value_heads": 1, "sliding_window": 4},
        "mamba": {},
        "rwkv": {"context_length": 64, "rescale_every": 1},
        "mpt": {"n_heads": 2, "max_seq_len": 64},
        "roberta": attention | {"is_decoder": True, "max_position_embeddings": 66, "intermediate_size": 48},
        "recurrent_gemma": {"num_attention_heads": 2, "lru_width": 32, "intermediate_size": 48}
        | {"block_types": ["recurrent", "attention"], "attention_window_size": 8},
        "phi3": attention
        | {"intermediate_size": 48, "pad_token_id": 0, "original_max_position_embeddings": 8}
        | {"rope_parameters": {"rope_type": "longrope", "short_factor": [1.0] * 8, "long_factor": [5.0] * 8}},
    }
    made = {}

    def causal(kind="gpt2"):
        if kind not in made:
            torch.manual_seed(0)
            config = transformers.AutoConfig.for_model(kind, **sizes | ends | extras[kind])
            made[kind] = tmp_path_factory.mktemp(kind)
            transformers.AutoModelForCausalLM.from_config(config).save_pretrained(made[kind])
            byte_tokenizer().save_pretrained(made[kind])
        return made[kind]

    return causal


@pytest.fixture(scope="session")
def cnn(tmp_path_factory):
    """Even with random weights, it tells colours apart."""
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("cnn")
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1], layer_type="basic"
    )
    transformers.ResNetModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def album(tmp_path_factory):
    """Every colour is as common as any other, so text alone could only guess."""
    folder, rng, lines = tmp_path_factory.mktemp("album"), random.Random(0), []
    for number in range(72):
        colour, side = list(COLOURS)[number % 4], SIDES[number // 4 % 2]
        drawn(colour, side, rng).save(folder / f"{number}.png")
        lines += [f"{number}.png#0\tA {colour} ball .", f"{number}.png#1\tA {colour} ball ."]
    (folder / "captions.txt").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="session")
def captioner(tmp_path_factory, album, cnn):
    folder = tmp_path_factory.mktemp("models") / "captioner"
    tt.train_captioner(album, album / "captions.txt", output=folder, image_model=cnn, seed=1)
    return folder


@pytest.fixture(scope="session")
def translator(tmp_path_factory):
    """Trained for a number of steps, and not of seconds, so that a slow machine gets the same one."""
    from tui_textgen.engine.neural.seq2seq.runs import translator_trainer
    from tui_textgen.engine.neural.seq2seq.saved import save_network
    from tui_textgen.engine.settings import ReadOptions, Seq2SeqOptions

    trainer = translator_trainer(["phrasebook"], (), ReadOptions(), Seq2SeqOptions(minutes=1000, seed=1))
    trainer.dataset.max_epochs = 8
    for _ in trainer.train():
        pass
    save_network(trainer.best, folder := tmp_path_factory.mktemp("models") / "translator")
    return folder
