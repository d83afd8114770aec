"""Pictures as a frozen, pretrained network sees them: a grid of regions, each a vector of features."""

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
from tui_textgen.engine.neural.hub import Checkpoint, explained
from tui_textgen.engine.neural.precision import quick_precision
from tui_textgen.engine.neural.preprocessing import SIDE
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.progress import Progress, silent

GRID = 7  # regions on a side
_FORMATS = (
    "JPEG",
    "PNG",
    "WEBP",
    "GIF",
    "BMP",
    "TIFF",
    "AVIF",
)  # not all that Pillow has: EPS runs a program
_BATCH = 8
_LARGEST_FILE = 200_000_000
# Ends the name that is saved, unless the preprocessing is the standard one. A bare name always means that
# one, since whatever has learnt from a network's features needs the same features ever after.
_OWN = " (own preprocessing)"


def read_picture(path: Path) -> bytes:
    try:
        if path.stat().st_size <= _LARGEST_FILE and path.is_file():
            return path.read_bytes()
    except (OSError, ValueError) as error:
        raise TextgenError(f"Cannot read {path}: {reason(error)}.") from error
    raise TextgenError(f"{path} is not a picture of at most {_LARGEST_FILE // 10**6} MB.")


def decode_picture(path: Path, data: bytes, side: int = SIDE) -> Image.Image:
    """Upright, in RGB, and on white where it is transparent."""
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            picture.draft("RGB", (2 * side, 2 * side))
            picture = ImageOps.exif_transpose(picture)
        if picture.mode.startswith("I;16"):  # 16 bits, which `convert` would clip to white
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        return picture.convert("RGB")
    except Image.DecompressionBombError as error:
        raise TextgenError(f"{path} has too many pixels. Scale it down.") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise TextgenError(
            f"{path} is not a whole picture in a known format. Save it as JPEG or PNG."
        ) from error


def thumbnail(path: Path) -> np.ndarray:
    """(height, width, 3), with as many pixels as a terminal can show."""
    picture = decode_picture(path, read_picture(path))
    picture.thumbnail((SIDE, SIDE))
    return np.asarray(picture)


class ImageEncoder:
    """Features are cached by the picture's content and by the network, which is loaded only if needed."""

    def __init__(self, name: str, progress: Progress = silent) -> None:
        """`name` is one that an `Eye` has had."""
        checkpoint = Checkpoint(name.removeprefix("hf:").removesuffix(_OWN), progress)
        self._checkpoint, self._progress = checkpoint, progress
        folder, config, is_own = checkpoint.folder, checkpoint.config, name.endswith(_OWN)
        self.name = (str(folder.resolve()) if checkpoint.is_local else checkpoint.name) + _OWN * is_own
        self.unreadable: dict[Path, str] = {}
        if not hasattr(getattr(config, "vision_config", config), "num_channels"):
            raise TextgenError(f"{name} is not a network for pictures. Try microsoft/resnet-50.")
        self._preprocessing = (preprocessing.own if is_own else preprocessing.standard)(checkpoint)
        self._masks = config.model_type == "vit_mae"  # which hides most patches, and shuffles the rest
        if self._masks:
            config.mask_ratio = 0.0
        version = 1 + is_own + 2 * self._masks
        identity = hashlib.sha256(f"{version} {folder.name * (not checkpoint.is_local)}".encode())
        files = [*folder.glob("*.safetensors"), *folder.glob("*config.json")] if checkpoint.is_local else []
        with explained(name):
            for path in sorted(files):
                with path.open("rb") as file:
                    identity.update(hashlib.file_digest(file, "sha256").digest())
        cache = os.environ.get("TEXTGEN_TUI_CACHE") or user_cache_path("textgen-tui", appauthor=False)
        self._cache = Path(cache, "features", identity.hexdigest()[:16])

    @classmethod
    def for_training(cls, name: str, progress: Progress = silent) -> "ImageEncoder":
        """From a name that the user gave."""
        checkpoint = Checkpoint(name.removeprefix("hf:"), progress)
        if not _gives_regions(kind := checkpoint.config.model_type):
            raise TextgenError(
                f"{name} is a {kind} model, not a network for pictures that gives a grid of regions. "
                "Try microsoft/resnet-50."
            )
        return cls(name + _OWN * (not preprocessing.is_standard(checkpoint)), progress)

    @property
    def notices(self) -> list[str]:
        names = [path.name for path in self.unreadable]
        return [f"Passed over {counted(len(names), 'unreadable picture')}: {some_of(names)}."] * bool(names)

    def encode(self, paths: Sequence[Path]) -> list[Floats]:
        """Raises if any of them cannot be read."""
        seen = dict(self.encode_readable(paths))
        for path in paths:
            if path not in seen:
                raise TextgenError(self.unreadable.pop(path))
        return [seen[path] for path in paths]

    def encode_readable(self, paths: Sequence[Path]) -> Iterator[tuple[Path, Floats]]:
        """Each picture, with its (regions, features). One that cannot be read goes into `unreadable`."""
        for start in range(0, len(paths), _BATCH):
            self._progress(f"Looking at {counted(len(paths), 'picture')}", start / len(paths))
            found: dict[Path, Floats | None] = {}
            new: list[tuple[Path, Path, Image.Image]] = []
            for path in paths[start : start + _BATCH]:
                try:
                    data = read_picture(path)
                    kept = self._cache / f"{hashlib.sha256(data).hexdigest()}.npy"
                    if (features := _recalled(kept)) is None:
                        size = self._preprocessing.size
                        new.append((path, kept, decode_picture(path, data, max(size)).resize(size)))
                    found[path] = features
                except TextgenError as error:
                    self.unreadable[path] = str(error)
            for (path, kept, _), features in zip(
                new, self._features([each for *_, each in new]), strict=True
            ):
                found[path] = features
                with suppress(OSError, TextgenError):  # without a cache, it is only slower
                    self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
                    with atomic_write(kept) as file:
                        np.save(file, features)
            yield from (
                (path, seen)
                for path in paths[start : start + _BATCH]
                if (seen := found.get(path)) is not None
            )

    @cached_property
    def _network(self) -> Any:
        network = self._checkpoint.load(transformers.AutoModel)
        return getattr(network, "vision_model", network).to(memory_format=torch.channels_last)

    def _features(self, pictures: list[Image.Image]) -> list[Floats]:
        if not pictures:
            return []
        inputs, network = {"pixel_values": self._preprocessing.pixels(pictures)}, self._network
        with torch.no_grad(), quick_precision(), explained(self._checkpoint.name, "run"):
            if self._masks:  # patches are put in the order of their noise
                inputs["noise"] = torch.arange(network.embeddings.patch_embeddings.num_patches).expand(
                    len(pictures), -1
                )
            grid = network(**inputs).last_hidden_state
            if grid.ndim == 3:  # a vision transformer lists its patches, after a token or a few of its own
                side = math.isqrt(grid.shape[1])
                grid = grid[:, -side * side :].mT.unflatten(2, (side, side))
            grid = torch.nn.functional.adaptive_avg_pool2d(grid.float(), GRID)
        return list(grid.flatten(2).mT.clamp(-60_000, 60_000).half().contiguous().numpy())


def _gives_regions(kind: str) -> bool:
    """A detector, for one, takes pictures too, but its outputs are not places."""
    return (
        kind in modeling_auto.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES
        or kind in modeling_auto.MODEL_FOR_BACKBONE_MAPPING_NAMES
        or kind in ("vit_mae", "clip_vision_model", "siglip_vision_model")
    )


def _recalled(path: Path) -> Floats | None:
    try:
        features: Floats = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError):
        return None
    return features if features.ndim == 2 and len(features) == GRID * GRID else None
