"""What a released version wrote still opens, and gives the answers that it gave."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from driver import playground

import tui_textgen as tt

FOLDER = Path(__file__).parent / "released" / "0.1.0"
ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())


def assert_same_neighbours(found, expected, tolerance):
    assert [each.word for each in found] == [word for word, _ in expected]
    assert [each.similarity for each in found] == pytest.approx([x for _, x in expected], abs=tolerance)


@pytest.fixture
def image_model():
    pytest.importorskip("torch", reason="the neural extra is not installed")
    try:
        tt.label(tt.load_vectors(FOLDER / "grounded.npz"), FOLDER / "red.png")
    except tt.TextgenError as error:
        if "Cannot download" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize("name", ANSWERS["models"])
def test_ngram_models(name):
    model, expected = tt.load_model(FOLDER / name), ANSWERS["models"][name]
    assert tt.score(model, expected["test"]).perplexity == pytest.approx(expected["perplexity"])
    sentences = tt.generate(model, 5, seed=1, temperature=0.9, top_p=0.95, repeat_penalty=1.2)
    assert [[each.text, each.novel] for each in sentences] == expected["sentences"]


@pytest.mark.parametrize("name", ANSWERS["vectors"])
def test_vectors(name):
    vectors, expected = tt.load_vectors(FOLDER / name), ANSWERS["vectors"][name]
    assert (vectors.words, len(vectors.losses)) == (expected["words"], expected["losses"])
    assert_same_neighbours(vectors.similar("Owls", 3), expected["near Owls"], 1e-5)


def test_vectors_with_images(image_model):
    vectors = tt.load_vectors(FOLDER / "grounded.npz")
    for image, expected in ANSWERS["labels"].items():
        # Some processors compute the features in bfloat16.
        assert_same_neighbours(tt.label(vectors, FOLDER / image, 2), expected, 0.03)


def test_a_captioner(image_model):
    images = [FOLDER / name for name in ANSWERS["captions"]]
    assert tt.caption(tt.load_captioner(FOLDER / "captioner"), images) == list(ANSWERS["captions"].values())


def test_a_translator():
    pytest.importorskip("torch", reason="the neural extra is not installed")
    translator, (texts, expected) = (
        tt.load_translator(FOLDER / "translator"),
        zip(*ANSWERS["translations"].items(), strict=True),
    )
    assert tt.translate(translator, texts) == list(expected)
    assert tt.attend(translator, texts[0])[0].attention == pytest.approx(
        np.array(ANSWERS["attention"]), abs=2e-4
    )


async def test_a_draft_and_preferences(write, monkeypatch):
    monkeypatch.setenv("TEXTGEN_TUI_STATE", shutil.copytree(FOLDER / "state", "state"))
    path = write("notes.txt", "Café owls hunt.\r\n".encode("cp1252"))
    async with playground() as ui:
        assert ui.app.theme == "textgen-light"
        await ui.sees("Edits to notes.txt")
        await ui.press("r")
        await ui.sees("Old Café owls hunt.", "edited")
        await ui.press("ctrl+s")
        await ui.sees("Saved notes.txt")
    assert path.read_bytes() == "Old Café owls hunt.\r\n".encode("cp1252")
