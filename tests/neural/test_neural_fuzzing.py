import json
import random
import shutil
from pathlib import Path

import pytest
import safetensors.torch
from drawing import drawn
from fuzzing import damaged_bytes, damaged_json, fuzz

import tui_textgen as tt
from tui_textgen.engine.neural.images import thumbnail
from tui_textgen.engine.neural.seq2seq.saved import _digest


def translates(_):
    assert len(tt.translate(tt.load_translator("m"), "I see a Zorblax.", beam=1)) == 1


def test_a_translator_s_weights(translator):
    shutil.copytree(translator, "m")
    fuzz(
        Path("m/model.safetensors"),
        lambda data, rng: damaged_bytes(data[:3000], rng) + data[3000:],
        translates,
    )


def test_a_translator_s_details_even_with_a_matching_digest(translator):
    shutil.copytree(translator, "m")
    weights = safetensors.torch.load_file(translator / "model.safetensors")

    def damage(data, rng):
        details = damaged_json(json.loads(data), rng)
        Path("m/model.safetensors").write_bytes(
            safetensors.torch.save(weights, {"details": _digest(details)})
        )
        return json.dumps(details).encode()

    fuzz(Path("m/textgen.json"), damage, translates)


@pytest.mark.parametrize("name", ["p.jpg", "p.png", "p.webp"])
def test_images(name):
    drawn("red", "left", random.Random(0)).save(name)
    fuzz(Path(name), damaged_bytes, thumbnail)
