"""Pictures as a frozen, pretrained network sees them: a grid of regions, each a vector of features."""

import hashlib
import io
import json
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

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.figures import counted, some_of
from tui_textgen.engine.neural.hub import Checkpoint
from tui_textgen.engine.neural.precision import quick_precision
from tui_textgen.engine.output import atomic_write
from tui_textgen.engine.progress import Progress, silent

GRID = 7  # regions on a side
_SIDE = 224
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
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def read_picture(path: Path) -> bytes:
    try:
        if path.stat().st_size <= _LARGEST_FILE and path.is_file():
            return path.read_bytes()
    except (OSError, ValueError) as error:
        raise TextgenError(f"Cannot read {path}: {reason(error)}.") from error
    raise TextgenError(f"{path} is not a picture of at most {_LARGEST_FILE // 10**6} MB.")


def decode_picture(path: Path, data: bytes) -> Image.Image:
    """Upright, in RGB, and on white where it is transparent."""
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            picture.draft("RGB", (2 * _SIDE, 2 * _SIDE))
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
    picture.thumbnail((_SIDE, _SIDE))
    return np.asarray(picture)


class Eye:
    """Features are cached by the picture's content and by the network, which is loaded only if needed."""

    def __init__(self, name: str, progress: Progress = silent) -> None:
        self._checkpoint, self._progress = Checkpoint(name.removeprefix("hf:"), progress), progress
        folder = self._checkpoint.folder
        self.name = str(folder.resolve()) if self._checkpoint.is_local else self._checkpoint.name
        self.unreadable: dict[Path, str] = {}
        identity = hashlib.sha256(f"1 {folder.name * (not self._checkpoint.is_local)}".encode())
        with self._checkpoint.explained():
            if not hasattr(self._checkpoint.config, "num_channels"):
                raise TextgenError(f"{name} is not a network for pictures. Try microsoft/resnet-50.")
            for path in sorted(folder.glob("*.safetensors")) if self._checkpoint.is_local else ():
                with path.open("rb") as file:
                    identity.update(hashlib.file_digest(file, "sha256").digest())
            recipe = folder / "preprocessor_config.json"
            given = _IMAGENET | (json.loads(recipe.read_bytes()) if recipe.is_file() else {})
            self._mean, self._spread = (torch.tensor(given[key]).view(3, 1, 1) for key in _IMAGENET)
        cache = os.environ.get("TEXTGEN_TUI_CACHE") or user_cache_path("textgen-tui", appauthor=False)
        self._cache = Path(cache, "features", identity.hexdigest()[:16])

    @property
    def notices(self) -> list[str]:
        names = [path.name for path in self.unreadable]
        return [f"Passed over {counted(len(names), 'unreadable picture')}: {some_of(names)}."] * bool(names)

    def look(self, paths: Sequence[Path]) -> list[Floats]:
        """Raises if any of them cannot be read."""
        seen = dict(self.look_at_all(paths))
        for path in paths:
            if path not in seen:
                raise TextgenError(self.unreadable.pop(path))
        return [seen[path] for path in paths]

    def look_at_all(self, paths: Sequence[Path]) -> Iterator[tuple[Path, Floats]]:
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
                        # Squeezed and not cropped, so that the regions cover all of it.
                        new.append((path, kept, decode_picture(path, data).resize((_SIDE, _SIDE))))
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
        return self._checkpoint.load(transformers.AutoModel).to(memory_format=torch.channels_last)

    def _features(self, pictures: list[Image.Image]) -> list[Floats]:
        if not pictures:
            return []
        pixels = torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])).permute(0, 3, 1, 2)
        network = self._network
        with torch.no_grad(), quick_precision(), self._checkpoint.explained():
            grid = network(pixel_values=(pixels / 255 - self._mean) / self._spread).last_hidden_state
            if grid.ndim == 3:  # a vision transformer lists its patches, after a token or a few of its own
                side = math.isqrt(grid.shape[1])
                grid = grid[:, -side * side :].mT.unflatten(2, (side, side))
            grid = torch.nn.functional.adaptive_avg_pool2d(grid.float(), GRID)
        return list(grid.flatten(2).mT.clamp(-60_000, 60_000).half().contiguous().numpy())


def _recalled(path: Path) -> Floats | None:
    try:
        features: Floats = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError):
        return None
    return features if features.ndim == 2 and len(features) == GRID * GRID else None
