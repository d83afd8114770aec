"""Word vectors on a plane, to pan and zoom."""

from itertools import product

import numpy as np
from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.reactive import reactive

from tui_textgen.engine.arrays import Floats
from tui_textgen.session.events import RunsChanged
from tui_textgen.ui.widgets.canvas import HelpText, Line, SessionPane, Span, clipped, merged, token_label

_REACH = 1.08  # from the centre to an edge, unzoomed
_SHIFTS = (0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5)  # rows that a label may move to find room
_MOST_TRIED = 1200
_LABELLED_SHARE = 0.3  # of the cells


class WordMap(SessionPane):
    HELP_TEXT = HelpText(
        "Map",
        """
The vectors have many dimensions. The map shows the two along which the commonest words differ most (their
principal components), so nearness here is only a hint. Colours are clusters found in all the dimensions.

    similarity(a, b) = a·b / (|a| |b|)

Commoner words are labelled first, and the rest are dots until you zoom in. The words of a query and its
results are highlighted. Press v for the matrices behind the map, or . to step through one update of word2vec.
""",
    )
    BINDINGS = [
        Binding("up", "pan(0, 1)", "pan", key_display="←↑↓→", tooltip="Pan"),
        Binding("down", "pan(0, -1)", show=False),
        Binding("left", "pan(-1, 0)", show=False),
        Binding("right", "pan(1, 0)", show=False),
        Binding("home", "whole", "whole", key_display="home", tooltip="The whole map"),
    ]

    FOLLOWS = (RunsChanged,)
    marked: reactive[tuple[tuple[str, ...], tuple[str, ...]]] = reactive(((), ()))  # asked for, and found
    centre = reactive((0.0, 0.0))
    magnification = reactive(1.0)
    watch_marked = watch_centre = watch_magnification = SessionPane.repaint

    def zoom(self, step: int) -> None:
        self.magnification = max(1, min(256, self.magnification * 2.0**step))
        if self.magnification == 1:
            self.centre = 0, 0

    def go_to(self, word: str) -> None:
        if (run := self.session.vectors.selected) and run.model and run.projection:
            x, y = run.projection.transform(run.model[word][None])[0].tolist()
            self.centre, self.magnification = (x, y), max(4, self.magnification)

    def action_pan(self, right: float, up: float) -> None:
        stride = 0.25 * _REACH / self.magnification
        x, y = np.clip([self.centre[0] + right * stride, self.centre[1] + up * stride], -2, 2).tolist()
        self.centre = x, y

    def action_whole(self) -> None:
        self.zoom(-10)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.action_pan(-8 * event.delta_x / self.size.width, 8 * event.delta_y / self.size.height)

    def on_mouse_scroll_up(self) -> None:
        self.zoom(1)

    def on_mouse_scroll_down(self) -> None:
        self.zoom(-1)

    def titles(self, width: int) -> tuple[str, Line]:
        run = self.session.vectors.selected
        name = f" · {run.number} {run.name}" if run else ""
        return clipped(f"Map{name}", width), [(f"zoom {self.magnification:g}×", self.palette.muted)]

    def paint(self, width: int, height: int) -> list[Line]:
        run, palette = self.session.vectors.selected, self.palette
        if run is None or run.model is None or run.projection is None:
            message = f"{run.status}…" if run and run.active else "Press t to train word vectors."
            return self.centred(message, width, height)
        vectors, projection = run.model, run.projection
        cells: list[list[Span]] = [[(" ", palette.text)] * width for _ in range(height)]
        taken, labelled = [bytearray(width + 2) for _ in range(height)], set()

        def visible(points: Floats) -> list[tuple[int, int, int]]:
            shares = 0.5 + (points - self.centre) * (0.5, -0.5) * self.magnification / _REACH
            places = np.flatnonzero(((shares >= 0) & (shares < 1)).all(axis=1))
            x, y = (shares[places] * (width, height)).astype(int).T
            return list(zip(places.tolist(), x.tolist(), y.tolist(), strict=True))

        def write(word: str, x: int, y: int, style: Style, shifts: tuple[int, ...]) -> int:
            """Returns the cells used. A label keeps a space on each side."""
            label = clipped(token_label(word), min(20, width))
            size = cell_len(label)
            sides = (x - size // 2, x + 1, x - size) if len(shifts) > 1 else (x - size // 2,)
            starts = [max(0, min(width - size, side)) for side in sides]
            for row, start in product((y + shift for shift in shifts if 0 <= y + shift < height), starts):
                if word not in labelled and not any(taken[row][start : start + size + 2]):
                    taken[row][start + 1 : start + size + 1] = b"\1" * size
                    cells[row][start : start + size] = [(label, style)] + [("", style)] * (size - 1)
                    labelled.add(word)
                    return size
            return 0

        for words, style in zip(self.marked, (palette.cursor, palette.highlight), strict=True):
            if known := [word for word in words if word in vectors]:
                for index, x, y in visible(projection.transform(np.array([vectors[word] for word in known]))):
                    write(known[index], x, y, style, _SHIFTS)
        shown, used = visible(projection.points), 0
        shifts = _SHIFTS[:7] if len(shown) < width * height / 8 else _SHIFTS[:1]
        for index, x, y in shown[:_MOST_TRIED]:
            if used < _LABELLED_SHARE * width * height:
                style = palette.clusters[projection.clusters[index]]
                used += write(vectors.words[index], x, y, style, shifts)
        for index, x, y in shown:
            if not any(taken[y][x : x + 3]) and vectors.words[index] not in labelled:
                cells[y][x] = "·", palette.faint
        return list(map(merged, cells))
