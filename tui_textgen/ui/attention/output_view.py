"""Shows a translation or a caption a word at a time, and keeps every pane on the same word."""

from dataclasses import dataclass

from textual.containers import Vertical
from textual.message import Message

from tui_textgen.engine.sampling.comparison import Comparison
from tui_textgen.ui.attention.alignment import AlignmentPane, alignment_grid, brightest
from tui_textgen.ui.attention.image import ImagePane
from tui_textgen.ui.attention.playback import Playback
from tui_textgen.ui.attention.sentence import SentencePane

_WORDS_A_SECOND = 8
_TICKS_A_CAPTION_WORD = 5  # slow, so that there is time to see the attention of each


class OutputView(Vertical):
    @dataclass
    class StepChosen(Message):
        comparison: Comparison | None  # the distribution that the step's token was chosen from

    def __init__(self) -> None:
        self.sentence, self.heatmap, self.image = SentencePane(), AlignmentPane(), ImagePane()
        super().__init__(self.sentence, self.heatmap, self.image)
        self.heatmap.empty_title, self.image.display = "Attention", False
        self.playback: Playback | None = None
        self._shown = self._ticks = 0
        self._has_chosen = False  # a word, so that the cursor is to stay on it

    def on_mount(self) -> None:
        self.set_interval(1 / _WORDS_A_SECOND, self.tick)

    def clear(self, problem: str, placeholder: str) -> None:
        self.playback = None
        self.post_message(self.StepChosen(None))
        self.image.display, self.heatmap.display = False, True
        self.sentence.show((), 2, under_way=False, message=problem)
        self.heatmap.show(None, placeholder=placeholder)

    def play(self, playback: Playback) -> None:
        """If only the model or a setting has changed, it does not start again."""
        old, self.playback = self.playback, playback
        if old is None or old.decoded.source != playback.decoded.source:
            self.replay()
        else:
            self._shown = len(playback) if self._shown >= len(old) else min(self._shown, len(playback))
            self._show(follow=False)

    def replay(self) -> None:
        self._shown = 0
        self._show(follow=True)

    def tick(self) -> None:
        self._ticks += 1
        due = not self.image.display or self._ticks % _TICKS_A_CAPTION_WORD == 0
        if due and self.playback and self._shown < len(self.playback) and self.screen.is_active:
            self._shown += 1
            self._show(follow=True)

    def move(self, step: int) -> None:
        if self.image.display:
            self.image.action_move(step)
        elif grid := self.heatmap.grid:
            row = (self.heatmap.cursor[0] + step) % grid.shape[0]
            self.heatmap.move_to(row, brightest(grid, row))

    def on_heatmap_moved(self) -> None:
        self._has_chosen = True
        self._show_bars()

    def on_image_pane_moved(self) -> None:
        self._shown = len(self.playback or ())
        self._show(follow=False)

    def _show(self, follow: bool) -> None:
        if (playback := self.playback) is None:
            return
        decoded, shown = playback.decoded, self._shown
        first = decoded.outputs[0]
        self.image.display, self.heatmap.display = decoded.pixels is not None, decoded.pixels is None
        self.sentence.show(playback.pieces[:shown], len(decoded.words), shown < len(playback))
        if decoded.pixels is not None:
            tokens = first.tokens[: min(shown, len(first.pieces) - 1)]
            newest = -1 if shown > len(tokens) else len(tokens) - 1  # at the end, the image as it is
            step = newest if follow else min(self.image.step, len(tokens) - 1)
            self.image.show(decoded.pixels, tokens, first.attention, step)
        elif first.attention is None:
            self.heatmap.show(None, (0, 0), "No attention: the whole sentence passes through one vector.")
        else:
            self._has_chosen &= not follow
            self._show_alignment(playback)
        self._show_bars()

    def _show_alignment(self, playback: Playback) -> None:
        grid = alignment_grid(playback.decoded.outputs, self._shown)
        (row, column), last = self.heatmap.cursor, len(playback) - 1
        row = min(row, last) if self._has_chosen else max(0, min(self._shown, last) - 1)
        stays = self._has_chosen and self.heatmap.has_focus
        self.heatmap.follow(grid, (row, min(column, grid.shape[1] - 1) if stays else brightest(grid, row)))

    def _show_bars(self) -> None:
        if self.playback:
            step = self.image.step if self.image.display else self.heatmap.cursor[0]
            self.post_message(self.StepChosen(self.playback.comparison(max(0, step))))
