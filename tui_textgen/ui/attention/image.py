"""An image in half blocks, brightest where the captioner looked for one word."""

from collections.abc import Sequence
from functools import lru_cache, partial
from math import isqrt

import numpy as np
from rich.cells import cell_len
from rich.color import Color
from rich.style import Style
from textual.binding import Binding
from textual.message import Message

from tui_textgen.engine.arrays import Floats
from tui_textgen.ui.widgets.canvas import HelpText, Line, Pane, fitted, merged, token_label

_DARKEST = 0.3  # a region with no attention is grey, and keeps this much of its brightness
_GLYPHS = " ·░▒▓█"


class ImagePane(Pane):
    HELP_TEXT = HelpText(
        "Where it looks",
        """
A frozen network describes the image as 7 × 7 regions, and the decoder attends to those as a translator does
to words. The image is brightest where it looked for the chosen word.

    weight = softmax(query · region / √size)

Each region's features depend on much of the image around it, so this is a rough guide. On the line above
the first word, the image is shown as it is.
""",
    )
    BINDINGS = [
        Binding("down,right", "move(1)", "word", key_display="↑↓", tooltip="The next or previous word"),
        Binding("up,left", "move(-1)", show=False),
    ]

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.step = -1
        self._pixels = np.zeros((1, 1, 3), np.uint8)
        self._tokens: Sequence[str] = ()
        self._attention: Floats | None = None

    def show(self, pixels: np.ndarray, tokens: Sequence[str], attention: Floats | None, step: int) -> None:
        self._pixels, self._tokens, self._attention, self.step = pixels, tokens, attention, step
        self.repaint()

    def action_move(self, by: int) -> None:
        self._choose((self.step + 1 + by) % (len(self._tokens) + 1) - 1)

    def _choose(self, step: int) -> None:
        self.step = step
        self.post_message(self.Moved())
        self.repaint()

    def titles(self, width: int) -> tuple[str, Line]:
        if self._attention is None:
            return "Image", [("this architecture has no attention", self.palette.muted)]
        word = f" · {token_label(self._tokens[self.step])}" if self.step >= 0 else ""
        return f"Where it looks{word}", [("↑↓", self.palette.key), (" word", self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        palette, names = self.palette, ["(image)", *map(token_label, self._tokens)]
        margin = min(width // 3, max(12, *map(cell_len, names)) + 2)
        image = self._image_lines(max(1, width - margin), height)
        first = max(0, self.step + 2 - height)
        lines: list[Line] = []
        for y in range(height):
            step, label = first + y - 1, "".join(names[first + y : first + y + 1])
            if label:
                self.button(0, y, margin, partial(self._choose, step))
            style = palette.accent if step == self.step else palette.muted if step < 0 else palette.text
            pointer = "▸ " if step == self.step else "  "
            lines.append([(fitted(pointer + label, margin), style), *image[y]])
        return lines

    def _image_lines(self, width: int, height: int) -> list[Line]:
        tall, wide, _ = self._pixels.shape
        scale = min(width / wide, 2 * height / tall)
        columns, rows = max(1, int(wide * scale)), max(1, int(tall * scale / 2))
        pixels = _resized(self._pixels.astype(np.float32), 2 * rows, columns)
        if self._attention is not None and self.step >= 0:
            weights = self._attention[self.step]
            weight = _resized(weights.reshape(isqrt(len(weights)), -1, 1), 2 * rows, columns)
            weight = (weight / weight.max()) ** 0.8
            pixels = weight * pixels + (1 - weight) * _DARKEST * pixels.mean(2, keepdims=True)
        if self.palette.no_color:
            greys = pixels.reshape(rows, 2, columns, 3).mean((1, 3))
            levels = np.rint(greys / max(1, greys.max()) * (len(_GLYPHS) - 1)).astype(int).tolist()
            lines = [[("".join(_GLYPHS[level] for level in row), self.palette.text)] for row in levels]
        else:
            colours = (pixels.astype(np.int64) & 0xF8 | 4) @ np.array([1 << 16, 1 << 8, 1])
            halves = zip(colours[::2].tolist(), colours[1::2].tolist(), strict=True)
            lines = [merged([("▀", style) for style in map(_halves, *pair)]) for pair in halves]
        above, indent = (height - rows) // 2, (" " * ((width - columns) // 2), self.palette.text)
        return [[indent, *lines[y - above]] if 0 <= y - above < rows else [] for y in range(height)]


def _resized(image: Floats, rows: int, columns: int) -> Floats:
    """With a triangular filter, which averages when it shrinks and interpolates when it grows."""

    def blend(new: int, old: int) -> Floats:
        distance = np.abs((np.arange(new)[:, None] + 0.5) * old / new - 0.5 - np.arange(old))
        weights = np.maximum(0, 1 - distance / max(1, 0.75 * old / new))
        shares: Floats = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
        return shares

    shorter = np.einsum("ry,yxc->rcx", blend(rows, image.shape[0]), image)
    resized: Floats = np.einsum("rcx,kx->rkc", np.ascontiguousarray(shorter), blend(columns, image.shape[1]))
    return resized


@lru_cache(1 << 15)
def _halves(upper: int, lower: int) -> Style:
    return Style.from_color(*(Color.from_rgb(*colour.to_bytes(3)) for colour in (upper, lower)))
