import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from drawing import COLOURS, SIDES, drawn
from PIL import Image

import tui_textgen as tt
from tui_textgen.engine.neural.grounding import ground, words_shown
from tui_textgen.engine.neural.pictures import Eye, thumbnail
from tui_textgen.engine.settings import Training
from tui_textgen.engine.text.captions import Captions
from tui_textgen.engine.vectors.visual import margin_gradients


def fresh(colour, side="left", name=None):
    drawn(colour, side, random.Random(f"{colour}{side}")).save(name := name or f"{colour}-{side}.png")
    return name


def test_every_kind_of_picture_looks_the_same():
    upright = Image.open(fresh("red"))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90).save("turned.jpg", exif=exif, quality=98, subsampling=0)
    upright.save("same.webp", lossless=True)
    upright.convert("CMYK").save("print.jpg", quality=98)
    upright.quantize().save("palette.png")
    for name in ("turned.jpg", "same.webp", "print.jpg", "palette.png"):
        assert np.abs(thumbnail(Path(name)) - np.asarray(upright, float)).mean() < 2, name
    Image.new("RGBA", (4, 4), (255, 0, 0, 0)).save("clear.png")
    Image.new("LA", (4, 4), (10, 255)).save("grey.png")
    Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save("deep.png")
    assert [thumbnail(Path(name))[0, 0].tolist() for name in ("clear.png", "grey.png", "deep.png")] == [
        [level] * 3 for level in (255, 10, 100)
    ]


def test_features_are_cached_by_content_and_model(cnn, monkeypatch, tmp_path):
    monkeypatch.setenv("TEXTGEN_TUI_CACHE", str(tmp_path / "cache"))
    (first,) = Eye(str(cnn)).look([Path(fresh("red"))])
    shutil.copy("red-left.png", "copy.png")
    eye = Eye(str(cnn))
    assert np.array_equal(eye.look([Path("copy.png")])[0], first) and "_network" not in vars(eye)
    assert first.shape == (49, 32)
    assert not np.array_equal(eye.look([Path(fresh("blue", name="copy.png"))])[0], first)
    for kept in tmp_path.glob("cache/**/*.npy"):
        kept.write_bytes(kept.read_bytes()[:200])
    assert np.array_equal(eye.look([Path("red-left.png")])[0], first)
    other = eye._network
    next(other.parameters()).mul_(2)
    other.save_pretrained("other")
    assert not np.array_equal(Eye("other").look([Path("red-left.png")])[0], first)


def test_a_captioner_learns_from_the_picture_and_looks_at_the_ball(captioner):
    model, shares = tt.load_captioner(captioner), []
    for colour in COLOURS:
        for side in SIDES:
            (output,) = tt.attend(model, fresh(colour, side))
            assert output.text == f"A {colour} ball."
            weights = output.attention[1].reshape(7, 7)
            shares.append((weights[:, :4] if side == "left" else weights[:, 3:]).sum())
    assert np.mean(shares) > 0.7  # even attention would give 4/7


def test_the_caption_command(cli, captioner, write):
    write("broken.jpg", b"not a picture")
    result = cli("caption", captioner, f"./{fresh('red')}", "broken.jpg", fresh("blue"))
    assert result.lines == ["./red-left.png\tA red ball.", "blue-left.png\tA blue ball."]
    assert result.status == 1 and "broken.jpg is not a whole" in result.err
    assert (
        cli("caption", captioner, "red-left.png", "-T", "100", "--seed", "1").out
        != "red-left.png\tA red ball.\n"
    )


def test_bad_pictures_and_captions_are_named_and_training_goes_on(cli, album, cnn, write):
    shutil.copytree(album, "photos")
    write("photos/3.png", (album / "3.png").read_bytes()[:100])
    write("photos/uncaptioned.png", b"never opened")
    Path("photos/5.png").unlink()
    arguments = (
        "photos",
        "photos/captions.txt",
        "-o",
        "m",
        "--image-model",
        cnn,
        "--minutes",
        "0.005",
        "--json",
    )
    result = cli("train-captioner", *arguments)
    assert "2 captions with no picture: 5.png" in result.err and "1 unreadable picture: 3.png" in result.err
    assert (
        result.json[0]["examples"] == 2 * (70 - result.json[0]["held_out"])
        and result.json[0]["held_out"] == 3
    )


def test_which_words_a_picture_grounds():
    captions = Captions({"a": ["A dog, a dog runs.", "The Dog sits.", "The cat."], "b": ["Two cats!"]})
    assert words_shown(captions) == {"a": ["dog", "the"], "b": ["two", "cats"]}


def test_the_margin_loss_and_its_gradients_are_torch_s():
    torch.manual_seed(0)
    words, projection = (
        torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in ((9, 4), (4, 6))
    )
    visual = torch.nn.functional.normalize(torch.randn(9, 6, dtype=torch.float64))
    others = (np.arange(9)[:, None] + [1, 4, 4]) % 9
    cosine, mapped = torch.nn.functional.cosine_similarity, words @ projection
    loss = (0.5 - cosine(mapped, visual)[:, None] + cosine(mapped[:, None], visual[others], 2)).relu().sum()
    loss.backward()
    mean, *gradients = margin_gradients(
        words.detach().numpy(), projection.detach().numpy(), visual.numpy(), others
    )
    assert mean == pytest.approx(loss.item() / 9)
    assert np.allclose(gradients[0], words.grad) and np.allclose(gradients[1], projection.grad)


@pytest.fixture
def shelves():
    """Text pairs each colour with a synonym that has no pictures, and says nothing of their looks."""
    rng, lines = random.Random(0), []
    for colour, synonym in zip(COLOURS, ("crimson", "emerald", "azure", "golden"), strict=True):
        Path("photos", colour).mkdir(parents=True)
        for number in range(4):
            drawn(colour, SIDES[number % 2], rng).save(f"photos/{colour}/{number}.jpg")
        for word in (colour, synonym) * 100:
            company = [f"{colour[0]}{rng.randrange(12)}" for _ in range(4)]
            lines.append(" ".join([*company[:2], word, *company[2:]]))
    rng.shuffle(lines)
    Path("text.txt").write_text("\n".join(lines))


def test_a_visual_vector_is_the_mean_of_its_pictures(shelves, cnn):
    grounding = ground(Training(images="photos", image_model=cnn))
    own = np.mean(Eye(str(cnn)).look(sorted(Path("photos/red").iterdir())), (0, 1), dtype=float)
    assert np.allclose(grounding.visual["red"] + grounding.centre, own, atol=1e-4)


def test_vectors_label_new_pictures_even_with_words_that_had_none(cli, shelves, cnn):
    result = cli(
        "embed", "text.txt", "--images", "photos", "--image-model", cnn, "-o", "v.npz", "--seed", "1"
    )
    assert "4 of 56 words have pictures" in result.err
    synonyms = ("crimson", "emerald", "azure", "golden")
    for colour, synonym in zip(COLOURS, synonyms, strict=True):
        ranked = [
            each["word"] for each in cli("similar", "v.npz", fresh(colour), "--top", "0", "--json").json[0]
        ]
        assert next(word for word in ranked if word in COLOURS) == colour
        assert next(word for word in ranked if word in synonyms) == synonym
    assert tt.label(tt.load_vectors("v.npz"), fresh("yellow"), 1)[0].word == ranked[0]
    tt.embed(tt.read("text.txt"), epochs=1).save("plain.npz")
    assert "--images" in cli("similar", "plain.npz", "red-left.png").err
    assert (
        "At least two words"
        in cli("embed", "pen", "--images", "photos", "--image-model", cnn, "-o", "w.npz").err
    )
    assert "needs --images" in cli("embed", "pen", "--captions", "text.txt", "-o", "w.npz").err
