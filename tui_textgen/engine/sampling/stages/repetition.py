"""Discouraging the token that would carry on a repeated phrase. These see the whole text."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tui_textgen.engine.formatting import number_text
from tui_textgen.engine.sampling.parameters import Number
from tui_textgen.engine.sampling.stage import Needs, Stage, StepContext

if TYPE_CHECKING:
    from tui_textgen.engine.sampling.rows import Rows

_LARGEST_LOG = 88.7228391  # of a power of the base: as in llama.cpp, it must fit in single precision
_MAX_PENALTY = 1e15  # leaves room in single precision for the later stages


class Dry(Stage):
    """Don't Repeat Yourself. A phrase does not reach back past a breaker, and a breaker itself is spared."""

    name, short_name, position = "DRY", "DRY", 23
    formula = "z − M · base^(n − allowed), if it extends a repeat of n ≥ allowed"
    needs = Needs.HISTORY

    dry: float = Number(
        default=0.0,
        low=0,
        high=100,
        steps=(0, 0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 3, 5),
        label="DRY",
        metavar="M",
        help="Discourage a token that would extend a repeated phrase, by M or more. Try 0.8.",
        summary="Discourages going on with a repeated phrase. Try 0.8.",
    ).field()
    dry_base: float = Number(
        default=1.75,
        low=1,
        high=100,
        steps=(1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4),
        format=number_text,
        serves=("dry",),
        label="base",
        metavar="B",
        help="DRY's penalty grows B times with each further token. Default: 1.75.",
        summary="How fast DRY's penalty grows with the phrase.",
    ).field()
    dry_allowed: int = Number(
        default=2,
        low=1,
        high=1000,
        is_whole=True,
        steps=(1, 2, 3, 4, 5, 6, 8, 10, 15, 20),
        format=number_text,
        serves=("dry",),
        label="allowed",
        metavar="N",
        help="DRY lets phrases of N tokens repeat freely. Default: 2.",
        summary="Phrases of this many tokens may repeat freely.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        from tui_textgen.engine.sampling import phrases

        history = context.declared_history()
        row_of, places = phrases.earlier_endings(history, self.dry_allowed)
        if not len(places):
            return rows
        breaks = phrases.are_breakers(history, context.detokenizer)
        reach = phrases.since_last(breaks)[row_of]
        counts = (reach >= self.dry_allowed) & ~breaks[row_of, places]
        row_of, places, reach = row_of[counts], places[counts], reach[counts]
        steepest = int(_LARGEST_LOG / math.log(self.dry_base)) if self.dry_base > 1 else 0
        longest = np.minimum(reach, self.dry_allowed + steepest)
        n = phrases.match_lengths(history, row_of, places, self.dry_allowed, longest)
        entries, which = np.unique(rows.entries_of(row_of, history[row_of, places]), return_inverse=True)
        penalties = np.zeros(len(entries))
        np.maximum.at(penalties, which, self.dry * float(self.dry_base) ** (n - self.dry_allowed))
        return rows.changed(entries, rows.scores[entries] - np.minimum(penalties, _MAX_PENALTY))


class NoRepeatNgram(Stage):
    name, short_name, position = "no-repeat n-gram", "ngr", 24
    formula = "remove each token that would complete a used n-gram"
    needs = Needs.HISTORY

    no_repeat_ngram: int = Number(
        default=0,
        low=0,
        high=1000,
        is_whole=True,
        zero_is_no_limit=True,
        steps=(1, 2, 3, 4, 5, 6, 8, 10, 15, 20),
        label="no-repeat n-gram",
        metavar="N",
        help="Never use the same N tokens in a row twice, unless nothing else is possible.",
        summary="Bans the same n tokens in a row from coming twice.",
    ).field()

    def apply(self, rows: Rows, context: StepContext) -> Rows:
        import numpy as np

        from tui_textgen.engine.sampling.phrases import earlier_endings

        history = context.declared_history()
        row_of, places = earlier_endings(history, self.no_repeat_ngram - 1)
        entries = rows.entries_of(row_of, history[row_of, places])
        return rows.changed(entries, np.full(len(entries), -np.inf), removed=np.ones(len(entries), bool))
