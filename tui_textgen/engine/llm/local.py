"""A pretrained model that runs in this process, and so gives the logit of every token."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.model import PretrainedModel
from tui_textgen.engine.llm.prefixes import Prefixes
from tui_textgen.engine.llm.scoring import CancelCheck
from tui_textgen.engine.llm.subwords import SubwordTokenizer
from tui_textgen.engine.sampling.logits import rows_of_logits
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.text.vocabulary import EOS, SOS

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

    def _logp_along(self, texts: list[list[int]], first: int, check: CancelCheck) -> list[Floats]:
        subwords = self.tokenizer.detokenizer
        targets = np.concatenate([[*subwords.ours(own[1:]), EOS] for own in texts])
        logp, done = np.empty(len(targets)), 0
        for logits in self.runner.logits_along(texts):
            check()
            part = slice(done, done + len(logits))
            logp[part] = _log_probabilities(self._in_our_ids(logits), targets[part], subwords.our_ends)
            done = part.stop
        return [own[first - 1 :] for own in np.split(logp, np.cumsum(list(map(len, texts)))[:-1])]

    def _run(self, states: list[int]) -> list[Floats]:
        return list(self._in_our_ids(self.runner.logits(states)))

    def _rows_of(self, outputs: list[Floats]) -> Rows:
        return rows_of_logits(outputs, self.tokenizer.detokenizer.our_ends)

    def _in_our_ids(self, logits: Floats) -> Floats:
        ordered = logits.take(self.tokenizer.detokenizer.to_model_ids, axis=1)
        ordered[:, SOS] = -np.inf
        if not np.isfinite(ordered.max(axis=1)).all():
            raise TextgenError(f"{self.name} gives scores that are not numbers. Its weights may be damaged.")
        return ordered


def _log_probabilities(logits: Floats, targets: Ints, ends: tuple[int, ...]) -> Floats:
    """Of each row's target. A token that ends a text has the probability of them all."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    ending = np.logaddexp.reduce(shifted[:, ends], axis=1)
    chosen = np.where(np.isin(targets, ends), ending, shifted[np.arange(len(targets)), targets])
    logp: Floats = chosen - np.log(np.exp(shifted, out=shifted).sum(axis=1, dtype=float))
    return logp
