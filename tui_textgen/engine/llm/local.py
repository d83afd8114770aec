"""A pretrained model that runs in this process, and so gives the logit of every token."""

from collections.abc import Iterator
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

_CACHED_BYTES = 384 << 20  # of logits: a whole reply, with a vocabulary of 150,000


class Runner(Protocol):
    """Runs the network, in the model's own ids. It may be called from any thread."""

    prefixes: Prefixes
    passes: int  # how often the network has run

    def max_batch(self, tokens: int) -> int:
        """How many texts of this length it can run together."""

    def logits(self, states: list[int]) -> Floats:
        """The next token's, for distinct states of one depth after one prompt: (states, vocabulary)."""

    def logits_along(self, texts: list[list[int]]) -> Iterator[Floats]:
        """Those after every token of every text, in order, some at a time: (tokens, vocabulary)."""


class LocalModel(PretrainedModel[Floats]):
    def __init__(self, name: str, tokenizer: SubwordTokenizer, runner: Runner, parameters: int) -> None:
        super().__init__(name, tokenizer, runner.prefixes)
        self.runner, self.parameters = runner, parameters
        row_bytes = np.float32().nbytes * len(tokenizer.vocabulary)
        self.cached_outputs = min(self.cached_outputs, _CACHED_BYTES // row_bytes)

    def max_batch(self, tokens: int) -> int:
        return self.runner.max_batch(tokens)

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        def logits_along(texts: list[list[int]]) -> Iterator[Floats]:
            return map(self._in_our_ids, self.runner.logits_along(texts))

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
