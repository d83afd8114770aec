"""Drawn sentences as wrapped, coloured lines."""

from dataclasses import dataclass, field

import numpy as np
from rich.cells import cell_len, chop_cells

from tui_textgen.engine.figures import probability_text
from tui_textgen.engine.sampling.generate import Sentence
from tui_textgen.engine.sampling.stream import Unfolding
from tui_textgen.ui.scale import ProbabilityScale
from tui_textgen.ui.theme import Ink
from tui_textgen.ui.widgets.canvas import Line, Span, safe, width_of

_LONGEST_PIECE = 400
_NO_SHADE = -1


@dataclass(eq=False, repr=False)
class Entry:
    """What is shown of a sentence. It holds no model, so that an old one can be freed."""

    pieces: list[tuple[str, int]]  # text and shade
    sentence: Sentence | None  # once it is finished
    _laid_out: tuple[object, list[Line]] | None = field(default=None, init=False)

    @classmethod
    def of(cls, unfolding: Unfolding) -> "Entry":
        drawn = unfolding.pieces()
        scale = ProbabilityScale(len(unfolding.model.corpus.vocabulary))
        shades = scale.shades(np.array([logp or 0 for _, logp in drawn], float)).tolist()
        pieces = [
            (safe(text[:_LONGEST_PIECE]), _NO_SHADE if logp is None else shade)
            for (text, logp), shade in zip(drawn, shades, strict=True)
        ]
        return cls(pieces, unfolding.sentence() if unfolding.finished else None)

    def lines(self, width: int, ink: Ink, selected: bool = False) -> list[Line]:
        key = width, ink, selected
        if self._laid_out is None or self._laid_out[0] != key:
            self._laid_out = key, self._lay_out(width, ink, selected)
        return self._laid_out[1]

    def _lay_out(self, width: int, ink: Ink, selected: bool) -> list[Line]:
        spans = [(text, ink.text if shade == _NO_SHADE else ink.words[shade]) for text, shade in self.pieces]
        verdict: Line = []
        if self.sentence is None:
            spans.append(("▌", ink.accent))
        else:
            if not self.sentence.text:
                spans = [("(empty)", ink.muted)]
            if self.sentence.truncated:
                spans.append((" …", ink.muted))
            verdict = _verdict(self.sentence, ink, with_probability=width > 50)
        room = max(4, width - (20 if width > 50 else 9))
        lines = _wrap(spans, room)
        for index, line in enumerate(lines):
            line.insert(0, ("▎ ", ink.accent) if selected else ("  " if index else "• ", ink.faint))
        lines[0] += [(" " * (width - width_of(lines[0]) - width_of(verdict)), ink.text), *verdict]
        return lines


def _verdict(sentence: Sentence, ink: Ink, with_probability: bool) -> Line:
    mark = ("new   ", ink.good) if sentence.novel else ("copied" if sentence.tokens else "      ", ink.muted)
    if sentence.truncated:
        mark = "cut   ", ink.warning
    return [mark, (f"  p {probability_text(sentence.logprob):<7}", ink.muted)] if with_probability else [mark]


def _wrap(spans: list[Span], width: int) -> list[Line]:
    """Break at spaces, and inside a word only if it is longer than a line."""
    words: list[Line] = [[]]
    for text, style in spans:
        for index, part in enumerate(text.split(" ")):
            if index:
                words.append([])
            if part:
                words[-1].append((part, style))
    lines: list[Line] = [[]]
    used = 0
    for word in filter(None, words):
        size = width_of(word)
        if used and (used + 1 + size <= width or (size > width > used + 2)):
            lines[-1].append((" ", word[0][1]))
            used += 1
        elif used:
            lines.append([])
            used = 0
        for text, style in word:
            for part in chop_cells(text, width) if size > width else [text]:
                if used + cell_len(part) > width:
                    lines.append([])
                    used = 0
                lines[-1].append((part, style))
                used += cell_len(part)
    return lines
