"""Encoding images with a frozen, pretrained network into a grid of regions, each a vector of features."""

import hashlib
import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps
from platformdirs import user_cache_path
from transformers.models.auto import modeling_auto

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.formatting import counted, some_of
from tui_textgen.engine.neural import preprocessing
from tui_textgen.engine.neural.hub import Checkpoint, wrapped_errors
from tui_textgen.engine.neural.precision import mixed_precision
from tui_textgen.engine.neural.preprocessing import SIDE
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.progress import Progress, silent

GRID = 7  # regions on a side
# Not all that Pillow has: opening EPS runs a program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_BATCH = 8
_MAX_FILE_BYTES = 200_000_000
# Ends the name that is saved, unless the preprocessing is the standard one. A bare name always means that
# one, since a model that was trained on a network's features always needs those same features.
_OWN = " (own preprocessing)"


def _read_image(path: Path) -> bytes:
    try:
        if path.stat().st_size <= _MAX_FILE_BYTES and path.is_file():
            return path.read_bytes()
    except (OSError, ValueError) as error:
        raise TextgenError(f"Cannot read {path}: {reason(error)}.") from error
    raise TextgenError(f"{path} is not an image of at most {_MAX_FILE_BYTES // 10**6} MB.")


def _decode_image(path: Path, data: bytes, side: int = SIDE) -> Image.Image:
    """The image upright, in RGB, and on white where it is transparent."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            image.draft("RGB", (2 * side, 2 * side))
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):  # 16 bits, which `convert` would clip to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image.convert("RGB")
    except Image.DecompressionBombError as error:
        raise TextgenError(f"{path} has too many pixels. Scale it down.") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise TextgenError(f"{path} is not a whole image in a known format. Use JPEG or PNG.") from error


def thumbnail(path: Path) -> np.ndarray:
    """The image as (height, width, 3), with as many pixels as a terminal can show."""
    image = _decode_image(path, _read_image(path))
    image.thumbnail((SIDE, SIDE))
    return np.asarray(image)


class ImageEncoder:
    """Gives images' features. They are cached by content and network, which is loaded only if needed."""

    def __init__(self, name: str, progress: Progress = silent) -> None:
        """`name` is as saved with a model: the `name` of the encoder that it was trained with."""
        checkpoint = Checkpoint(name.removeprefix("hf:").removesuffix(_OWN), progress)
        self._checkpoint, self._progress = checkpoint, progress
        folder, config, is_own = checkpoint.folder, checkpoint.config, name.endswith(_OWN)
        self.name = (str(folder.resolve()) if checkpoint.is_local else checkpoint.name) + _OWN * is_own
        self.unreadable: dict[Path, str] = {}
        if not hasattr(getattr(config, "vision_config", config), "num_channels"):
            raise TextgenError(f"{name} is not a network for images. Try microsoft/resnet-50.")
        self._preprocessing = (preprocessing.own if is_own else preprocessing.standard)(checkpoint)
        self._is_mae = config.model_type == "vit_mae"  # which hides most patches, and shuffles the rest
        if self._is_mae:
            config.mask_ratio = 0.0
        version = 1 + is_own + 2 * self._is_mae
        identity = hashlib.sha256(f"{version} {folder.name * (not checkpoint.is_local)}".encode())
        files = [*folder.glob("*.safetensors"), *folder.glob("*config.json")] if checkpoint.is_local else []
        with wrapped_errors(name):
            for path in sorted(files):
                with path.open("rb") as file:
                    identity.update(hashlib.file_digest(file, "sha256").digest())
        cache = os.environ.get("TEXTGEN_TUI_CACHE") or user_cache_path("textgen-tui", appauthor=False)
        self._cache = Path(cache, "features", identity.hexdigest()[:16])

    @classmethod
    def for_training(cls, name: str, progress: Progress = silent) -> "ImageEncoder":
        """The encoder for a name that the user gave, with the preprocessing that its network asks for."""
        checkpoint = Checkpoint(name.removeprefix("hf:"), progress)
        if not _gives_regions(model_type := checkpoint.config.model_type):
            raise TextgenError(
                f"{name} is a {model_type} model, not a network for images that gives a grid of regions. "
                "Try microsoft/resnet-50."
            )
        return cls(name + _OWN * (not preprocessing.is_standard(checkpoint)), progress)

    @property
    def notices(self) -> list[str]:
        names = [path.name for path in self.unreadable]
        return [f"Skipped {counted(len(names), 'unreadable image')}: {some_of(names)}."] * bool(names)

    def encode(self, paths: Sequence[Path]) -> list[Floats]:
        """Each image's (regions, features). Raises if any cannot be read."""
        encoded = dict(self.encode_readable(paths))
        for path in paths:
            if path not in encoded:
                raise TextgenError(self.unreadable.pop(path))
        return [encoded[path] for path in paths]

    def encode_readable(self, paths: Sequence[Path]) -> Iterator[tuple[Path, Floats]]:
        """Each image, with its (regions, features). One that cannot be read goes into `unreadable`."""
        for start in range(0, len(paths), _BATCH):
            self._progress(f"Encoding {counted(len(paths), 'image')}", start / len(paths))
            batch, size = paths[start : start + _BATCH], self._preprocessing.size
            found: dict[Path, Floats] = {}
            uncached, images = [], []
            for path in batch:
                try:
                    data = _read_image(path)
                    cache_file = self._cache / f"{hashlib.sha256(data).hexdigest()}.npy"
                    if (features := _read_cached(cache_file)) is not None:
                        found[path] = features
                    else:
                        images.append(_decode_image(path, data, max(size)).resize(size))
                        uncached.append((path, cache_file))
                except TextgenError as error:
                    self.unreadable[path] = str(error)
            for (path, cache_file), features in zip(uncached, self._features(images), strict=True):
                found[path] = features
                with suppress(OSError, TextgenError):  # without a cache, it is only slower
                    self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
                    with atomic_write(cache_file) as file:
                        np.save(file, features)
            yield from ((path, found[path]) for path in batch if path in found)

    @cached_property
    def _network(self) -> Any:
        network = self._checkpoint.load(transformers.AutoModel)
        return getattr(network, "vision_model", network).to(memory_format=torch.channels_last)

    def _features(self, images: list[Image.Image]) -> list[Floats]:
        if not images:
            return []
        inputs, network = {"pixel_values": self._preprocessing.pixels(images)}, self._network
        with torch.no_grad(), mixed_precision(), wrapped_errors(self._checkpoint.name, "run"):
            if self._is_mae:  # patches are put in the order of their noise
                patches = network.embeddings.patch_embeddings.num_patches
                inputs["noise"] = torch.arange(patches).expand(len(images), -1)
            grid = network(**inputs).last_hidden_state
            if grid.ndim == 3:  # a vision transformer lists its patches, after a token or a few of its own
                side = math.isqrt(grid.shape[1])
                grid = grid[:, -side * side :].mT.unflatten(2, (side, side))
            grid = torch.nn.functional.adaptive_avg_pool2d(grid.float(), GRID)
        return list(grid.flatten(2).mT.clamp(-60_000, 60_000).half().contiguous().numpy())


def _gives_regions(model_type: str) -> bool:
    """Whether a model type's outputs form a grid over the image. A detector's, for one, do not."""
    return (
        model_type in modeling_auto.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES
        or model_type in modeling_auto.MODEL_FOR_BACKBONE_MAPPING_NAMES
        or model_type in ("vit_mae", "clip_vision_model", "siglip_vision_model")
    )


def _read_cached(path: Path) -> Floats | None:
    try:
        features: Floats = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError):
        return None
    return features if features.ndim == 2 and len(features) == GRID * GRID else None
