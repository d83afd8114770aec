"""Turning an image into a network's input. It is resized and not cropped, so the regions cover all of it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.hub import SAFE_OPTIONS, Checkpoint, wrapped_errors

SIDE = 224
_CONFIG_FILES = ("preprocessor_config.json", "processor_config.json")
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_ALWAYS_IMAGENET = ("resnet", "regnet", "convnext", "convnextv2")


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int]  # width and height
    pixels: Callable[[list[Image.Image]], Tensor]  # from images of that size


def standard(checkpoint: Checkpoint) -> Preprocessing:
    """Resizing to 224 × 224, and normalising by mean and deviation. Most networks ask for just this."""
    config_file = checkpoint.folder / _CONFIG_FILES[0]
    with wrapped_errors(checkpoint.name):
        given = json.loads(config_file.read_bytes()) if config_file.is_file() else {}
        mean, std = (torch.tensor(given.get(key) or _IMAGENET[key]).view(-1, 1, 1) for key in _IMAGENET)

    def pixels(images: list[Image.Image]) -> Tensor:
        levels = torch.from_numpy(np.stack([np.asarray(image) for image in images])).permute(0, 3, 1, 2)
        return (levels / 255 - mean) / std

    return Preprocessing((SIDE, SIDE), pixels)


def own(checkpoint: Checkpoint) -> Preprocessing:
    """The size, scale and order of colours that the model's image processor gives."""
    name = checkpoint.name
    if not any((checkpoint.folder / file).is_file() for file in _CONFIG_FILES):
        if checkpoint.config.model_type in _ALWAYS_IMAGENET:
            return standard(checkpoint)
        raise TextgenError(
            f"{name} has no {_CONFIG_FILES[0]} to say how its images are scaled. "
            "Save its image processor in the same folder."
        )
    with wrapped_errors(name):
        processor = transformers.AutoImageProcessor.from_pretrained(
            checkpoint.folder, config=checkpoint.config, backend="pil", **SAFE_OPTIONS
        )
        shape = processor(Image.new("RGB", (SIDE, SIDE)), return_tensors="pt")["pixel_values"].shape
    if len(shape) != 4 or shape[:2] != (1, 3):
        raise TextgenError(f"{name} does not take an image whole and in colour. Try microsoft/resnet-50.")

    def pixels(images: list[Image.Image]) -> Tensor:
        with wrapped_errors(name, "run"):
            inputs = processor(images, do_resize=False, do_center_crop=False, return_tensors="pt")
        return torch.as_tensor(inputs["pixel_values"], dtype=torch.float32)

    return Preprocessing((shape[3], shape[2]), pixels)


def is_standard(checkpoint: Checkpoint) -> bool:
    first, second = own(checkpoint), standard(checkpoint)
    probe = [Image.fromarray(np.random.default_rng(0).integers(256, size=(SIDE, SIDE, 3), dtype=np.uint8))]
    return first.size == second.size and torch.allclose(first.pixels(probe), second.pixels(probe), atol=1e-4)
