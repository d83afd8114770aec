"""The library leaves its caller's process as it was."""

import os
import subprocess
import sys

import huggingface_hub
import pytest
import torch
import transformers

import tui_textgen as tt


def settings():
    return (
        transformers.logging.get_verbosity(),
        transformers.logging.is_progress_bar_enabled(),
        transformers.logging.set_tqdm_hook(None),
        huggingface_hub.logging.get_verbosity(),
        huggingface_hub.utils.are_progress_bars_disabled(),
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
        dict(os.environ),
    )


def test_opening_and_training_change_no_setting(causal, translator, album, cnn, capfd):
    folder = causal("mamba")  # which transformers warns about as it runs
    capfd.readouterr()
    before = settings()
    tt.generate(tt.load_model(f"hf:{folder}"), 2, max_tokens=3, seed=1)
    with pytest.raises(tt.TextgenError):
        tt.load_model(f"hf:{cnn}")
    tt.load_translator(translator)
    tt.train_translator("phrasebook", minutes=0.001, seed=1)
    tt.train_captioner(album, album / "captions.txt", image_model=cnn, minutes=0.001)
    assert settings() == before
    assert capfd.readouterr() == ("", "")


def test_importing_sets_no_environment_variable():
    script = "import os; old = dict(os.environ); import tui_textgen.engine.neural; print(old == os.environ)"
    clean = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    assert subprocess.check_output([sys.executable, "-c", script], env=clean, text=True).strip() == "True"
