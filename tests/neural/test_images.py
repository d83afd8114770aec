import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from drawing import COLOURS, SIDES, drawn
from PIL import Image

import tui_textgen as tt
from tui_textgen.engine.neural.grounding import ground, words_shown
from tui_textgen.engine.neural.images import ImageEncoder, thumbnail
from tui_textgen.engine.settings import EmbeddingOptions
from tui_textgen.engine.text.captions import Captions
from tui_textgen.engine.vectors.visual import margin_gradients


def fresh(colour, side="left", name=None):
    drawn(colour, side, random.Random(f"{colour}{side}")).save(name := name or f"{colour}-{side}.png")
    return name


def test_every_kind_of_image_decodes_alike():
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
    (first,) = ImageEncoder(str(cnn)).encode([Path(fresh("red"))])
    shutil.copy("red-left.png", "copy.png")
    image_encoder = ImageEncoder(str(cnn))
    assert np.array_equal(image_encoder.encode([Path("copy.png")])[0], first) and "_network" not in vars(
        image_encoder
    )
    assert first.shape == (49, 32)
    assert not np.array_equal(image_encoder.encode([Path(fresh("blue", name="copy.png"))])[0], first)
    for kept in tmp_path.glob("cache/**/*.npy"):
        kept.write_bytes(kept.read_bytes()[:200])
    assert np.array_equal(image_encoder.encode([Path("red-left.png")])[0], first)
    other = image_encoder._network
    next(other.parameters()).mul_(2)
    other.save_pretrained("other")
    assert not np.array_equal(ImageEncoder("other").encode([Path("red-left.png")])[0], first)


_VIT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
_VIT |= {"patch_size": 32, "initializer_range": 0.2}
_TOWERS = {"text_config": _VIT | {"vocab_size": 9}, "vision_config": _VIT}
_EFFICIENT = {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128, "initializer_range": 0.4}
_MOBILE = {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7, "initializer_range": 0.2}
NETWORKS = {  # the config, the processor, and the side of its images
    "mobilevit": (_MOBILE, "MobileViT", 256),
    "efficientnet": (_EFFICIENT, "EfficientNet", 224),
    "vit": (_VIT | {"image_size": 384}, "ViT", 384),
    "vit_mae": (_VIT, "ViT", 224),
    "clip": (_TOWERS, "CLIP", 224),
    "siglip": (_TOWERS, "Siglip", 224),
}


def saved_network(kind):
    settings, name, side = NETWORKS[kind]
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **settings))
    size = {"shortest_edge": side} if name in ("MobileViT", "CLIP") else {"height": side, "width": side}
    processor = getattr(transformers, f"{name}ImageProcessorPil")(size=size)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):  # so that an image does not fade out on its way through
            layer.reset_parameters()
            layer.momentum = 1
    if kind in ("mobilevit", "efficientnet"):
        network.train()(torch.randn(2, 3, 64, 64))
    network.save_pretrained("net")
    processor.save_pretrained("net")
    Image.open(fresh("red")).convert("RGB").resize((side, side)).save("square.png")
    return getattr(network.eval(), "vision_model", network), processor


@torch.no_grad()
def regions(network, pixels):
    output = network(pixel_values=pixels)
    grid = output.last_hidden_state
    if grid.ndim == 3:
        side = pixels.shape[-1] // _VIT["patch_size"]
        patches = grid[0, -side * side :][output.get("ids_restore", [slice(None)])[0]]
        grid = patches.T.reshape(1, -1, side, side)
    return torch.nn.functional.adaptive_avg_pool2d(grid, 7)[0].flatten(1).T.numpy()


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # no bfloat16


@pytest.mark.parametrize("kind", NETWORKS)
def test_a_network_gets_its_own_preprocessing(kind, exact):
    network, processor = saved_network(kind)
    network.config.mask_ratio = 0.0
    expected = regions(network, processor(Image.open("square.png"), return_tensors="pt").pixel_values)
    (features,) = ImageEncoder(ImageEncoder.for_training("net").name).encode([Path("square.png")])
    assert expected.std(0).mean() > 0.01
    assert np.allclose(features, expected, rtol=2e-3, atol=2e-3)


def test_a_name_saved_with_the_standard_preprocessing_keeps_it(exact):
    network, _ = saved_network("mobilevit")
    processor = transformers.ViTImageProcessorPil(
        image_mean=transformers.image_utils.IMAGENET_DEFAULT_MEAN,
        image_std=transformers.image_utils.IMAGENET_DEFAULT_STD,
        resample=Image.Resampling.BICUBIC,
    )
    config = json.loads(Path("net/preprocessor_config.json").read_text())
    kept = {key: value for key, value in config.items() if key not in ("image_mean", "image_std")}
    Path("net/preprocessor_config.json").write_text(json.dumps(kept))
    # The features that this caches must not be reused below.
    ImageEncoder.for_training("net").encode([Path("square.png")])
    expected = regions(network, processor(Image.open("square.png"), return_tensors="pt").pixel_values)
    assert np.allclose(ImageEncoder("net").encode([Path("square.png")])[0], expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"architecture": "resnet18", "pretrained_cfg": {}}, "timm"),
        ({"model_type": "detr", "backbone": "test/other"}, "backbone from elsewhere"),
        ({"model_type": "yolos"}, "grid of regions"),
        ({"model_type": "gpt2"}, "not a network for images"),
        ({"model_type": "vit"}, "no preprocessor_config.json"),
    ],
)
def test_a_network_that_is_of_no_use_is_refused_with_the_reason(config, reason):
    Path("net").mkdir()
    Path("net/config.json").write_text(json.dumps(config))
    with pytest.raises(tt.TextgenError, match=reason):
        ImageEncoder.for_training("net")


def test_a_captioner_learns_from_the_image_and_attends_to_the_ball(captioner):
    model, shares = tt.load_captioner(captioner), []
    for colour in COLOURS:
        for side in SIDES:
            (output,) = tt.attend(model, fresh(colour, side))
            assert output.text == f"A {colour} ball."
            weights = output.attention[1].reshape(7, 7)
            shares.append((weights[:, :4] if side == "left" else weights[:, 3:]).sum())
    assert np.mean(shares) > 0.7  # even attention would give 4/7


def test_the_caption_command(cli, captioner, write):
    write("broken.jpg", b"not an image")
    result = cli("caption", captioner, f"./{fresh('red')}", "broken.jpg", fresh("blue"))
    assert result.lines == ["./red-left.png\tA red ball.", "blue-left.png\tA blue ball."]
    assert result.status == 1 and "broken.jpg is not a whole" in result.err
    assert (
        cli("caption", captioner, "red-left.png", "-T", "100", "--seed", "1").out
        != "red-left.png\tA red ball.\n"
    )


def test_bad_images_and_captions_are_named_and_training_goes_on(cli, album, cnn, write):
    shutil.copytree(album, "photos")
    write("photos/3.png", (album / "3.png").read_bytes()[:100])
    write("photos/uncaptioned.png", b"never opened")
    Path("photos/5.png").unlink()
    options = "-o", "m", "--image-model", cnn, "--minutes", "0.005", "--json"
    result = cli("train-captioner", "photos", "photos/captions.txt", *options)
    assert "2 captions with no image: 5.png" in result.err and "1 unreadable image: 3.png" in result.err
    assert (
        result.json[0]["examples"] == 2 * (70 - result.json[0]["held_out"])
        and result.json[0]["held_out"] == 3
    )


def test_which_words_an_image_grounds():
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
def labelled_images():
    """Text pairs each colour with a synonym that has no images, and says nothing of their appearance."""
    rng, lines = random.Random(0), []
    for colour, synonym in zip(COLOURS, ("crimson", "emerald", "azure", "golden"), strict=True):
        Path("photos", colour).mkdir(parents=True)
        for number in range(4):
            drawn(colour, SIDES[number % 2], rng).save(f"photos/{colour}/{number}.jpg")
        for word in (colour, synonym) * 100:
            context = [f"{colour[0]}{rng.randrange(12)}" for _ in range(4)]
            lines.append(" ".join([*context[:2], word, *context[2:]]))
    rng.shuffle(lines)
    Path("text.txt").write_text("\n".join(lines))


def test_a_visual_vector_is_the_mean_of_its_images(labelled_images, cnn):
    grounding = ground(EmbeddingOptions(images="photos", image_model=cnn))
    own = np.mean(ImageEncoder(str(cnn)).encode(sorted(Path("photos/red").iterdir())), (0, 1), dtype=float)
    assert np.allclose(grounding.visual["red"] + grounding.centre, own, atol=1e-4)


def test_vectors_label_new_images_even_with_words_that_had_none(cli, labelled_images, cnn):
    result = cli(
        "embed", "text.txt", "--images", "photos", "--image-model", cnn, "-o", "v.npz", "--seed", "1"
    )
    assert "4 of 56 words have images" in result.err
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
