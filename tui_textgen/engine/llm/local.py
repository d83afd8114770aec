"""A pretrained model that runs in this process, and so gives the logit of every token."""

from typing import Protocol

import numpy as np

from tui_textgen.engine.arrays import Floats
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.model import PretrainedModel
from tui_textgen.engine.llm.prefixes import Prefixes
from tui_textgen.engine.llm.scoring import score_items
from tui_textgen.engine.llm.subwords import SubwordTokenizer
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.logits import rows_of_logits
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.body import read_body
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.vocabulary import SOS

_MAX_BATCH, _CACHED_TOKENS = 32, 4096


class Runner(Protocol):
    """Runs the network, in the model's own ids. It may be called from any thread."""

    prefixes: Prefixes
    passes: int  # how often the network has run

    def logits(self, states: list[int]) -> Floats:
        """The next token's, for distinct states of one depth after one prompt: (states, vocabulary)."""

    def logits_along(self, texts: list[list[int]]) -> list[Floats]:
        """For each text, those after each of its tokens: (length, vocabulary)."""


class LocalModel(PretrainedModel[Floats]):
    def __init__(self, name: str, tokenizer: SubwordTokenizer, runner: Runner, parameters: int) -> None:
        super().__init__(name, tokenizer, runner.prefixes)
        self.runner, self.parameters = runner, parameters

    def max_batch(self, tokens: int) -> int:
        return max(1, min(_MAX_BATCH, _CACHED_TOKENS // tokens))

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        def logits_along(texts: list[list[int]]) -> list[Floats]:
            return list(map(self._in_our_ids, self.runner.logits_along(texts)))

        return score_items(self.tokenizer, logits_along, read_body(text, reading, progress), progress)

    def _run(self, states: list[int]) -> list[Floats]:
        return list(self._in_our_ids(self.runner.logits(states)))

    def _rows_of(self, outputs: list[Floats]) -> Rows:
        return rows_of_logits(np.stack(outputs), self.tokenizer.detokenizer.our_ends)

    def _in_our_ids(self, logits: Floats) -> Floats:
        ordered = logits.take(self.tokenizer.detokenizer.to_model_ids, axis=1)
        ordered[:, SOS] = -np.inf
        if not np.isfinite(ordered.max(axis=1)).all():
            raise TextgenError(f"{self.name} gives scores that are not numbers. Its weights may be damaged.")
        return ordered
