"""How a picture becomes a network's input. It is squeezed and not cropped, so the regions cover all of it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.hub import SAFELY, Checkpoint, explained

SIDE = 224
RECIPES = ("preprocessor_config.json", "processor_config.json")
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_ALWAYS_IMAGENET = ("resnet", "regnet", "convnext", "convnextv2")


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int]  # width and height
    pixels: Callable[[list[Image.Image]], Tensor]  # from pictures of that size


def standard(checkpoint: Checkpoint) -> Preprocessing:
    """224 pixels square, less the mean and over the deviation. Most networks ask for just this."""
    recipe = checkpoint.folder / RECIPES[0]
    with explained(checkpoint.name):
        given = json.loads(recipe.read_bytes()) if recipe.is_file() else {}
        mean, spread = (torch.tensor(given.get(key) or _IMAGENET[key]).view(-1, 1, 1) for key in _IMAGENET)

    def pixels(pictures: list[Image.Image]) -> Tensor:
        levels = torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])).permute(0, 3, 1, 2)
        return (levels / 255 - mean) / spread

    return Preprocessing((SIDE, SIDE), pixels)


def own(checkpoint: Checkpoint) -> Preprocessing:
    """The size, scale and order of colours that the model's image processor gives."""
    name = checkpoint.name
    if not any((checkpoint.folder / file).is_file() for file in RECIPES):
        if checkpoint.config.model_type in _ALWAYS_IMAGENET:
            return standard(checkpoint)
        raise TextgenError(
            f"{name} has no {RECIPES[0]} to say how its pictures are scaled. "
            "Save its image processor in the same folder."
        )
    with explained(name):
        processor = transformers.AutoImageProcessor.from_pretrained(
            checkpoint.folder, config=checkpoint.config, backend="pil", **SAFELY
        )
        shape = processor(Image.new("RGB", (SIDE, SIDE)), return_tensors="pt")["pixel_values"].shape
    if len(shape) != 4 or shape[:2] != (1, 3):
        raise TextgenError(f"{name} does not take a picture whole and in colour. Try microsoft/resnet-50.")

    def pixels(pictures: list[Image.Image]) -> Tensor:
        with explained(name, "run"):
            inputs = processor(pictures, do_resize=False, do_center_crop=False, return_tensors="pt")
        return torch.as_tensor(inputs["pixel_values"], dtype=torch.float32)

    return Preprocessing((shape[3], shape[2]), pixels)


def is_standard(checkpoint: Checkpoint) -> bool:
    first, second = own(checkpoint), standard(checkpoint)
    trial = [Image.fromarray(np.random.default_rng(0).integers(256, size=(SIDE, SIDE, 3), dtype=np.uint8))]
    return first.size == second.size and torch.allclose(first.pixels(trial), second.pixels(trial), atol=1e-4)
